/* As item_total.cuh, for a scan of segments. A total tells how some items end: outside every segment, in one that
 * began among them, or in one that began earlier. Unless outside, `tail` folds that segment's items among them. */
#pragma once

enum { WF_ENDS_OUTSIDE, WF_ENDS_IN_OWN, WF_ENDS_IN_EARLIER };

struct wf_total {
    wf_item tail;
#if WF_ITEM_ALIGNMENT >= 8 /* the compiler would move padding byte by byte */
    uint64_t ending;
#else
    uint32_t ending;
#endif
};
static_assert(sizeof(wf_total) == WF_TOTAL_BYTES, "layout");

#define WF_TOTAL_IS_NUMBER 0
#define WF_HAS_FIRST_TOTAL 0
#define WF_FIRST_POLL_NS 0
#define wf_first_total(s) wf_total()
#define WF_RISES WF_SUMS_REALS
#define wf_tail_of(total) (total).tail
#define wf_has_head(total) ((total).ending != WF_ENDS_IN_EARLIER)
#define wf_is_open(total) ((total).ending != WF_ENDS_OUTSIDE)
#define wf_total_ending_in(tail, has_head)                     \
    wf_total {                                                 \
        tail, (has_head) ? WF_ENDS_IN_OWN : WF_ENDS_IN_EARLIER \
    }

/* Only overlapping segments can make an earlier one continue from outside. */
WF_INLINE wf_total wf_join(const wf_state *s, const wf_total &left, wf_total right) {
    if (right.ending != WF_ENDS_IN_EARLIER)
        return right;
    if (left.ending == WF_ENDS_OUTSIDE)
        return {right.tail, WF_ENDS_IN_OWN};
    return {wf_combine_totals(s, left.tail, right.tail), left.ending};
}
