/* Strips of up to WF_STRIP columns as units of work. A strip is read row by row, in vectors across its columns. One of
 * fewer than WF_NARROW is read column by column, a few rows at a time. Either way a column's grouping is the same. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/segment_calls.h"

enum { WF_NARROW = 8 };

typedef struct wf_strip {
    int64_t begin, segment; /* its first item, and that one's segment */
    int64_t rows, width, pitch;
} wf_strip;

WF_INLINE wf_strip wf_strip_at(const wf_layout *layout, int64_t unit) {
    const int64_t columns = layout->columns, strips = (columns + WF_STRIP - 1) / WF_STRIP;
    const int64_t matrix = strips > 1 ? unit / strips : unit, column = (unit - matrix * strips) * WF_STRIP;
    return (wf_strip){matrix * layout->rows * columns + column, matrix * columns + column, layout->rows,
                      wf_least(columns - column, WF_STRIP), columns};
}

/* `n` of its rows, from `first`. */
WF_INLINE wf_strip wf_rows_of(wf_strip strip, int64_t first, int64_t n) {
    strip.begin += first * strip.pitch;
    strip.rows = n;
    return strip;
}

static wf_window wf_locate(const void *s, const wf_layout *layout, int64_t unit) {
    const wf_strip strip = wf_strip_at(layout, unit);
    return (wf_window){unit, strip.begin, strip.rows * strip.width};
}

/* Whether this thread goes on to a strip, whose cost then comes out of the budget. */
WF_INLINE bool wf_takes_on(wf_layout *left, wf_strip strip) {
    const bool takes = left->budget > 0 && strip.rows * strip.width <= left->longest;
    left->budget -= (strip.rows + 1) * strip.width;
    return takes;
}

WF_INLINE void wf_add_items(const wf_state *s, int64_t i, int64_t n, bool first, wf_item *sums, bool dense) {
    if (first)
        for (int64_t j = 0; j < n; j++)
            sums[j] = wf_load_either(s, i + j, dense);
    else
        for (int64_t j = 0; j < n; j++)
            sums[j] = wf_join(s, sums[j], wf_load_either(s, i + j, dense));
}

/* Joins the `n` items from `i` to as many sums, or starts those. */
WF_OUTLINE void wf_add_row(wf_state_pointer s, int64_t i, int64_t n, bool first, wf_item *restrict sums) {
    if (wf_in_is_dense(s))
        wf_add_items(s, i, n, first, sums, true);
    else
        wf_add_items(s, i, n, first, sums, false);
}

/* Joins `right` to `left`, column by column. */
WF_OUTLINE void wf_join_rows(wf_state_pointer s, wf_item *restrict left, const wf_item *restrict right, int64_t n) {
    for (int64_t j = 0; j < n; j++)
        left[j] = wf_join(s, left[j], right[j]);
}

/* Folds each column from top to bottom. There are rows. */
WF_INLINE void wf_fold_down(const wf_state *s, wf_strip strip, wf_item *totals) {
    if (strip.width >= WF_NARROW) {
        for (int64_t row = 0; row < strip.rows; row++)
            wf_add_row(s, strip.begin + row * strip.pitch, strip.width, !row, totals);
        return;
    }
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < strip.width; j++) {
        wf_item total = wf_load(s, strip.begin + j);
        WF_VECTOR_LOOP
        for (int64_t row = 1; row < strip.rows; row++)
            total = wf_join(s, total, wf_load(s, strip.begin + row * strip.pitch + j));
        totals[j] = total;
    }
}

#define WF_UNIT_CALLS .state_bytes = sizeof(wf_state), .locate = wf_locate
