/* Folding within a warp. The lanes that hold an item come first, and the operator never sees the others. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/total.cuh"

enum { WF_TOTAL_WORDS = (WF_TOTAL_BYTES + 3) / 4 };

/* Wide items live in local memory anyway, and unrolling over their words would only slow the compiler. */
#define WF_UNROLL_WORDS WF_UNROLL_BY(WF_TOTAL_BYTES <= 128 ? WF_TOTAL_WORDS : 1)

/* An item as 4-byte words, padded with zeros to an even number. */
struct wf_words {
    uint32_t word[(WF_TOTAL_WORDS + 1) / 2 * 2];
};

/* The compiler keeps a 128-bit integer in local memory if a union cuts it into words. */
#if WF_TOTAL_IS_NUMBER && WF_TOTAL_BYTES == 16
WF_INLINE wf_words wf_words_of(wf_total item) {
    const uint64_t low = (uint64_t)item, high = (uint64_t)(item >> 64);
    return {{(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)}};
}

WF_INLINE wf_total wf_total_of(const wf_words &words) {
    const uint32_t *word = words.word;
    return (wf_total)((wf_u128)((uint64_t)word[3] << 32 | word[2]) << 64 | ((uint64_t)word[1] << 32 | word[0]));
}
#else
union wf_total_words {
    wf_words words;
    wf_total item;
};

WF_INLINE wf_words wf_words_of(const wf_total &item) {
    wf_total_words both = {};
    both.item = item;
    return both.words;
}

WF_INLINE wf_total wf_total_of(const wf_words &words) {
    return wf_total_words{words}.item;
}
#endif

WF_INLINE wf_total wf_shuffle(const wf_total &item, int lane) {
    wf_words words = wf_words_of(item);
    WF_UNROLL_WORDS
    for (int k = 0; k < WF_TOTAL_WORDS; k++)
        words.word[k] = wf_shuffle_word(words.word[k], lane);
    return wf_total_of(words);
}

template <class T, class SHUFFLE> WF_INLINE T wf_shuffle_by(const T &x, SHUFFLE shuffle) {
    uint32_t words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &x, sizeof x);
    WF_UNROLL_BY(sizeof(T) <= 128 ? 32 : 1)
    for (uint32_t &word : words)
        word = shuffle(word);
    T shuffled;
    memcpy(&shuffled, words, sizeof shuffled);
    return shuffled;
}

template <class T> WF_INLINE T wf_shuffle_any(const T &x, int lane) {
    return wf_shuffle_by(x, [&](uint32_t word) { return wf_shuffle_word(word, lane); });
}

/* Inclusive, over at most 2^STEPS lanes. A lane's grouping does not depend on how many follow it. */
template <int STEPS = 5> WF_INLINE wf_total wf_warp_scan(const wf_state *s, wf_total x, bool holds_item) {
    const int lane = wf_lane();
    WF_UNROLL_BY(WF_TOTAL_BYTES <= WF_MOST_UNROLLED_BYTES ? 5 : 1)
    for (int step = 0; step < STEPS; step++) {
        const wf_total left = wf_shuffle(x, lane - (1 << step));
        if (holds_item && lane >= 1 << step)
            x = wf_join(s, left, x);
    }
    return x;
}
