/* Where item i of an N-d array lies. `outer_axes` is a constant. */
WF_INLINE char *wf_nd_address(const wf_array_state *array, const wf_nd_state *nd, const wf_outer_axis *axes,
                              int outer_axes, int64_t i) {
#ifdef __cplusplus /* a GPU multiplies 32 bits at a time */
    if (nd->count <= WF_MOST_NARROW_ITEMS) {
        const uint32_t position = (uint32_t)nd->origin + (uint32_t)i;
        uint64_t offset = position * (uint64_t)array->stride;
        WF_UNROLL
        for (int k = 0; k < outer_axes; k++) {
            const uint32_t high = (uint32_t)((uint64_t)position * axes[k].narrow_reciprocal >> 32);
            offset += (high >> axes[k].shift) * (uint64_t)axes[k].jump;
        }
        return array->data + (int64_t)offset;
    }
#endif
    const uint64_t position = (uint64_t)(nd->origin + i);
    uint64_t offset = position * (uint64_t)array->stride;
#ifdef __cplusplus
    WF_UNROLL
#endif
    for (int k = 0; k < outer_axes; k++) {
        const uint64_t high = (uint64_t)((wf_u128)position * axes[k].reciprocal >> 64);
        offset += (high >> axes[k].shift) * (uint64_t)axes[k].jump;
    }
    return array->data + (int64_t)offset;
}
