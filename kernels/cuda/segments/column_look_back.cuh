/* Finds what precedes a tile in each of its columns. The bands of a chain form a Fenwick tree of a wide radix: a band
 * whose number ends in k highest digits closes a group of level k, and posts that group's total. So each digit of a
 * band's number tells how many totals of that level precede it.
 *
 * The fold depends on the band's number alone. A total needs only totals of lower levels, so no wait passes down the
 * chain from one group to the next. */
#pragma once
#include "kernels/cuda/block/slots.cuh"
#include "kernels/cuda/segments/column_tile.cuh"

WF_INLINE int wf_band_digit(const wf_column_scan_launch &launch, uint32_t band, int level) {
    return (int)(band >> level * launch.radix_bits & ((1U << launch.radix_bits) - 1));
}

/* In shared memory: a row of the totals of a level. The first row then becomes their fold. */
WF_INLINE wf_item *wf_level_row(const wf_column_scan_launch &launch, int level, int row) {
    return (wf_item *)(wf_shared_memory() + launch.prefixes_offset) +
           ((level << launch.radix_bits) - level + row) * wf_width_of(launch).value;
}

/* As those of block/slots.cuh, but a band's slots are interleaved a word at a time. */
struct wf_column_slot {
    uint64_t *words;
    int64_t step;

    wf_column_slot(const wf_column_scan_launch &launch, uint32_t band, int64_t segment) {
        step = launch.segments;
        words = (uint64_t *)(launch.scratch.zeroed + WF_TICKET_BYTES) + band * step * WF_TOTAL_WORDS + segment;
    }

    void warm() const {
        WF_UNROLL_WORDS
        for (int k = 0; k < WF_TOTAL_WORDS; k++)
            wf_prefetch_line(words + k * step);
    }

    void post(const wf_item &total) const {
        const wf_words parts = wf_words_of(total);
        WF_UNROLL_WORDS
        for (int k = 0; k < WF_TOTAL_WORDS; k++)
            wf_post_word(words + k * step, (uint64_t)WF_TOTAL << 32 | parts.word[k]);
    }

    wf_item await() const {
        wf_words parts = {};
        for (;; wf_pause()) {
            uint32_t common = WF_TOTAL;
            WF_UNROLL_WORDS
            for (int k = 0; k < WF_TOTAL_WORDS; k++) {
                const uint64_t word = wf_peek_word(words + k * step);
                parts.word[k] = (uint32_t)word;
                common &= (uint32_t)(word >> 32);
            }
            if (common)
                break;
        }
        return wf_total_of(parts);
    }
};

/* For the block. Folds the totals that precede the tile on each level from `low` up to `high`. */
WF_INLINE void wf_fold_band_levels(const wf_state *s, const wf_column_scan_launch &launch, const wf_column_tile &tile,
                                   int low, int high) {
    const int radix = 1 << launch.radix_bits, width = wf_width_of(launch).value;
    const int rank = wf_thread() / wf_width_of(launch), line = wf_thread() - rank * width;
    const bool takes_part = rank < radix && line < tile.lines;
    /* The ranks take turns at the totals, from the oldest. */
    WF_NO_UNROLL
    for (int level = high - 1, row = rank; takes_part && level >= low; level--) {
        const int digit = wf_band_digit(launch, tile.band, level), shift = level * launch.radix_bits;
        if (row < digit) {
            const uint32_t closer = (((tile.band >> shift) - digit + row + 1) << shift) - 1;
            wf_level_row(launch, level, row)[line] = wf_column_slot(launch, closer, tile.segment + line).await();
        }
        row = (row - digit) & (radix - 1);
    }
    wf_sync_block();
    WF_NO_UNROLL
    for (int level = low + rank; takes_part && level < high; level += radix) {
        const int digit = wf_band_digit(launch, tile.band, level);
        wf_item *totals = wf_level_row(launch, level, 0) + line;
        if (digit < 2)
            continue;
        wf_item total = totals[0];
        WF_UNROLL_BY(WF_JOINS_AT_ONCE)
        for (int row = 1; row < digit; row++)
            total = wf_join(s, total, totals[row * width]);
        totals[0] = total;
    }
    wf_sync_block();
}

/* For the block. Leaves each level's prefixes in its first row. `totals` are the tile's own. */
WF_INLINE void wf_look_up_columns(const wf_state *s, const wf_column_scan_launch &launch, const wf_column_tile &tile,
                                  const wf_item *totals) {
    const bool posts = tile.band + 1 < launch.bands.pieces;
    int closed = 0;
    while (posts && !((tile.band + 1) >> closed * launch.radix_bits & ((1U << launch.radix_bits) - 1)))
        closed++;
    WF_NO_UNROLL
    for (int has_posted = 0; has_posted < 2; has_posted++) {
        const int low = has_posted ? closed : 0, high = has_posted ? launch.levels : closed;
        if (low < high && tile.band >> low * launch.radix_bits)
            wf_fold_band_levels(s, launch, tile, low, high);
        if (has_posted || !posts || wf_thread() >= tile.lines)
            continue;
        wf_item total = totals[wf_thread()];
        WF_NO_UNROLL
        for (int level = 0; level < closed; level++)
            total = wf_join(s, wf_level_row(launch, level, 0)[wf_thread()], total);
        wf_column_slot(launch, tile.band, tile.segment + wf_thread()).post(total);
    }
}
