/* Nearly sorts a medium segment, by spreading it over about as many bins as it has entries.
 *
 * An entry's spot is its bin and a fraction, and never falls as (key, index) rises. It starts as a linear function of
 * the key, or of its logarithm under a heavy tail. While some bin is crowded, each bin is stretched in proportion to
 * its count. Every other stretching takes new fractions from a pivot of the bin: the logarithm of the distance to it,
 * or for its equals their index. So two stretchings narrow a crowded bin's keys severalfold whatever they are, and few
 * tiles need more than that. Atomics decide only how long this takes, never the result. */
#pragma once
#include "kernels/cuda/sort/block_tile.cuh"

enum { WF_FRACTION_BITS = 17, WF_FRACTION_MASK = (1 << WF_FRACTION_BITS) - 1 };
/* Of the largest bin: what costs less to sort than to stretch, and what must do once stretching has been tried. */
enum { WF_EVEN_BIN = 17, WF_BEARABLE_BIN = 41, WF_EAGER_STRETCHINGS = 3 };
enum { WF_LEAST_PIVOTED_BIN = 3, WF_PIVOT_CANDIDATES = 8 };
/* A bin's slot has its start above its count. Later it counts arrivals between the two. */
enum { WF_START_SHIFT = 16, WF_ARRIVAL_SHIFT = 8 };
/* An entry's word has the low bits of its bin's start, the high bits of its fraction, and its index. */
enum { WF_WORD_START_BITS = 6, WF_WORD_START_SHIFT = 32 - WF_WORD_START_BITS };

WF_INLINE wf_four_words *wf_own_slots(const wf_block_tile &tile) {
    return (wf_four_words *)tile.slots() + wf_thread() / 32 * 32 * (WF_THREAD_ENTRIES / 4) + wf_lane();
}

WF_INLINE void wf_empty_bins(const wf_block_tile &tile) {
    WF_UNROLL
    for (int row = 0; row < WF_THREAD_ENTRIES / 4; row++)
        wf_own_slots(tile)[32 * row] = {};
}

/* For the block. Puts the starts beside the counts, and gives the largest. Two rows of slots share a word in the scan.
 */
WF_INLINE uint32_t wf_find_bin_starts(const wf_block_tile &tile) {
    enum { ROWS = WF_THREAD_ENTRIES / 4 };
    wf_four_words *own = wf_own_slots(tile);
    uint32_t sums[ROWS / 2] = {}, befores[ROWS], largest = 0, warp_total = 0;
    WF_UNROLL
    for (int row = 0; row < ROWS; row++) {
        const wf_four_words counts = own[32 * row];
        WF_UNROLL
        for (const uint32_t slot : counts.word) {
            const uint32_t count = (uint16_t)slot;
            sums[row / 2] += count << row % 2 * 16;
            largest = count > largest ? count : largest;
        }
    }
    WF_UNROLL
    for (int pair = 0; pair < ROWS / 2; pair++) {
        const uint32_t through = wf_warp_sum_through(sums[pair]), totals = wf_shuffle_word(through, 31);
        befores[2 * pair] = warp_total + (uint16_t)(through - sums[pair]);
        befores[2 * pair + 1] = warp_total + (uint16_t)totals + ((through - sums[pair]) >> 16);
        warp_total += (uint16_t)totals + (totals >> 16);
    }
    largest = wf_warp_max(largest);
    if (!wf_lane())
        tile.totals()[wf_thread() / 32] = largest << 16 | warp_total;
    wf_sync_block();
    const uint32_t told = wf_lane() < tile.threads / 32 ? tile.totals()[wf_lane()] : 0;
    const uint32_t before_warp = wf_warp_sum(wf_lane() < wf_thread() / 32 ? (uint16_t)told : 0);
    WF_UNROLL
    for (int row = 0; row < ROWS; row++) {
        wf_four_words slots = own[32 * row];
        uint32_t start = (before_warp + befores[row]) << WF_START_SHIFT;
        WF_UNROLL
        for (uint32_t &slot : slots.word) {
            const uint32_t count = (uint16_t)slot;
            slot = start + count;
            start += count << WF_START_SHIFT;
        }
        own[32 * row] = slots;
    }
    largest = wf_warp_max(told) >> 16;
    wf_sync_block();
    return largest;
}

/* The place of the leading one, then the digits after it, in 32 bits. It never falls as `x` rises. */
WF_INLINE uint32_t wf_logarithm_of(wf_image x) {
    enum { PLACE_BITS = WF_IMAGE_WORDS == 4 ? 7 : 4 + WF_IMAGE_WORDS };
    const int zeros = wf_leading_zeros(x | 1);
    return (uint32_t)(32 * WF_IMAGE_WORDS - 1 - zeros) << (32 - PLACE_BITS) | wf_head_of(x, zeros) << 1 >> PLACE_BITS;
}

/* The keys on either side of the pivot get a quarter of the fractions each. */
WF_INLINE uint32_t wf_fraction_beside(wf_image own, wf_image pivot) {
    enum { QUARTER_BITS = WF_FRACTION_BITS - 2 };
    const uint32_t logarithm = wf_logarithm_of(own < pivot ? pivot - own : own - pivot) >> (32 - QUARTER_BITS);
    return own < pivot ? (1 << QUARTER_BITS) - 1 - logarithm : (3 << QUARTER_BITS) + logarithm;
}

/* For the block. Some entries of each bin offer themselves as its pivot, whose index replaces the start in the slot. */
WF_INLINE void wf_part_by_pivots(const wf_block_tile &tile, wf_own_words &spots, int round) {
    const uint32_t mark = 1U << 31, per_index = (1U << (WF_FRACTION_BITS - 1 + 8)) / tile.count;
    const uint32_t candidates = WF_PIVOT_CANDIDATES << (round < 12 ? round : 12);
    wf_change_own_words(tile, spots, [&](uint32_t spot, int index) {
        const uint32_t count = (uint16_t)tile.slots()[spot >> WF_FRACTION_BITS];
        const bool offers = count >= WF_LEAST_PIVOTED_BIN && (index * 0x9E3779B1U >> 16) * count >> 16 < candidates;
        return offers ? spot | mark : spot;
    });
    wf_sync_block();
    wf_change_own_words(tile, spots, [&](uint32_t spot, int index) {
        if (spot & mark) {
            uint32_t *slot = tile.slots() + ((spot ^ mark) >> WF_FRACTION_BITS);
            wf_atomic_max_u32(slot, mark | index << WF_START_SHIFT | (uint16_t)wf_atomic_max_u32(slot, 0));
        }
        return spot & ~mark;
    });
    wf_sync_block();
    wf_change_own_words(tile, spots, [&](uint32_t spot, int index) {
        const uint32_t slot = tile.slots()[spot >> WF_FRACTION_BITS];
        const wf_image own = tile.bits_at(tile.held(index)),
                       pivot = tile.bits_at(slot & mark ? slot >> WF_START_SHIFT & WF_INDEX_MASK : 0);
        const uint32_t as_equal = (1 << (WF_FRACTION_BITS - 2)) + (index * per_index >> 8);
        const uint32_t fraction = own == pivot ? as_equal : wf_fraction_beside(own, pivot);
        return slot & mark ? (spot & ~WF_FRACTION_MASK) | fraction : spot;
    });
    wf_sync_block();
}

/* For the block. Leaves the bins empty. */
WF_INLINE void wf_stretch_bins(const wf_block_tile &tile, wf_own_words &spots) {
    const uint32_t spread = tile.capacity() / tile.padded();
    wf_change_own_words(tile, spots, [&](uint32_t spot, int) {
        const uint32_t slot = tile.slots()[spot >> WF_FRACTION_BITS];
        return ((slot >> WF_START_SHIFT << WF_FRACTION_BITS) + (spot & WF_FRACTION_MASK) * (uint16_t)slot) * spread;
    });
    wf_sync_block();
    wf_empty_bins(tile);
    wf_sync_block();
}

/* For the block. The slots give way to the entries' words, bin after bin. */
WF_INLINE void wf_place_in_bins(const wf_block_tile &tile, const wf_own_words &spots) {
    static_assert(WF_BEARABLE_BIN < 1 << WF_ARRIVAL_SHIFT, "a count must fit below the arrivals");
    enum { FRACTION = (1 << WF_WORD_START_SHIFT) - 1 - WF_INDEX_MASK };
    wf_own_words bins = {};
    wf_for_own_entries(tile, [&](int k, int) {
        bins[k] = wf_atomic_add_u32(tile.slots() + (spots[k] >> WF_FRACTION_BITS), 1 << WF_ARRIVAL_SHIFT);
    });
    wf_sync_block();
    wf_for_own_entries(tile, [&](int k, int index) {
        const uint32_t start = bins[k] >> WF_START_SHIFT;
        const uint32_t fraction = spots[k] << (WF_WORD_START_SHIFT - WF_FRACTION_BITS) & FRACTION;
        tile.slots()[start + wf_byte_at(bins[k], 1)] = (start << WF_WORD_START_SHIFT) + (fraction | index);
    });
    wf_sync_block();
}

struct wf_binned {
    int largest_bin;
    bool ties_are_equal; /* words that agree but for their indices have equal keys */
};

/* For a warp. Whether three quarters of a sample, which is the same in every warp, lie in the lowest 64th of the span.
 */
WF_INLINE bool wf_has_heavy_tail(const wf_block_tile &tile, wf_image least, wf_image span) {
    return wf_popcount(wf_ballot(tile.bits_at(wf_lane() * tile.count / 32) - least < span / 64)) >= 24;
}

/* For the block, with empty bins. The keys lie within `span` of `least`. */
WF_INLINE wf_binned wf_order_by_bins(const wf_block_tile &tile, wf_image least, wf_image span, bool expects_repeats) {
    const int zeros = wf_leading_zeros(span | 1), first_pad_bin = tile.capacity() - (tile.padded() - tile.count);
    const bool takes_logarithms =
        !expects_repeats && span >= (wf_image)first_pad_bin && wf_has_heavy_tail(tile, least, span);
    const int spare_bits = wf_leading_zeros32(wf_logarithm_of(span) | 1);
    const auto measure = [&](wf_image x) {
        return takes_logarithms ? wf_logarithm_of(x) << spare_bits : wf_head_of(x, zeros);
    };
    /* The factor falls short of 2^32 by more than the roundings can add. */
    const uint32_t limit = (uint32_t)first_pad_bin << WF_FRACTION_BITS;
    const uint32_t scale = (uint32_t)((float)limit / (float)measure(span | 1) * 4294963200.0F);
    wf_own_words spots = {};
    wf_change_own_words(tile, spots, [&](uint32_t, int index) {
        /* Segments that overlap can put keys in each other's buckets. */
        const uint32_t spot = (uint32_t)((uint64_t)measure(tile.bits_at(tile.held(index)) - least) * scale >> 32);
        const uint32_t held = !WF_HAS_BUCKETS || spot < limit ? spot : limit - 1;
        const uint32_t as_pad = index < tile.count ? 0 : limit + ((uint32_t)(index - tile.count) << WF_FRACTION_BITS);
        return held > as_pad ? held : as_pad;
    });
    wf_binned made = {0,
                      !takes_logarithms && span < (wf_image)first_pad_bin << (WF_WORD_START_SHIFT - WF_INDEX_BITS - 1)};
    bool wants_pivots = expects_repeats || takes_logarithms || span < (wf_image)first_pad_bin, has_pivots = false;
    WF_NO_UNROLL
    for (int round = 0;;) {
        if (!has_pivots) {
            wf_for_own_entries(
                tile, [&](int k, int) { wf_atomic_add_u32(tile.slots() + (spots[k] >> WF_FRACTION_BITS), 1); });
            wf_sync_block();
        }
        made.largest_bin = (int)wf_find_bin_starts(tile);
        if (made.largest_bin <= (round < WF_EAGER_STRETCHINGS ? WF_EVEN_BIN : WF_BEARABLE_BIN))
            break;
        if (wants_pivots || (!has_pivots && 2 * made.largest_bin > tile.count)) {
            wf_part_by_pivots(tile, spots, round / 2);
            made.ties_are_equal &= span < (wf_image)first_pad_bin;
            wants_pivots = false;
            has_pivots = true;
        } else {
            wf_stretch_bins(tile, spots);
            wants_pivots = !has_pivots;
            has_pivots = false;
            round++;
        }
    }
    wf_place_in_bins(tile, spots);
    return made;
}
