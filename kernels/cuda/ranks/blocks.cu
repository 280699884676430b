/* A block for each task: a slab of a top-k, a quantile, or a bound for a filter. */
#include "kernels/cuda/ranks/block_select.cuh"
#include "kernels/cuda/ranks/levels.cuh"

#if WF_IN_PART(2)
/* The index of its piece is that of the slab, or 0 for the high bound and 1 for the low. */
WF_INLINE wf_piece wf_task_at(const wf_state *s, const wf_selection_launch &launch, int64_t number) {
    const int64_t index = wf_split_off(&number, launch.finds_bounds ? (WF_RAGGED ? 1 : launch.pieces) : launch.slabs);
    if (!WF_RAGGED)
        return {wf_goal_at(s, launch, number), {number, launch.slots != 0}, index, 1};
    if (launch.finds_bounds)
        return wf_piece_at(s, launch, number);
    number = launch.listed[launch.list ? launch.segments.capacity - 1 - number : number];
    wf_piece piece = number < 0 ? wf_piece_at(s, launch, ~number) : wf_piece{wf_goal_at(s, launch, number), {}, 0, 1};
    piece.index = index;
    return piece;
}

WF_INLINE int64_t wf_task_count(const wf_selection_launch &launch) {
    if (launch.finds_bounds)
        return wf_piece_count(launch);
    const wf_listing *listing = (const wf_listing *)launch.scratch.zeroed;
    return (WF_RAGGED ? (int64_t)listing->lengths[launch.list] : wf_goal_count(launch)) * launch.slabs;
}

/* Among the entries that are left. */
WF_INLINE wf_ranks wf_ranks_of_slab(const wf_selection_launch &launch, const wf_piece &task, const wf_remainder &left,
                                    int64_t present) {
    wf_ranks ranks = wf_wanted_ranks(launch, task.goal, left.source.entries ? left.present : present);
    if (WF_FINDS_QUANTILES)
        return left.has_nan ? wf_ranks{0, -1} : wf_ranks_from(ranks, left.before);
    if (wf_is_merged(launch, left))
        return {0, -1};
    ranks.first = task.index * launch.slab_ranks;
    ranks.last = ranks.first + wf_within(wf_rank_count(ranks), launch.slab_ranks) - 1;
    return ranks;
}

/* In a sample of what is left; none if that side needs no bound. Until the skipped items are counted, the share of the
 * ranks is found as if there were none. */
WF_INLINE wf_ranks wf_rank_of_bound(const wf_selection_launch &launch, const wf_piece &task, const wf_remainder &left,
                                    int64_t samples) {
    const int64_t present = left.present < 0 ? task.goal.length : left.present;
    const wf_ranks wanted = wf_ranks_from(wf_wanted_ranks(launch, task.goal, present), left.before);
    if (!samples || wanted.last < wanted.first)
        return {0, -1};
    const wf_ranks both =
        wf_likely_ranks(wanted, left.source.entries ? left.source.length : present, (int)samples, WF_SAFE_DEVIATIONS);
    const int64_t rank = task.index ? both.first : both.last;
    return rank >= 0 && rank < samples ? wf_ranks{rank, rank} : wf_ranks{0, -1};
}

/* Follows the search in shared memory. */
struct wf_task {
    wf_piece piece;
    wf_remainder left;
};
static_assert(sizeof(wf_search) + sizeof(wf_task) <= WF_LIST_OFFSET(WF_ENTRY_BYTES), "the list comes after them");

/* For thread 0. A piece that is no task gets no slots, and an empty source. */
WF_INLINE void wf_begin_task(const wf_state *s, const wf_selection_launch &launch, int64_t number, wf_task *task) {
    wf_piece piece = wf_task_at(s, launch, number);
    if (launch.finds_bounds && piece.index > WF_FINDS_QUANTILES)
        piece = {};
    const wf_remainder left = wf_remainder_of(launch, piece.goal, piece.slots);
    *task = {piece, left};
    if (launch.finds_bounds && piece.count) {
        const wf_source sample = wf_sample_of(launch, piece.slots, left.source.length).entries;
        wf_begin_search(sample, WF_SKIPS && sample.length ? -1 : sample.length, true);
    } else {
        wf_begin_search(left.source, left.source.entries ? left.source.length : left.present, false);
    }
}

WF_INLINE void wf_store_found(const wf_state *s, const wf_selection_launch &launch, const wf_task &task,
                              const wf_entry *found, int count) {
    const wf_goal &goal = task.piece.goal;
#if WF_FINDS_QUANTILES
    const wf_search *search = wf_block_search();
    if (!wf_thread())
        wf_store_goal(s, launch, goal, task.left.source.entries ? task.left.present : search->present, search->has_nan,
                      wf_entry_before(found, 0, count), wf_entry_before(found, count > 1, count));
#else
    const int64_t first = task.piece.index * launch.slab_ranks;
    const int results = wf_within(launch.k - first, launch.slab_ranks);
    const int merged = wf_is_merged(launch, task.left) ? wf_within(goal.length - first, results) : 0;
    WF_NO_UNROLL
    for (int i = merged + wf_thread(); i < results; i += launch.threads)
        wf_store_ranked(s, launch, goal, first + i, wf_entry_before(found, i, count));
#endif
}

WF_KERNEL(wf_select_in_blocks, WF_MOST_THREADS, 1, wf_selection_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_task *task = (wf_task *)(wf_block_search() + 1);
    WF_NO_UNROLL
    for (int64_t number = wf_block(); number < wf_task_count(launch); number += wf_blocks()) {
        if (!wf_thread())
            wf_begin_task(&state, launch, number, task);
        const wf_entry *found = wf_finish_search(&state, launch.threads, [&](int64_t present) {
            return launch.finds_bounds ? wf_rank_of_bound(launch, task->piece, task->left, present)
                                       : wf_ranks_of_slab(launch, task->piece, task->left, present);
        });
        const int count = wf_within(wf_rank_count(wf_block_search()->wanted), WF_MOST_THREADS * WF_THREAD_ENTRIES);
        if (!launch.finds_bounds) {
            wf_store_found(&state, launch, *task, found, count);
        } else if (!wf_thread() && count) {
            wf_bounds *bounds = &wf_record(launch, task->piece.slots, launch.level)->bounds;
            if (task->piece.index)
                bounds->low = found ? *found : wf_block_search()->tried.low;
            else
                bounds->high = found ? *found : wf_block_search()->tried.high;
        }
        wf_sync_block();
    }
}
#endif
