/* A column's result is (the blocks of WF_BLOCK_ROWS above it) + (the items of its own block). One thread runs straight
 * down a strip. In a chain, a tile's blocks are first folded, and then scanned while they are still in the cache. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/segments/recurrence_blocks.h"
#include "kernels/cpu/segments/strips.h"

#ifndef WF_COMPOSES_MAPS
#define wf_fold_block(s, reader, block, totals) wf_fold_down(s, reader, block, true, totals)

/* One item's step. `above` is the prefix of its block, if it has one, and `first` says that it begins that block. */
WF_INLINE wf_item wf_step(const wf_state *s, wf_item x, wf_prefix above, bool has_prefix, bool first, wf_item *sum) {
    const wf_item before = *sum;
    *sum = first ? x : wf_join(s, before, x);
    if (WF_EXCLUSIVE)
        return first ? wf_prefix_value(above) : wf_after(s, above, before);
    return has_prefix ? wf_after(s, above, *sum) : *sum;
}

/* If WF_NARROWS_HALVES, these two leave the `results` for their caller to store. */
WF_INLINE void wf_deliver(const wf_state *s, int64_t i, int64_t j, wf_item *results, wf_item x) {
    if (WF_NARROWS_HALVES)
        results[j] = x;
    else
        wf_store(s, i + j, x);
}

WF_INLINE void wf_scan_items(const wf_state *s, wf_view view, int64_t i, int n, const wf_prefix *above, bool has_prefix,
                             bool first, wf_item *sums, wf_item *results) {
    wf_out_pack out = wf_out_at(s, i);
    WF_INDEPENDENT
    for (int j = 0; j < n; j++) {
        const wf_item x = wf_step(s, wf_seen(s, view, i, j), wf_prefix_in(above, n, j), has_prefix, first, sums + j);
        if (WF_NARROWS_HALVES)
            results[j] = x;
        else
            wf_store_packed(s, i + j, &out, j, x);
    }
}

/* Compilers make vectors only of a loop that has neither test. */
WF_INLINE void wf_scan_dense(const wf_state *s, wf_view view, int64_t i, int n, const wf_prefix *above, bool has_prefix,
                             bool first, wf_item *sums, wf_item *results) {
    if (first)
        wf_scan_items(s, view, i, n, above, has_prefix, true, sums, results);
    else
        wf_scan_items(s, view, i, n, above, has_prefix, false, sums, results);
}

/* Leaves the block's totals in `sums`, which costs nothing, whether or not they `are_needed`. */
WF_OUTLINE void wf_scan_block(wf_state_pointer s, wf_reader *reader, wf_strip block, const wf_prefix *restrict above,
                              bool has_prefix, wf_item *restrict sums, bool are_needed) {
    has_prefix |= WF_HAS_INIT;
    const bool narrows = WF_NARROWS_HALVES && wf_out_is_dense(s);
    wf_item results[WF_NARROWS_HALVES ? WF_STRIP + WF_NARROW * WF_BLOCK_ROWS : 1]; /* of rows that follow each other */
    if (block.width < WF_NARROW && (!WF_NARROWS_HALVES || (narrows && block.width == block.pitch)) &&
        wf_is_in_one_view(s, reader, block)) {
        const wf_view view = wf_view_strip(s, reader, block);
        WF_VECTOR_LOOP
        for (int64_t j = 0; j < block.width; j++) {
            const wf_prefix prefix = wf_prefix_in(above, block.width, j);
            wf_item sum = {0};
            wf_deliver(s, block.begin, j, results,
                       wf_step(s, wf_seen(s, view, block.begin, j), prefix, has_prefix, true, &sum));
            WF_VECTOR_LOOP
            for (int64_t row = 1, at = j + block.pitch; row < block.rows; row++, at += block.pitch)
                wf_deliver(s, block.begin, at, results,
                           wf_step(s, wf_seen(s, view, block.begin, at), prefix, has_prefix, false, &sum));
            sums[j] = sum;
        }
        if (narrows)
            wf_store_row(s, block.begin, wf_out_at(s, block.begin), results, (int)(block.rows * block.width));
        return;
    }
    for (int64_t row = 0, i = block.begin, held = 0; row < block.rows; row++, i += block.pitch) {
        const wf_view view = wf_view_row(s, reader, block, row);
        if (WF_ITEM_BYTES > 16 || !wf_out_is_dense(s)) {
            for (int j = 0; j < block.width; j++)
                wf_store(s, i + j,
                         wf_step(s, wf_seen(s, view, i, j), wf_prefix_in(above, block.width, j), has_prefix, !row,
                                 sums + j));
        } else if (has_prefix) {
            wf_scan_dense(s, view, i, block.width, above, true, !row, sums, results + held);
        } else {
            wf_scan_dense(s, view, i, block.width, above, false, !row, sums, results + held);
        }
        held += narrows ? block.width : 0;
        if (narrows && (block.width < block.pitch || held + block.width > WF_STRIP || row + 1 == block.rows)) {
            const int64_t first = i + block.width - held;
            wf_store_row(s, first, wf_out_at(s, first), results, (int)held);
            held = 0;
        }
    }
}
#endif

WF_INLINE wf_strip wf_block_of(wf_strip strip, int64_t row) {
    return wf_rows_of(strip, row, wf_least(strip.rows - row, WF_BLOCK_ROWS));
}

WF_INLINE void wf_start_prefix(const wf_state *s, wf_strip strip, wf_prefix *prefix) {
    WF_VECTOR_LOOP
    for (int64_t j = 0; WF_HAS_INIT && j < strip.width; j++)
        wf_put_prefix(prefix, strip.width, j, wf_prefix_of(wf_init(s, strip.segment + j)));
}

/* Moves the prefix past the block that begins at `row`. */
WF_OUTLINE void wf_pass_block(wf_state_pointer s, wf_prefix *restrict prefix, const wf_item *restrict totals,
                              int64_t row, int64_t width) {
    if (WF_HAS_INIT || row)
        for (int64_t j = 0; j < width; j++)
            wf_put_prefix(prefix, width, j, wf_advance(s, wf_prefix_in(prefix, width, j), totals[j]));
    else
        for (int64_t j = 0; j < width; j++)
            wf_put_prefix(prefix, width, j, wf_prefix_of(totals[j]));
}

static int64_t wf_work(const void *s, const wf_layout *layout, int64_t unit, int64_t end, const wf_room *room) {
    wf_prefix prefix[WF_STRIP];
    wf_item sums[WF_STRIP];
    wf_reader reader;
    wf_start_reader_of_units(s, &reader, layout, unit, end);
    for (wf_layout left = *layout; unit < end; unit++) {
        const wf_strip strip = wf_strip_at(&left, unit);
        if (!wf_takes_on(&left, strip))
            break;
        wf_start_prefix(s, strip, prefix);
        for (int64_t row = 0; row < strip.rows; row += WF_BLOCK_ROWS) {
            if (row)
                wf_pass_block(s, prefix, sums, row - WF_BLOCK_ROWS, strip.width);
            wf_scan_block(s, &reader, wf_block_of(strip, row), prefix, row, sums, row + WF_BLOCK_ROWS < strip.rows);
        }
    }
    return unit;
}

/* ---- A chain down one strip ---- */

/* Counting the strip's items row by row, a tile has the blocks that begin among its WF_STRIP * WF_BLOCK_ROWS. For each
 * it holds a row of totals, and once it is linked a row of prefixes. */
typedef struct wf_tile {
    wf_item totals[2 * WF_STRIP];
    wf_prefix prefixes[2 * WF_STRIP];
} wf_tile;

WF_INLINE wf_strip wf_chained_strip(const wf_state *s) {
    const wf_window *window = (const wf_window *)s - 1;
    return wf_strip_at(window->layout, window->unit);
}

/* Of the first block that begins at item `i` or later. */
WF_INLINE int64_t wf_row_from(wf_strip strip, int64_t i) {
    return (i + strip.width * WF_BLOCK_ROWS - 1) / (strip.width * WF_BLOCK_ROWS) * WF_BLOCK_ROWS;
}

static void wf_exchange(wf_state_pointer s, wf_tile *tile, int64_t old_begin, size_t old_count, int64_t new_begin,
                        size_t new_count, bool large) {
    const wf_strip strip = wf_chained_strip(s);
    int64_t old_row = wf_row_from(strip, old_begin), new_row = wf_row_from(strip, new_begin);
    const int64_t old_end = wf_row_from(strip, old_begin + old_count),
                  new_end = wf_row_from(strip, new_begin + new_count);
    wf_item sums[WF_STRIP];
    wf_reader reader;
    const wf_layout *layout = ((const wf_window *)s - 1)->layout;
    for (int64_t at = 0; old_row < old_end || new_row < new_end; at += strip.width) {
        if (old_row < old_end) {
            wf_start_reader(s, &reader, layout, wf_block_of(strip, old_row));
            wf_scan_block(s, &reader, wf_block_of(strip, old_row), tile->prefixes + at, old_row, sums, false);
        }
        if (new_row < new_end) {
            wf_start_reader(s, &reader, layout, wf_block_of(strip, new_row));
            wf_fold_block(s, &reader, wf_block_of(strip, new_row), tile->totals + at);
        }
        old_row += WF_BLOCK_ROWS;
        new_row += WF_BLOCK_ROWS;
    }
}

static void wf_link(wf_state_pointer s, wf_tile *tile, int64_t begin, size_t count, wf_prefix *carry) {
    const wf_strip strip = wf_chained_strip(s);
    if (!begin)
        wf_start_prefix(s, strip, carry);
    const int64_t end = wf_row_from(strip, begin + count);
    for (int64_t row = wf_row_from(strip, begin), at = 0; row < end; row += WF_BLOCK_ROWS, at += strip.width) {
        memcpy(tile->prefixes + at, carry, strip.width * sizeof *carry);
        wf_pass_block(s, carry, tile->totals + at, row, strip.width);
    }
}

WF_ENTRY const struct {
    size_t buffer_bytes;
    __typeof__(wf_exchange) *exchange;
    __typeof__(wf_link) *link;
} wf_scan_kernel = {sizeof(wf_tile), wf_exchange, wf_link};

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work};
