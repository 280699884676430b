/* The macros of <math.h> that differ between devices. */
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VAL __builtin_inf()
#define HUGE_VALF __builtin_inff()
/* Each gives 0 or 1, as on the GPU. */
#define isnan(x) (__builtin_isnan(x) != 0)
#define isinf(x) (__builtin_isinf(x) != 0)
#define isfinite(x) (__builtin_isfinite(x) != 0)
/* GCC 12 crashes where it vectorizes __builtin_signbit of a widened float16. */
#define signbit(x) (_Generic((x) + 0, float : __builtin_copysignf(1, (x)), default : __builtin_copysign(1, (x))) < 0)

/* C's abs would cut its argument to an int. As in C, an unsigned difference is read as signed. */
#define abs(x)                                                                                                      \
    ({                                                                                                              \
        const __auto_type wf_given = (x) + 0;                                                                       \
        const __auto_type wf_x = _Generic(wf_given, unsigned                                                        \
                                          : (int)wf_given, uint64_t                                                 \
                                          : (int64_t)wf_given, unsigned long long                                   \
                                          : (long long)wf_given, wf_u128                                            \
                                          : (wf_i128)wf_given, default                                              \
                                          : wf_given);                                                              \
        _Generic(wf_x, float : fabsf((float)wf_x), double : fabs((double)wf_x), default : wf_x < 0 ? -wf_x : wf_x); \
    })
#define labs(x) abs((x) + 0L)
#define llabs(x) abs((x) + 0LL)
