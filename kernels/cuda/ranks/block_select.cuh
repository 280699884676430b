/* A block finds the entries of some ranks in a source of any length. It takes bounds for them from the source itself if
 * its registers hold that, and else from a sample. It then sweeps the entries between the bounds into a list in shared
 * memory, and sorts those. A sweep also tells the exact ranks of its bounds. So where they miss, or hold too many, the
 * next sample comes from a narrower range. */
#pragma once
#include "kernels/cuda/ranks/bisect.cuh"
#include "kernels/cuda/ranks/list_sort.cuh"
#include "kernels/cuda/ranks/selection_launch.h"
#include "kernels/cuda/ranks/sweep.cuh"

enum wf_step { WF_COUNTS, WF_BISECTS_SOURCE, WF_SAMPLES, WF_BISECTS_SAMPLE, WF_SWEEPS, WF_SORTS, WF_ENDS };

/* At the start of shared memory. Thread 0 steers the search, which spares the others the work and the registers. */
struct wf_search {
    wf_source source;
    int64_t present;   /* the entries of the source that exist */
    bool wants_bounds; /* and not the entries between them */
    wf_step step;
    wf_ranks wanted; /* none if the search fails */
    wf_bounds known; /* these surely hold what is wanted */
    wf_ranks of_known;
    wf_bounds tried;
    bool is_guess; /* `tried` comes from a sample */

    wf_ranks bracketed; /* by a bisection */
    int slack;
    wf_position stride; /* of a sweep */
    uint32_t seed, has_nan;
    wf_position before, kept;
    wf_partials partials;
};

WF_INLINE wf_search *wf_block_search(void) {
    return (wf_search *)wf_shared_memory();
}

WF_INLINE wf_entry *wf_list(void) {
    return (wf_entry *)(wf_shared_memory() + WF_LIST_OFFSET(WF_ENTRY_BYTES));
}

struct wf_list_keeper {
    int capacity;

    wf_room reserve(int entries) const {
        const wf_position taken = wf_lane() ? 0 : wf_atomic_add_position(&wf_block_search()->kept, entries);
        const int first = (int)wf_shuffle_word(taken < (wf_position)capacity ? (uint32_t)taken : capacity, 0);
        return {wf_list() + first, capacity - first};
    }
};

WF_INLINE void wf_fill_list(const wf_state *s, wf_search *search, int threads) {
    wf_sweeper<true, wf_list_keeper> sweeper = {
        s, search->tried, {wf_warp(), threads / 32}, {threads * WF_THREAD_ENTRIES}};
    sweeper.sweep(search->source, search->stride, search->seed);
    const uint32_t before = wf_warp_sum(sweeper.before);
    if (!wf_lane() && before)
        wf_atomic_add_position(&search->before, before);
    if (sweeper.has_nan)
        wf_atomic_max_u32(&search->has_nan, 1);
}

WF_INLINE int64_t wf_rank_count(const wf_ranks &ranks) {
    return ranks.last - ranks.first + 1;
}

WF_INLINE wf_ranks wf_ranks_from(const wf_ranks &ranks, int64_t origin) {
    return {ranks.first - origin, ranks.last - origin};
}

/* ---- For thread 0 ---- */

WF_OUTLINE wf_ranks wf_likely_ranks(wf_ranks wanted, int64_t count, int samples, float deviations) {
    return wf_ranks_in_sample(wanted, count, samples, deviations);
}

WF_INLINE void wf_plan_sweep(wf_search *search, wf_step step, wf_position stride) {
    search->step = step;
    search->stride = stride;
    search->before = search->kept = 0;
}

/* A sample fills at most two thirds of the list. A first one is also kept far cheaper than the sweep. */
WF_INLINE void wf_plan_within_known(wf_search *search, int threads) {
    const wf_position count = (wf_position)wf_rank_count(search->of_known), capacity = threads * WF_THREAD_ENTRIES;
    search->tried = search->known;
    search->is_guess = false;
    if (count <= capacity)
        return wf_plan_sweep(search, WF_SWEEPS, 1);
    const wf_position stride = (count >> wf_trailing_zeros32(threads)) / (2 * WF_THREAD_ENTRIES / 3) + 1;
    wf_plan_sweep(search, WF_SAMPLES, stride < 16 && !search->seed ? 16 : stride);
    search->seed++;
}

/* Once the entries are counted. */
WF_INLINE void wf_plan_search(wf_search *search, const wf_ranks &wanted, int threads) {
    const int count = (int)wf_rank_count(wanted);
    search->wanted = search->bracketed = wanted;
    search->of_known = {0, search->present - 1};
    search->slack = search->wants_bounds ? 0 : count < 96 ? 12 : count / 8;
    if (count <= 0)
        search->step = WF_ENDS;
    else if (search->source.length <= threads * WF_HELD)
        search->step = WF_BISECTS_SOURCE;
    else
        wf_plan_within_known(search, threads);
}

/* A miss costs only another sweep, so the margins are narrow. */
WF_INLINE void wf_take_sample(wf_search *search, int threads) {
    const int samples = (int)search->kept;
    if (!search->kept || search->kept > (wf_position)(threads * WF_THREAD_ENTRIES))
        return wf_plan_within_known(search, threads);
    search->bracketed = wf_likely_ranks(wf_ranks_from(search->wanted, search->of_known.first),
                                        wf_rank_count(search->of_known), samples, 3);
    search->slack = wf_within(wf_rank_count(search->bracketed), samples) / 32;
    search->step = WF_BISECTS_SAMPLE;
}

WF_INLINE void wf_take_bounds(wf_search *search, const wf_bounds &bounds) {
    const bool of_sample = search->step == WF_BISECTS_SAMPLE;
    if (search->bracketed.first >= 0 && wf_precedes(search->tried.low, bounds.low))
        search->tried.low = bounds.low;
    if ((!of_sample || search->bracketed.last < (int64_t)search->kept) && wf_precedes(bounds.high, search->tried.high))
        search->tried.high = bounds.high;
    search->is_guess = of_sample;
    wf_plan_sweep(search, search->wants_bounds && !of_sample ? WF_ENDS : WF_SWEEPS, 1);
}

WF_INLINE void wf_take_sweep(wf_search *search, int threads) {
    const wf_ranks found = {(int64_t)search->before, (int64_t)search->before + (int64_t)search->kept - 1};
    const wf_ranks wanted = search->wanted;
    if (found.first <= wanted.first && wanted.last <= found.last &&
        search->kept <= (wf_position)(threads * WF_THREAD_ENTRIES)) {
        search->step = WF_SORTS;
        return;
    }
    if (!search->is_guess || !search->kept) { /* the input has changed since it was last read */
        search->wanted = {0, -1};
        search->step = WF_ENDS;
        return;
    }
    const wf_entry low = search->tried.low, high = search->tried.high;
    if (found.first <= wanted.first) {
        const bool is_early = found.last < wanted.first;
        search->known.low = is_early ? wf_entry{high.position + 1, high.image + !~high.position} : low;
        search->of_known.first = is_early ? found.last + 1 : found.first;
    }
    if (found.last >= wanted.last) {
        const bool is_late = found.first > wanted.last;
        search->known.high = is_late ? wf_entry{low.position - 1, low.image - !low.position} : high;
        search->of_known.last = is_late ? found.first - 1 : found.last;
    }
    wf_plan_within_known(search, threads);
}

/* Once the block has no more use for the last search. `present` is -1 if it is not known. */
WF_INLINE void wf_begin_search(const wf_source &source, int64_t present, bool wants_bounds) {
    wf_search *search = wf_block_search();
    search->source = source;
    search->present = present;
    search->wants_bounds = wants_bounds;
    search->known = search->tried = wf_no_bounds();
    search->seed = search->has_nan = 0;
    wf_plan_sweep(search, WF_COUNTS, 1);
}

/* ---- For the block ---- */

/* Gives the first of the wanted entries, which lie in order in the list. A search for bounds may give NULL instead, and
 * leave them in `tried`. Thread 0 calls `wanted_among(present)` for no ranks, or for ranks among those present. They
 * fill at most two thirds of the list, unless all of the source fits. */
template <class WANTED>
WF_INLINE const wf_entry *wf_finish_search(const wf_state *s, int threads, WANTED wanted_among) {
    wf_search *search = wf_block_search();
    WF_NO_UNROLL
    for (;;) {
        if (!wf_thread() && search->step == WF_COUNTS && search->present >= 0)
            wf_plan_search(search, wanted_among(search->present), threads);
        wf_sync_block();
        const wf_step step = search->step;
        if (step == WF_ENDS)
            return NULL;
        if (step == WF_SORTS)
            break;
        if (step == WF_BISECTS_SOURCE || step == WF_BISECTS_SAMPLE) {
            const bool of_sample = step == WF_BISECTS_SAMPLE;
            const int count = of_sample ? (int)search->kept : (int)search->present;
            const wf_ranks ranks = {wf_within(search->bracketed.first, count - 1),
                                    wf_within(search->bracketed.last, count - 1)};
            const wf_bounds bounds = wf_bisect(s, of_sample ? wf_source{wf_list(), 0, count} : search->source, count,
                                               ranks, search->slack, threads, &search->partials);
            wf_sync_block();
            if (!wf_thread())
                wf_take_bounds(search, bounds);
            continue;
        }
        wf_fill_list(s, search, threads);
        wf_sync_block();
        if (wf_thread())
            continue;
        if (WF_SKIPS && step == WF_COUNTS)
            search->present = (int64_t)search->kept;
        else if (step == WF_SAMPLES)
            wf_take_sample(search, threads);
        else
            wf_take_sweep(search, threads);
    }
    wf_sort_list(wf_list(), (int)search->kept, threads);
    return wf_list() + (search->wanted.first - (int64_t)search->before);
}
