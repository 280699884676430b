/* Reading items in no set order. */
#pragma once
#include "kernels/cuda/block/packs.cuh"

/* Calls `visit` once for each of `count` items from `first` on, in `team` threads of which this is number `member`. */
template <int BATCH, class VISIT>
WF_INLINE void wf_visit_items(const wf_state *s, int64_t first, int64_t count, int64_t member, int64_t team,
                              VISIT visit) {
    const int64_t packs = wf_in_is_wide(s) && first % WF_PACK == 0 ? count / WF_PACK : 0;
    int64_t lead = member;
    WF_NO_UNROLL
    for (; WF_USES_PACKS && lead < packs; lead += BATCH * team) {
        wf_in_pack fetched[BATCH];
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (lead + b * team < packs)
                wf_fetch(s, first + (lead + b * team) * WF_PACK, &fetched[b]);
        }
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (lead + b * team >= packs)
                break;
            WF_UNROLL
            for (int j = 0; j < WF_PACK; j++)
                visit(wf_load_packed(s, first + (lead + b * team) * WF_PACK + j, &fetched[b], j));
        }
    }
    WF_NO_UNROLL
    for (lead = packs * WF_PACK + member; lead < count; lead += WF_ITEMS_AT_ONCE * team) {
        wf_item items[WF_ITEMS_AT_ONCE];
        WF_UNROLL
        for (int b = 0; b < WF_ITEMS_AT_ONCE; b++) {
            if (lead + b * team < count)
                items[b] = wf_load(s, first + lead + b * team);
        }
        WF_UNROLL
        for (int b = 0; b < WF_ITEMS_AT_ONCE; b++) {
            if (lead + b * team < count)
                visit(items[b]);
        }
    }
}
