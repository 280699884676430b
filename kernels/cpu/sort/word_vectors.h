/* Vectors of words, which are signed integers of WF_WORD_BYTES: 2, 4 or 8, as the engine defines. Where the processor
 * lacks the instructions, a vector is one word.
 *
 * Instructions are written out, since GCC and Clang name their built-ins differently, and <immintrin.h> takes as long
 * to parse as a kernel to compile. */
#pragma once

#ifdef __clang__
#define WF_UNROLLED _Pragma("clang loop unroll(full)")
#else
#define WF_UNROLLED _Pragma("GCC unroll 16")
#endif
#define WF_ROLLED _Pragma("GCC unroll 1")

#if WF_WORD_BYTES == 2
typedef int16_t wf_word;
typedef uint16_t wf_unsigned_word;
#define WF_WORD_SUFFIX "w"
#define WF_WORD_BITS "16"
#elif WF_WORD_BYTES == 4
typedef int32_t wf_word;
typedef uint32_t wf_unsigned_word;
#define WF_WORD_SUFFIX "d"
#define WF_WORD_BITS "32"
#else
typedef int64_t wf_word;
typedef uint64_t wf_unsigned_word;
#define WF_WORD_SUFFIX "q"
#define WF_WORD_BITS "64"
#endif

#define WF_GREATEST_WORD ((wf_word)((wf_unsigned_word)-1 >> 1))
#define WF_LEAST_WORD ((wf_word)~WF_GREATEST_WORD)

/* The word that sorts as an unsigned number does, and back. */
WF_INLINE wf_word wf_word_of(wf_unsigned_word image) {
    return (wf_word)image ^ WF_LEAST_WORD;
}

WF_INLINE wf_unsigned_word wf_unsigned_of(wf_word word) {
    return (wf_unsigned_word)(word ^ WF_LEAST_WORD);
}

#if defined(__AVX512BW__) && (WF_WORD_BYTES > 2 || defined(__AVX512VBMI2__))
#define WF_WORD_VECTOR_BYTES 64
#elif defined(__AVX2__) && WF_WORD_BYTES > 2
#define WF_WORD_VECTOR_BYTES 32
#else
#define WF_WORD_VECTOR_BYTES WF_WORD_BYTES
#endif
#define WF_WORD_LANES (WF_WORD_VECTOR_BYTES / WF_WORD_BYTES)

typedef wf_word wf_word_vector __attribute__((vector_size(WF_WORD_VECTOR_BYTES)));
typedef int32_t wf_int32_vector __attribute__((vector_size(32)));
typedef uint32_t wf_lane_set; /* a bit for each lane */

WF_INLINE wf_word_vector wf_every_lane(wf_word word) {
    return (wf_word_vector){0} + word;
}

WF_INLINE wf_word_vector wf_load_words(const void *from) {
    wf_word_vector words;
    memcpy(&words, from, sizeof words);
    return words;
}

WF_INLINE void wf_store_words(void *to, wf_word_vector words) {
    memcpy(to, &words, sizeof words);
}

WF_INLINE wf_word_vector wf_lane_numbers(void) {
    static const wf_word numbers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                      16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    return wf_load_words(numbers);
}

/* For `n` from 0 to WF_WORD_LANES. */
WF_INLINE wf_lane_set wf_first_lanes(int64_t n) {
    return (wf_lane_set)((1UL << n) - 1);
}

#if WF_WORD_LANES == 8
/* Entry m lists the lanes of the set m and then the others in reverse, four bits each. Each level adds one lane. */
#define WF_PARTED_1(x) (x) | 0U << 28, (x) << 4 | 0
#define WF_PARTED_2(x) WF_PARTED_1((x) | 1U << 24), WF_PARTED_1((x) << 4 | 1)
#define WF_PARTED_3(x) WF_PARTED_2((x) | 2U << 20), WF_PARTED_2((x) << 4 | 2)
#define WF_PARTED_4(x) WF_PARTED_3((x) | 3U << 16), WF_PARTED_3((x) << 4 | 3)
#define WF_PARTED_5(x) WF_PARTED_4((x) | 4U << 12), WF_PARTED_4((x) << 4 | 4)
#define WF_PARTED_6(x) WF_PARTED_5((x) | 5U << 8), WF_PARTED_5((x) << 4 | 5)
#define WF_PARTED_7(x) WF_PARTED_6((x) | 6U << 4), WF_PARTED_6((x) << 4 | 6)
static const wf_unsigned_word wf_parted_lanes[256] = {WF_PARTED_7(7U), WF_PARTED_7(7U)};
#elif WF_WORD_LANES == 4
/* Likewise, with both halves of each lane, and so few that they can be spread over vectors. */
#define WF_SPREAD(x) \
    { (x), (x) >> 4, (x) >> 8, (x) >> 12, (x) >> 16, (x) >> 20, (x) >> 24, (x) >> 28 }
#define WF_PARTED_1(x) WF_SPREAD((x) | 0x10 << 24), WF_SPREAD((x) << 8 | 0x10)
#define WF_PARTED_2(x) WF_PARTED_1((x) | 0x32 << 16), WF_PARTED_1((x) << 8 | 0x32)
#define WF_PARTED_3(x) WF_PARTED_2((x) | 0x54 << 8), WF_PARTED_2((x) << 8 | 0x54)
static const wf_int32_vector wf_parted_halves[16] = {WF_PARTED_3(0x76), WF_PARTED_3(0x76)};
#endif

#if WF_WORD_LANES == 4
/* AVX2 has none of the next three for words of 64 bits. */
WF_INLINE wf_word_vector wf_lesser_words(wf_word_vector a, wf_word_vector b) {
    return a ^ ((a ^ b) & (a > b));
}

WF_INLINE wf_word_vector wf_greater_words(wf_word_vector a, wf_word_vector b) {
    return b ^ ((a ^ b) & (a > b));
}

WF_INLINE wf_word_vector wf_pick_lanes(wf_word_vector lanes, wf_word_vector words) {
    const wf_word_vector low = (lanes & 3) << 1;
    return (wf_word_vector)__builtin_ia32_permvarsi256((wf_int32_vector)words,
                                                       (wf_int32_vector)(low | (low + 1) << 32));
}
#elif WF_WORD_LANES > 1
#define WF_WORD_INSTRUCTION(name, instruction)                                             \
    WF_INLINE wf_word_vector name(wf_word_vector a, wf_word_vector b) {                    \
        wf_word_vector result;                                                             \
        __asm__(instruction WF_WORD_SUFFIX " %2, %1, %0" : "=v"(result) : "v"(a), "v"(b)); \
        return result;                                                                     \
    }
WF_WORD_INSTRUCTION(wf_lesser_words, "vpmins")
WF_WORD_INSTRUCTION(wf_greater_words, "vpmaxs")
/* Lane i gets lane a[i] of b. Only the low bits of a[i] count. */
WF_WORD_INSTRUCTION(wf_pick_lanes, "vperm")
#endif

#if WF_WORD_VECTOR_BYTES == 64

WF_INLINE wf_lane_set wf_lanes_at_most(wf_word_vector a, wf_word_vector b) {
    wf_lane_set lanes;
    __asm__("vpcmple" WF_WORD_SUFFIX " %2, %1, %0" : "=k"(lanes) : "v"(a), "v"(b));
    return lanes;
}

/* The first `n` words, of which there may be none, or more than lanes. The other lanes keep those of `rest`. */
WF_INLINE wf_word_vector wf_load_first_words(const wf_word *from, int n, wf_word_vector rest) {
    const wf_lane_set lanes = wf_lanes_at_most(wf_lane_numbers() + 1, wf_every_lane((wf_word)n));
    __asm__("vmovdqu" WF_WORD_BITS " %1, %0%{%2%}"
            : "+v"(rest)
            : "m"(*(const wf_word(*)[WF_WORD_LANES])from), "Yk"(lanes));
    return rest;
}

WF_INLINE void wf_store_first_words(wf_word *to, int n, wf_word_vector words) {
    const wf_lane_set lanes = wf_lanes_at_most(wf_lane_numbers() + 1, wf_every_lane((wf_word)n));
    __asm__("vmovdqu" WF_WORD_BITS " %1, %0%{%2%}" : "+m"(*(wf_word(*)[WF_WORD_LANES])to) : "v"(words), "Yk"(lanes));
}

/* The greater words where the lane's number has `bit`, and the lesser elsewhere. */
WF_INLINE wf_word_vector wf_greater_words_at(wf_word bit, wf_word_vector a, wf_word_vector b) {
    const wf_lane_set lanes = wf_lanes_at_most(wf_every_lane(bit), wf_lane_numbers() & bit);
    wf_word_vector result = wf_lesser_words(a, b);
#if WF_WORD_BYTES == 2
    __asm__("vpmaxs" WF_WORD_SUFFIX " %2, %1, %0%{%3%}" : "+v"(result) : "v"(a), "v"(b), "Yk"(lanes));
#else
    __asm__("vpternlog" WF_WORD_SUFFIX " $0x96, %2, %1, %0%{%3%}" : "+v"(result) : "v"(a), "v"(b), "Yk"(lanes));
#endif
    return result;
}

/* Intel's cores have one port for a minimum or maximum of this width, and two for a ^ b ^ lesser. */
WF_INLINE void wf_order_words(wf_word_vector *a, wf_word_vector *b) {
    const wf_word_vector lesser = wf_lesser_words(*a, *b);
    __asm__("vpternlogd $0x96, %2, %1, %0" : "+v"(*b) : "v"(*a), "v"(lesser));
    *a = lesser;
}

/* The lanes of the first halves of both in turn, or of the second. */
WF_INLINE wf_word_vector wf_interleaved_words(wf_word_vector a, wf_word_vector b, int half) {
    const wf_word_vector lane = wf_lane_numbers();
    const wf_word_vector picks = (lane >> 1) + (lane & 1) * WF_WORD_LANES + (wf_word)(half * WF_WORD_LANES / 2);
    __asm__("vpermt2" WF_WORD_SUFFIX " %2, %1, %0" : "+v"(a) : "v"(picks), "v"(b));
    return a;
}

#elif WF_WORD_VECTOR_BYTES == 32

#if WF_WORD_BYTES == 4
#define WF_SIGNS_OF "vmovmskps"
#define WF_UNPACKED "dq"
#else
#define WF_SIGNS_OF "vmovmskpd"
#define WF_UNPACKED "qdq"
#endif

WF_INLINE wf_lane_set wf_lanes_at_most(wf_word_vector a, wf_word_vector b) {
    wf_lane_set greater;
    __asm__(WF_SIGNS_OF " %1, %0" : "=r"(greater) : "x"(a > b));
    return greater ^ wf_first_lanes(WF_WORD_LANES);
}

WF_INLINE wf_word_vector wf_load_first_words(const wf_word *from, int n, wf_word_vector rest) {
    const wf_word_vector lanes = wf_lane_numbers() < n;
    return (wf_word_vector)__builtin_ia32_maskloadd256((const wf_int32_vector *)from, (wf_int32_vector)lanes) |
           (rest & ~lanes);
}

WF_INLINE void wf_store_first_words(wf_word *to, int n, wf_word_vector words) {
    __builtin_ia32_maskstored256((wf_int32_vector *)to, (wf_int32_vector)(wf_lane_numbers() < n),
                                 (wf_int32_vector)words);
}

WF_INLINE wf_word_vector wf_greater_words_at(wf_word bit, wf_word_vector a, wf_word_vector b) {
    return a ^ ((a ^ b) & ((a > b) ^ ((wf_lane_numbers() & bit) != 0)));
}

WF_INLINE void wf_order_words(wf_word_vector *a, wf_word_vector *b) {
    const wf_word_vector lesser = wf_lesser_words(*a, *b);
    *b = wf_greater_words(*a, *b);
    *a = lesser;
}

WF_INLINE wf_word_vector wf_interleaved_words(wf_word_vector a, wf_word_vector b, int half) {
    wf_word_vector low, high, result;
    __asm__("vpunpckl" WF_UNPACKED " %2, %1, %0" : "=x"(low) : "x"(a), "x"(b));
    __asm__("vpunpckh" WF_UNPACKED " %2, %1, %0" : "=x"(high) : "x"(a), "x"(b));
    if (half)
        __asm__("vperm2i128 $0x31, %2, %1, %0" : "=x"(result) : "x"(low), "x"(high));
    else
        __asm__("vperm2i128 $0x20, %2, %1, %0" : "=x"(result) : "x"(low), "x"(high));
    return result;
}

#else

WF_INLINE wf_word_vector wf_lesser_words(wf_word_vector a, wf_word_vector b) {
    return wf_every_lane(a[0] < b[0] ? a[0] : b[0]);
}

WF_INLINE wf_word_vector wf_greater_words(wf_word_vector a, wf_word_vector b) {
    return wf_every_lane(a[0] < b[0] ? b[0] : a[0]);
}

WF_INLINE wf_lane_set wf_lanes_at_most(wf_word_vector a, wf_word_vector b) {
    return a[0] <= b[0];
}

WF_INLINE wf_word_vector wf_load_first_words(const wf_word *from, int n, wf_word_vector rest) {
    return n > 0 ? wf_load_words(from) : rest;
}

WF_INLINE void wf_store_first_words(wf_word *to, int n, wf_word_vector words) {
    if (n > 0)
        wf_store_words(to, words);
}

WF_INLINE void wf_order_words(wf_word_vector *a, wf_word_vector *b) {
    const wf_word_vector lesser = wf_lesser_words(*a, *b);
    *b = wf_greater_words(*a, *b);
    *a = lesser;
}

#endif

/* The words of these lanes in order, and then the others in reverse. */
WF_INLINE wf_word_vector wf_parted_words(wf_word_vector words, wf_lane_set lanes) {
#if WF_WORD_LANES == 1
    return words;
#elif WF_WORD_LANES == 4
    return (wf_word_vector)__builtin_ia32_permvarsi256((wf_int32_vector)words, wf_parted_halves[lanes]);
#elif WF_WORD_LANES == 8
    return wf_pick_lanes(wf_every_lane((wf_word)wf_parted_lanes[lanes]) >> wf_lane_numbers() * 4, words);
#else
    /* Some AMD cores are very slow to compress into memory, or wait for the old value of a register that is zeroed. */
    wf_word_vector parted = words;
    wf_lane_set others;
    __asm__("knotd %1, %0" : "=k"(others) : "k"(lanes));
    __asm__("vpcompress" WF_WORD_SUFFIX " %1, %0%{%2%}" : "+v"(parted) : "v"(words), "Yk"(others));
    parted = wf_pick_lanes(~wf_lane_numbers(), parted);
    __asm__("vpcompress" WF_WORD_SUFFIX " %1, %0%{%2%}" : "+v"(parted) : "v"(words), "Yk"(lanes));
    return parted;
#endif
}
