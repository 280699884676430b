/* The operators of src/algorithms/group_keys.c that do not depend on a key's fields. A define selects one, and
 * key_codes.h comes first where WF_MEMBERS is defined. */

#ifdef WF_MEMBERS
/* Numbering finds the box on the device, unless the host knows it. */
WF_INLINE const wf_key_box *box_of(const wf_slots *slots) {
    return slots->numbering ? &((const wf_numbering *)slots->numbering)->box : (const wf_key_box *)slots->box;
}
#endif

#ifdef SLOT_OF
static inline uint32_t slot_of(const wf_slots *slots, wf_images images) {
    const wf_key_box *box = box_of(slots);
    const uint64_t code = wf_code_of(box, images.of);
#ifdef __cplusplus /* a CPU never guesses the box, and this would keep its loop from vectors */
    if (WF_MEMBERS == 1 && code > box->last[0]) {
        if (slots->numbering)
            ((wf_numbering *)slots->numbering)->has_strays = 1;
        return ~0U;
    }
#endif
    return (uint32_t)code;
}
#endif

#ifdef KEY_OF
WF_INLINE void find_images(const wf_slots *slots, uint32_t slot, uint64_t *images) {
    const bool is_hashed = slots->numbering && ((const wf_numbering *)slots->numbering)->hashed_slots;
    wf_decode(box_of(slots), is_hashed ? slots->codes[slot] : slot, images);
}
#endif

#ifdef SLOT_IF
static inline uint32_t slot_if(uint32_t slot, bool passes) {
    return passes ? slot : ~0U;
}
#endif

#ifdef RANK_OF
/* A permutation would check each bucket, which keeps a CPU's loop from vectors. */
static inline uint32_t rank_of(uint32_t *const *ranks, uint32_t bucket) {
    return (*ranks)[bucket];
}
#endif

#ifdef FIRST_OR_ZERO
/* An empty slot has the identity of a minimum, but its key may be read all the same. */
static inline int64_t first_or_zero(int64_t first) {
    return first >> 62 ? 0 : first;
}
#endif

#ifdef POSITION_BEFORE
static inline int64_t position_before(int64_t i) {
    return i ? i - 1 : 0;
}
#endif

#ifdef ADD_GROUPS
static inline int64_t add_groups(int64_t *const *others, int64_t groups) {
    return groups + **others;
}
#endif
