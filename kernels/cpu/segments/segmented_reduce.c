/* A segment's grouping follows from its length. Short and middling ones are folded as lanes.h does, and long ones as
 * fold/fold.h does, whether by one thread or by many. */
#include "kernels/common/segments.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/fold.h"
#include "kernels/cpu/fold/halves.h"
#include "kernels/cpu/segments/lanes.h"
#include "kernels/cpu/segments/units.h"

/* A segment of up to WF_MIDDLING items is folded from one view. */
#if WF_SEEKS
enum { WF_MIDDLING = WF_SEEK_ITEMS };

WF_INLINE wf_item wf_fold_viewed(const wf_state *s, wf_view view, int64_t begin, int64_t n, wf_sought *room) {
#if WF_PADS && WF_RAGGED
    if (n <= WF_FEW)
        return wf_fold_few(s, view, begin, n);
#endif
    return wf_seek_in_view(s, view, begin, (int)n, room);
}
#else
enum { WF_MIDDLING = WF_LANES == 1 ? WF_FEW : WF_LANES < 8 ? 128 * WF_LANES : 1024, WF_SEEK_ITEMS = 1 };
typedef char wf_sought;

/* Lanes that drift start anew after a batch of rounds. */
WF_INLINE wf_item wf_fold_viewed(const wf_state *s, wf_view view, int64_t begin, int64_t n, wf_sought *room) {
    enum { PIECE = WF_BATCH * WF_LANES };
    if (WF_LANES == 1 || __builtin_expect(n <= WF_FEW, true))
        return wf_fold_few(s, view, begin, n);
    wf_item total = {0};
    for (int64_t done = 0, own; done < n; done += own) {
        own = WF_DRIFTS && n - done > PIECE + WF_FEW ? PIECE : n - done;
        const wf_item piece = wf_fold_lanes(s, wf_view_after(view, done), begin + done, own);
        total = done ? wf_join(s, total, piece) : piece;
    }
    return total;
}
#endif

#if !WF_RAGGED && !WF_MIRRORED
/* Views as many of `rows` rows of `n` items as it can, from item `i`, and gives how many. */
WF_OUTLINE int64_t wf_view_rows(const wf_state *s, int64_t i, int64_t n, int64_t rows, wf_copies *copies, wf_view *view,
                                bool *is_in_place) {
    const int64_t in_place = wf_rows_in_place(s, i, n);
    *is_in_place = in_place > 0;
    rows = wf_is_one_view(s) ? rows : wf_least(rows, in_place ? in_place : WF_VIEW_ITEMS / n);
    *view = wf_view_of(s, i, in_place ? n : rows * n, copies, 0);
    return rows;
}

/* Rows are alike, so the engine has weighed them already. */
static int64_t wf_work(const void *state, const wf_layout *layout, int64_t r, int64_t end, const wf_room *unused) {
    const wf_state own = *(const wf_state *)state, *s = &own; /* no call can reach a copy, so it stays in registers */
    const int64_t n = layout->rows;
    wf_copies copies;
    wf_sought room[WF_SEEK_ITEMS];
    for (; (!n || n > WF_MIDDLING) && r < end; r++)
        wf_store_reduced(s, r, r * n, 1, n, n ? wf_fold(state, r * n, n) : (wf_item){0});
    while (r < end) {
        wf_view first;
        bool is_in_place;
        const int64_t stop = r + wf_view_rows(state, r * n, n, end - r, &copies, &first, &is_in_place);
        for (wf_view view = first; r < stop; r++) {
            wf_store_reduced(s, r, r * n, 1, true, wf_fold_viewed(s, view, r * n, n, room));
            view = WF_HAS_ND_INPUT && is_in_place ? wf_view_below(s, view, n) : wf_view_after(view, n);
        }
    }
    return end;
}
#else
/* Short segments are charged to the budget beforehand, so their loop has fewer tests. */
static int64_t wf_work(const void *state, const wf_layout *layout, int64_t r, int64_t end, const wf_room *unused) {
    const wf_state own = *(const wf_state *)state, *s = &own; /* no call can reach a copy, so it stays in registers */
    wf_layout left = *layout;
    wf_copies copies;
    wf_sought room[WF_SEEK_ITEMS];
    wf_cursor cursor = wf_new_cursor(s);
    end = wf_least(end, r + left.budget / WF_SEGMENT_COST + 1);
    for (left.k = 0; r < end; r++) {
        const wf_segment segment = wf_segment_at(s, r, left.count);
        const int64_t begin = segment.begin, n = segment.length;
        wf_item total = {0};
        if (__builtin_expect(n > WF_FEW, 0) && !wf_takes_on(&left, n))
            break;
        if (__builtin_expect(n > WF_MIDDLING, 0)) {
            total = wf_fold(state, begin, n);
        } else if (n) {
            /* Reading ahead is wasted on ragged segments that do not follow each other. */
            const bool follows = !WF_RAGGED || (begin >= cursor.begin && begin <= cursor.end);
            const int64_t ahead = wf_least(WF_RAGGED ? left.count - begin : (end - r) * n, n + left.budget);
            const wf_view view = wf_look(state, &cursor, begin, n, begin + (follows ? ahead : n), &copies);
            total = wf_fold_viewed(s, view, begin, n, room);
        }
        wf_store_reduced(s, r, begin, 1, n, total);
    }
    return r;
}
#endif

static void wf_fold_part(const void *s, const wf_window *window, int64_t parts, int64_t part, void *totals) {
    int64_t n = window->length;
    const int64_t begin = window->begin + wf_subtree(&n, WF_LEAF, parts, part);
    ((wf_item *)totals)[part] = wf_fold(s, begin, n);
}

static void wf_finish(const void *s, const wf_window *window, int64_t parts, void *totals) {
    wf_store_reduced(s, window->unit, window->begin, 1, true, wf_fold_pairwise(s, totals, parts));
}

WF_ENTRY const wf_segment_kernel wf_segments = {WF_UNIT_CALLS, .work = wf_work, .fold_part = wf_fold_part,
                                                .finish = wf_finish};
