/* Gathers the marked items of a row of WF_ROW, which is at most 32, without a branch on the marks. */
#pragma once

typedef uint32_t wf_mask;

/* Bytes of 0 or 1, which compilers can fill by vectors. Start from zeros. */
typedef union wf_marks {
    uint8_t at[32];
    uint64_t words[4];
} wf_marks;

WF_INLINE wf_mask wf_mask_of(const wf_marks *marks) {
#if defined(__AVX2__) && WF_ROW == 32
    typedef char bytes __attribute__((vector_size(32)));
    bytes all;
    memcpy(&all, marks, sizeof all);
    return (wf_mask)__builtin_ia32_pmovmskb256(-all);
#else
    wf_mask mask = 0;
    for (int k = 0; 8 * k < WF_ROW; k++) /* the product brings bit 8 j to bit 56 + j */
        mask |= (wf_mask)(marks->words[k] * 0x0102040810204080 >> 56) << 8 * k;
    return mask;
#endif
}

typedef int wf_words __attribute__((vector_size(32)));

/* wf_compact_vector takes one vector of items that are each `width` words. */
#ifdef __AVX512VL__
WF_INLINE void wf_compact_vector(char *to, const char *from, wf_mask mask, int width) {
    typedef long long pairs __attribute__((vector_size(32)));
    wf_words words;
    memcpy(&words, from, sizeof words);
    words = width == 1 ? __builtin_ia32_compresssi256_mask(words, words, (uint8_t)mask)
                       : (wf_words)__builtin_ia32_compressdi256_mask((pairs)words, (pairs)words, (uint8_t)mask);
    memcpy(to, &words, sizeof words);
}
#elif defined(__AVX2__)
/* Entry m lists the places of the set bits of m, four bits each, lowest first. Each level decides one bit. */
#define WF_PLACES_1(x) x, (x) << 4
#define WF_PLACES_2(x) WF_PLACES_1(x), WF_PLACES_1((x) << 4 | 1)
#define WF_PLACES_3(x) WF_PLACES_2(x), WF_PLACES_2((x) << 4 | 2)
#define WF_PLACES_4(x) WF_PLACES_3(x), WF_PLACES_3((x) << 4 | 3)
#define WF_PLACES_5(x) WF_PLACES_4(x), WF_PLACES_4((x) << 4 | 4)
#define WF_PLACES_6(x) WF_PLACES_5(x), WF_PLACES_5((x) << 4 | 5)
#define WF_PLACES_7(x) WF_PLACES_6(x), WF_PLACES_6((x) << 4 | 6)
static const int wf_places[256] = {WF_PLACES_7(0), WF_PLACES_7(7)};

WF_INLINE void wf_compact_vector(char *to, const char *from, wf_mask mask, int width) {
    const wf_words lane = {0, 1, 2, 3, 4, 5, 6, 7};
    const wf_words place = ((wf_words){0} + wf_places[mask]) >> lane / width * 4;
    wf_words words;
    memcpy(&words, from, sizeof words);
    words = __builtin_ia32_permvarsi256(words, place * width + lane % width); /* reads three bits of each index */
    memcpy(to, &words, sizeof words);
}
#endif

/* Appends them to the `count` items of `list`, and returns the new count. It may spoil WF_ROW items past the old one.
 * `bytes` is a constant. */
WF_INLINE size_t wf_compact(void *restrict list, size_t count, const void *restrict row, wf_mask mask, size_t bytes) {
    char *to = list;
    const char *from = row;
#ifdef __AVX2__
    if ((bytes == 4 || bytes == 8) && WF_ROW * bytes >= sizeof(wf_words)) {
        const int lanes = sizeof(wf_words) / bytes;
        for (int j = 0; j < WF_ROW; j += lanes) {
            const wf_mask some = mask >> j & ((1 << lanes) - 1);
            wf_compact_vector(to + count * bytes, from + j * bytes, some, bytes / 4);
            count += __builtin_popcount(some);
        }
        return count;
    }
#endif
    /* This loop's end is the one branch, and its turns are only as many as the items kept. */
    for (; mask; mask &= mask - 1)
        memcpy(to + count++ * bytes, from + __builtin_ctz(mask) * bytes, bytes);
    return count;
}
