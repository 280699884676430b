/* Looks for segments or ranges that overlap. The first step sees whether they ascend, which settles it. If they do not,
 * each round takes three more: clearing the filing, filling it, and looking into it.
 *
 * A step has as many shares as there are blocks. Blocks draw shares by ticket, and so wait only for blocks that run. */
#include "kernels/common/filing.h"
#include "kernels/common/intervals.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/segments/overlaps_launch.h"

#ifdef WF_HAS_FROM
#define WF_OVERLAP_PART 0 /* the one that compiles soonest */
#else
#define WF_OVERLAP_PART 1
#endif

#if WF_IN_PART(WF_OVERLAP_PART)
enum { WF_ORDER_STEP, WF_CLEAR_STEP, WF_FILE_STEP, WF_LOOK_STEP, WF_ROUND_STEPS = 3, WF_NO_STEP = -1 };

struct wf_search_share {
    int step;
    uint32_t round, index;
};

/* For one thread: the next share, once the steps before its own are done. */
WF_INLINE wf_search_share wf_draw_share(wf_overlap_progress *progress, int64_t count) {
    const uint32_t ticket = (uint32_t)wf_atomic_add_u64(&progress->drawn, 1), index = ticket % wf_blocks();
    if (ticket == index)
        return {WF_ORDER_STEP, 0, index};
    const uint32_t later = ticket / wf_blocks() - 1, round = later / WF_ROUND_STEPS;
    if ((int64_t)round * WF_MOST_FILED >= count)
        return {WF_NO_STEP};
    while (wf_peek_word(&progress->done) < ticket - index && !wf_peek_word(&progress->has_found))
        wf_sleep(100);
    wf_fence();
    if (wf_peek_word(&progress->has_found) || !wf_peek_word(&progress->is_unordered))
        return {WF_NO_STEP};
    return {WF_CLEAR_STEP + (int)(later % WF_ROUND_STEPS), round, index};
}

/* Whether interval r overlaps the one that it displaces. That ends the search before anyone walks a long chain. */
WF_INLINE bool wf_file(const wf_filing &filing, wf_intervals all, int64_t r, wf_interval own, uint64_t *levels) {
    const int level = wf_level_of(own);
    const uint32_t entry = (uint32_t)(r - filing.first) + 1;
    const uint32_t next = wf_atomic_exchange_u32(wf_head_of(&filing, level, own.begin >> level), entry);
    filing.links[entry - 1] = next;
    if (!(wf_peek_word(levels) >> level & 1))
        wf_atomic_or_u64(levels, (uint64_t)1 << level);
    return next && wf_overlap(own, wf_written_interval(all, filing.first + next - 1));
}

/* Takes the step for interval r, and tells whether it was found to overlap another. */
WF_INLINE bool wf_take_step(int step, const wf_filing &filing, wf_intervals all, int64_t r,
                            wf_overlap_progress *progress) {
    const wf_interval own = wf_written_interval(all, r);
    if (step == WF_ORDER_STEP) {
        if (r && own.begin < wf_written_interval(all, r - 1).end && !wf_peek_word(&progress->is_unordered))
            wf_post_word(&progress->is_unordered, 1);
        return false;
    }
    if (own.begin == own.end)
        return false;
    if (step == WF_FILE_STEP)
        return wf_file(filing, all, r, own, &progress->levels);
    return wf_meets_filed(&filing, wf_peek_word(&progress->levels), r, own, wf_written_interval, all);
}

WF_KERNEL(wf_find_overlaps, WF_OVERLAP_THREADS, 0, wf_overlap_launch) {
    wf_zero_stale<WF_OVERLAP_THREADS>(launch.scratch);
    wf_overlap_progress *progress = (wf_overlap_progress *)launch.scratch.zeroed;
    const wf_intervals all = {&state, wf_resolve_count(launch.items), launch.room};
    const int64_t count = wf_resolve_count(launch.intervals), stride = wf_blocks() * WF_OVERLAP_THREADS;
    wf_search_share *drawn = (wf_search_share *)wf_shared_memory();
    WF_NO_UNROLL
    for (;;) {
        if (!wf_thread())
            *drawn = wf_draw_share(progress, count);
        wf_sync_block();
        const wf_search_share share = *drawn;
        if (share.step == WF_NO_STEP)
            return;
        const wf_filing filing = wf_filing_from(launch.filing, (int64_t)share.round * WF_MOST_FILED, count);
        const int64_t lead = share.index * WF_OVERLAP_THREADS + wf_thread();
        if (share.step == WF_CLEAR_STEP) {
            WF_NO_UNROLL
            for (int64_t k = lead; k < wf_head_count(filing.size); k += stride)
                filing.heads[k] = 0;
        } else {
            const bool files = share.step == WF_FILE_STEP;
            const int64_t first = files ? filing.first : 0, end = files ? first + filing.size : count;
            WF_NO_UNROLL
            for (int64_t r = first + lead; r < end; r += stride) {
                if (wf_take_step(share.step, filing, all, r, progress)) {
                    wf_fault(&state.faults, WF_FAULT_OVERLAP, 0, r);
                    wf_post_word(&progress->has_found, 1);
                    break;
                }
            }
        }
        wf_sync_block();
        if (!wf_thread()) {
            wf_fence();
            wf_atomic_add_u64(&progress->done, 1);
        }
    }
}
#endif
