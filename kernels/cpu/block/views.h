/* A view shows successive items of the input as if every array under it were dense, so one vector loop serves all
 * layouts. It points into an array where the items lie together there, and else at copies that the library makes.
 *
 * A view has at most WF_VIEW_ITEMS, unless wf_is_one_view. Items that are too wide to copy are loaded one by one. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/f16_rows.h"
#include "kernels/cpu/block/view_calls.h"

/* The loader sets it. */
WF_ENTRY wf_view_calls wf_library;

#define WF_EACH_IN(ROW) WF_IN_ARRAYS(ROW) WF_IN_ND_ARRAYS(ROW)
#define WF_EACH_OUT(ROW) WF_OUT_ARRAYS(ROW) WF_OUT_ND_ARRAYS(ROW)

/* The items past a run's last vector cost as much as a vector each, which tells if they call a library. */
#ifdef WF_VECTOR_ROUTINES
enum { WF_LEAST_RUN_ITEMS = 48 };
#else
enum { WF_LEAST_RUN_ITEMS = 8 };
#endif

#define WF_PLUS_ONE(name, type, hint) +1
#define WF_PLUS_BYTES(name, type, hint) +sizeof(type)
#define WF_VIEWED_ARRAY(name, type, hint) {__builtin_offsetof(wf_state, name), sizeof(type)},
#define WF_VIEWED_ND_ARRAY(name, type, hint) \
    {__builtin_offsetof(wf_state, name), sizeof(type), sizeof((wf_state *)0)->name##_axes / sizeof(wf_outer_axis)},
#define WF_VIEWED(SIDE)                                                                               \
    {                                                                                                 \
        0 WF_EACH_##SIDE(WF_PLUS_ONE), WF_VIEW_ITEMS, WF_LEAST_RUN_ITEMS, (const wf_viewed_array[]) { \
            WF_##SIDE##_ARRAYS(WF_VIEWED_ARRAY) WF_##SIDE##_ND_ARRAYS(WF_VIEWED_ND_ARRAY) {           \
                0                                                                                     \
            }                                                                                         \
        }                                                                                             \
    }

/* ---- The input ---- */

static const wf_viewed wf_viewed_in = WF_VIEWED(IN);
enum { WF_HAS_ND_INPUT = 0 WF_IN_ND_ARRAYS(WF_PLUS_ONE) != 0 };

/* If WF_WIDENS_HALVES, the input is one array of f16, which is copied as f32. */
#if WF_ITEMS_ARE_HALVES && defined(__F16C__)
#define WF_WIDENS_HALVES 1
#else
#define WF_WIDENS_HALVES 0
#endif

/* If WF_ADDS_HALVES, a reduce sums one array of f16 or bf16, and widens it as it goes: see fold/sets.h. */
#if WF_SUMS_HALVES && defined(__F16C__) && defined(__AVX2__)
#define WF_ADDS_HALVES 1
#else
#define WF_ADDS_HALVES 0
#endif

typedef struct wf_copies {
    char bytes[1 + (WF_COPIES_ITEMS ? WF_VIEW_ITEMS * (0 WF_EACH_IN(WF_PLUS_BYTES)) : 0)] WF_ALIGNED(64);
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

/* The items from `i` to the end of the first run that ends; 0 unless every array's runs are dense. Runs of fewer than
 * `least_bytes` count as endless. */
#define WF_CUT_TO_RUN(name, type, hint)                                                                       \
    if (s->name##_nd.run * (int64_t)sizeof(type) >= least_bytes) {                                            \
        const int64_t position = s->name##_nd.origin + WF_ORIGIN + i;                                         \
        rest = wf_least(rest, (wf_steps_before(s->name##_axes, position) + 1) * s->name##_nd.run - position); \
    }
WF_INLINE int64_t wf_rest_of_run(const wf_state *s, int64_t i, int64_t least_bytes) {
    int64_t rest = INT64_MAX;
    WF_IN_ND_ARRAYS(WF_CUT_TO_RUN)
    return true WF_EACH_IN(WF_AND_DENSE) ? rest : 0;
}

#define WF_POINT_INTO_RUN(name, type, hint) pack.name = (type *)wf_nd_address(WF_ND_ARRAY(s, name), WF_ORIGIN + i);
WF_INLINE wf_in_pack wf_in_run_at(const wf_state *s, int64_t i) {
    wf_in_pack pack = wf_in_at(s, i);
    WF_IN_ND_ARRAYS(WF_POINT_INTO_RUN)
    return pack;
}

#define WF_JOIN_RUNS(name, type, hint)                                              \
    pack.name = memcpy((type *)copies->bytes + at, pack.name, rest * sizeof(type)); \
    memcpy(pack.name + rest, wf_in_run_at(s, i + rest).name, (n - rest) * sizeof(type));

/* A call of the library would cost as much as a few KiB of items, so it is spared for a run or two. */
WF_OUTLINE wf_in_pack wf_read_items(const wf_state *s, int64_t i, int64_t n, wf_copies *copies, int64_t at) {
    const int64_t rest = WF_HAS_ND_INPUT ? wf_rest_of_run(s, i, 0) : 0;
    wf_in_pack pack = wf_in_run_at(s, i);
    if (rest > 0 && n <= rest)
        return pack;
    if ((0 WF_EACH_IN(WF_PLUS_ONE)) == 1 && rest > 0 && n - rest <= wf_rest_of_run(s, i + rest, 0)) {
        WF_IN_ND_ARRAYS(WF_JOIN_RUNS)
        return pack;
    }
    wf_library.read(s, &wf_viewed_in, WF_ORIGIN + i, n, copies->bytes, at, (char **)&pack);
    return pack;
}

/* Of the `n` items that a pack points at. It may use as many of `copies`, from item `at`. */
WF_INLINE wf_view wf_view_through(wf_in_pack pack, int64_t n, wf_copies *copies, int64_t at) {
    wf_view view = {pack};
#if WF_WIDENS_HALVES
    view.widened = copies->widened + at;
    wf_widen_halves(WF_ONLY_ARRAY(view), n, copies->widened + at);
#endif
    return view;
}

/* Likewise, of the `n` items from `i`. */
WF_INLINE wf_view wf_view_of(const wf_state *s, int64_t i, int64_t n, wf_copies *copies, int64_t at) {
    const bool is_dense = !WF_COPIES_ITEMS || wf_in_is_dense(s);
    return wf_view_through(is_dense ? wf_in_at(s, i) : wf_read_items(s, i, n, copies, at), n, copies, at);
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
#elif WF_ADDS_HALVES
    const __auto_type half = WF_ONLY_ARRAY(view)[j];
    return _Generic(half, wf_f16 : wf_widen_one, wf_bf16 : wf_bf16_to_f32)(half);
#else
    if (!WF_COPIES_ITEMS)
        return wf_load(s, i + j);
    const wf_view here = wf_view_after(view, j);
    return wf_load_packed(s, i + j, &here.pack, 0);
#endif
}

/* As wf_prefetch, for the `n` items from the view's item `j`. */
#define WF_PREFETCH_VIEWED(name, type, hint)                                                      \
    for (size_t k = 0; sizeof(type) <= WF_LINE_BYTES && k < n * sizeof(type); k += WF_LINE_BYTES) \
        __builtin_prefetch((const char *)(view.pack.name + j) + k + WF_PREFETCH_BYTES);
WF_INLINE void wf_prefetch_past(wf_view view, int64_t j, int n){WF_EACH_IN(WF_PREFETCH_VIEWED)}

/* How many of the `n` items from `i` are best viewed at once, if runs of `least_bytes` are worth a visit each. */
WF_INLINE int64_t wf_reach(const wf_state *s, int64_t i, int64_t n, int64_t least_bytes) {
    const int64_t rest = WF_HAS_ND_INPUT ? wf_rest_of_run(s, i, least_bytes) : 0;
    n = rest > 0 ? wf_least(n, rest) : n;
    return wf_is_one_view(s) ? n : wf_least(n, WF_VIEW_ITEMS);
}

/* ---- Rows of a sliced array ---- */

/* Rows that are dense where they lie, and evenly spaced. */
typedef struct wf_placed {
    wf_in_pack first;
    int64_t pitches[1 WF_EACH_IN(WF_PLUS_ONE)];
} wf_placed;

/* How many of a patch's first columns are such rows; 0 if they are better copied. */
WF_INLINE int64_t wf_place(const wf_state *s, wf_patch patch, wf_placed *placed) {
    if (!WF_HAS_ND_INPUT || !WF_COPIES_ITEMS)
        return 0;
    patch.first += WF_ORIGIN;
    return wf_library.place(s, &wf_viewed_in, &patch, (wf_rows){(char **)&placed->first, placed->pitches});
}

#define WF_POINT_AT_ROW(name, type, hint) \
    pack.name =                           \
        (type *)((char *)pack.name + row * placed->pitches[__builtin_offsetof(wf_in_pack, name) / sizeof(char *)]);
WF_INLINE wf_in_pack wf_placed_row(const wf_placed *placed, int64_t row) {
    wf_in_pack pack = placed->first;
    WF_EACH_IN(WF_POINT_AT_ROW)
    return pack;
}

/* How many rows of `length` items, from item `i`, wf_view_below can reach where they lie. */
WF_INLINE int64_t wf_rows_in_place(const wf_state *s, int64_t i, int64_t length) {
    return WF_HAS_ND_INPUT && !WF_WIDENS_HALVES ? wf_library.rows_in_place(s, &wf_viewed_in, WF_ORIGIN + i, length) : 0;
}

#define WF_JUMP(name, type, hint) view.pack.name = (type *)((char *)view.pack.name + s->name##_axes[0].jump);
WF_INLINE wf_view wf_view_below(const wf_state *s, wf_view view, int64_t length) {
    WF_IN_ND_ARRAYS(WF_JUMP)
    return wf_view_after(view, length);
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
    const int64_t rows = wf_rows_in_place(s, i, n), reach = rows ? n : wf_reach(s, i, horizon - i, WF_LONG_RUN_BYTES);
    n = reach > n ? reach : n;
    return (wf_cursor){i, i + n, wf_view_of(s, i, n, copies, 0), rows - 1};
}

/* A view of the `n` items from `i`. Items before `horizon` may be read now for later calls. */
WF_INLINE wf_view wf_look(const wf_state *s, wf_cursor *cursor, int64_t i, int64_t n, int64_t horizon,
                          wf_copies *copies) {
    if (WF_HAS_ND_INPUT && cursor->rows_below > 0 && i == cursor->end && n == i - cursor->begin)
        *cursor = (wf_cursor){i, i + n, wf_view_below(s, cursor->view, n), cursor->rows_below - 1};
    else if (__builtin_expect(i < cursor->begin || i + n > cursor->end, false))
        *cursor = wf_cursor_at(s, i, n, horizon, copies);
    return wf_view_after(cursor->view, i - cursor->begin);
}
