/* Lower and upper bounds in a whole sequence. */
#include "kernels/cuda/sort/bisect.cuh"
#include "kernels/cuda/sort/search_launch.h"

/* For too few sought items to repay a tree, and for wide keys. */
WF_KERNEL(wf_search_few, WF_FEW_THREADS, 0, wf_search_launch) {
    const struct { int64_t begin, length; } whole = {0, wf_resolve_count(launch.sorted_count)};
    wf_search_by_teams(&state, wf_resolve_count(launch.count), launch.team_shift, [&](int64_t) { return whole; });
}

#if WF_HAS_TREE
#include "kernels/cuda/sort/search_routes.cuh"

/* For a warp: whether a sample of the sought items is in order, both between neighbours and from afar. An index and a
 * tall tree would then go unused. Every warp of both launches comes to the same answer. */
WF_INLINE bool wf_seem_sorted(const wf_state *s, int64_t count) {
    if (count < 64)
        return false;
    const int64_t at = count / 32 * wf_lane();
    const wf_compared own = wf_compared_of(wf_load(s, at)), next = wf_compared_of(wf_load(s, at + 1));
    const wf_compared far = wf_compared_of(wf_load(s, at + count / 32 - 1));
    const wf_compared previous = wf_key_of_lane(far, wf_lane() - 1);
    return !wf_ballot(wf_precedes(s, next, own) | wf_precedes(s, far, next) |
                      (wf_lane() && wf_precedes(s, own, previous)));
}

WF_KERNEL(wf_make_index, WF_THREADS, 0, wf_search_launch) {
    wf_admit_next_launch();
    if (wf_seem_sorted(&state, wf_resolve_count(launch.count)))
        return;
    const int64_t leaves = wf_resolve_count(launch.sorted_count) >> launch.leaf_shift;
    WF_NO_UNROLL
    for (int64_t leaf = (int64_t)wf_block() * WF_THREADS + wf_thread(); leaf < leaves;
         leaf += (int64_t)wf_blocks() * WF_THREADS)
        ((wf_item *)launch.index)[leaf] = wf_sorted_items_of(&state)[((leaf + 1) << launch.leaf_shift) - 1];
}

/* Its blocks stay for the whole launch. */
WF_KERNEL(wf_search, WF_THREADS, 1, wf_search_launch) {
    enum { SHORT_TREE_LEVELS = 10 }; /* a node for each thread */
    const wf_state *s = &state;
    wf_await_earlier_launch();
    const int64_t count = wf_resolve_count(launch.count), length = wf_resolve_count(launch.sorted_count);
    int levels = launch.tree_levels;
    const char *index = launch.index;
    if ((index || (levels > SHORT_TREE_LEVELS && length >> levels)) && wf_seem_sorted(s, count)) {
        levels = wf_within(levels, SHORT_TREE_LEVELS);
        index = NULL;
    }
    const wf_sequence sorted = wf_open_sequence(wf_sorted_items_of(s), length, index, launch.leaf_shift, levels);
    /* Neighbouring shares go to different blocks, so a few tiles still spread over the card. */
    wf_search_share(s, sorted, 0, count, (int64_t)wf_warp() * wf_blocks() + wf_block(),
                    (int64_t)wf_blocks() * WF_WARPS);
}
#endif
