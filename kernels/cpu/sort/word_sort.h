/* One thread's quicksort and selection of words, in place. */
#pragma once
#include "kernels/cpu/sort/word_network.h"
#include "kernels/cpu/sort/word_partition.h"

enum {
    WF_PIVOT_SAMPLES = 4 * WF_WORD_LANES,
    WF_LEAST_SAMPLED_WORDS = 64 * WF_PIVOT_SAMPLES,
    /* Bounds this far apart are counted. Wider vectors partition faster than that. */
    WF_LEAST_COUNTED_SPAN = 8,
    WF_MOST_COUNTED_SPAN = WF_WORD_LANES > 8 ? 0 : 2047
};

/* Words that are yet to be sorted among themselves. */
typedef struct wf_word_range {
    wf_word *words;
    int64_t n;
    wf_word least, greatest; /* bounds, which no word need reach */
    int guesses;             /* the pivots that may still come from samples */
} wf_word_range;

WF_INLINE wf_word_range wf_range_of(wf_word *words, int64_t n, wf_word least, wf_word greatest) {
    return (wf_word_range){words, n, least, greatest, 2 * (64 - wf_leading_zeros64((uint64_t)n))};
}

WF_INLINE uint64_t wf_span_between(wf_word least, wf_word greatest) {
    return (wf_unsigned_word)(greatest - least);
}

WF_INLINE bool wf_repays_counting(const wf_word_range *range) {
    const uint64_t span = wf_span_between(range->least, range->greatest);
    return span >= WF_LEAST_COUNTED_SPAN && span <= WF_MOST_COUNTED_SPAN && (int64_t)span <= range->n &&
           range->n <= UINT32_MAX;
}

WF_OUTLINE void wf_count_and_refill(const wf_word_range *range) {
    uint32_t counts[WF_MOST_COUNTED_SPAN + 1];
    const wf_word least = range->least;
    const uint64_t span = wf_span_between(least, range->greatest);
    wf_word *words = range->words;
    memset(counts, 0, (span + 1) * sizeof *counts);
    WF_ROLLED
    for (int64_t i = 0, n = range->n; i < n; i++)
        counts[wf_span_between(least, words[i])]++;
    for (uint64_t step = 0; step <= span; step++) {
        const wf_word_vector same = wf_every_lane((wf_word)(least + step));
        int64_t left = counts[step];
        WF_ROLLED
        for (; left > WF_WORD_LANES; left -= WF_WORD_LANES, words += WF_WORD_LANES)
            wf_store_words(words, same);
        wf_store_first_words(words, (int)left, same);
        words += left;
    }
}

WF_INLINE wf_word wf_median_word(wf_word a, wf_word b, wf_word c) {
    const wf_word low = a < b ? a : b, high = a < b ? b : a, capped = high < c ? high : c;
    return low < capped ? capped : low;
}

/* For at least a vector of words. */
WF_OUTLINE void wf_tighten_bounds(wf_word_range *range) {
    wf_word_vector least = wf_load_words(range->words + range->n - WF_WORD_LANES), greatest = least;
    WF_ROLLED
    for (int64_t i = 0; i + WF_WORD_LANES <= range->n; i += WF_WORD_LANES) {
        least = wf_lesser_words(least, wf_load_words(range->words + i));
        greatest = wf_greater_words(greatest, wf_load_words(range->words + i));
    }
    wf_word ends[2 * WF_WORD_LANES];
    wf_store_words(ends, least);
    wf_store_words(ends + WF_WORD_LANES, greatest);
    wf_sort_by_network(ends, 2 * WF_WORD_LANES);
    range->least = ends[0];
    range->greatest = ends[2 * WF_WORD_LANES - 1];
}

/* The median of a sample. One with little variety hints at close bounds, which are then worth finding. */
WF_INLINE wf_word wf_guess_median(wf_word_range *range) {
    const wf_word *words = range->words;
    wf_word sample[WF_PIVOT_SAMPLES < 3 ? 3 : WF_PIVOT_SAMPLES];
    if (range->n < WF_LEAST_SAMPLED_WORDS) {
        const int64_t step = range->n / 9;
        words += step / 2;
        for (int64_t i = 0; i < 3; i++)
            sample[i] = wf_median_word(words[i * step], words[(i + 3) * step], words[(i + 6) * step]);
        if (sample[0] == sample[1] && sample[1] == sample[2])
            wf_tighten_bounds(range);
        return wf_median_word(sample[0], sample[1], sample[2]);
    }
    const int64_t step = range->n / WF_PIVOT_SAMPLES;
    uint64_t random = (uint64_t)range->n;
    WF_ROLLED
    for (int64_t i = 0; i < WF_PIVOT_SAMPLES; i++) { /* at uneven places, so that no period hides from it */
        random = random * 0x9E3779B97F4A7C15U + 1;
        sample[i] = words[i * step + (int64_t)((wf_u128)random * (uint64_t)step >> 64)];
    }
    wf_sort_by_network(sample, WF_PIVOT_SAMPLES);
    const uint64_t span = wf_span_between(sample[0], sample[WF_PIVOT_SAMPLES - 1]);
    if (span <= WF_MOST_COUNTED_SPAN && span <= wf_span_between(range->least, range->greatest) / 4)
        wf_tighten_bounds(range);
    return sample[WF_PIVOT_SAMPLES / 2];
}

/* Sorts a range that needs no splitting, and gives false. Any other keeps its lower part, and `upper` gets the rest.
 * Once the guesses are spent each pivot halves the bounds, so no input takes more further levels than a word has bits.
 */
WF_OUTLINE bool wf_split_range(wf_word_range *range, wf_word_range *upper) {
    if (range->least == range->greatest)
        return false;
    if (range->n <= WF_NETWORK_WORDS) {
        wf_sort_by_network(range->words, (int)range->n);
        return false;
    }
    wf_word pivot =
        range->guesses-- > 0 ? wf_guess_median(range) : (wf_word)((range->least >> 1) + (range->greatest >> 1));
    if (range->least == range->greatest)
        return false;
    if (wf_repays_counting(range)) {
        wf_count_and_refill(range);
        return false;
    }
    pivot -= pivot == range->greatest;
    const int64_t lows = wf_partition_words(range->words, range->n, pivot);
    *upper =
        (wf_word_range){range->words + lows, range->n - lows, (wf_word)(pivot + 1), range->greatest, range->guesses};
    range->n = lows;
    range->greatest = pivot;
    return true;
}

WF_OUTLINE void wf_sort_range(wf_word_range *range) {
    for (wf_word_range upper; wf_split_range(range, &upper);)
        wf_sort_range(&upper);
}

WF_INLINE void wf_sort_words(wf_word *words, int64_t n) {
    wf_word_range range = wf_range_of(words, n, WF_LEAST_WORD, WF_GREATEST_WORD);
    wf_sort_range(&range);
}

WF_OUTLINE void wf_select_in_range(wf_word_range *range, const wf_word *first, const int64_t *ranks, int64_t count) {
    for (wf_word_range upper; count && wf_split_range(range, &upper);) {
        const int64_t all = count;
        while (count && first + ranks[count - 1] >= upper.words)
            count--;
        wf_select_in_range(&upper, first, ranks + count, all - count);
    }
}

/* Puts at each of `count` ranks the word that a sort would, with no greater one before it and no lesser one after.
 * The ranks are below `n`, and never fall. */
WF_INLINE void wf_select_words(wf_word *words, int64_t n, const int64_t *ranks, int64_t count) {
    wf_word_range range = wf_range_of(words, n, WF_LEAST_WORD, WF_GREATEST_WORD);
    wf_select_in_range(&range, words, ranks, count);
}
