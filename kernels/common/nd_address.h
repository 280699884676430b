/* The first four arguments of the functions here, for the N-d array of that name. */
#define WF_ND_ARRAY(s, name) \
    &(s)->name, &(s)->name##_nd, (s)->name##_axes, (int)(sizeof(s)->name##_axes / sizeof(wf_outer_axis))

/* The whole steps along the axis that lie before a position. */
WF_INLINE uint64_t wf_steps_before(const wf_outer_axis *axis, uint64_t position) {
    return (uint64_t)((wf_u128)position * axis->reciprocal >> 64) >> (int)axis->shift;
}

/* Where item i of an N-d array lies. `outer_axes` is a constant.
 *
 * A GPU would need a third fewer instructions for positions of 32 bits. But the size of the array is launch state, and
 * its compiler moves no load ahead of a branch on that, which leaves a fold with one load in flight. */
WF_INLINE char *wf_nd_address(const wf_array_state *array, const wf_nd_state *nd, const wf_outer_axis *axes,
                              int outer_axes, int64_t i) {
    uint64_t position = (uint64_t)(nd->origin + i), offset = 0;
#ifdef __cplusplus
    position = wf_opaque(position); /* or the products for each item of an unrolled loop would stay in registers */
    WF_UNROLL
#endif
    for (int k = 0; k < outer_axes; k++)
        offset += wf_steps_before(&axes[k], position) * (uint64_t)axes[k].jump;
    return array->data + (int64_t)(offset + position * (uint64_t)array->stride);
}
