/* One thread's share of a sort of many numbers: it cuts a tile of them into a piece for each bucket. */
#pragma once
#include "kernels/cpu/sort/number_codes.h"
#include "kernels/cpu/sort/number_sort.h"
#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/samples.h"
#include "kernels/cpu/sort/word_sort.h"

WF_INLINE bool wf_is_tied(int64_t least, int64_t greatest) {
    const wf_code_span zeros = wf_tied_codes(0), nans = wf_tied_codes(1);
    return WF_FRACTION &&
           ((zeros.least <= least && greatest <= zeros.greatest) || (nans.least <= least && greatest <= nans.greatest));
}

/* Ends the last bucket at `limit`, unless that would leave it no code or part ties. */
WF_OUTLINE void wf_end_bucket(wf_splitters *splitters, wf_word limit) {
    const int64_t least = splitters->count ? splitters->buckets[splitters->count - 1].greatest : WF_LEAST_WORD;
    if ((splitters->count && limit <= least) || (limit < WF_GREATEST_WORD && wf_is_tied(limit, limit + 1L)))
        return;
    const int64_t first = least + (splitters->count > 0);
    splitters->buckets[splitters->count++] = (wf_code_bucket){first, limit, first == limit || wf_is_tied(first, limit)};
}

/* Buckets end at even ranks of a sample. A code that fills one gets a bucket to itself, as does each kind of ties.
 * `room` holds the sample twice. */
static void wf_choose_splitters(const void *s, const char *from, int64_t count, int wanted, void *room,
                                wf_splitters *splitters) {
    wf_word *sample = room;
    const int samples = wanted * WF_SAMPLES_A_BUCKET;
    WF_ROLLED
    for (int j = 0; j < samples; j++)
        ((wf_item *)room)[j] = wf_sampled_key(s, (wf_buffer){(char *)from}, 0, count / samples, j);
    splitters->may_rise = wf_copy_if_rising(sample, sample, samples, false);
    splitters->may_fall = wf_reverse_if_falling(sample, sample + samples, samples, false);
    wf_encode(sample, sample, samples);
    wf_sort_words(sample, samples);

    wf_word *limits = sample + samples, *end = limits;
    WF_ROLLED
    for (int j = WF_SAMPLES_A_BUCKET; j <= samples; j += WF_SAMPLES_A_BUCKET) {
        if (sample[j - 1] == sample[j - WF_SAMPLES_A_BUCKET])
            *end++ = (wf_word)(sample[j - 1] - 1);
        if (j < samples || sample[j - 1] == sample[j - WF_SAMPLES_A_BUCKET])
            *end++ = sample[j - 1];
    }
    for (int kind = 0; WF_FRACTION && kind < WF_KINDS_OF_TIES; kind++) {
        *end++ = (wf_word)(wf_tied_codes(kind).least - 1);
        *end++ = wf_tied_codes(kind).greatest;
    }
    *end++ = WF_GREATEST_WORD;
    wf_sort_words(limits, end - limits);
    splitters->count = 0;
    while (limits < end)
        wf_end_bucket(splitters, *limits++);
}

/* `ends` already has where the words end, which belong to the buckets from `first` to `last`. */
WF_OUTLINE void wf_cut_words(wf_word *words, int64_t begin, const wf_code_bucket *buckets, int first, int last,
                             int64_t *ends) {
    while (first < last) {
        const int middle = (first + last) / 2;
        ends[middle] = begin + wf_partition_words(words + begin, ends[last] - begin, (wf_word)buckets[middle].greatest);
        wf_cut_words(words, begin, buckets, first, middle, ends);
        begin = ends[middle];
        first = middle + 1;
    }
}

/* `saved` has room for the tile, and may be where its numbers were. */
static void wf_cut_tile(const void *s, const char *from, int64_t begin, int64_t n, const wf_splitters *splitters,
                        void *codes, void *saved, int64_t *ends) {
    const bool has_ties = wf_encode(wf_dense_numbers(s, from, begin, n, codes), codes, n) && WF_FRACTION;
    const wf_ties ties = has_ties ? wf_save_ties(codes, n, saved) : (wf_ties){0};
    ends[splitters->count - 1] = n;
    wf_cut_words(codes, 0, splitters->buckets, 0, splitters->count - 1, ends);
    if (has_ties) {
        memcpy((wf_word *)codes + ties.places[0], saved, ties.counts[0] * WF_WORD_BYTES);
        memcpy((wf_word *)codes + ties.places[1], (wf_word *)saved + ties.counts[0], ties.counts[1] * WF_WORD_BYTES);
    }
}

#define WF_NUMBER_CALLS                                                                                            \
    .copy = wf_copy, .store = wf_deliver, .sort_numbers = wf_sort_numbers, .copy_if_rising = wf_copy_if_rising,    \
    .reverse_if_falling = wf_reverse_if_falling, .choose_splitters = wf_choose_splitters, .cut_tile = wf_cut_tile, \
    .sort_codes = wf_sort_codes, .decode = wf_decode
