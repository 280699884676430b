/* Finds the packs of an N-d array. Positions of 32 bits need a third of the instructions, and most arrays have no
 * others. The size is launch state, so one branch on it serves a whole batch. */
#pragma once

/* As wf_steps_before, for a position below 2^31. The high half of the reciprocal, rounded up, is then close enough. */
WF_INLINE uint32_t wf_steps_before(const wf_outer_axis *axis, uint32_t position) {
    const uint32_t reciprocal = (uint32_t)((axis->reciprocal - 1) >> 32) + 1;
    return (uint32_t)((uint64_t)position * reciprocal >> 32) >> (int)axis->shift;
}

/* The members are those of WF_ND_ARRAY. */
struct wf_nd_view {
    const wf_array_state *array;
    const wf_nd_state *nd;
    const wf_outer_axis *axes;
    int outer_axes;

    template <int BATCH, class POSITION>
    void locate_from(POSITION position, POSITION step, const char **at, int *in_run) const {
        WF_UNROLL
        for (int b = 0; b < BATCH; b++, position += step) {
            uint64_t address = (uintptr_t)array->data + position * (uint64_t)array->stride;
            WF_UNROLL
            for (int k = 0; k < outer_axes; k++)
                address += wf_steps_before(&axes[k], position) * (uint64_t)axes[k].jump;
            at[b] = array->data + (int64_t)(address - (uintptr_t)array->data);
            const POSITION left = (wf_steps_before(axes, position) + 1) * (POSITION)nd->run - position;
            in_run[b] = sizeof left > 4 && left > WF_PACK ? WF_PACK : (int)left;
        }
    }
    /* For items `step` apart from i: where each lies, and how many from there lie along the innermost axis. That may be
     * too few, but not below WF_PACK. Items past the end give no sense, and do no harm. */
    template <int BATCH> void locate(int64_t i, int64_t step, const char **at, int *in_run) const {
        if (WF_RARELY(nd->count > INT32_MAX))
            locate_from<BATCH>(wf_opaque((uint64_t)(nd->origin + i)), (uint64_t)step, at, in_run);
        else
            locate_from<BATCH>((uint32_t)(nd->origin + i), (uint32_t)step, at, in_run);
    }
    char *address(int64_t i) const {
        return wf_nd_address(array, nd, axes, outer_axes, i);
    }
};
