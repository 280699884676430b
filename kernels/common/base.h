/* What every kernel and operator may use in place of <stdint.h>, <stdbool.h>, <stddef.h>, <limits.h> and <float.h>.
 * Files under common/ are both C and C++. */
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;
typedef __int128 wf_i128;
typedef unsigned __int128 wf_u128;

#ifdef __cplusplus
template <class A, class B> struct wf_same_type { static const bool value = false; };
template <class A> struct wf_same_type<A, A> { static const bool value = true; };
#define WF_SAME_TYPE(expression, ...) (wf_same_type<decltype(expression), __VA_ARGS__>::value)
#define WF_EXTERN extern "C"
#else
typedef long ptrdiff_t;
typedef unsigned long size_t;
#define bool _Bool
#define true 1
#define false 0
#define alignof _Alignof
#define static_assert _Static_assert
#define WF_SAME_TYPE(expression, ...) __builtin_types_compatible_p(__typeof__(expression), __VA_ARGS__)
#define WF_EXTERN extern
#endif

#ifndef NULL
#define NULL 0
#endif
#define WF_ALIGNED(bytes) __attribute__((aligned(bytes)))

#define CHAR_BIT 8
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807L
#define INT8_MIN (-128)
#define INT16_MIN (-32768)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615UL
#define INT_MAX INT32_MAX
#define INT_MIN INT32_MIN
#define UINT_MAX UINT32_MAX
#define LONG_MAX INT64_MAX
#define LONG_MIN INT64_MIN
#define ULONG_MAX UINT64_MAX
#define LLONG_MAX INT64_MAX
#define LLONG_MIN INT64_MIN
#define ULLONG_MAX UINT64_MAX
#define SIZE_MAX UINT64_MAX
#define INT32_C(x) x
#define UINT32_C(x) x##U
#define INT64_C(x) x##L
#define UINT64_C(x) x##UL

#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_EPSILON 2.22044604925031308085e-16
#define M_E 2.71828182845904523536
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880

typedef struct wf_f16 {
    uint16_t bits;
} wf_f16;
typedef struct wf_bf16 {
    uint16_t bits;
} wf_bf16;
typedef struct wf_c64 {
    float re, im;
} wf_c64;
typedef struct wf_c128 {
    double re, im;
} wf_c128;

/* The launch state of an array, of another iterator, and of an operator that is a host function. */
typedef struct wf_array_state {
    char *data;
    int64_t stride; /* in bytes */
} wf_array_state;
typedef struct wf_position_state {
    int64_t origin, length;
} wf_position_state;
typedef struct wf_host_state {
    void (*function)(void);
    int64_t unused;
} wf_host_state;

/* The values of wf_cache_hint. */
enum { WF_CACHE_DEFAULT, WF_CACHE_STREAM, WF_CACHE_GLOBAL, WF_CACHE_VOLATILE };
