/* What makes CUDA C++ read operator text and the prelude as the CPU's C compiler does. */
#define WF_CALLER WF_INLINE
#define WF_OPERAND(type) const type &
#define WF_RARELY(condition) __builtin_expect((bool)(condition), false)
/* Around a kernel of an engine that is compiled in parts. */
#ifdef WF_PART
#define WF_IN_PART(part) (WF_PART == (part))
#else
#define WF_IN_PART(part) 1
#endif
#define WF_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define WF_UNROLL _Pragma("unroll")
#define WF_PRAGMA(text) _Pragma(#text)
#define WF_UNROLL_BY(factor) WF_PRAGMA(unroll(factor))
#define WF_NO_UNROLL WF_UNROLL_BY(1)

/* NVRTC 12.1 has no bit cast that gives a constant. It folds these only where it must, and 0 / 0 to a negative NaN. */
#if __CUDACC_VER_MAJOR__ == 12
constexpr float wf_infinity = 1.0f / 0.0f, wf_nan = -(0.0f / 0.0f);
#else
constexpr float wf_infinity = __builtin_bit_cast(float, 0x7f800000), wf_nan = __builtin_bit_cast(float, 0x7fc00000);
#endif

/* C's abs would cut its argument to an int. As in C, an unsigned difference is read as signed. */
template <class T> WF_INLINE T wf_abs(T x) {
    return x < 0 ? -x : x;
}

#define WF_ABS_AS_SIGNED(type, signed_type) \
    WF_INLINE signed_type wf_abs(type x) {  \
        return wf_abs((signed_type)x);      \
    }
WF_ABS_AS_SIGNED(unsigned, int)
WF_ABS_AS_SIGNED(uint64_t, int64_t)
WF_ABS_AS_SIGNED(unsigned long long, long long)
WF_ABS_AS_SIGNED(wf_u128, wf_i128)

WF_INLINE float wf_abs(float x) {
    return fabsf(x);
}

WF_INLINE double wf_abs(double x) {
    return fabs(x);
}

/* The base of a huge struct that is compared or tested. The compiler copies a plain one to local memory whole, even to
 * read one field, but drops the fields that nothing reads if it must copy them one by one. Such a struct cannot be a
 * launch argument. */
template <class OWNER> struct wf_copied_by_field {
    wf_copied_by_field() = default;
    wf_copied_by_field(const wf_copied_by_field &) {}
    wf_copied_by_field &operator=(const wf_copied_by_field &) = default;
};

constexpr int wf_widest_word(size_t bytes) {
    return bytes % 16 == 0 ? 16 : (int)(bytes & (0 - bytes));
}

/* N consecutive items, which move as words of WIDTH bytes. A run of huge structs can be assigned, but not copied. */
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
