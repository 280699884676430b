/* Strips of up to WF_STRIP columns as units of work. A strip is read row by row, in vectors across its columns. One of
 * fewer than WF_NARROW is read column by column, a few rows at a time. Either way a column's grouping is the same. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/block/views.h"
#if WF_ADDS_HALVES
#include "kernels/cpu/fold/sets.h"
#endif

enum { WF_NARROW = 8, WF_TURN_COLUMNS = 128 };
/* Prefetching only costs time in a smaller input. */
enum { WF_CACHED_BYTES = 8 << 20 };

typedef struct wf_strip {
    int64_t begin, segment; /* its first item, and that one's segment */
    int64_t rows, width, pitch;
    int64_t top; /* the number of its first row */
} wf_strip;

WF_OUTLINE wf_strip wf_strip_at(const wf_layout *layout, int64_t unit) {
    const int64_t columns = layout->columns, most = layout->strip;
    const int64_t strips = columns > most ? (columns + most - 1) / most : 1;
    const int64_t matrix = strips > 1 ? unit / strips : unit, column = (unit - matrix * strips) * most;
    return (wf_strip){matrix * layout->rows * columns + column, matrix * columns + column, layout->rows,
                      wf_least(columns - column, most), columns};
}

/* `n` of its rows, from `first`. */
WF_INLINE wf_strip wf_rows_of(wf_strip strip, int64_t first, int64_t n) {
    strip.begin += first * strip.pitch;
    strip.top += first;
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

/* What one thread reads strips through. Items before `horizon` are its own. */
typedef struct wf_reader {
    wf_cursor cursor;
    int64_t horizon;
    bool prefetches;
    int64_t placed_top; /* the strip's row that `placed` begins with, or -1 if its rows are not read from there */
    wf_placed placed;
    wf_copies copies;
} wf_reader;

/* For the strips up to `last`. */
WF_INLINE void wf_start_reader(const wf_state *s, wf_reader *reader, const wf_layout *layout, wf_strip last) {
    reader->prefetches = wf_in_is_dense(s) && layout->count > WF_CACHED_BYTES / WF_ITEM_BYTES;
    reader->cursor = wf_new_cursor(s);
    reader->placed_top = -1;
    reader->horizon = last.begin + last.rows * last.pitch;
}

/* For one thread's call of wf_work. */
WF_INLINE void wf_start_reader_of_units(const wf_state *s, wf_reader *reader, const wf_layout *layout, int64_t first,
                                        int64_t end) {
    const int64_t affordable = layout->budget / ((layout->rows + 1) * layout->strip) + 1;
    wf_start_reader(s, reader, layout, wf_strip_at(layout, wf_least(end, first + affordable) - 1));
}

/* Of a sliced array: narrows a strip to the columns that can be read where they lie, if that is worth it. */
WF_INLINE wf_strip wf_place_strip(const wf_state *s, wf_reader *reader, wf_strip strip) {
    const int64_t width = wf_place(s, (wf_patch){strip.begin, strip.width, strip.rows, strip.pitch}, &reader->placed);
    reader->placed_top = width ? strip.top : -1;
    if (WF_WIDENS_HALVES)
        reader->cursor = wf_new_cursor(s); /* its copies may be overwritten */
    strip.width = width ? width : strip.width;
    return strip;
}

WF_INLINE bool wf_is_placed(const wf_reader *reader) {
    return WF_HAS_ND_INPUT && reader->placed_top >= 0;
}

/* It may use the reader's copies from item `at`. */
WF_INLINE wf_view wf_view_placed(wf_reader *reader, wf_strip strip, int64_t row, int64_t at) {
    const wf_in_pack pack = wf_placed_row(&reader->placed, strip.top + row - reader->placed_top);
    return wf_view_through(pack, strip.width, &reader->copies, at);
}

/* Whether wf_view_strip can show all its rows, a pitch apart. */
WF_INLINE bool wf_is_in_one_view(const wf_state *s, const wf_reader *reader, wf_strip strip) {
    return wf_is_one_view(s) ||
           (!wf_is_placed(reader) && strip.width == strip.pitch && strip.rows * strip.width <= WF_VIEW_ITEMS);
}

WF_INLINE wf_view wf_view_strip(const wf_state *s, wf_reader *reader, wf_strip strip) {
    if (wf_is_placed(reader))
        return wf_view_placed(reader, strip, 0, 0);
    const int64_t n = (strip.rows - 1) * strip.pitch + strip.width;
    const int64_t horizon = strip.width == strip.pitch ? reader->horizon : strip.begin + n;
    return wf_look(s, &reader->cursor, strip.begin, n, horizon, &reader->copies);
}

/* The view lasts until the next of any row. */
WF_INLINE wf_view wf_view_row(const wf_state *s, wf_reader *reader, wf_strip strip, int64_t row) {
    return wf_view_strip(s, reader, wf_rows_of(strip, row, 1));
}

/* Joins the `n` items that a view shows from `i` to as many sums, or starts those. */
WF_OUTLINE void wf_add_row(wf_state_pointer s, wf_view view, int64_t i, int64_t n, bool first, wf_item *restrict sums) {
    int64_t done = 0;
#if WF_ADDS_HALVES
    for (; done + WF_LANES <= n; done += WF_LANES)
        wf_take_set(s, wf_set_at(view, i, done), first, sums + done);
#endif
    if (first) {
        WF_INDEPENDENT
        for (int64_t j = done; j < n; j++)
            sums[j] = wf_seen(s, view, i, j);
    } else {
        WF_INDEPENDENT
        for (int64_t j = done; j < n; j++)
            sums[j] = wf_join(s, sums[j], wf_seen(s, view, i, j));
    }
}

/* Joins `right` to `left`, column by column. */
WF_OUTLINE void wf_join_rows(wf_state_pointer s, wf_item *restrict left, const wf_item *restrict right, int64_t n) {
    for (int64_t j = 0; j < n; j++)
        left[j] = wf_join(s, left[j], right[j]);
}

/* Folds each column from top to bottom, after its total so far unless this `starts` it. */
WF_OUTLINE void wf_fold_down(wf_state_pointer s, wf_reader *reader, wf_strip strip, bool starts,
                             wf_item *restrict totals) {
    if (strip.width >= WF_NARROW || !wf_is_in_one_view(s, reader, strip)) {
        /* A few rows take short turns, so that all of them come from memory at once. */
        const bool takes_turns = reader->prefetches && strip.rows < 4 && wf_is_one_view(s);
        for (int64_t j = 0, n; j < strip.width; j += n) {
            n = takes_turns ? wf_least(strip.width - j, WF_TURN_COLUMNS) : strip.width;
            WF_VECTOR_LOOP
            for (int64_t row = 0, i = strip.begin + j; row < strip.rows; row++, i += strip.pitch) {
                if (takes_turns)
                    wf_prefetch(s, i, (int)n);
                wf_add_row(s, wf_view_after(wf_view_row(s, reader, strip, row), j), i, n, starts && !row, totals + j);
            }
        }
        return;
    }
    const wf_view view = wf_view_strip(s, reader, strip);
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < strip.width; j++) {
        wf_item total = starts ? wf_seen(s, view, strip.begin, j) : totals[j];
        WF_VECTOR_LOOP
        for (int64_t row = starts; row < strip.rows; row++)
            total = wf_join(s, total, wf_seen(s, view, strip.begin, row * strip.pitch + j));
        totals[j] = total;
    }
}

#define WF_UNIT_CALLS .state_bytes = sizeof(wf_state), .locate = wf_locate
