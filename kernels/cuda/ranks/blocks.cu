/* A block for each task: a slab of a top-k, a quantile, or a bound for a filter. It bisects its source for bounds, and
 * unless those are all that it seeks, collects the entries between them in shared memory and sorts them. */
#include "kernels/cuda/ranks/bisect.cuh"
#include "kernels/cuda/ranks/levels.cuh"
#include "kernels/cuda/ranks/list_sort.cuh"

/* At the start of shared memory. Thread 0 works it out, which spares the others the time and the registers. */
struct wf_task {
    wf_piece piece; /* its index is that of the slab, or 0 for the high bound and 1 for the low */
    wf_remainder left;
    wf_source source;
    int64_t drawn; /* for a sample */
    uint32_t listed;
    wf_partials partials;
};
static_assert(sizeof(wf_task) <= WF_LIST_OFFSET(WF_ENTRY_BYTES), "the list comes after it");

/* A goal has `each` tasks. */
WF_INLINE int64_t wf_task_count(const wf_selection_launch &launch, int64_t each) {
    if (!WF_RAGGED)
        return wf_goal_count(launch) * each;
    const int64_t listed = (int64_t)((const wf_listing *)launch.scratch.zeroed)->lengths[launch.list];
    return (listed < launch.list_room ? listed : launch.list_room) * each;
}

WF_INLINE wf_piece wf_task_at(const wf_state *s, const wf_selection_launch &launch, int64_t number, int64_t each) {
    const int64_t index = wf_split_off(&number, each);
    if (!WF_RAGGED)
        return {wf_goal_at(s, launch, number), {number, launch.slots != 0}, index};
    const int64_t listed = launch.listed[launch.list * launch.list_room + number];
    const wf_goal goal = wf_goal_at(s, launch, listed < 0 ? launch.listed_pieces[~listed].goal : listed);
    return {goal, {~listed, listed < 0 ? wf_ragged_pieces(goal.length) : 0}, index};
}

#if WF_IN_PART(0)
enum { WF_SIDES = 1 + WF_FINDS_QUANTILES };

/* The ranks of the sample that lie on the near side of the bound; none if that side needs no bound. Until the skipped
 * items are counted, the share of the ranks is found as if there were none. */
WF_INLINE wf_sought wf_ranks_of_bound(const wf_selection_launch &launch, const wf_task &task, int64_t present) {
    const wf_remainder &left = task.left;
    const wf_ranks both =
        wf_ranks_in_sample(wf_wanted_of_remainder(launch, task.piece.goal, left, left.source.length),
                           left.source.length, (int)(WF_SKIPS ? present : task.drawn), WF_SAFE_DEVIATIONS);
    const int64_t rank = task.piece.index ? both.first : both.last;
    if (rank < 0 || rank >= present)
        return {{0, -1}};
    /* NVRTC 13.0 crashes on this conditional inside the braces below. */
    const wf_ranks near = task.piece.index ? wf_ranks{rank, present - 1} : wf_ranks{0, rank};
    return {near, (wf_position)(both.last - (both.first > 0 ? both.first : 0)) / WF_LOOSENESS};
}

WF_KERNEL(wf_find_bounds, WF_MOST_THREADS, 1, wf_selection_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_task *task = (wf_task *)wf_shared_memory();
    WF_NO_UNROLL
    for (int64_t number = wf_block(); number < wf_task_count(launch, WF_SIDES); number += wf_blocks()) {
        if (!wf_thread()) {
            const wf_piece piece = task->piece = wf_task_at(&state, launch, number, WF_SIDES);
            task->left = wf_remainder_of(launch, piece.goal, piece.slots);
            const bool is_task = piece.slots.count && wf_needs_level(launch, task->left);
            const wf_sample sample =
                is_task ? wf_sample_of(launch, piece.slots, task->left.source.length) : wf_sample();
            task->source = sample.entries;
            task->drawn = sample.drawn;
        }
        wf_sync_block();
        if (task->source.length) {
            WF_ASSUME(task->source.stored.images);
            const wf_bisected found =
                wf_bisect(&state, task->source, false, launch.threads, &task->partials,
                          [&](int64_t samples) { return wf_ranks_of_bound(launch, *task, samples); });
            wf_bounds *bounds = &wf_record(launch, task->piece.slots, launch.level)->bounds;
            if (!wf_thread())
                *(task->piece.index ? &bounds->low : &bounds->high) =
                    task->piece.index ? found.bounds.low : found.bounds.high;
        }
        wf_sync_block();
    }
}
#endif

#if WF_IN_PART(2)
/* The slack is sooner sorted than bisected away. */
WF_INLINE wf_sought wf_ranks_of_slab(const wf_selection_launch &launch, const wf_task &task, int64_t present) {
    if (!present)
        return {{0, -1}};
    const wf_ranks all = wf_wanted_of_remainder(launch, task.piece.goal, task.left, present);
    const int64_t first = WF_FINDS_QUANTILES ? all.first : task.piece.index * launch.slab_ranks;
    const int count = wf_within(all.last + 1 - first, WF_FINDS_QUANTILES ? 2 : launch.slab_ranks);
    return {{first, first + count - 1}, (wf_position)wf_slack_for(count)};
}

/* Gives the number of entries in the list. */
WF_INLINE int wf_collect(const wf_state *s, wf_task *task, const wf_bounds &bounds, int threads, wf_entry *list) {
    const uint32_t capacity = threads * WF_THREAD_ENTRIES;
    WF_NO_UNROLL
    for (int64_t first = 0; first < task->source.length; first += WF_GROUP_ENTRIES * threads) {
        wf_entry entries[WF_GROUP_ENTRIES];
        uint32_t kept = wf_load_group(s, task->source, (wf_position)first, threads, entries);
        WF_UNROLL
        for (int j = 0; j < WF_GROUP_ENTRIES; j++)
            kept &= wf_precedes(entries[j], bounds.low) | wf_precedes(bounds.high, entries[j]) ? ~(1U << j) : ~0U;
        uint32_t at = kept ? wf_atomic_add_u32(&task->listed, wf_popcount(kept)) : 0;
        WF_UNROLL
        for (int j = 0; j < WF_GROUP_ENTRIES; j++) {
            if (kept >> j & 1 && at < capacity)
                list[at++] = entries[j];
        }
    }
    wf_sync_block();
    return (int)(task->listed < capacity ? task->listed : capacity);
}

WF_INLINE void wf_store_found(const wf_state *s, const wf_selection_launch &launch, const wf_task &task,
                              wf_position present, const wf_entry *found, int count) {
    const wf_goal &goal = task.piece.goal;
#if WF_FINDS_QUANTILES
    if (!wf_thread())
        wf_store_goal(s, launch, goal, task.source.stored.images ? task.left.present : (int64_t)present,
                      wf_entry_before(found, 0, count), wf_entry_before(found, count > 1, count));
#else
    const int64_t first = task.piece.index * launch.slab_ranks;
    const int results = wf_within(launch.k - first, launch.slab_ranks);
    const int merged = wf_is_merged(launch, task.left) ? wf_within(goal.length - first, results) : 0;
    wf_store_list(s, launch, goal, first + merged, found, count, results - merged, launch.threads);
#endif
}

WF_KERNEL(wf_select_in_blocks, WF_MOST_THREADS, 1, wf_selection_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_task *task = (wf_task *)wf_shared_memory();
    const int64_t slabs = WF_FINDS_QUANTILES ? 1 : launch.slabs;
    wf_entry *list = (wf_entry *)(wf_shared_memory() + WF_LIST_OFFSET(WF_ENTRY_BYTES));
    WF_NO_UNROLL
    for (int64_t number = wf_block(); number < wf_task_count(launch, slabs); number += wf_blocks()) {
        if (!wf_thread()) {
            const wf_piece piece = task->piece = wf_task_at(&state, launch, number, slabs);
            const wf_remainder left = task->left = wf_remainder_of(launch, piece.goal, piece.slots);
            task->source = left.source;
            task->source.length = left.has_nan || wf_is_merged(launch, left) ? 0 : left.source.length;
            task->listed = 0;
        }
        wf_sync_block();
        const wf_bisected found = wf_bisect(&state, task->source, true, launch.threads, &task->partials,
                                            [&](int64_t present) { return wf_ranks_of_slab(launch, *task, present); });
        const int listed = found.wanted ? wf_collect(&state, task, found.bounds, launch.threads, list) : 0;
        wf_sort_list(list, listed, launch.threads);
        /* They are fewer only if the input changes as it is read. */
        const int count = wf_within(listed - (int64_t)found.spare, (int)found.wanted);
        wf_store_found(&state, launch, *task, found.present, list + (count ? found.spare : 0), count);
        wf_sync_block();
    }
}
#endif
