/* As item_totals.cuh, for select and runs. */
#ifdef WF_HAS_PASSES_SECOND
enum { WF_TALLIES = 2 };
#else
enum { WF_TALLIES = 1 };
#endif

/* Items that went to each part but the last; or runs that began, and the fold of the items since the latest did. */
struct wf_total {
    int64_t tallies[WF_TALLIES];
#if WF_FOLDS_RUNS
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

WF_INLINE wf_total wf_join(const wf_state *s, const wf_total &left, wf_total right) {
#if WF_FOLDS_RUNS
    if (!right.tallies[0])
        right.tail = wf_combine(s, left.tail, right.tail);
#endif
    WF_UNROLL
    for (int part = 0; part < WF_TALLIES; part++)
        right.tallies[part] += left.tallies[part];
    return right;
}
