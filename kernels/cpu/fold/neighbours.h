/* The leaf of fold.h for reals under an operator that does not commute, if WF_PAIRS_NEIGHBOURS. Neighbours are joined
 * in pairs, level by level. That keeps their order, does not drift, and is a loop that compilers vectorise. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/views.h"

#if WF_PAIRS_NEIGHBOURS
/* A piece is thinned out before the next is read, so that memory works meanwhile. */
enum { WF_PIECE = 2048 / WF_ITEM_BYTES };

/* An odd last item stays as it is. Gives the number of results. */
WF_OUTLINE int64_t wf_join_pairs(wf_state_pointer s, const wf_item *restrict from, int64_t n, wf_item *restrict to) {
    to[(n - 1) / 2] = from[n - 1];
    for (int64_t j = 0; j < n / 2; j++)
        to[j] = wf_join(s, from[2 * j], from[2 * j + 1]);
    return (n + 1) / 2;
}

/* The `n` items from `i`: where they lie, or else in `room`. */
WF_INLINE const wf_item *wf_piece_at(const wf_state *s, int64_t i, int64_t n, wf_copies *copies,
                                     wf_item *restrict room) {
    const wf_view view = wf_view_of(s, i, n, copies, 0);
    wf_prefetch_past(view, 0, WF_PIECE);
#ifdef WF_IN_PLAIN
    return view.pack.WF_IN_PLAIN;
#else
    for (int64_t j = 0; j < n; j++)
        room[j] = wf_seen(s, view, i, j);
    return room;
#endif
}

WF_OUTLINE wf_item wf_fold_leaf(wf_state_pointer s, int64_t begin, int64_t n) {
    static_assert(WF_LEAF / 8 / 2 <= WF_PIECE, "`room` holds a level of what is thinned");
    wf_copies copies;
    wf_item room[WF_PIECE] WF_ALIGNED(64), halved[WF_PIECE / 2] WF_ALIGNED(64), thinned[WF_LEAF / 8] WF_ALIGNED(64);
    int64_t left = 0;
    for (int64_t done = 0; done < n; done += WF_PIECE) {
        int64_t own = wf_least(n - done, WF_PIECE);
        own = wf_join_pairs(s, wf_piece_at(s, begin + done, own, &copies, room), own, halved);
        own = wf_join_pairs(s, halved, own, room);
        left += wf_join_pairs(s, room, own, thinned + left);
    }
    wf_item *from = thinned, *to = room;
    while (left > 1) {
        left = wf_join_pairs(s, from, left, to);
        wf_item *const next = from;
        from = to;
        to = next;
    }
    return *from;
}
#endif
