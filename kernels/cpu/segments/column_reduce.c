/* A column's grouping follows from the number of rows. Those are halved down to leaves of WF_LEAF_ROWS. If WF_QUARTERS,
 * a leaf's four quarters are first joined row by row, in which a narrow matrix reads as four long rows. Then what is
 * left is folded from top to bottom. */
#include "kernels/common/segments.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/halves.h"
#include "kernels/cpu/segments/column_extremes.h"
#include "kernels/cpu/segments/strips.h"

#if !WF_SEEKS_POSITION
enum { WF_TALLEST_LEAF = WF_LEAF_ROWS };

/* The views show quarters that begin `apart` from each other, the first at item `i`. */
WF_INLINE wf_item wf_join_quarters(const wf_state *s, const wf_view *views, int64_t i, int64_t apart, int64_t j) {
    return wf_join(s, wf_join(s, wf_seen(s, views[0], i, j), wf_seen(s, views[1], i + apart, j)),
                   wf_join(s, wf_seen(s, views[2], i + 2 * apart, j), wf_seen(s, views[3], i + 3 * apart, j)));
}

/* Joins `n` items of each quarter, and gives them to `sums` as wf_add_row does. */
WF_OUTLINE void wf_add_quarters(wf_state_pointer s, const wf_view *restrict views, int64_t i, int64_t apart, int64_t n,
                                bool first, wf_item *restrict sums) {
    int64_t done = 0;
#if WF_SEEKS_QUARTERS
    if (n >= WF_SOUGHT_LANES) {
        wf_seek_in_quarters(s, views, n, first, sums);
        return;
    }
#elif WF_ADDS_HALVES
    for (; done + WF_LANES <= n; done += WF_LANES)
        wf_take_four_sets(s, wf_set_at(views[0], i, done), wf_set_at(views[1], i + apart, done),
                          wf_set_at(views[2], i + 2 * apart, done), wf_set_at(views[3], i + 3 * apart, done), first,
                          sums + done);
#endif
    if (WF_OP_IS_PLUS && !first) {
        WF_INDEPENDENT
        for (int64_t j = done; j < n; j++)
            sums[j] = wf_join(s, sums[j], wf_join_quarters(s, views, i, apart, j));
        return;
    }
    wf_item room[WF_STRIP], *joined = first ? sums : room; /* a second loop would be slow to compile */
    WF_INDEPENDENT
    for (int64_t j = done; j < n; j++)
        joined[j] = wf_join_quarters(s, views, i, apart, j);
    if (!first)
        wf_join_rows(s, sums, room, n);
}

/* Below this width, a row is too short for a call of its own. */
enum { WF_SLIM = 32 };

/* Asks for `n` items of the leaf below, from its item `j`. The quarters of a narrow one are too short for the
 * processor to foresee. */
WF_INLINE void wf_prefetch_next_leaf(const wf_state *s, const wf_reader *reader, wf_strip leaf, int64_t j, int64_t n) {
    enum { WIDEST = 256 / WF_ITEM_BYTES };
    if (reader->prefetches && leaf.pitch <= WIDEST)
        wf_prefetch(s, leaf.begin + leaf.rows * leaf.pitch + j, (int)n);
}

/* These three fold the first four times `rows` of a leaf. */
WF_INLINE void wf_fold_slim_quarters(const wf_state *s, wf_reader *reader, wf_strip leaf, int64_t rows,
                                     wf_item *totals) {
    const int64_t apart = rows * leaf.width;
    const wf_view view = wf_view_strip(s, reader, leaf);
    const wf_view views[] = {view, wf_view_after(view, apart), wf_view_after(view, 2 * apart),
                             wf_view_after(view, 3 * apart)};
    wf_item joined[WF_LEAF_ROWS / 4 * WF_SLIM + WF_LANES];
    wf_add_quarters(s, views, leaf.begin, apart, apart, true, joined);
    wf_prefetch_next_leaf(s, reader, leaf, 0, 4 * apart);
#if WF_SUMS_REALS
    /* In vectors, whose spare lanes add up what follows in `joined`, and are dropped. */
    wf_item spare[WF_SLIM];
    memset(joined + apart, 0, WF_LANES * sizeof *joined);
    for (int64_t j = 0; j < leaf.width; j += WF_LANES) {
        typedef wf_item vector __attribute__((vector_size(WF_LANES * sizeof(wf_item)), aligned(sizeof(wf_item))));
        vector sums = *(const vector *)(joined + j);
        for (int64_t at = j + leaf.width; at < apart; at += leaf.width)
            sums += *(const vector *)(joined + at);
        *(vector *)(spare + j) = sums;
    }
    memcpy(totals, spare, leaf.width * sizeof *totals);
#else
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < leaf.width; j++) {
#if WF_SEEKS && WF_NUMBER_IS_REAL
        totals[j] = wf_best_of_few(s, joined + j, rows, leaf.width);
#else
        wf_item total = joined[j];
        WF_VECTOR_LOOP
        for (int64_t at = j + leaf.width; at < apart; at += leaf.width)
            total = wf_join(s, total, joined[at]);
        totals[j] = total;
#endif
    }
#endif
}

WF_INLINE void wf_fold_placed_quarters(const wf_state *s, wf_reader *reader, wf_strip leaf, int64_t rows,
                                       wf_item *totals) {
    for (int64_t row = 0; row < rows; row++) {
        wf_view views[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            views[k] = wf_view_placed(reader, leaf, row + k * rows, k * WF_STRIP);
        wf_add_quarters(s, views, leaf.begin + row * leaf.pitch, rows * leaf.pitch, leaf.width, !row, totals);
    }
}

WF_INLINE void wf_fold_quarters(const wf_state *s, wf_reader *reader, wf_strip leaf, int64_t rows, wf_item *totals) {
    const int64_t apart = rows * leaf.pitch, width = leaf.width;
    const int64_t at_once = wf_is_one_view(s) ? rows : width == leaf.pitch ? WF_STRIP / width : 1;
    reader->cursor = wf_new_cursor(s); /* its copies are overwritten */
    for (int64_t row = 0; row < rows;) {
        const int64_t end = wf_least(row + at_once, rows), n = (end - row) * width;
        wf_view views[4];
        WF_VECTOR_LOOP
        for (int k = 0; k < 4; k++)
            views[k] = wf_view_of(s, leaf.begin + row * leaf.pitch + k * apart, n, &reader->copies, k * WF_STRIP);
        WF_VECTOR_LOOP
        for (; row < end; row++) {
            wf_add_quarters(s, views, leaf.begin + row * leaf.pitch, apart, width, !row, totals);
            wf_prefetch_next_leaf(s, reader, leaf, 4 * row * width, 4 * width);
            for (int k = 0; k < 4; k++)
                views[k] = wf_view_after(views[k], leaf.pitch);
        }
    }
}

#if WF_SEEKS_QUARTERS && WF_NUMBER_IS_REAL
/* Where few items would be left to vectors, since the operator itself branches on every item. */
WF_INLINE bool wf_seek_in_small_leaf(const wf_state *s, wf_reader *reader, wf_strip leaf, wf_item *totals) {
    const bool is_narrow = leaf.width < WF_SOUGHT_LANES;
    if (leaf.width >= WF_SLIM || leaf.rows >= (is_narrow ? 16 : 4) || !wf_is_in_one_view(s, reader, leaf))
        return false;
    const wf_view view = wf_view_strip(s, reader, leaf);
    if (is_narrow) {
        for (int64_t j = 0; j < leaf.width; j++)
            totals[j] = wf_best_of_few(s, wf_soughts_of(s, view, 0, 0, NULL) + j, leaf.rows, leaf.pitch);
        return true;
    }
    wf_view views[4]; /* a row may be seen twice */
    for (int k = 0; k < 4; k++)
        views[k] = wf_view_after(view, wf_least(k, leaf.rows - 1) * leaf.pitch);
    wf_add_quarters(s, views, leaf.begin, 0, leaf.width, true, totals);
    return true;
}
#else
#define wf_seek_in_small_leaf(s, reader, leaf, totals) false
#endif

WF_OUTLINE void wf_fold_leaf(wf_state_pointer s, wf_reader *reader, wf_strip leaf, wf_item *restrict totals) {
    if (wf_seek_in_small_leaf(s, reader, leaf, totals))
        return;
    const int64_t quarter = WF_QUARTERS ? leaf.rows / 4 : 0;
    if (wf_is_placed(reader))
        wf_fold_placed_quarters(s, reader, leaf, quarter, totals);
    else if (quarter && leaf.width < WF_SLIM && leaf.width == leaf.pitch && wf_is_in_one_view(s, reader, leaf))
        wf_fold_slim_quarters(s, reader, leaf, quarter, totals);
    else if (quarter)
        wf_fold_quarters(s, reader, leaf, quarter, totals);
    if (leaf.rows > 4 * quarter)
        wf_fold_down(s, reader, wf_rows_of(leaf, 4 * quarter, leaf.rows - 4 * quarter), !quarter, totals);
}
#endif

WF_OUTLINE void wf_fold_strip(wf_state_pointer s, wf_reader *reader, wf_strip strip, wf_item *totals) {
    if (strip.rows > WF_TALLEST_LEAF) {
        const int64_t half = wf_left_half(strip.rows, WF_LEAF_ROWS);
        wf_item lower[WF_STRIP];
        wf_fold_strip(s, reader, wf_rows_of(strip, 0, half), totals);
        wf_fold_strip(s, reader, wf_rows_of(strip, half, strip.rows - half), lower);
        wf_join_rows(s, totals, lower, strip.width);
    } else if (strip.rows) {
        for (wf_strip piece; strip.width; strip.width -= piece.width, strip.begin += piece.width) {
            piece = wf_place_strip(s, reader, strip);
            wf_fold_leaf(s, reader, piece, totals);
            totals += piece.width;
        }
    } else {
        memset(totals, 0, strip.width * sizeof *totals);
    }
}

WF_OUTLINE void wf_store_strip(wf_state_pointer s, const wf_strip *restrict strip, const wf_item *restrict totals) {
#if !(defined(WF_POSITION_IN) || defined(WF_AGGREGATED_POSITIONS)) || WF_SEEKS_POSITION
    const int64_t first = strip->segment, width = strip->width;
    if (!WF_HAS_INIT && strip->rows && wf_out_is_dense(s)) {
        wf_store_row(s, first, wf_out_at(s, first), totals, (int)width);
        return;
    }
#endif
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < strip->width; j++) /* column_extremes.h has counted positions in rows already */
        wf_store_reduced(s, strip->segment + j, WF_SEEKS_POSITION ? 0 : strip->begin + j,
                         WF_SEEKS_POSITION ? 1 : strip->pitch, strip->rows, totals[j]);
}

static int64_t wf_work(const void *s, const wf_layout *layout, int64_t unit, int64_t end, const wf_room *room) {
    wf_item totals[WF_STRIP];
    wf_reader reader;
    wf_start_reader_of_units(s, &reader, layout, unit, end);
    for (wf_layout left = *layout; unit < end; unit++) {
        const wf_strip strip = wf_strip_at(&left, unit);
        if (!wf_takes_on(&left, strip))
            break;
        wf_fold_strip(s, &reader, strip, totals);
        wf_store_strip(s, &strip, totals);
    }
    return unit;
}

static void wf_fold_part(const void *s, const wf_window *window, int64_t parts, int64_t part, void *totals) {
    const wf_strip strip = wf_strip_at(window->layout, window->unit);
    int64_t rows = strip.rows;
    const int64_t first = wf_subtree(&rows, WF_LEAF_ROWS, parts, part);
    wf_reader reader;
    wf_start_reader(s, &reader, window->layout, wf_rows_of(strip, first, rows));
    wf_item own[WF_STRIP]; /* those of a narrow strip's parts share cache lines */
    wf_fold_strip(s, &reader, wf_rows_of(strip, first, rows), own);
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
