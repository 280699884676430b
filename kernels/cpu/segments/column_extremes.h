/* The leaf of column_reduce.c for an arg-min or arg-max. Each lane keeps its best number and the row of that, and the
 * positions that it gives are rows. */
#pragma once
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/extremes.h"
#include "kernels/cpu/segments/strips.h"

#if WF_SEEKS_POSITION
static_assert(WF_LEAF_ROWS <= 128, "a lane of one byte holds a row");

WF_INLINE wf_item wf_winner_at(const wf_state *s, wf_strip leaf, int64_t row, int64_t j) {
    return (wf_item){wf_load(s, leaf.begin + row * leaf.pitch + j).field_0, leaf.top + row};
}

/* Where even all the rows of a leaf may not fill a vector. */
WF_INLINE void wf_seek_down_each(const wf_state *s, wf_strip leaf, wf_item *totals) {
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < leaf.width; j++) {
        wf_sought column[WF_LEAF_ROWS];
        WF_VECTOR_LOOP
        for (int64_t row = 0; row < leaf.rows; row++)
            column[row] = wf_sought_in(wf_load(s, leaf.begin + row * leaf.pitch + j));
        totals[j] = wf_winner_at(s, leaf, wf_place_among_few(column, (int)leaf.rows), j);
    }
}

/* A line is as many rows as fill a vector. The last vector of a line, and the last line, overlap those before them. */
WF_OUTLINE void wf_fold_leaf(wf_state_pointer s, wf_reader *reader, wf_strip leaf, wf_item *restrict totals) {
    enum { LANES = WF_SOUGHT_LANES, MOST_VECTORS = WF_STRIP / LANES + 2 };
    const int width = (int)leaf.width, rows = (int)leaf.rows, line_rows = width < LANES ? (LANES - 1) / width + 1 : 1;
    if (line_rows > 1 && (width != leaf.pitch || rows < 4 * line_rows)) {
        wf_seek_down_each(s, leaf, totals);
        return;
    }
    const int length = line_rows * width, vectors = (length - 1) / LANES + 1;
    wf_soughts best[MOST_VECTORS];
    wf_flags best_rows[MOST_VECTORS];
    wf_sought room[MOST_VECTORS * LANES];
    for (int next = 0; next < rows; next += line_rows) {
        const int64_t row = wf_least(next, rows - line_rows);
        const wf_strip line = wf_rows_of(leaf, row, line_rows);
        const wf_sought *numbers = wf_soughts_of(s, wf_view_strip(s, reader, line), line.begin, length, room);
        const wf_flags here = (wf_flags){0} + (wf_flag)row;
        for (int k = 0; k < vectors; k++) {
            const wf_soughts x = wf_soughts_at(numbers + wf_least(k * LANES, length - LANES));
            const wf_flags wins = WF_BEATS(x, best[k]);
            best[k] = next ? (wf_soughts)wf_choose(wins, (wf_flags)x, (wf_flags)best[k]) : x;
            best_rows[k] = next ? wf_choose(wins, here, best_rows[k]) : here;
        }
    }
    for (int at = 0, row = 0, j = 0; at < length; at++) {
        const int slot = at < (vectors - 1) * LANES ? at : at + vectors * LANES - length;
        const wf_item own = wf_winner_at(s, leaf, row + ((const wf_flag *)best_rows)[slot], j);
        totals[j] = row ? wf_join(s, totals[j], own) : own;
        if (++j == width) {
            j = 0;
            row++;
        }
    }
}
#endif
