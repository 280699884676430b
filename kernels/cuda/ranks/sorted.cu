/* The quantiles of segments that are sorted already. */
#include "kernels/cuda/ranks/goals.cuh"

#if WF_IN_PART(3) && WF_FINDS_QUANTILES
WF_KERNEL(wf_pick_from_sorted, WF_THREADS, 0, wf_selection_launch) {
    const int64_t number = (int64_t)wf_block() * WF_THREADS + wf_thread();
    if (number >= wf_goal_count(launch))
        return;
    const wf_goal goal = wf_goal_at(&state, launch, number);
    wf_store_quantile_of_sorted(&state, wf_result_of(launch, goal), launch.q[goal.quantile], launch.q_bits,
                                launch.method, goal.segment, goal.begin, goal.length, launch.step);
}
#endif
