/* The blocks of column_scan.c for a linear recurrence. Results come from running down a block from the states above it,
 * as the serial loop does. Its maps are composed only if something lies below. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/segments/strips.h"

#ifdef WF_COMPOSES_MAPS
/* The product of so many mantissas is of a safe size. */
enum { WF_ROWS_UNSPLIT = 4 };

/* The maps of a strip's columns, laid out for vectors. Those cannot branch, so every factor gives up its power of two.
 */
typedef struct wf_map_row {
    wf_number factors[WF_STRIP], terms[WF_STRIP];
    wf_real_word powers[WF_STRIP];
} wf_map_row;

WF_INLINE void wf_append_to_column(wf_map_row *maps, int j, wf_item step) {
    const wf_number mantissa = wf_mantissa_of(step.factor, maps->powers + j);
    maps->factors[j] = wf_times(maps->factors[j], mantissa);
    maps->terms[j] = wf_next_state(step.factor, maps->terms[j], step.term);
}

/* Outlined, since vectors would not repay their time to compile. */
WF_OUTLINE void wf_start_column(wf_state_pointer s, wf_map_row *restrict maps, int j, int64_t i) {
    const wf_item step = wf_load(s, i);
    maps->powers[j] = 0;
    maps->factors[j] = wf_mantissa_of(step.factor, maps->powers + j);
    maps->terms[j] = step.term;
}

WF_INLINE void wf_fold_wide_block(const wf_state *s, wf_reader *reader, wf_strip block, wf_item *totals) {
    wf_map_row maps;
    for (int64_t row = 0, i = block.begin; row < block.rows; row++, i += block.pitch) {
        if (row) {
            const wf_view view = wf_view_row(s, reader, block, row);
            for (int j = 0; j < block.width; j++)
                wf_append_to_column(&maps, j, wf_seen(s, view, i, j));
        } else {
            for (int j = 0; j < block.width; j++)
                wf_start_column(s, &maps, j, i + j);
        }
        for (int j = 0; (row + 1) % WF_ROWS_UNSPLIT == 0 && j < block.width; j++)
            maps.factors[j] = wf_mantissa_of(maps.factors[j], maps.powers + j);
    }
    for (int j = 0; j < block.width; j++)
        totals[j] = (wf_item){maps.factors[j], maps.terms[j], (wf_real)(int32_t)maps.powers[j]};
}

/* Columns that are not in vectors take turns at a few rows, which the processor overlaps. */
enum { WF_TURN_ROWS = 8 };

WF_INLINE void wf_fold_narrow_block(const wf_state *s, wf_strip block, wf_item *totals) {
    for (int64_t top = 0; top < block.rows; top += WF_TURN_ROWS) {
        const int64_t end = wf_least(top + WF_TURN_ROWS, block.rows);
        for (int j = 0; j < block.width; j++) {
            wf_item total = top ? totals[j] : wf_load(s, block.begin + j);
            WF_VECTOR_LOOP
            for (int64_t row = top + !top; row < end; row++)
                total = wf_compose_maps(total, wf_load(s, block.begin + row * block.pitch + j));
            totals[j] = total;
        }
    }
}

WF_OUTLINE void wf_fold_block(wf_state_pointer s, wf_reader *reader, wf_strip block, wf_item *restrict totals) {
    if (block.width < WF_NARROW)
        wf_fold_narrow_block(s, block, totals);
    else
        wf_fold_wide_block(s, reader, block, totals);
}

WF_INLINE void wf_step_row(const wf_state *s, wf_view view, int64_t i, int n, wf_number *states) {
    wf_out_pack out = wf_out_at(s, i);
    WF_INDEPENDENT
    for (int j = 0; j < n; j++) {
        const wf_item step = wf_seen(s, view, i, j);
        states[j] = wf_next_state(step.factor, states[j], step.term);
        wf_store_packed(s, i + j, &out, j, wf_prefix_with(states[j]));
    }
}

WF_INLINE void wf_step_columns(const wf_state *s, wf_strip rows, wf_number *states) {
    for (int j = 0; j < rows.width; j++) {
        wf_item prefix = wf_prefix_with(states[j]);
        WF_VECTOR_LOOP
        for (int64_t row = 0, i = rows.begin + j; row < rows.rows; row++, i += rows.pitch) {
            prefix = wf_extend_prefix(s, prefix, wf_load(s, i));
            wf_store(s, i, prefix);
        }
        states[j] = prefix.term;
    }
}

/* Leaves the block's totals in `sums`, if they `are_needed`. */
WF_OUTLINE void wf_scan_block(wf_state_pointer s, wf_reader *reader, wf_strip block, const wf_prefix *restrict above,
                              bool has_prefix, wf_item *restrict sums, bool are_needed) {
    wf_number states[WF_STRIP];
    has_prefix |= WF_HAS_INIT;
    if (are_needed) /* first, since the output may be the input */
        wf_fold_block(s, reader, block, sums);
    WF_VECTOR_LOOP
    for (int j = 0; j < block.width; j++) {
        states[j] = has_prefix ? above[j].term : wf_load(s, block.begin + j).term;
        if (!has_prefix)
            wf_store(s, block.begin + j, wf_prefix_with(states[j]));
    }
    if (block.width >= WF_NARROW && wf_out_is_dense(s)) {
        for (int64_t row = !has_prefix; row < block.rows; row++)
            wf_step_row(s, wf_view_row(s, reader, block, row), block.begin + row * block.pitch, block.width, states);
        return;
    }
    for (int64_t top = !has_prefix; top < block.rows; top += WF_TURN_ROWS)
        wf_step_columns(s, wf_rows_of(block, top, wf_least(block.rows - top, WF_TURN_ROWS)), states);
}
#endif
