/* The kernels of a reduce by index, whose route is in by_index_launch.h. Every step keeps the order, unless the
 * operator commutes, and only counting is atomic. */
#include "kernels/cuda/groups/index_partition.cu"
#include "kernels/cuda/groups/index_tables.cu"

#if WF_IN_PART(3)
/* Where a count is in device memory, one block comes first. It also spares the first pass a memset. */
WF_KERNEL(wf_find_route, WF_DIGITS, 0, wf_by_index_launch) {
    wf_admit_next_launch();
    if (launch.route.passes)
        launch.runs[0].totals[wf_thread()] = 0;
    if (wf_thread())
        return;
    const int64_t count = wf_resolve_count(launch.count), all = wf_resolve_count(launch.results);
    const int64_t results = wf_least(all - launch.first_result, WF_ROUND_RESULTS);
    const bool has_work = results > 0 || (count && !launch.first_result); /* indices may be out of range */
    *launch.found_route = has_work ? wf_index_route_of(&launch.limits, count, results) : wf_index_route();
}
#endif
