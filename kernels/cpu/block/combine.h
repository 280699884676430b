/* The operator of a reduce or scan. Every copy of it costs compile time, so it is inlined only in the inner loops, and
 * only for narrow items. */
#pragma once

WF_OUTLINE wf_item wf_join_seldom(const wf_state *s, wf_item left, wf_item right) {
    return wf_combine(s, left, right);
}

#if WF_ITEM_BYTES > 64
#define wf_join wf_join_seldom
#else
#define wf_join wf_combine
#endif

/* Where the left side reaches back to the start of a scan. A recurrence has its own, in common/affine_maps.h. */
#ifndef WF_COMPOSES_MAPS
#define wf_extend_prefix wf_join
#endif

/* For the one loop in which a reduce meets nearly all its items. */
#if WF_ITEM_BYTES > 256
#define wf_join_often wf_join_seldom
#else
#define wf_join_often wf_combine
#endif
