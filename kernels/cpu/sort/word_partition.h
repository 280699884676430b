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
    const int64_t lows = __builtin_popcountl(low);
    const wf_word_vector parted = wf_parted_words(words, low);
    wf_store_words(gap->begin, parted);
    wf_store_words(gap->end - WF_WORD_LANES, parted);
    gap->begin += lows;
    gap->end = gap->end - n + lows;
}

/* Does `step` for each vector `i` of a batch. From loops, GCC keeps a batch in memory or unrolls the loop around them.
 */
#define WF_EACH_OF_BATCH(step) \
    WF_BATCH_STEP(0, step)     \
    WF_BATCH_STEP(1, step)     \
    WF_BATCH_STEP(2, step)     \
    WF_BATCH_STEP(3, step) WF_BATCH_STEP(4, step) WF_BATCH_STEP(5, step) WF_BATCH_STEP(6, step) WF_BATCH_STEP(7, step)
#define WF_BATCH_STEP(number, step) \
    {                               \
        const int64_t i = number;   \
        step;                       \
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

/* A batch is taken from each end to make room. Each further one is read from the end that has less of that, before the
 * previous one is placed. The words that remain for the gap, fewer than three batches, are left in `last`. */
WF_INLINE void wf_place_batches(wf_gap *gap, wf_word_vector pivots, wf_word_vector *last) {
    wf_word_vector batch[WF_BATCH_VECTORS], next[WF_BATCH_VECTORS];
    wf_gap unread = {gap->begin + WF_BATCH_WORDS, gap->end - WF_BATCH_WORDS};
    WF_EACH_OF_BATCH(batch[i] = wf_load_words(gap->begin + i * WF_WORD_LANES));
    WF_EACH_OF_BATCH(last[i] = wf_load_words(unread.end + i * WF_WORD_LANES));
    while (unread.end - unread.begin >= WF_BATCH_WORDS) {
        /* All ones or 0, since a branch would mispredict. */
        const int64_t front = -(int64_t)(unread.begin - gap->begin < WF_BATCH_WORDS);
        unread.end -= WF_BATCH_WORDS & ~front;
        const wf_word *from = unread.end + ((unread.begin - unread.end) & front);
        const wf_word *ahead = from + (2L * WF_WORDS_AHEAD & front) - WF_WORDS_AHEAD;
        unread.begin += WF_BATCH_WORDS & front;
        WF_EACH_OF_BATCH(next[i] = wf_load_words(from + i * WF_WORD_LANES));
        WF_EACH_OF_BATCH(__builtin_prefetch(ahead + i * WF_WORD_LANES));
        WF_EACH_OF_BATCH(wf_place_words(gap, batch[i], WF_WORD_LANES, pivots));
        WF_EACH_OF_BATCH(batch[i] = next[i]);
    }
    WF_EACH_OF_BATCH(last[WF_BATCH_VECTORS + i] = batch[i]);
    WF_EACH_OF_BATCH(last[2L * WF_BATCH_VECTORS + i] = wf_load_words(unread.begin + i * WF_WORD_LANES));
}

/* Moves the words that are at most `pivot` to the front, and gives their number. */
WF_OUTLINE int64_t wf_partition_words(wf_word *words, int64_t n, wf_word pivot) {
    if (WF_WORD_LANES == 1 || n < 2L * WF_WORD_LANES)
        return wf_partition_few(words, n, pivot);
    const wf_word_vector pivots = wf_every_lane(pivot);
    wf_word_vector last[3 * WF_BATCH_VECTORS];
    wf_gap gap = {words, words + n};
    if (n < 2L * WF_BATCH_WORDS)
        memcpy(last, words, n * WF_WORD_BYTES);
    else
        wf_place_batches(&gap, pivots, last);
    const uint64_t left = (uint64_t)(gap.end - gap.begin), whole = left / WF_WORD_LANES;
    if (left % WF_WORD_LANES)
        wf_place_words(&gap, last[whole], (int64_t)(left % WF_WORD_LANES), pivots);
    WF_ROLLED
    for (uint64_t i = 0; i < whole; i++)
        wf_place_words(&gap, last[i], WF_WORD_LANES, pivots);
    return gap.begin - words;
}
