/* A key as the searches and the set operations hold it: its image if it has one, so that it is converted only once. */
#pragma once

#if WF_IMAGE_BITS
typedef wf_image wf_compared;
#define wf_compared_of(item) wf_image_of(item)
WF_INLINE bool wf_precedes(const wf_state *, wf_image a, wf_image b) {
    return a < b;
}
#else
typedef wf_item wf_compared;
#define wf_compared_of(item) (item)
WF_INLINE bool wf_precedes(const wf_state *s, const wf_item &a, const wf_item &b) {
    return wf_less(s, &a, &b);
}
#endif
