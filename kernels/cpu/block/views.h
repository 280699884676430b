/* A view shows successive items of the input as if every array under it were dense, so one vector loop serves all
 * layouts. It points into an array where the items lie together there, and else at copies that the library makes.
 *
 * A view has at most WF_VIEW_ITEMS, unless wf_is_one_view. Items that are too wide to copy are loaded one by one. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/f16_rows.h"
#include "kernels/cpu/block/patch.h"

/* The loader sets it. */
WF_ENTRY wf_patch_copier *wf_copy_patch;

#define WF_EACH_IN(ROW) WF_IN_ARRAYS(ROW) WF_IN_ND_ARRAYS(ROW)
#define WF_EACH_OUT(ROW) WF_OUT_ARRAYS(ROW) WF_OUT_ND_ARRAYS(ROW)

/* ---- One array ---- */

/* A run is the items of an array's innermost axis. It is cheaper to copy short ones together than to visit each. */
enum { WF_LONG_RUN_BYTES = 2048 };

/* Where the patch lies in the array, if its items are dense there and its rows a period apart; else NULL. */
WF_INLINE char *wf_find_patch(const wf_array_state *array, size_t bytes, wf_patch patch) {
    return array->stride == bytes || patch.length * patch.rows == 1 ? array->data + patch.first * array->stride : NULL;
}

#if WF_PACKS_ND_ARRAYS
WF_INLINE int64_t wf_run_length(const wf_nd_state *nd, const wf_outer_axis *axes, int outer_axes) {
    uint64_t runs = 1;
    for (int k = 0; k < outer_axes && axes[k].extent; k++)
        runs *= axes[k].extent;
    return nd->count / runs;
}

/* The items from position `i` to the end of their run, if runs are dense and at least `least` long; else 0. */
WF_INLINE int64_t wf_rest_of_run(const wf_array_state *array, const wf_nd_state *nd, const wf_outer_axis *axes,
                                 int outer_axes, size_t bytes, int64_t i, int64_t least) {
    const int64_t length = array->stride == bytes ? wf_run_length(nd, axes, outer_axes) : 0;
    if (length < least)
        return 0;
    return length - (uint64_t)(nd->origin + i) % length;
}

WF_INLINE char *wf_find_nd_patch(const wf_array_state *array, const wf_nd_state *nd, const wf_outer_axis *axes,
                                 int outer_axes, size_t bytes, wf_patch patch) {
    const bool is_in_run =
        patch.rows == 1 && (patch.length == 1 || wf_rest_of_run(array, nd, axes, outer_axes, bytes, patch.first,
                                                                patch.length) >= patch.length);
    return is_in_run ? wf_nd_address(array, nd, axes, outer_axes, patch.first) : NULL;
}
#endif

/* These four use `s`, `patch`, `pack`, and `copies` from item `at`. */
#define WF_FIND_ARRAY(name, type, hint) \
    pack.name = (type *)wf_find_patch(&s->name, sizeof(type), patch) ?: copies->name + at;
#define WF_FIND_ND_ARRAY(name, type, hint) \
    pack.name = (type *)wf_find_nd_patch(WF_ND_ARRAY(s, name), sizeof(type), patch) ?: copies->name + at;
#define WF_COPY_ARRAY(name, type, hint) \
    if (pack.name == copies->name + at) \
        wf_copy_patch(&s->name, 0, sizeof(type), &patch, pack.name, to_array);
#define WF_COPY_ND_ARRAY(name, type, hint)                                                                       \
    if (pack.name == copies->name + at)                                                                          \
        wf_copy_patch(&s->name, sizeof s->name##_axes / sizeof *s->name##_axes, sizeof(type), &patch, pack.name, \
                      to_array);

/* Cuts `n` down to what is left of a long run at item `i`. */
#define WF_END_WITH_RUN(name, type, hint) \
    n = wf_least(                         \
        n,                                \
        wf_rest_of_run(WF_ND_ARRAY(s, name), sizeof(type), WF_ORIGIN + i, WF_LONG_RUN_BYTES / sizeof(type) + 1) ?: n);

/* ---- The input ---- */

#define WF_COPIES_MEMBER(name, type, hint) type name[WF_COPIES_ITEMS ? WF_VIEW_ITEMS : 0] WF_ALIGNED(128);

/* If WF_WIDENS_HALVES, the input is one array of f16, which is copied as f32. */
#if WF_ITEMS_ARE_HALVES && defined(__F16C__)
#define WF_WIDENS_HALVES 1
#else
#define WF_WIDENS_HALVES 0
#endif

typedef struct wf_copies {
    WF_EACH_IN(WF_COPIES_MEMBER)
    float widened[WF_WIDENS_HALVES ? WF_VIEW_ITEMS : 1] WF_ALIGNED(32);
} wf_copies;

typedef struct wf_view {
    wf_in_pack pack;
#if WF_WIDENS_HALVES
    const float *widened;
#endif
} wf_view;

/* Of an input that is one array. */
#define WF_NAME_ALONE(name, type, hint) name
#define WF_ONLY_ARRAY(view) (view).pack.WF_EACH_IN(WF_NAME_ALONE)

/* Whether a view may have any length. */
WF_INLINE bool wf_is_one_view(const wf_state *s) {
    return !WF_COPIES_ITEMS || (!WF_WIDENS_HALVES && wf_in_is_dense(s));
}

WF_OUTLINE wf_in_pack wf_read_patch(const wf_state *s, wf_patch patch, wf_copies *copies, int64_t at) {
    const bool to_array = false;
    wf_in_pack pack = {0};
    WF_IN_ARRAYS(WF_FIND_ARRAY)
    WF_IN_ND_ARRAYS(WF_FIND_ND_ARRAY)
    WF_IN_ARRAYS(WF_COPY_ARRAY)
    WF_IN_ND_ARRAYS(WF_COPY_ND_ARRAY)
    return pack;
}

/* Of the `n` items from `i`. It may use as many of `copies`, from item `at`. */
WF_INLINE wf_view wf_view_of(const wf_state *s, int64_t i, int64_t n, wf_copies *copies, int64_t at) {
    wf_view view = {!WF_COPIES_ITEMS || wf_in_is_dense(s)
                        ? wf_in_at(s, i)
                        : wf_read_patch(s, (wf_patch){WF_ORIGIN + i, n, 1}, copies, at)};
#if WF_WIDENS_HALVES
    view.widened = copies->widened + at;
    wf_widen_halves(WF_ONLY_ARRAY(view), n, copies->widened + at);
#endif
    return view;
}

#define WF_SKIP_ITEMS(name, type, hint) view.pack.name += n;
WF_INLINE wf_view wf_view_after(wf_view view, int64_t n) {
    WF_EACH_IN(WF_SKIP_ITEMS)
#if WF_WIDENS_HALVES
    view.widened += n;
#endif
    return view;
}

/* Item `i + j`, from a view that starts at item `i`. */
WF_INLINE wf_item wf_seen(const wf_state *s, wf_view view, int64_t i, int64_t j) {
#if WF_WIDENS_HALVES
    return view.widened[j];
#else
    const wf_view here = wf_view_after(view, j);
    return WF_COPIES_ITEMS ? wf_load_packed(s, i + j, &here.pack, 0) : wf_load(s, i + j);
#endif
}

/* As wf_prefetch, for the `n` items from the view's item `j`. */
#define WF_PREFETCH_VIEWED(name, type, hint)                                                      \
    for (size_t k = 0; sizeof(type) <= WF_LINE_BYTES && k < n * sizeof(type); k += WF_LINE_BYTES) \
        __builtin_prefetch((const char *)(view.pack.name + j) + k + WF_PREFETCH_BYTES);
WF_INLINE void wf_prefetch_past(wf_view view, int64_t j, int n){WF_EACH_IN(WF_PREFETCH_VIEWED)}

/* How many of the `n` items from `i` are best viewed at once. */
WF_INLINE int64_t wf_reach(const wf_state *s, int64_t i, int64_t n) {
    WF_IN_ND_ARRAYS(WF_END_WITH_RUN)
    return wf_is_one_view(s) ? n : wf_least(n, WF_VIEW_ITEMS);
}

/* ---- Rows that are runs ---- */

#if WF_PACKS_ND_ARRAYS
/* The runs along the second axis from the one at position `i`, if each is dense and has `length` items from there. */
WF_INLINE int64_t wf_runs_left(const wf_array_state *array, const wf_nd_state *nd, const wf_outer_axis *axes,
                               int outer_axes, size_t bytes, int64_t i, int64_t length) {
    if (!axes[0].extent || wf_run_length(nd, axes, outer_axes) != length || array->stride != bytes ||
        (nd->origin + i) % length)
        return 0;
    return axes[0].extent - (nd->origin + i) / length % axes[0].extent;
}
#endif

#define WF_AT_MOST_RUNS(name, type, hint) \
    rows = wf_least(rows, wf_runs_left(WF_ND_ARRAY(s, name), sizeof(type), WF_ORIGIN + i, length));
#define WF_OR_IS_ND(name, type, hint) || true

/* How many of so many `rows` of `length` items, from item `i`, wf_view_below can reach where they lie. */
WF_INLINE int64_t wf_rows_in_place(const wf_state *s, int64_t i, int64_t length, int64_t rows) {
    if (WF_WIDENS_HALVES || !(false WF_IN_ND_ARRAYS(WF_OR_IS_ND)) || !(true WF_IN_ARRAYS(WF_AND_DENSE)))
        return 0;
    WF_IN_ND_ARRAYS(WF_AT_MOST_RUNS)
    return rows;
}

#define WF_JUMP(name, type, hint) view.pack.name = (type *)((char *)view.pack.name + rows * s->name##_axes[0].jump);
WF_INLINE wf_view wf_view_below(const wf_state *s, wf_view view, int64_t length, int64_t rows) {
    WF_IN_ND_ARRAYS(WF_JUMP)
    return wf_view_after(view, rows * length);
}

/* ---- Results ---- */

/* If WF_NARROWS_HALVES, the output is one array of f16, to which wf_store_row takes f32. */
#if WF_RESULTS_ARE_HALVES && defined(__F16C__)
#define WF_NARROWS_HALVES 1
#else
#define WF_NARROWS_HALVES 0
#endif

/* Stores `n` items from `i`, through a pack that points at them or at a stage. */
WF_INLINE void wf_store_row(const wf_state *s, int64_t i, wf_out_pack out, const wf_item *items, int n) {
#if WF_NARROWS_HALVES
    wf_narrow_floats(items, n, out.WF_OUT_ARRAYS(WF_NAME_ALONE));
#else
    WF_INDEPENDENT
    for (int j = 0; j < n; j++)
        wf_store_packed(s, i + j, &out, j, items[j]);
#endif
}

/* ---- Reading ahead ---- */

/* Serves many short stretches, in rising order, from one view. */
typedef struct wf_cursor {
    int64_t begin, end;
    wf_view view;
    int64_t rows_below; /* if the view is of one row in place */
} wf_cursor;

WF_INLINE wf_cursor wf_new_cursor(const wf_state *s) {
    return (wf_cursor){0, wf_is_one_view(s) ? INT64_MAX : -1, {wf_in_at(s, 0)}};
}

WF_OUTLINE wf_cursor wf_cursor_at(const wf_state *s, int64_t i, int64_t n, int64_t horizon, wf_copies *copies) {
    const int64_t rows = wf_rows_in_place(s, i, n, INT64_MAX), reach = rows ? n : wf_reach(s, i, horizon - i);
    n = reach > n ? reach : n;
    return (wf_cursor){i, i + n, wf_view_of(s, i, n, copies, 0), rows - 1};
}

/* A view of the `n` items from `i`. Items before `horizon` may be read now for later calls. */
WF_INLINE wf_view wf_look(const wf_state *s, wf_cursor *cursor, int64_t i, int64_t n, int64_t horizon,
                          wf_copies *copies) {
    if (WF_PACKS_ND_ARRAYS && cursor->rows_below > 0 && i == cursor->end && n == i - cursor->begin)
        *cursor = (wf_cursor){i, i + n, wf_view_below(s, cursor->view, n, 1), cursor->rows_below - 1};
    else if (__builtin_expect(i < cursor->begin || i + n > cursor->end, false))
        *cursor = wf_cursor_at(s, i, n, horizon, copies);
    return wf_view_after(cursor->view, i - cursor->begin);
}
