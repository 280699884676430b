/* One pass that merges the sorted runs of long segments, by way of sort/merge_splits.cu and sort/merge_pass.cu. The
 * blocks of one wave take the listed tiles in turn, and pass over those of segments that are sorted already. */
#include "kernels/cuda/segments/segment_lists.cuh"
#include "kernels/cuda/segments/segment_sort_launch.h"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/merge_pass.cu"
#include "kernels/cuda/sort/merge_splits.cu"
#include "kernels/cuda/sort/sort_launch.h"

#if WF_IN_PART(1)
/* A tile's part in a pass, told as if its segment were a whole input. */
struct wf_tile_pass {
    wf_merge_launch launch;
    wf_group group;
    bool is_wanted;
};

WF_INLINE wf_tile_pass wf_pass_of(const wf_state *s, const wf_segment_sort_launch &launch, uint32_t turn) {
    const wf_segment_tile tile = wf_listed_at(launch, WF_LIST_OF_TILES, turn);
    const int64_t run = (int64_t)WF_TILE_ITEMS << launch.pass * wf_trailing_zeros32(WF_MERGE_WAYS);
    const int64_t before = tile.index * WF_TILE_ITEMS & -(run * WF_MERGE_WAYS), left = tile.length - before;
    wf_tile_pass pass = {};
    pass.is_wanted = tile.length > run;
    pass.launch.from = wf_columns_after(launch, tile.length, launch.pass);
    pass.launch.to = wf_columns_after(launch, tile.length, launch.pass + 1);
    pass.launch.splits = launch.splits;
    pass.launch.crossings = launch.crossings;
    pass.launch.disordered = launch.disordered + turn - tile.index;
    pass.launch.grain = WF_GRAIN;
    /* The fewest of 2, 4 or 8 ways that cover what is left. */
    pass.launch.ways = left <= 2 * run ? 2 : left <= 4 * run && WF_MERGE_WAYS > 4 ? 4 : WF_MERGE_WAYS;
    pass.group = {{s},
                  tile.begin + before,
                  left < run * WF_MERGE_WAYS ? left : run * WF_MERGE_WAYS,
                  tile.index * WF_TILE_ITEMS - before,
                  run,
                  pass.launch.ways};
    return pass;
}

/* None, once even the longest segment is sorted. */
WF_INLINE uint32_t wf_tiles_of_pass(const wf_segment_sort_launch &launch) {
    return !WF_RAGGED || launch.pass < (int)wf_lengths_of(launch)->passes ? wf_list_length(launch, WF_LIST_OF_TILES)
                                                                          : 0;
}

WF_KERNEL(wf_find_segment_splits, WF_SPLIT_THREADS, 0, wf_segment_sort_launch) {
    enum { WARPS = WF_SPLIT_THREADS / 32 };
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const uint32_t tiles = wf_tiles_of_pass(launch);
    WF_NO_UNROLL
    for (uint32_t turn = wf_block() * WARPS + wf_warp(); turn < tiles; turn += wf_blocks() * WARPS) {
        const wf_tile_pass pass = wf_pass_of(&state, launch, turn);
        if (pass.is_wanted)
            wf_split_or_flag(pass.launch, pass.group, turn);
    }
}

WF_KERNEL(wf_merge_segment_tiles, WF_THREADS, WF_RESIDENT, wf_segment_sort_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    WF_NO_UNROLL
    for (uint32_t turn = wf_block(); turn < wf_tiles_of_pass(launch); turn += wf_blocks()) {
        wf_tile_pass pass = wf_pass_of(&state, launch, turn);
        if (!pass.is_wanted)
            continue;
        if (wf_thread() < WF_MERGE_WAYS)
            launch.crossings[(size_t)turn * WF_MERGE_WAYS + wf_thread()] = 0;
        wf_merge_tile(pass.launch, pass.group, turn, [&](int way) {
            if (turn + wf_blocks() >= wf_list_length(launch, WF_LIST_OF_TILES))
                return;
            const wf_tile_pass next = wf_pass_of(&state, launch, turn + wf_blocks());
            if (next.is_wanted)
                wf_prefetch_piece(next.launch, next.group, turn + wf_blocks(), way);
        });
        pass = wf_pass_of(&state, launch, turn); /* merging leaves no registers to keep it in */
        if (!wf_store_merged(&state, pass.launch.to, pass.group.begin + pass.group.skipped, WF_GRAIN))
            wf_revisit_pieces(pass.launch, pass.group, turn, false);
        wf_sync_block();
    }
}
#endif
