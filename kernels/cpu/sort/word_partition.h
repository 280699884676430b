/* Partitions words in place, a vector at a time and without a branch on the words. */
#pragma once
#include "kernels/cpu/sort/word_vectors.h"

enum { WF_BATCH_VECTORS = 8, WF_BATCH_WORDS = WF_BATCH_VECTORS * WF_WORD_LANES, WF_WORDS_AHEAD = 2048 / WF_WORD_BYTES };

/* What lies between the words that are placed at either end. */
typedef struct wf_gap {
    wf_word *begin, *end;
} wf_gap;

/* Places the first `n` lanes. It writes a whole vector at each end of the gap, so those must be free, and be apart or
 * the same. */
WF_INLINE void wf_place_words(wf_gap *gap, wf_word_vector words, int64_t n, wf_word_vector pivot) {
    const wf_lane_set all = wf_lanes_at_most(words, pivot), low = n < WF_WORD_LANES ? all & wf_first_lanes(n) : all;
    const int64_t lows = wf_popcount(low);
    const wf_word_vector parted = wf_parted_words(words, low);
    wf_store_words(gap->begin, parted);
    wf_store_words(gap->end - WF_WORD_LANES, parted);
    gap->begin += lows;
    gap->end += lows - n;
}

WF_INLINE void wf_copy_batch(wf_word *to, const wf_word *from) {
    WF_UNROLLED
    for (int64_t i = 0; i < WF_BATCH_WORDS; i += WF_WORD_LANES)
        wf_store_words(to + i, wf_load_words(from + i));
}

WF_INLINE int64_t wf_partition_few(wf_word *words, int64_t n, wf_word pivot) {
    int64_t lows = 0;
    WF_ROLLED
    for (int64_t i = 0; i < n; i++) {
        const wf_word word = words[i];
        words[i] = words[lows];
        words[lows] = word;
        lows += word <= pivot;
    }
    return lows;
}

/* Moves the words that are at most `pivot` to the front, and gives their number. A batch from each end is held aside to
 * make room, and each further one is read from the end that has less of that. */
WF_OUTLINE int64_t wf_partition_words(wf_word *words, int64_t n, wf_word pivot) {
    if (WF_WORD_LANES == 1 || n < 2 * WF_BATCH_WORDS)
        return wf_partition_few(words, n, pivot);
    const wf_word_vector pivots = wf_every_lane(pivot);
    wf_word held[3 * WF_BATCH_WORDS] WF_ALIGNED(WF_WORD_VECTOR_BYTES);
    wf_gap gap = {words, words + n}, unread = {words + WF_BATCH_WORDS, words + n - WF_BATCH_WORDS};
    wf_copy_batch(held, words);
    wf_copy_batch(held + WF_BATCH_WORDS, unread.end);
    while (unread.end - unread.begin >= WF_BATCH_WORDS) {
        /* All ones or 0, since a branch would mispredict. */
        const int64_t front = -(int64_t)(unread.begin - gap.begin < WF_BATCH_WORDS);
        unread.end -= WF_BATCH_WORDS & ~front;
        const wf_word *from = unread.end + ((unread.begin - unread.end) & front);
        const wf_word *ahead = from + (2 * WF_WORDS_AHEAD & front) - WF_WORDS_AHEAD;
        unread.begin += WF_BATCH_WORDS & front;
        wf_word_vector batch[WF_BATCH_VECTORS];
        WF_UNROLLED
        for (int64_t i = 0; i < WF_BATCH_VECTORS; i++) {
            batch[i] = wf_load_words(from + i * WF_WORD_LANES);
            __builtin_prefetch(ahead + i * WF_WORD_LANES);
        }
        WF_UNROLLED
        for (int i = 0; i < WF_BATCH_VECTORS; i++)
            wf_place_words(&gap, batch[i], WF_WORD_LANES, pivots);
    }
    wf_copy_batch(held + 2L * WF_BATCH_WORDS, unread.begin);
    const int64_t left = gap.end - gap.begin, whole = left & -WF_WORD_LANES;
    wf_place_words(&gap, wf_load_words(held + whole), left - whole, pivots);
    WF_ROLLED
    for (int64_t i = 0; i < whole; i += WF_WORD_LANES)
        wf_place_words(&gap, wf_load_words(held + i), WF_WORD_LANES, pivots);
    return gap.begin - words;
}
