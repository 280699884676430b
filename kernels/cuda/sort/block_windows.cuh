/* Finishes the order of a medium segment whose words lie bin after bin. A thread sorts a window of 16 words in its
 * registers, and windows shift by half from phase to phase, so a bin that touches n half windows takes n phases. Keys
 * are compared only where two words agree in all but their indices. */
#pragma once
#include "kernels/cuda/sort/block_bins.cuh"

enum { WF_WINDOW = WF_THREAD_ENTRIES, WF_WINDOW_VECTORS = WF_WINDOW / 4 };
/* A word's bin starts at most this far before its window, so that the few bits of a start still compare right. */
enum { WF_WINDOW_REACH = (1 << WF_WORD_START_BITS) - WF_WINDOW };
static_assert(WF_BEARABLE_BIN <= WF_WINDOW_REACH, "words of different bins must differ");

/* Batcher's odd-even merge sort. */
template <int RUN = 1, int GAP = 1> WF_INLINE void wf_sort_window(wf_own_words &words) {
    WF_UNROLL
    for (int low = 0; low + GAP < WF_WINDOW; low++) {
        if (low / GAP % 2 == (GAP < RUN) && low / (2 * RUN) == (low + GAP) / (2 * RUN)) {
            const uint32_t a = words[low], b = words[low + GAP];
            words[low] = a < b ? a : b;
            words[low + GAP] = a < b ? b : a;
        }
    }
    if constexpr (GAP > 1)
        wf_sort_window<RUN, GAP / 2>(words);
    else if constexpr (2 * RUN < WF_WINDOW)
        wf_sort_window<2 * RUN, 2 * RUN>(words);
}

/* Lanes take their window's vectors in different orders, so that they do not meet in a bank. */
WF_INLINE void wf_sort_own_window(uint32_t *slots, int first) {
    wf_four_words *window = (wf_four_words *)(slots + first);
    const uint32_t origin = (uint32_t)(first - WF_WINDOW_REACH) << WF_WORD_START_SHIFT;
    const int twist = wf_lane() / 2 % WF_WINDOW_VECTORS;
    wf_own_words words;
    WF_UNROLL
    for (int vector = 0; vector < WF_WINDOW_VECTORS; vector++) {
        const wf_four_words loaded = window[vector ^ twist];
        WF_UNROLL
        for (int k = 0; k < 4; k++)
            words[4 * vector + k] = loaded.word[k] - origin;
    }
    wf_sort_window(words);
    wf_own_words swapped;
    WF_UNROLL
    for (int k = 0; k < WF_WINDOW; k++)
        swapped[k] = twist & 1 ? words[k ^ 4] : words[k];
    WF_UNROLL
    for (int vector = 0; vector < WF_WINDOW_VECTORS; vector++) {
        wf_four_words stored;
        WF_UNROLL
        for (int k = 0; k < 4; k++)
            stored.word[k] = (twist & 2 ? swapped[(4 * vector + k) ^ 8] : swapped[4 * vector + k]) + origin;
        window[vector ^ twist] = stored;
    }
}

WF_INLINE bool wf_words_tie(uint32_t a, uint32_t b) {
    return (a ^ b) <= WF_INDEX_MASK;
}

/* Sorts the run of tied words from `first` by their keys, by insertion. */
WF_INLINE void wf_settle_ties(const wf_block_tile &tile, int first, int count) {
    uint32_t *run = tile.slots() + first;
    WF_NO_UNROLL
    for (int next = 1; next < count; next++) {
        const uint32_t word = run[next];
        const wf_image own = tile.bits_at(word & WF_INDEX_MASK);
        int at = next;
        WF_NO_UNROLL
        for (; at && own < tile.bits_at(run[at - 1] & WF_INDEX_MASK); at--)
            run[at] = run[at - 1];
        run[at] = word;
    }
}

/* For the block. A run of tied words belongs to the thread of its first. */
WF_INLINE void wf_settle_all_ties(const wf_block_tile &tile) {
    const uint32_t *slots = tile.slots();
    uint32_t tied = 0;
    WF_NO_UNROLL
    for (int group = tile.groups - 1; group >= 0; group--) {
        const uint32_t *own = slots + tile.first + group * WF_TILE_GROUP_ENTRIES;
        WF_UNROLL
        for (int row = WF_TILE_GROUP - 1; row >= 0; row--)
            tied = 2 * tied + wf_words_tie(own[32 * row], own[32 * row + 1]);
    }
    /* Each run's length waits in 6 bits, since no word may be read while another thread moves it. */
    wf_u128 lengths = 0;
    WF_NO_UNROLL
    for (uint32_t left = tied; left; left &= left - 1) {
        const int k = wf_trailing_zeros32(left), first = tile.first + 32 * k;
        int count = first && wf_words_tie(slots[first - 1], slots[first]) ? 0 : 1;
        WF_NO_UNROLL
        while (count && first + count < tile.count && wf_words_tie(slots[first], slots[first + count]))
            count++;
        lengths |= (wf_u128)count << 6 * k;
    }
    wf_sync_block();
    WF_NO_UNROLL
    for (; tied; tied &= tied - 1) {
        const int k = wf_trailing_zeros32(tied);
        wf_settle_ties(tile, tile.first + 32 * k, (int)(lengths >> 6 * k) & 63);
    }
    wf_sync_block();
}

/* For the block. */
WF_INLINE void wf_finish_order(const wf_block_tile &tile, wf_binned binned) {
    enum { HALF = WF_WINDOW / 2 };
    const int phases = (binned.largest_bin + HALF - 2) / HALF + 1;
    WF_NO_UNROLL
    for (int phase = 0; phase < phases; phase++) {
        const int first = wf_thread() * WF_WINDOW + phase % 2 * HALF;
        if (first + WF_WINDOW <= tile.padded())
            wf_sort_own_window(tile.slots(), first);
        wf_sync_block();
    }
    if (!binned.ties_are_equal)
        wf_settle_all_ties(tile);
}
