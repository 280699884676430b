/* What column_reduce.c does for a built-in minimum or maximum, and its leaf for an arg-min or arg-max. There each lane
 * keeps its best number and the row of that, and the positions that it gives are rows. */
#pragma once
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/extremes.h"
#include "kernels/cpu/segments/strips.h"

#if WF_SEEKS && !WF_SEEKS_POSITION && (WF_SEEKS_IN_ARRAY || WF_WIDENS_HALVES)
#define WF_SEEKS_QUARTERS 1

/* Of the numbers from `j` in four rows, and in `bests`. Only NaNs and zeros need the operator itself. */
WF_INLINE void wf_seek_in_four(const wf_state *s, const wf_sought *const *rows, const wf_sought *before, int64_t j,
                               wf_sought *bests) {
    const wf_soughts a = wf_soughts_at(rows[0] + j), b = wf_soughts_at(rows[1] + j), c = wf_soughts_at(rows[2] + j),
                     d = wf_soughts_at(rows[3] + j);
    const wf_soughts best = wf_farther(wf_farther(wf_farther(a, b), wf_farther(c, d)), wf_soughts_at(before + j));
    const wf_flags unsure = wf_are_unordered(a, b) | wf_are_unordered(c, d) | wf_is_zero_or_nan(best);
    if (!WF_NUMBER_IS_REAL || __builtin_expect(wf_first_flag(unsure) == WF_SOUGHT_LANES, true)) {
        memcpy(bests + j, &best, sizeof best);
        return;
    }
    WF_INDEPENDENT
    WF_VECTOR_LOOP
    for (int64_t at = j; at < j + WF_SOUGHT_LANES; at++) {
        const wf_sought upper = wf_combine(s, rows[0][at], rows[1][at]),
                        lower = wf_combine(s, rows[2][at], rows[3][at]);
        bests[at] = wf_combine(s, before[at], wf_combine(s, upper, lower));
    }
}

/* As wf_add_quarters, for at least a vector of items. The last vector overlaps the one before. */
WF_INLINE void wf_seek_in_quarters(const wf_state *s, const wf_view *views, int64_t n, bool first, wf_sought *bests) {
    const wf_sought *rows[4];
    for (int k = 0; k < 4; k++)
        rows[k] = wf_soughts_of(s, views[k], 0, 0, NULL);
    for (int64_t j = 0; j < n; j += WF_SOUGHT_LANES)
        wf_seek_in_four(s, rows, first ? rows[0] : bests, wf_least(j, n - WF_SOUGHT_LANES), bests);
}
#else
#define WF_SEEKS_QUARTERS 0
#endif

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
WF_INLINE int wf_line_rows(const wf_reader *reader, wf_strip leaf) {
    const int width = (int)leaf.width, fewest = (WF_SOUGHT_LANES - 1) / width + 1;
    const int most = width == leaf.pitch && !wf_is_placed(reader) ? (int)leaf.rows / 4 : 0,
              wanted = (int)wf_least(most / 8, 6 * WF_SOUGHT_LANES / width);
    return fewest > 1 && fewest > most ? 0 : wanted > fewest ? wanted : fewest;
}

/* The last vector of a line, and the last line, overlap those before them. */
WF_OUTLINE void wf_fold_leaf(wf_state_pointer s, wf_reader *reader, wf_strip leaf, wf_item *restrict totals) {
    enum { LANES = WF_SOUGHT_LANES, MOST_VECTORS = WF_STRIP / LANES + 6 };
    const int width = (int)leaf.width, rows = (int)leaf.rows, line_rows = wf_line_rows(reader, leaf);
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
