/* What makes CUDA C++ read operator text and the prelude as the CPU's C compiler does. */
#define WF_CALLER WF_INLINE
#define WF_RARELY(condition) __builtin_expect((bool)(condition), false)
#define WF_UNROLL _Pragma("unroll")
#define WF_PRAGMA(text) _Pragma(#text)
#define WF_UNROLL_BY(factor) WF_PRAGMA(unroll(factor))
#define WF_NO_UNROLL WF_UNROLL_BY(1)

constexpr int wf_widest_word(size_t bytes) {
    return bytes % 16 == 0 ? 16 : (int)(bytes & (0 - bytes));
}

/* N consecutive items, which move as words of WIDTH bytes. */
template <class T, int N, int WIDTH = wf_widest_word(sizeof(T) * N)> union wf_run {
    typedef typename wf_word<WIDTH>::type word;
    enum { WORDS = sizeof(T) * N / WIDTH, ALIGNMENT = WIDTH };
    T items[N];
    word words[WORDS];

    T &operator[](int j) {
        return items[j];
    }
    const T &operator[](int j) const {
        return items[j];
    }
    template <int HINT = WF_CACHE_DEFAULT> void read(const void *from) {
        WF_UNROLL_BY(WORDS <= 64 ? WORDS : 1)
        for (int k = 0; k < WORDS; k++)
            words[k] = wf_load_word<HINT>((const word *)from + k);
    }
    void write(void *to) const {
        WF_UNROLL_BY(WORDS <= 64 ? WORDS : 1)
        for (int k = 0; k < WORDS; k++)
            ((word *)to)[k] = words[k];
    }
};

template <class T, int HINT> WF_INLINE T wf_read(const char *address) {
    if (HINT == WF_CACHE_DEFAULT)
        return *(const T *)address;
    wf_run<T, 1, wf_widest_word(alignof(T))> one;
    one.template read<HINT>(address);
    return one[0];
}

#define WF_READ(type, hint, address) wf_read<type, hint>(address)
#define WF_PACK_MEMBER(name, type, hint) wf_run<type, WF_PACK> name;

#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()

/* In C these take doubles. C++ would choose another precision for a float, and refuse an integer. */
#define acos(x) acos((double)(x))
#define acosh(x) acosh((double)(x))
#define asin(x) asin((double)(x))
#define asinh(x) asinh((double)(x))
#define atan(x) atan((double)(x))
#define atanh(x) atanh((double)(x))
#define cbrt(x) cbrt((double)(x))
#define ceil(x) ceil((double)(x))
#define cos(x) cos((double)(x))
#define cosh(x) cosh((double)(x))
#define erf(x) erf((double)(x))
#define erfc(x) erfc((double)(x))
#define exp(x) exp((double)(x))
#define exp2(x) exp2((double)(x))
#define expm1(x) expm1((double)(x))
#define fabs(x) fabs((double)(x))
#define floor(x) floor((double)(x))
#define ilogb(x) ilogb((double)(x))
#define lgamma(x) lgamma((double)(x))
#define llrint(x) llrint((double)(x))
#define llround(x) llround((double)(x))
#define log(x) log((double)(x))
#define log10(x) log10((double)(x))
#define log1p(x) log1p((double)(x))
#define log2(x) log2((double)(x))
#define logb(x) logb((double)(x))
#define lrint(x) lrint((double)(x))
#define lround(x) lround((double)(x))
#define nearbyint(x) nearbyint((double)(x))
#define rint(x) rint((double)(x))
#define round(x) round((double)(x))
#define sin(x) sin((double)(x))
#define sinh(x) sinh((double)(x))
#define sqrt(x) sqrt((double)(x))
#define tan(x) tan((double)(x))
#define tanh(x) tanh((double)(x))
#define tgamma(x) tgamma((double)(x))
#define trunc(x) trunc((double)(x))
#define atan2(x, y) atan2((double)(x), (double)(y))
#define copysign(x, y) copysign((double)(x), (double)(y))
#define fdim(x, y) fdim((double)(x), (double)(y))
#define fmax(x, y) fmax((double)(x), (double)(y))
#define fmin(x, y) fmin((double)(x), (double)(y))
#define fmod(x, y) fmod((double)(x), (double)(y))
#define hypot(x, y) hypot((double)(x), (double)(y))
#define nextafter(x, y) nextafter((double)(x), (double)(y))
#define pow(x, y) pow((double)(x), (double)(y))
#define remainder(x, y) remainder((double)(x), (double)(y))
#define frexp(x, y) frexp((double)(x), y)
#define ldexp(x, y) ldexp((double)(x), y)
#define modf(x, y) modf((double)(x), y)
#define scalbln(x, y) scalbln((double)(x), y)
#define scalbn(x, y) scalbn((double)(x), y)
#define fma(x, y, z) fma((double)(x), (double)(y), (double)(z))
#define remquo(x, y, quotient) remquo((double)(x), (double)(y), quotient)
#define abs(x) abs((int)(x))
