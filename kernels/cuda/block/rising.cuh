/* Running sums of reals that never fall while no item is negative, and that a zero leaves as they are.
 *
 * Each level (lanes, warps, tiles, groups) folds its pieces strictly from the left, and a result is
 * groups + (tiles + (warps + (lanes + own))). The last sum of a piece is then the very value that the next piece starts
 * from, and rounding, which keeps order, can make no step backwards. */
#pragma once
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/look_back.cuh"
#include "kernels/cuda/block/total.cuh"

#if WF_RISES
/* What each level adds, from the innermost. None reaches past the head of a segment or run. */
template <int LEVELS> struct wf_addends {
    wf_item of[LEVELS];
    bool met_head = false;

    void set(int level, const wf_maybe &before) {
        of[level] = before.present && !met_head ? wf_tail_of(before.item) : wf_nothing;
        met_head |= before.present && wf_has_head(before.item);
    }

    /* The last three levels, for every thread of the block. The arguments are those of wf_look_back. */
    void look_back(const wf_state *s, const wf_scan_launch &launch, const wf_place &place, int role,
                   const wf_maybe &warps, const wf_total &total, wf_total *pieces) {
        const wf_maybe groups = wf_groups_before(s, launch, place, role, total, pieces);
        set(LEVELS - 3, warps);
        set(LEVELS - 2, {pieces[0], place.rank > 0});
        set(LEVELS - 1, groups);
    }

    wf_item around(wf_item own) const {
        WF_UNROLL
        for (int level = 0; level < LEVELS; level++)
            own = of[level] + own;
        return own;
    }
};
#endif
