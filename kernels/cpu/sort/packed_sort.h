/* One thread's sort of entries where words of 64 bits have vectors. A word holds the leading bits in which an image can
 * differ from the others, and below them its entry's position. So no two are equal, and the sort is stable. Entries
 * that are too many for that are first split into buckets, which is all that a narrow range of images needs. */
#pragma once
#include "kernels/cpu/sort/buckets.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/runs.h"
#include "kernels/cpu/sort/word_sort.h"

/* Keys that are as wide as words lend them their place in the result. Other words lie on the stack. */
#define WF_PACKS_IN_PLACE (sizeof(wf_item) == sizeof(wf_word) && _Alignof(wf_item) == _Alignof(wf_word))

enum {
    WF_POSITION_BITS = WF_PACKS_IN_PLACE ? 15 : 12,
    WF_MOST_PACKED = 1 << WF_POSITION_BITS,
    WF_LEADING_BITS = 62 - WF_POSITION_BITS, /* spares the sign, and a bit for rounding the least image down */
    WF_BUCKET_BITS = 10,
    WF_DIGIT_BITS = 11
};

typedef wf_image wf_image_vector __attribute__((vector_size(WF_WORD_LANES * sizeof(wf_image))));

#define WF_GREATEST_LEADING ((wf_word)1 << WF_LEADING_BITS)

/* By (image >> shift) - base, or WF_GREATEST_LEADING if that is less. Gives whether the shift may have left different
 * keys tied. `to` is not `from`. */
WF_OUTLINE bool wf_sort_packed(wf_buffer from, wf_buffer to, int n, wf_image mask, int shift, wf_image base) {
    wf_word on_stack[WF_PACKS_IN_PLACE ? WF_NETWORK_WORDS : WF_MOST_PACKED] WF_ALIGNED(WF_WORD_VECTOR_BYTES);
    wf_word *words = WF_PACKS_IN_PLACE && n > WF_NETWORK_WORDS ? (wf_word *)to.keys : on_stack;
    wf_image_vector images[WF_BLOCK / WF_WORD_LANES];
    WF_ROLLED
    for (int i = 0; i < n; i += WF_WORD_LANES) {
        if (i % WF_BLOCK == 0)
            wf_find_images(wf_keys(from) + i, (int)wf_least(n - i, WF_BLOCK), mask, (wf_image *)images);
        if (WF_CARRIES) /* for the gather, whose order no prefetcher can guess */
            __builtin_prefetch(wf_carrieds(from) + i);
        const wf_word_vector whole =
            __builtin_convertvector((images[(unsigned)i % WF_BLOCK / WF_WORD_LANES] >> shift) - base, wf_word_vector);
        /* Differences past 2^63 are negative words. */
        const wf_word_vector leading =
            wf_lesser_words(whole ^ WF_LEAST_WORD, wf_every_lane(WF_GREATEST_LEADING ^ WF_LEAST_WORD)) ^ WF_LEAST_WORD;
        wf_store_first_words(words + i, n - i, leading << WF_POSITION_BITS | (wf_lane_numbers() + i));
    }
    if (n <= WF_NETWORK_WORDS)
        wf_sort_by_network(words, n);
    else
        wf_sort_words(words, n);
    bool tied = false;
    uint64_t earlier_word = ~0UL, earlier_bits = 0;
    WF_ROLLED
    for (int i = 0; i < n; i++) {
        uint64_t word = (uint64_t)words[i], bits = 0;
        __asm__("" : "+r"(word)); /* a vector's gather is slower */
        const wf_entry entry = wf_get(from, (int64_t)(word % WF_MOST_PACKED));
        wf_put(to, i, entry);
        memcpy(&bits, &entry.key, wf_least(sizeof bits, WF_KEY_BYTES));
        tied |= ((word ^ earlier_word) < WF_MOST_PACKED) & (bits != earlier_bits || WF_KEY_BYTES > sizeof bits);
        earlier_word = word;
        earlier_bits = bits;
    }
    return WF_IMAGE_BITS > WF_LEADING_BITS && tied && shift;
}

WF_INLINE bool wf_lies_near(wf_buffer entries, int64_t i, wf_image mask, wf_image least) {
    return wf_image_at(wf_keys(entries) + i, mask) - least < (uint64_t)WF_GREATEST_LEADING;
}

/* Under a heavy tail, most images differ only in the bits that would be dropped. So if they seem to lie near the least,
 * those are sorted by all their bits first. `to` is not `from`. */
WF_INLINE void wf_sort_by_words(wf_buffer from, wf_buffer to, int n, wf_image mask, const wf_survey *survey) {
    const wf_image least = (wf_image)survey->least;
    const int shift = WF_IMAGE_BITS > WF_LEADING_BITS ? wf_width((survey->greatest - least) >> WF_LEADING_BITS) : 0;
    if (shift && wf_lies_near(from, n / 4, mask, least) + wf_lies_near(from, n / 2, mask, least) +
                         wf_lies_near(from, n - 1 - n / 4, mask, least) >=
                     2) {
        wf_sort_packed(from, to, n, mask, 0, least);
        int near = n;
        while (!wf_lies_near(to, near - 1, mask, least))
            near--;
        n -= near;
        from = wf_after(from, near);
        to = wf_after(to, near);
        wf_move(from, to, n);
    }
    if (wf_sort_packed(from, to, n, mask, shift, least >> shift))
        wf_sort_tied_runs(to, from, n, mask, mask & wf_bits_below(shift));
}

/* `ends` gets where each bucket does. `to` is not `from`. */
WF_OUTLINE void wf_split_entries(wf_buffer from, wf_buffer to, int64_t n, const wf_buckets *buckets, uint32_t *ends) {
    wf_count_buckets(NULL, from, 0, n, buckets, ends);
    uint32_t sum = 0;
#pragma GCC unroll 4
    for (uint32_t *end = ends, *last = ends + buckets->last; end <= last; end++) {
        const uint32_t count = *end;
        *end = sum;
        sum += count;
    }
    wf_scatter_directly(NULL, from, 0, n, buckets, ends, to, wf_are_far(n));
}

/* By one digit, or by the `low_bits` and then the rest. */
WF_OUTLINE void wf_sort_by_counting(wf_buffer from, wf_buffer other, wf_buffer to, int64_t n, wf_image mask,
                                    const wf_survey *survey, int low_bits) {
    uint32_t ends[(1 << WF_DIGIT_BITS) + 1];
    const wf_image low = wf_bits_below(low_bits), least = (wf_image)survey->least & ~low;
    const int last = (int)(((wf_image)survey->greatest - least) >> low_bits);
    if (low_bits)
        wf_split_entries(from, other, n, &(wf_buckets){mask & low, 0, 0, (int)low}, ends);
    wf_split_entries(low_bits ? other : from, low_bits ? from : other, n, &(wf_buckets){mask, least, low_bits, last},
                     ends);
    wf_move(to, low_bits ? from : other, n);
}

/* Neighbouring buckets are sorted together while they fit the network. */
WF_OUTLINE void wf_sort_by_buckets(wf_buffer from, wf_buffer other, wf_buffer to, int64_t n, wf_image mask,
                                   const wf_survey *survey) {
    uint32_t ends[1 << WF_BUCKET_BITS];
    const wf_image span = (wf_image)(survey->greatest - survey->least);
    const int shift = wf_width(span) - (int)wf_least(wf_width(n) - 4, WF_BUCKET_BITS), last = (int)(span >> shift);
    wf_split_entries(from, other, n, &(wf_buckets){mask, survey->least, shift, last}, ends);
    for (int64_t bucket = 0, begin = 0; begin < n; begin = ends[bucket++]) {
        while (bucket < last && ends[bucket + 1] - begin <= WF_NETWORK_WORDS)
            bucket++;
        wf_sort_entries(wf_after(other, begin), wf_after(from, begin), wf_after(to, begin), ends[bucket] - begin, mask);
    }
}

WF_OUTLINE void wf_sort_entries(wf_buffer from, wf_buffer temporary, wf_buffer to, int64_t n, wf_image mask) {
    const wf_buffer other = from.keys == to.keys ? temporary : to;
    wf_survey survey = {0, wf_bits_below(WF_IMAGE_BITS), n < 2};
    if (n > (WF_IMAGE_BITS > WF_LEADING_BITS ? 1 : WF_NETWORK_WORDS))
        wf_take_survey(NULL, from, 0, n, &(wf_wide_image){mask}, &survey);
    const wf_image span = (wf_image)(survey.greatest - survey.least);
    const int bits = wf_width(span), digit_bits = (int)wf_least(wf_width(n), WF_DIGIT_BITS);
    if (survey.sorted) {
        wf_move(to, from, n);
    } else if (survey.falling) {
        wf_reverse_entries(from, to, n);
    } else if (n > WF_NETWORK_WORDS && bits <= digit_bits) {
        wf_sort_by_counting(from, other, to, n, mask, &survey, 0);
    } else if (n > 4L * WF_NETWORK_WORDS && bits <= 2 * wf_least(wf_width(n) - 3, WF_DIGIT_BITS)) {
        wf_sort_by_counting(from, other, to, n, mask, &survey, bits / 2);
    } else if (n > WF_MOST_PACKED) {
        wf_sort_by_buckets(from, other, to, n, mask, &survey);
    } else {
        wf_sort_by_words(from, other, (int)n, mask, &survey);
        wf_move(to, other, n);
    }
}
