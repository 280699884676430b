/* The leaf of column_reduce.c for an arg-min or arg-max. Each lane keeps its best number and the row of that, and the
 * positions that it gives are rows. */
#pragma once
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/extremes.h"
#include "kernels/cpu/segments/strips.h"

#if WF_SEEKS_POSITION
/* No grouping shows, so a leaf may be as tall as a lane can count. */
enum { WF_TALLEST_LEAF = sizeof(wf_flag) == 1 ? 128 : 1024 };
static_assert(WF_LEAF_ROWS <= WF_TALLEST_LEAF, "a taller strip can be halved");

/* A half is read again, since its `number` was widened. */
WF_INLINE wf_item wf_winner_at(const wf_state *s, wf_strip leaf, int64_t row, int64_t j, wf_sought number) {
    wf_paired paired;
    if (sizeof paired == sizeof number)
        memcpy(&paired, &number, sizeof paired);
    else
        paired = wf_load(s, leaf.begin + row * leaf.pitch + j).field_0;
    return (wf_item){paired, leaf.top + row};
}

/* Where even all the rows of a leaf may not fill a vector. */
WF_INLINE void wf_seek_down_each(const wf_state *s, wf_strip leaf, wf_item *totals) {
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < leaf.width; j++) {
        wf_sought column[WF_TALLEST_LEAF];
        WF_VECTOR_LOOP
        for (int64_t row = 0; row < leaf.rows; row++)
            column[row] = wf_sought_in(wf_load(s, leaf.begin + row * leaf.pitch + j));
        const int row = wf_place_among_few(column, (int)leaf.rows);
        totals[j] = wf_winner_at(s, leaf, row, j, column[row]);
    }
}

/* The rows of a line, which fills at least a vector, or 0 if there are too few. Several vectors hide each other's
 * latency, but their lanes have to be compared at the end. */
WF_INLINE int wf_line_rows(wf_strip leaf) {
    const int width = (int)leaf.width, fewest = (WF_SOUGHT_LANES - 1) / width + 1;
    const int most = width == leaf.pitch ? (int)leaf.rows / 4 : 0,
              wanted = (int)wf_least(most / 8, 6 * WF_SOUGHT_LANES / width);
    return fewest > 1 && fewest > most ? 0 : wanted > fewest ? wanted : fewest;
}

/* The last vector of a line, and the last line, overlap those before them. */
WF_OUTLINE void wf_fold_leaf(wf_state_pointer s, wf_reader *reader, wf_strip leaf, wf_item *restrict totals) {
    enum { LANES = WF_SOUGHT_LANES, MOST_VECTORS = WF_STRIP / LANES + 6 };
    const int width = (int)leaf.width, rows = (int)leaf.rows, line_rows = wf_line_rows(leaf);
    if (!line_rows) {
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
    /* The last vector moves to where its lanes belong in the line. */
    const wf_soughts last = best[vectors - 1];
    const wf_flags last_rows = best_rows[vectors - 1];
    wf_sought *numbers = (wf_sought *)best;
    wf_flag *tops = (wf_flag *)best_rows;
    memcpy(numbers + length - LANES, &last, sizeof last);
    memcpy(tops + length - LANES, &last_rows, sizeof last_rows);
    WF_VECTOR_LOOP
    for (int j = 0; j < width; j++) {
        wf_sought held = numbers[j];
        int winner_row = tops[j];
        WF_VECTOR_LOOP
        for (int below = 1, at = j + width; below < line_rows; below++, at += width) {
            const wf_sought x = numbers[at];
            const int row = tops[at] + below, wins = WF_BEATS(x, held) | (!WF_BEATS(held, x) & (row < winner_row));
            winner_row += (row - winner_row) & -wins; /* a branch could not be predicted */
            held = wins ? x : held;
        }
        totals[j] = wf_winner_at(s, leaf, winner_row, j, held);
    }
}
#endif
