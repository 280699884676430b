/* Launches segment_tiles.cu and segment_passes.cu of kernels/cuda/segments, if a segment could need them. */
#include "engines/cuda/segments/segment_passes.h"

#include "support/numbers.h"

wf_status wfi_bind_segment_sort(wf_context *context, const wfi_program *program, wfi_segment_sort *sort) {
    wfi_merging *merging = &sort->merging;
    void *module = program->module;
    const int threads = merging->threads;
    const int tile_bytes = wfi_merge_shared_bytes(merging, merging->most_grain);
    WFI_TRY(wfi_bind_short_sort(context, program, sort));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_sort_segment_tiles", threads, tile_bytes, &merging->sort_tiles));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_find_segment_splits", WFI_SPLIT_THREADS,
                                 wfi_split_shared_bytes(merging), &merging->find_splits));
    return wfi_cuda_find_kernel(context, module, "wf_merge_segment_tiles", threads, tile_bytes, &merging->merge_tiles);
}

bool wfi_segments_take_steps(const wfi_run *run, const wfi_segment_sort *sort) {
    return wfi_longest_segment(run) > wfi_merge_tile(&sort->merging);
}

wf_segment_sort_launch wfi_lay_out_segment_sort(const wfi_run *run, const wfi_segment_sort *sort, wfi_arena *room,
                                                size_t *zeroed_bytes) {
    const wfi_merging *merging = &sort->merging;
    const bool is_ragged = run->program->workload.segment_kind == WFI_RAGGED;
    wf_segment_sort_launch launch = wfi_lay_out_lists(run, sort, room);
    const int64_t tiles = launch.rooms[WF_LIST_OF_TILES];
    launch.lists[WF_LIST_OF_TILES] = wfi_arena_take(room, is_ragged ? tiles * (int64_t)sizeof(wf_segment_tile) : 0);
    launch.splits = wfi_arena_take(room, tiles * merging->ways * 8);
    launch.crossings = wfi_arena_take(room, tiles * merging->ways * 8); /* sorting the tiles zeroes these two */
    launch.disordered = wfi_arena_take(room, tiles * 4);
    *zeroed_bytes = is_ragged && !wfi_all_are_short(run, sort) ? sizeof(wf_list_lengths) : 0;
    return launch;
}

static wf_status queue_tiles(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                             wf_segment_sort_launch *launch) {
    const wfi_merging *merging = &sort->merging;
    wfi_grid tiles = {.blocks = wfi_most_listed(run, sort),
                      .shared_bytes = wfi_merge_shared_bytes(merging, merging->most_grain),
                      .tile = wfi_merge_tile(merging)};
    WFI_TRY(wfi_queue_wave(call, run, merging->sort_tiles, tiles, launch));
    tiles.blocks = launch->rooms[WF_LIST_OF_TILES];
    const wfi_grid splits = {.blocks = wfi_divide_up(tiles.blocks, WFI_SPLIT_THREADS / 32),
                             .shared_bytes = wfi_split_shared_bytes(merging),
                             .tile = wfi_merge_tile(merging)};
    const int passes = wf_merge_passes(wfi_longest_segment(run), wfi_merge_tile(merging), merging->ways);
    for (; launch->pass < passes; launch->pass++) {
        WFI_TRY(wfi_queue_wave(call, run, merging->find_splits, splits, launch));
        WFI_TRY(wfi_queue_wave(call, run, merging->merge_tiles, tiles, launch));
    }
    return WF_OK;
}

wf_status wfi_queue_segment_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                                 wf_segment_sort_launch launch) {
    WFI_TRY(wfi_queue_short_segments(call, run, sort, &launch));
    return wfi_all_are_short(run, sort) ? WF_OK : queue_tiles(call, run, sort, &launch);
}
