/* A column's grouping follows from the number of rows. Those are halved down to leaves of WF_LEAF_ROWS. In a leaf,
 * WF_TURNS sums take turns at the rows if the operator commutes, so that a narrow matrix reads as a wider one. */
#include "kernels/common/segments.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/fold/halves.h"
#include "kernels/cpu/segments/strips.h"

WF_OUTLINE void wf_fold_in_turns(wf_state_pointer s, const wf_strip *strip, wf_item *totals) {
    wf_item sums[WF_TURNS * WF_STRIP];
    const int64_t width = strip->width, at_once = width == strip->pitch ? WF_TURNS : 1;
    for (int64_t row = 0; row < strip->rows; row += at_once)
        wf_add_row(s, strip->begin + row * strip->pitch, wf_least(at_once, strip->rows - row) * width, row < WF_TURNS,
                   sums + row % WF_TURNS * width);
    for (int64_t half = WF_TURNS / 2 * width; half >= width; half /= 2)
        wf_join_rows(s, sums, sums + half, half);
    memcpy(totals, sums, width * sizeof *sums);
}

WF_OUTLINE void wf_fold_strip(wf_state_pointer s, wf_strip strip, wf_item *totals) {
    if (strip.rows > WF_LEAF_ROWS) {
        const int64_t half = wf_left_half(strip.rows, WF_LEAF_ROWS);
        wf_item lower[WF_STRIP];
        wf_fold_strip(s, wf_rows_of(strip, 0, half), totals);
        wf_fold_strip(s, wf_rows_of(strip, half, strip.rows - half), lower);
        wf_join_rows(s, totals, lower, strip.width);
    } else if (WF_TURNS > 1 && strip.rows >= 4 * WF_TURNS) {
        wf_fold_in_turns(s, &strip, totals);
    } else if (strip.rows) {
        wf_fold_down(s, strip, totals);
    } else {
        memset(totals, 0, strip.width * sizeof *totals);
    }
}

WF_OUTLINE void wf_store_strip(wf_state_pointer s, const wf_strip *restrict strip, const wf_item *restrict totals) {
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < strip->width; j++)
        wf_store_reduced(s, strip->segment + j, strip->begin + j, strip->pitch, strip->rows, totals[j]);
}

static int64_t wf_work(const void *s, const wf_layout *layout, int64_t unit, int64_t end, const wf_room *room) {
    wf_item totals[WF_STRIP];
    for (wf_layout left = *layout; unit < end; unit++) {
        const wf_strip strip = wf_strip_at(&left, unit);
        if (!wf_takes_on(&left, strip))
            break;
        wf_fold_strip(s, strip, totals);
        wf_store_strip(s, &strip, totals);
    }
    return unit;
}

static void wf_fold_part(const void *s, const wf_window *window, int64_t parts, int64_t part, void *totals) {
    const wf_strip strip = wf_strip_at(window->layout, window->unit);
    int64_t rows = strip.rows;
    const int64_t first = wf_subtree(&rows, WF_LEAF_ROWS, parts, part);
    wf_item own[WF_STRIP]; /* those of a narrow strip's parts share cache lines */
    wf_fold_strip(s, wf_rows_of(strip, first, rows), own);
    memcpy((wf_item *)totals + part * strip.width, own, strip.width * sizeof *own);
}

static void wf_finish(const void *s, const wf_window *window, int64_t parts, void *totals) {
    const wf_strip strip = wf_strip_at(window->layout, window->unit);
    wf_item *rows = totals;
    for (int64_t step = 1; step < parts; step *= 2)
        for (int64_t part = 0; part < parts; part += 2 * step)
            wf_join_rows(s, rows + part * strip.width, rows + (part + step) * strip.width, strip.width);
    wf_store_strip(s, &strip, rows);
}

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work, .fold_part = wf_fold_part,
                                                .finish = wf_finish};
