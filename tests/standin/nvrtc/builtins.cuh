/* What CUDA C++ has without any header. The C library's own headers would cost more than the rest of a kernel. */
#define __device__

typedef unsigned long size_t;
typedef long ptrdiff_t;
struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

#define WF_HOST_MATH(real, f)                                                                                        \
    real acos##f(real), acosh##f(real), asin##f(real), asinh##f(real), atan##f(real), atanh##f(real), cbrt##f(real); \
    real ceil##f(real), cos##f(real), cosh##f(real), erf##f(real), erfc##f(real), exp##f(real), exp2##f(real);       \
    real expm1##f(real), fabs##f(real), floor##f(real), lgamma##f(real), log##f(real), log10##f(real);               \
    real log1p##f(real), log2##f(real), logb##f(real), nearbyint##f(real), rint##f(real), round##f(real);            \
    real sin##f(real), sinh##f(real), sqrt##f(real), tan##f(real), tanh##f(real), tgamma##f(real), trunc##f(real);   \
    real atan2##f(real, real), copysign##f(real, real), fdim##f(real, real), fmax##f(real, real);                    \
    real fmin##f(real, real), fmod##f(real, real), hypot##f(real, real), nextafter##f(real, real);                   \
    real pow##f(real, real), remainder##f(real, real), fma##f(real, real, real), remquo##f(real, real, int *);       \
    real ldexp##f(real, int), scalbn##f(real, int), scalbln##f(real, long), frexp##f(real, int *);                   \
    real modf##f(real, real *), nan##f(const char *);                                                                \
    long lrint##f(real), lround##f(real);                                                                            \
    long long llrint##f(real), llround##f(real);                                                                     \
    int ilogb##f(real);

extern "C" {
WF_HOST_MATH(double, )
WF_HOST_MATH(float, f)
int abs(int);
long labs(long);
long long llabs(long long);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
}

#define WF_HOST_CLASSIFY(name)          \
    static inline bool name(float x) {  \
        return __builtin_##name(x);     \
    }                                   \
    static inline bool name(double x) { \
        return __builtin_##name(x);     \
    }
WF_HOST_CLASSIFY(isnan)
WF_HOST_CLASSIFY(isinf)
WF_HOST_CLASSIFY(isfinite)
WF_HOST_CLASSIFY(signbit)
