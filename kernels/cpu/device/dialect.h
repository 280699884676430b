/* C for GCC and Clang. Nothing is included: parsing the system's headers would take longer than the kernel. */
#define WF_OPERAND(type) type
#define WF_INLINE static inline __attribute__((always_inline))
#define WF_OUTLINE static __attribute__((noinline))
#define WF_CALLER static inline __attribute__((always_inline, flatten))
#define WF_ENTRY __attribute__((visibility("default")))

/* WF_INDEPENDENT goes before a loop whose iterations are independent, though an output may be its input. WF_VECTOR_LOOP
 * goes before a short one, which GCC would otherwise unroll before it looks for vectors. Clang does best without. */
#ifdef __clang__
#define WF_INDEPENDENT
#define WF_VECTOR_LOOP
#else
#define WF_INDEPENDENT _Pragma("GCC ivdep")
#define WF_VECTOR_LOOP _Pragma("GCC unroll 1")
#endif

/* A read at a stride. Older GCCs put a struct's fields in vectors in the way that src/cpu/overread.h refuses, which
 * would cost the kernel's dense loops their vectors too. A hidden address keeps this loop scalar instead. */
#if !defined(__clang__) && __GNUC__ < 13
WF_INLINE const char *wf_hidden(const char *address) {
    __asm__("" : "+r"(address));
    return address;
}
#define WF_IS_STRUCT(type) (__builtin_classify_type(*(type *)0) == __builtin_classify_type(*(wf_c64 *)0))
#define WF_HAS_FIELDS(type) (WF_IS_STRUCT(type) && sizeof(type) > sizeof(wf_f16))
#define WF_READ(type, hint, address) (*(type const *)(WF_HAS_FIELDS(type) ? wf_hidden(address) : (address)))
#else
#define WF_READ(type, hint, address) (*(type const *)(address))
#endif
#define WF_PACK_MEMBER(name, type, hint) type *name;

/* ---- The C library ---- */

#define WF_MATH_1(name)  \
    double name(double); \
    float name##f(float);
#define WF_MATH_2(name)          \
    double name(double, double); \
    float name##f(float, float);
#define WF_MATH_WITH(name, second) \
    double name(double, second);   \
    float name##f(float, second);
#define WF_MATH_TO(result, name) \
    result name(double);         \
    result name##f(float);
/* clang-format off */
WF_MATH_1(acos) WF_MATH_1(acosh) WF_MATH_1(asin) WF_MATH_1(asinh) WF_MATH_1(atan) WF_MATH_1(atanh) WF_MATH_1(cbrt)
WF_MATH_1(ceil) WF_MATH_1(cos) WF_MATH_1(cosh) WF_MATH_1(erf) WF_MATH_1(erfc) WF_MATH_1(exp) WF_MATH_1(exp2)
WF_MATH_1(expm1) WF_MATH_1(fabs) WF_MATH_1(floor) WF_MATH_1(lgamma) WF_MATH_1(log) WF_MATH_1(log10) WF_MATH_1(log1p)
WF_MATH_1(log2) WF_MATH_1(logb) WF_MATH_1(nearbyint) WF_MATH_1(rint) WF_MATH_1(round) WF_MATH_1(sin) WF_MATH_1(sinh)
WF_MATH_1(sqrt) WF_MATH_1(tan) WF_MATH_1(tanh) WF_MATH_1(tgamma) WF_MATH_1(trunc)
WF_MATH_2(atan2) WF_MATH_2(copysign) WF_MATH_2(fdim) WF_MATH_2(fmax) WF_MATH_2(fmin) WF_MATH_2(fmod) WF_MATH_2(hypot)
WF_MATH_2(nextafter) WF_MATH_2(pow) WF_MATH_2(remainder)
WF_MATH_WITH(frexp, int *) WF_MATH_WITH(ldexp, int) WF_MATH_WITH(scalbn, int) WF_MATH_WITH(scalbln, long)
WF_MATH_TO(int, ilogb) WF_MATH_TO(long, lrint) WF_MATH_TO(long, lround)
WF_MATH_TO(long long, llrint) WF_MATH_TO(long long, llround)
double fma(double, double, double);   float fmaf(float, float, float);
double modf(double, double *);        float modff(float, float *);
double remquo(double, double, int *); float remquof(float, float, int *);
double nan(const char *);             float nanf(const char *);
/* clang-format on */
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);

/* ---- What common/ builds on; cuda/device/hardware.cuh defines the same ---- */

#define WF_BIT_CAST(name, to_type, from_type) \
    WF_INLINE to_type name(from_type x) {     \
        to_type same;                         \
        memcpy(&same, &x, sizeof same);       \
        return same;                          \
    }
WF_BIT_CAST(wf_f32_bits, uint32_t, float)
WF_BIT_CAST(wf_f32_from_bits, float, uint32_t)
WF_BIT_CAST(wf_f64_bits, uint64_t, double)
WF_BIT_CAST(wf_f64_from_bits, double, uint64_t)

/* The two conversions select by masks, so that loops around them vectorise, and ignore the rounding mode. */
WF_INLINE uint32_t wf_select_bits(bool first, uint32_t a, uint32_t b) {
    return b ^ ((a ^ b) & -(uint32_t)first);
}

WF_INLINE float wf_f16_to_f32(wf_f16 x) {
    const uint32_t magnitude = x.bits & 0x7FFFU, sign = (x.bits & 0x8000U) << 16;
    const uint32_t normal = (magnitude << 13) + (wf_select_bits(magnitude >= 0x7C00, 255 - 31, 127 - 15) << 23);
    const uint32_t subnormal = wf_f32_bits((float)(int32_t)magnitude * 0x1p-24F);
    return wf_f32_from_bits(sign | wf_select_bits(magnitude < 0x400, subnormal, normal));
}

/* To nearest, ties to even. */
WF_INLINE wf_f16 wf_f32_to_f16(float x) {
    const uint32_t bits = wf_f32_bits(x), magnitude = bits & 0x7FFFFFFF, exponent = magnitude >> 23;
    const bool subnormal = exponent < 127 - 14;
    const uint32_t wide = wf_select_bits(subnormal, (magnitude & 0x7FFFFF) | 0x800000, magnitude - ((127 - 15) << 23));
    const uint32_t dropped = wf_select_bits(subnormal, exponent < 101 ? 25 : 126 - exponent, 13);
    const uint32_t rounded = (wide + (0x7FFFFFFFU >> (32 - dropped)) + (wide >> dropped & 1)) >> dropped;
    const uint32_t number = (bits >> 16 & 0x8000) | (rounded < 0x7C00 ? rounded : 0x7C00);
    return (wf_f16){(uint16_t)wf_select_bits(magnitude > 0x7F800000, 0x7FFF, number)};
}

WF_INLINE int wf_popcount(uint64_t x) {
    return __builtin_popcountl(x);
}

/* The two counts of zeros give the width for 0. */
WF_INLINE int wf_leading_zeros32(uint32_t x) {
    return x ? __builtin_clz(x) : 32;
}

WF_INLINE int wf_leading_zeros64(uint64_t x) {
    return x ? __builtin_clzl(x) : 64;
}

WF_INLINE int wf_trailing_zeros32(uint32_t x) {
    return x ? __builtin_ctz(x) : 32;
}

WF_INLINE int wf_trailing_zeros64(uint64_t x) {
    return x ? __builtin_ctzl(x) : 64;
}

/* The host reads the record once all threads are done. */
WF_OUTLINE __attribute__((cold)) void wf_fill_if_empty(wf_fault_record *record, uint64_t what, int64_t value) {
    uint64_t seen = __atomic_load_n(&record->what, __ATOMIC_RELAXED);
    if (!seen && __atomic_compare_exchange_n(&record->what, &seen, what, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        record->value = value;
}

WF_INLINE void wf_note_first(bool happened, wf_fault_record *record, uint64_t what, int64_t value) {
    if (__builtin_expect(happened, false))
        wf_fill_if_empty(record, what, value);
}

/* Atomics are relaxed, and return the old value. */
#define WF_ATOMIC_UPDATE(name, type, needed, updated)                                                                \
    WF_INLINE type name(type *address, type x) {                                                                     \
        type old, next;                                                                                              \
        __atomic_load(address, &old, __ATOMIC_RELAXED);                                                              \
        do                                                                                                           \
            next = updated;                                                                                          \
        while ((needed) && !__atomic_compare_exchange(address, &old, &next, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old;                                                                                                  \
    }
#define WF_INTEGER_ATOMICS(suffix, type)                           \
    WF_INLINE type wf_atomic_add_##suffix(type *address, type x) { \
        return __atomic_fetch_add(address, x, __ATOMIC_RELAXED);   \
    }                                                              \
    WF_ATOMIC_UPDATE(wf_atomic_min_##suffix, type, x < old, x)     \
    WF_ATOMIC_UPDATE(wf_atomic_max_##suffix, type, x > old, x)
WF_INTEGER_ATOMICS(i32, int32_t)
WF_INTEGER_ATOMICS(u32, uint32_t)
WF_INTEGER_ATOMICS(i64, int64_t)
WF_INTEGER_ATOMICS(u64, uint64_t)
WF_ATOMIC_UPDATE(wf_atomic_add_f32, float, true, old + x)
WF_ATOMIC_UPDATE(wf_atomic_add_f64, double, true, old + x)

/* Stores `desired` if the word holds `expected`. */
#define WF_ATOMIC_CAS(name, type)                                                                        \
    WF_INLINE type name(type *address, type expected, type desired) {                                    \
        __atomic_compare_exchange_n(address, &expected, desired, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected;                                                                                 \
    }
WF_ATOMIC_CAS(wf_atomic_cas_u32, uint32_t)
WF_ATOMIC_CAS(wf_atomic_cas_u64, uint64_t)
