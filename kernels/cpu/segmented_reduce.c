/* A segment's grouping follows from its length. A short one is folded from left to right, a middling one in one set of
 * lanes, and a long one as fold.h does, whether by one thread or by many. */
enum { WF_FEW = WF_LANES > 1 ? 2 * WF_LANES : 32, WF_MIDDLING = WF_LANES > 1 ? 128 * WF_LANES : 0 };

WF_INLINE wf_item wf_fold_lanes(const wf_state *s, int64_t begin, int64_t n, bool dense) {
    wf_item sums[WF_LANES];
    for (int lane = 0; lane < WF_LANES; lane++)
        sums[lane] = wf_load_either(s, begin + lane, dense);
    int64_t i = begin + WF_LANES;
    for (; i + WF_LANES <= begin + n; i += WF_LANES) {
        if (dense)
            wf_prefetch(s, i, WF_LANES);
        WF_VECTOR_LOOP
        for (int lane = 0; lane < WF_LANES; lane++)
            sums[lane] = wf_join(s, sums[lane], wf_load_either(s, i + lane, dense));
    }
#pragma GCC unroll 5
    for (int half = WF_LANES / 2; half; half /= 2)
        for (int lane = 0; lane < half; lane++)
            sums[lane] = wf_join(s, sums[lane], sums[lane + half]);
    wf_item total = sums[0];
    for (; i < begin + n; i++)
        total = wf_join(s, total, wf_load(s, i));
    return total;
}

WF_OUTLINE wf_item wf_fold_many(wf_state_pointer s, int64_t begin, int64_t n) {
    if (!WF_MIDDLING || n >= WF_MIDDLING)
        return wf_fold(s, begin, n);
    return wf_in_is_dense(s) ? wf_fold_lanes(s, begin, n, true) : wf_fold_lanes(s, begin, n, false);
}

WF_INLINE int64_t wf_reduce_each(wf_state_pointer s, wf_layout left, int64_t r, int64_t end) {
    left.k = 0;
    for (; r < end; r++) {
        const wf_segment segment = wf_segment_at(s, r, left.count);
        if (!wf_takes_on(&left, segment.length))
            break;
        wf_item total = {0};
        if (segment.length >= WF_FEW) {
            total = wf_fold_many(s, segment.begin, segment.length);
        } else if (segment.length) {
            total = wf_load(s, segment.begin);
            WF_VECTOR_LOOP
            for (int64_t i = 1; i < segment.length; i++)
                total = wf_join(s, total, wf_load(s, segment.begin + i));
        }
        wf_store_reduced(s, r, segment.begin, 1, segment.length, total);
    }
    return r;
}

static int64_t wf_work(const void *s, const wf_layout *layout, int64_t first, int64_t end, const wf_room *room) {
    return wf_reduce_each(s, *layout, first, end);
}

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
