/* A segment's grouping follows from its length. Short and middling ones are folded as lanes.h does, and long ones as
 * fold/fold.h does, whether by one thread or by many. */
#include "kernels/common/segments.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/segment_calls.h"
#include "kernels/cpu/fold/fold.h"
#include "kernels/cpu/fold/halves.h"
#include "kernels/cpu/segments/lanes.h"
#include "kernels/cpu/segments/units.h"

enum { WF_MIDDLING = 128 * WF_LANES };

/* Of more than WF_FEW items. Lanes that drift start anew after a batch of rounds. */
WF_INLINE wf_item wf_fold_middling(const wf_state *s, int64_t begin, int64_t n, bool dense) {
    enum { PIECE = WF_BATCH * WF_LANES };
    wf_item total = {0};
    for (int64_t done = 0, own; done < n; done += own) {
        own = WF_DRIFTS && n - done > PIECE + WF_FEW ? PIECE : n - done;
        const wf_item piece = wf_fold_lanes(s, begin + done, own, dense);
        total = done ? wf_join(s, total, piece) : piece;
    }
    return total;
}

WF_OUTLINE wf_item wf_fold_many(wf_state_pointer s, int64_t begin, int64_t n) {
    if (WF_LANES == 1 || n >= WF_MIDDLING)
        return wf_fold(s, begin, n);
    /* Where lanes are padded, the caller has done dense ones itself. */
    return !WF_PADS && wf_in_is_dense(s) ? wf_fold_middling(s, begin, n, true) : wf_fold_middling(s, begin, n, false);
}

/* Short segments are charged to the budget beforehand, so their loop has fewer tests. */
WF_INLINE int64_t wf_reduce_each(const wf_state *state, wf_layout left, int64_t r, int64_t end, bool dense) {
    const wf_state own = *state, *s = &own; /* no call can reach a copy, so it stays in registers */
    end = wf_least(end, r + left.budget / WF_SEGMENT_COST + 1);
    for (left.k = 0; r < end; r++) {
        const wf_segment segment = wf_segment_at(s, r, left.count);
        wf_item total = {0};
        if (__builtin_expect(segment.length > WF_FEW, 0)) {
            if (!wf_takes_on(&left, segment.length))
                break;
            total = dense && segment.length < WF_MIDDLING ? wf_fold_middling(s, segment.begin, segment.length, true)
                                                          : wf_fold_many(state, segment.begin, segment.length);
        } else if (segment.length) {
            total = wf_fold_few(s, segment.begin, segment.length, dense);
        }
        wf_store_reduced(s, r, segment.begin, 1, segment.length, total);
    }
    return r;
}

static int64_t wf_work(const void *s, const wf_layout *layout, int64_t first, int64_t end, const wf_room *room) {
    return WF_PADS && wf_in_is_dense(s) ? wf_reduce_each(s, *layout, first, end, true)
                                        : wf_reduce_each(s, *layout, first, end, false);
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
