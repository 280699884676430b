/* Mathematics from glibc's libmvec. The prelude names the functions that its operators use.
 *
 * An item's result must not depend on which loop it falls in. So the kernel defines the scalar function, and each
 * vector form that a compiler may call, by the one widest routine. Their names are those of x86-64's vector function
 * ABI. */
#ifdef __AVX2__

/* The loader sets them: each for AVX2, and for AVX-512. */
WF_ENTRY void (*wf_vector_routines[WF_VECTOR_ROUTINES][2])(void);

/* An argument is multiplied by one of these, which the compiler cannot know to be 1. It would otherwise work out a
 * constant's result itself, or join a sine and a cosine into another function, and perhaps in only some loops. */
extern const float wf_unknown_ones[WF_VECTOR_ROUTINES] __attribute__((visibility("hidden")));
#define WF_TEXT_OF(x) #x
#define WF_EXPANDED_TEXT_OF(x) WF_TEXT_OF(x)
__asm__(".pushsection .rodata\n.balign 4\nwf_unknown_ones: .fill " WF_EXPANDED_TEXT_OF(
    WF_VECTOR_ROUTINES) ", 4, 0x3F800000\n.popsection");

#ifdef __clang__
#define WF_HAS_VECTOR_FORMS /* Clang knows those of a few functions, by an option */
#else
#define WF_HAS_VECTOR_FORMS __attribute__((simd("notinbranch")))
#endif

#define WF_VECTOR_OF(type, bytes) type __attribute__((vector_size(bytes)))
#define WF_FORM static __attribute__((used))
#define WF_NAME_FORM(symbol, function) __asm__(".set " symbol ", " #function);

#define WF_LANES_2(v) v[0], v[1]
#define WF_LANES_4(v) WF_LANES_2(v), v[2], v[3]
#define WF_LANES_8(v) WF_LANES_4(v), v[4], v[5], v[6], v[7]

/* The form of so many `bytes`: a routine, or half of the form that is twice as wide. */
#define WF_ROUTINE_FORM(name, type, bytes, index)                                                \
    WF_FORM WF_VECTOR_OF(type, bytes) wf_##name##_of_##bytes(WF_VECTOR_OF(type, bytes) x) {      \
        return ((__typeof__(wf_##name##_of_##bytes) *)wf_vector_routines[index][bytes / 64])(x); \
    }
#define WF_HALF_FORM(name, type, bytes, twice, lanes)                                                      \
    WF_FORM WF_VECTOR_OF(type, bytes) wf_##name##_of_##bytes(WF_VECTOR_OF(type, bytes) x) {                \
        const WF_VECTOR_OF(type, twice) y =                                                                \
            wf_##name##_of_##twice((WF_VECTOR_OF(type, twice)){WF_LANES_##lanes(x), WF_LANES_##lanes(x)}); \
        return (WF_VECTOR_OF(type, bytes)){WF_LANES_##lanes(y)};                                           \
    }

#ifdef __AVX512DQ__
#define WF_WIDE_FORMS(name, index, type, lanes_in_32, lanes_in_64) \
    WF_ROUTINE_FORM(name, type, 64, index)                         \
    WF_HALF_FORM(name, type, 32, 64, lanes_in_32)                  \
    WF_NAME_FORM("_ZGVeN" #lanes_in_64 "v_" #name, wf_##name##_of_64)
#else
#define WF_WIDE_FORMS(name, index, type, lanes_in_32, lanes_in_64) WF_ROUTINE_FORM(name, type, 32, index)
#endif

/* The other lanes of a scalar's call hold an `ordinary` argument, since an unusual one costs a call for each lane. */
#define WF_VECTOR_FUNCTION(name, index, ordinary, type, lanes_in_16, lanes_in_32, lanes_in_64) \
    WF_WIDE_FORMS(name, index, type, lanes_in_32, lanes_in_64)                                 \
    WF_HALF_FORM(name, type, 16, 32, lanes_in_16)                                              \
    WF_FORM type wf_##name##_of_one(type x) {                                                  \
        WF_VECTOR_OF(type, 32) all = (WF_VECTOR_OF(type, 32)){0} + (type)(ordinary);           \
        all[0] = x;                                                                            \
        return wf_##name##_of_32(all)[0];                                                      \
    }                                                                                          \
    WF_NAME_FORM("_ZGVdN" #lanes_in_32 "v_" #name, wf_##name##_of_32)                          \
    WF_NAME_FORM("_ZGVcN" #lanes_in_32 "v_" #name, wf_##name##_of_32)                          \
    WF_NAME_FORM("_ZGVbN" #lanes_in_16 "v_" #name, wf_##name##_of_16)                          \
    WF_NAME_FORM(#name, wf_##name##_of_one)                                                    \
    WF_HAS_VECTOR_FORMS type name(type);                                                       \
    WF_INLINE type wf_vector_##name(type x) {                                                  \
        return name(x * wf_unknown_ones[index]);                                               \
    }

#else /* a wrapper of the compiler has taken AVX2 away */
#define WF_VECTOR_FUNCTION(name, index, ordinary, type, ...) \
    WF_INLINE type wf_vector_##name(type x) {                \
        return name(x);                                      \
    }
#endif
