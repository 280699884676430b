/* What selection compares. An entry is a key's image and its position in the segment, so no two are equal: ties need no
 * care anywhere, and no result depends on the order in which entries were collected. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#if WF_FINDS_QUANTILES
#include "kernels/common/quantiles.h"
#else
#define WF_OF_COLUMNS 0
#define WF_ITEM_IS_REAL 0
#endif

#if WF_POSITION_BYTES == 4
typedef uint32_t wf_position;
#else
typedef uint64_t wf_position;
#endif

struct WF_ALIGNED(WF_ENTRY_BYTES < 16 ? 8 : 16) wf_entry {
    wf_position position;
    wf_image image;
};
static_assert(sizeof(wf_entry) == WF_ENTRY_BYTES, "the host lays out entries");

/* Comes after every entry of an item. */
WF_INLINE wf_entry wf_no_entry(void) {
    return {~(wf_position)0, ~(wf_image)0};
}

WF_INLINE bool wf_exists(const wf_entry &entry) {
    return entry.position != ~(wf_position)0;
}

WF_INLINE bool wf_precedes(const wf_entry &a, const wf_entry &b) {
#if WF_ENTRY_BYTES == 8
    return ((uint64_t)a.image << 32 | a.position) < ((uint64_t)b.image << 32 | b.position);
#else
    return (a.image < b.image) | ((a.image == b.image) & (a.position < b.position));
#endif
}

WF_INLINE wf_entry wf_entry_before(const wf_entry *list, int at, int end) {
    wf_entry entry = wf_no_entry();
    if (at < end)
        entry = list[at];
    return entry;
}

/* By members, which keeps both in registers. */
WF_INLINE wf_entry wf_either(bool first, const wf_entry &a, const wf_entry &b) {
    return {first ? a.position : b.position, first ? a.image : b.image};
}

template <class NUMBER> WF_INLINE NUMBER wf_shuffle_number(NUMBER x, int lane) {
    NUMBER shuffled = 0;
    WF_UNROLL
    for (int shift = 0; shift < 8 * (int)sizeof x; shift += 32)
        shuffled |= (NUMBER)wf_shuffle_word((uint32_t)(x >> shift), lane) << shift;
    return shuffled;
}

/* For a warp, whose teams are a power of two of consecutive lanes. */
WF_INLINE wf_entry wf_first_in_team(wf_entry entry, int team) {
#if WF_ENTRY_BYTES == 8 && defined(WF_HAS_WARP_FOLDS)
    if (team == 32) {
        const uint32_t image = ~wf_warp_max(~entry.image);
        return {~wf_warp_max(entry.image == image ? ~entry.position : 0), image};
    }
#endif
    WF_NO_UNROLL
    for (int distance = 1; distance < team; distance *= 2) {
        const wf_entry rival = {wf_shuffle_number(entry.position, wf_lane() ^ distance),
                                wf_shuffle_number(entry.image, wf_lane() ^ distance)};
        entry = wf_either(wf_precedes(rival, entry), rival, entry);
    }
    return entry;
}

/* a + b, and 1 more if x is above the limit. */
template <class NUMBER> WF_INLINE uint32_t wf_sum_and_above(uint32_t a, uint32_t b, NUMBER x, NUMBER limit) {
    return sizeof x == 4 ? wf_sum_and_carry(a, b, (uint32_t)x, (uint32_t)~limit) : a + b + (x > limit);
}

/* Written out in each place, it would slow the compiler. */
WF_OUTLINE int64_t wf_quotient(int64_t dividend, int64_t divisor) {
    return (int64_t)((uint64_t)dividend / (uint64_t)divisor);
}

/* Splits `*number` into its quotient, which stays, and the remainder. */
WF_INLINE int64_t wf_split_off(int64_t *number, int64_t divisor) {
    if (divisor == 1)
        return 0;
    const int64_t whole = *number;
    *number = wf_quotient(whole, divisor);
    return whole - *number * divisor;
}

#define WF_SEEKS_NANS (WF_FINDS_QUANTILES && WF_ITEM_IS_REAL)
#ifdef WF_HAS_PASSES
#define WF_SKIPS 1
#else
#define WF_SKIPS 0
#endif

#if !WF_FINDS_QUANTILES
#define wf_is_present(s, i, item) true
#define wf_is_present_in_pack(s, i, item, pack, j) true
#endif

/* A quantile must know of every NaN, where top-k only orders them. */
WF_INLINE bool wf_spoils_result(wf_image image) {
    return WF_SEEKS_NANS && image == ~(wf_image)0 >> (8 * sizeof(wf_image) - WF_IMAGE_BITS);
}

/* The entries from `low` to `high`, both included. */
struct wf_bounds {
    wf_entry low, high;
};

WF_INLINE wf_bounds wf_no_bounds(void) {
    return {{0, 0}, wf_no_entry()};
}
