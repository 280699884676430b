/* As item_total.cuh, for select and the by-key engine. */
#pragma once

#ifdef WF_HAS_PASSES_SECOND
enum { WF_TALLIES = 2 };
#else
enum { WF_TALLIES = 1 };
#endif

#if WF_BY_KEY && !defined(WF_HAS_TALLY)
#define WF_RISES WF_SUMS_REALS
#else
#define WF_RISES 0
#endif
/* A reduce's sum passes through many groups of tiles from left to right, so it does that in f64. */
#define WF_WIDENS_TAIL (WF_BY_KEY && WF_SUMS_REALS && !WF_RISES)

/* Items that went to each part but the last; or runs that began, and the fold of the items since the latest did. */
struct wf_total {
    int64_t tallies[WF_TALLIES];
#if WF_WIDENS_TAIL
    double tail;
#elif WF_BY_KEY
    wf_item tail;
#if WF_ITEM_BYTES == 4
    uint32_t unused; /* the compiler would move padding byte by byte */
#endif
#endif
};
static_assert(sizeof(wf_total) == WF_TOTAL_BYTES, "layout");

#define WF_TOTAL_IS_NUMBER 0
#define WF_HAS_FIRST_TOTAL 0
#define WF_FIRST_POLL_NS 600
#define wf_first_total(s) wf_total()
#define wf_tail_of(total) (total).tail
#define wf_has_head(total) ((total).tallies[0] != 0)
#define wf_total_ending_in(tail, has_head) \
    wf_total {                             \
        {has_head}, tail                   \
    } /* a scan counts no runs */

WF_INLINE wf_total wf_join(const wf_state *s, const wf_total &left, wf_total right) {
#if WF_WIDENS_TAIL
    if (!right.tallies[0])
        right.tail += left.tail;
#elif WF_BY_KEY
    if (!right.tallies[0])
        right.tail = wf_combine(s, left.tail, right.tail);
#endif
    WF_UNROLL
    for (int part = 0; part < WF_TALLIES; part++)
        right.tallies[part] += left.tallies[part];
    return right;
}
