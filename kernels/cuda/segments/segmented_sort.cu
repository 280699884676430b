/* The kernels of a segmented merge sort: a warp sorts a short segment, a block a medium one, and passes merge the tiles
 * of long ones. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/segments/segment_passes.cu"
#include "kernels/cuda/segments/segment_sort_launch.h"
#include "kernels/cuda/segments/segment_tiles.cu"
#include "kernels/cuda/segments/short_segments.cu"
#include "kernels/cuda/sort/gather.cu"
#include "kernels/cuda/sort/sort_launch.h"

#if WF_IN_PART(0) && WF_RAGGED && (WF_GATHERS_KEYS || WF_GATHERS_VALUES)
/* Comes first, so that the gather can tell the items that no segment holds. */
WF_KERNEL(wf_clear_positions, WF_THREADS, 0, wf_segment_sort_launch) {
    wf_zero_stale(launch.scratch);
    const int64_t count = wf_resolve_count(launch.count);
    WF_NO_UNROLL
    for (int64_t i = (int64_t)wf_block() * WF_THREADS + wf_thread(); i < count; i += (int64_t)wf_blocks() * WF_THREADS)
        ((wf_index *)launch.route.stops[WF_SINK].payloads)[i] = WF_NO_POSITION;
}
#endif
