/* One thread's sort of numbers that carry nothing, as codes, where they will lie. */
#pragma once
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/number_codes.h"
#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/word_sort.h"

enum { WF_DECODED_WORDS = (128 << 10) / WF_WORD_BYTES }; /* at once, while they are in the cache */

/* Up to a vector of numbers, and the one after each. A lane that lacks one has the same in both. */
typedef struct wf_neighbours {
    wf_word_vector these, next;
    int count;
} wf_neighbours;

WF_INLINE wf_neighbours wf_neighbours_at(const wf_word *numbers, int64_t left, bool overlaps) {
    __builtin_prefetch((const char *)numbers + WF_PREFETCH_BYTES);
    if (__builtin_expect(left > WF_WORD_LANES, true))
        return (wf_neighbours){wf_load_words(numbers), wf_load_words(numbers + 1), WF_WORD_LANES};
    const wf_word_vector these = wf_load_first_words(numbers, (int)left, wf_every_lane(0));
    return (wf_neighbours){these, wf_load_first_words(numbers + 1, (int)left - !overlaps, these), (int)left};
}

WF_INLINE bool wf_never_after(wf_word_vector a, wf_word_vector b) {
    return wf_lanes_at_most(wf_encoded(a), wf_encoded(b)) == wf_first_lanes(WF_WORD_LANES);
}

/* Copies as long as the codes never fall, and gives whether that was to the end. `copy` may be the numbers, of which
 * one more than `n` is read if `overlaps`. */
WF_OUTLINE bool wf_copy_if_rising(const void *numbers, void *copy, int64_t n, bool overlaps) {
    const wf_word *from = numbers;
    WF_ROLLED
    for (int64_t i = 0; i < n; i += WF_WORD_LANES) {
        const wf_neighbours pair = wf_neighbours_at(from + i, n - i, overlaps);
        if (!wf_never_after(pair.these, pair.next))
            return false;
        if (copy != numbers)
            wf_store_first_words((wf_word *)copy + i, pair.count, pair.these);
    }
    return true;
}

/* Copies from the last to the first, as long as the codes never rise and there can be no ties. Gives whether that was
 * to the end. `copy` is apart from the numbers, of which one more than `n` is read if `overlaps`. */
WF_OUTLINE bool wf_reverse_if_falling(const void *numbers, void *copy, int64_t n, bool overlaps) {
    const wf_word *from = numbers;
    WF_ROLLED
    for (int64_t i = 0; i < n; i += WF_WORD_LANES) {
        const wf_neighbours pair = wf_neighbours_at(from + i, n - i, overlaps);
        if (!wf_never_after(pair.next, pair.these) || wf_unusual_lanes(pair.these))
            return false;
        const wf_word_vector reversed = wf_pick_lanes((wf_word)(pair.count - 1) - wf_lane_numbers(), pair.these);
        wf_store_first_words((wf_word *)copy + n - i - pair.count, pair.count, reversed);
    }
    return true;
}

WF_OUTLINE void wf_sort_and_decode(wf_word_range *range) {
    wf_word_range upper;
    while (range->n > WF_DECODED_WORDS && wf_split_range(range, &upper))
        wf_sort_and_decode(&upper);
    upper = *range;
    wf_sort_range(range);
    wf_decode(upper.words, upper.words, upper.n);
}

static void wf_sort_codes(void *codes, int64_t n, int64_t least, int64_t greatest) {
    if (n <= WF_NETWORK_WORDS) {
        wf_sort_by_network(codes, (int)n);
        wf_decode(codes, codes, n);
        return;
    }
    wf_word_range range = wf_range_of(codes, n, (wf_word)least, (wf_word)greatest);
    wf_sort_and_decode(&range);
}

/* The keys of a source from `begin`: where they lie, or else in `room`. */
WF_INLINE const wf_word *wf_dense_numbers(const void *s, const char *from, int64_t begin, int64_t n, void *room) {
    if (from)
        return (const wf_word *)from + begin;
    wf_copy(s, (wf_buffer){0}, begin, begin + n, (wf_buffer){room});
    return room;
}

/* Sorts at most a vector of numbers without storing their codes, unless there may be ties. Gives whether it did. */
WF_INLINE bool wf_sort_one_vector(const wf_word *numbers, wf_word *to, int n) {
    const wf_word_vector bits = wf_load_first_words(numbers, n, wf_decoded(wf_every_lane(WF_GREATEST_WORD)));
    if (wf_unusual_lanes(bits) & wf_first_lanes(n))
        return false;
    wf_word_vector codes = wf_encoded(bits);
    wf_sort_rows(&codes, n, 1);
    wf_store_first_words(to, n, wf_decoded(codes));
    return true;
}

/* `saved` has room for `n`, or is NULL. Then, if there may be ties, this gives false and leaves the order open. */
WF_OUTLINE bool wf_sort_numbers(const void *s, const char *from, int64_t n, void *to, void *saved) {
    const wf_word *numbers = wf_dense_numbers(s, from, 0, n, to);
    if (n <= WF_WORD_LANES && wf_sort_one_vector(numbers, to, (int)n))
        return true;
    if (n > WF_NETWORK_WORDS && wf_copy_if_rising(numbers, to, n, false))
        return true;
    void *reversed = numbers == to ? saved : to;
    if (n > WF_NETWORK_WORDS && reversed && wf_reverse_if_falling(numbers, reversed, n, false)) {
        wf_move((wf_buffer){to}, (wf_buffer){reversed}, n);
        return true;
    }
    if (!wf_encode(numbers, to, n) || !WF_FRACTION) {
        wf_sort_codes(to, n, WF_LEAST_WORD, WF_GREATEST_WORD);
        return true;
    }
    if (!saved)
        return false;
    const wf_ties ties = wf_save_ties(to, n, saved);
    wf_sort_codes(to, n, WF_LEAST_WORD, WF_GREATEST_WORD);
    wf_decode(saved, (wf_word *)to + ties.places[0], ties.counts[0]);
    wf_decode((wf_word *)saved + ties.counts[0], (wf_word *)to + ties.places[1], ties.counts[1]);
    return true;
}
