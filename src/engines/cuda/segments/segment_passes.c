/* Launches short_segments.cu of kernels/cuda/segments, then segment_tiles.cu and segment_passes.cu if a segment could
 * need them. */
#include "engines/cuda/segments/segment_passes.h"

#include "support/numbers.h"

/* A lane's share of a short segment, and the threads that a multiprocessor must have registers for where that
 * share is narrow. */
enum { LANE_ENTRIES = 16, LANE_BYTES = 128, NARROW_ENTRY_BYTES = 4, NARROW_RESIDENT_THREADS = 1024 };

static int short_items(const wfi_segment_sort *sort) {
    return 32 * sort->lane_entries;
}

wfi_segment_sort wfi_tune_segment_sort(const wfi_target *target, const wfi_workload *workload, wfi_entry_sizes sizes,
                                       wfi_text *defines) {
    wfi_segment_sort sort = {.merging = wfi_tune_merging(WFI_TUNED_SEGMENTED_SORT, target, workload, sizes, defines)};
    const wfi_merging *merging = &sort.merging;
    const int wanted = wfi_floor_power_of_two(wfi_min(LANE_BYTES / merging->entry_bytes, LANE_ENTRIES));
    sort.lane_entries = (int)wfi_clamp(wanted, merging->least_grain, merging->most_grain);
    sort.lists = 1 + wfi_floor_log2(wfi_merge_tile(merging) / short_items(&sort));
    wfi_text_add(defines, "#define WF_SORTS_SEGMENTS\n");
    wfi_define_int(defines, "WF_LANE_GRAIN", sort.lane_entries);
    wfi_define_int(defines, "WF_LISTS", sort.lists);
    if (merging->entry_bytes <= NARROW_ENTRY_BYTES && !workload->gathers_keys)
        wfi_define_int(defines, "WF_SHORT_RESIDENT", NARROW_RESIDENT_THREADS / merging->threads);
    else
        wfi_text_add(defines, "#define WF_SHORT_RESIDENT WF_RESIDENT\n");
    return sort;
}

wf_status wfi_bind_segment_sort(wf_context *context, const wfi_program *program, wfi_segment_sort *sort) {
    wfi_merging *merging = &sort->merging;
    void *module = program->module;
    const int threads = merging->threads;
    const int short_bytes = wfi_merge_shared_bytes(merging, sort->lane_entries);
    const int tile_bytes = wfi_merge_shared_bytes(merging, merging->most_grain);
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_sort_short_segments", threads, short_bytes, &sort->sort_short));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_sort_segment_tiles", threads, tile_bytes, &merging->sort_tiles));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_find_segment_splits", WFI_SPLIT_THREADS,
                                 wfi_split_shared_bytes(merging), &merging->find_splits));
    return wfi_cuda_find_kernel(context, module, "wf_merge_segment_tiles", threads, tile_bytes, &merging->merge_tiles);
}

static bool is_ragged(const wfi_run *run) {
    return run->program->workload.segment_kind == WFI_RAGGED;
}

int64_t wfi_longest_segment(const wfi_run *run) {
    return run->other_count.capacity ? wfi_min(run->job->segmenting.segments->length, run->count.capacity) : 0;
}

static bool all_are_short(const wfi_run *run, const wfi_segment_sort *sort) {
    return wfi_longest_segment(run) <= short_items(sort);
}

/* Of segments and tiles, in all lists. */
static int64_t most_listed(const wfi_run *run, const wfi_segment_sort *sort) {
    return all_are_short(run, sort) ? 0 : run->count.capacity / short_items(sort);
}

/* The most that a list can get, if no segments overlap. */
static int64_t most_in_list(const wfi_run *run, const wfi_segment_sort *sort, int list) {
    const int tile = wfi_merge_tile(&sort->merging), too_few = tile >> list;
    const int64_t count = run->count.capacity, segments = run->other_count.capacity, length = wfi_longest_segment(run);
    if (length <= too_few)
        return 0;
    const bool lists_tiles = list == WF_LIST_OF_TILES;
    if (!is_ragged(run)) {
        const bool rows_belong = lists_tiles || length <= 2 * too_few;
        return rows_belong ? segments * wfi_divide_up(length, tile) : 0;
    }
    const int64_t long_enough = wfi_min(segments, count / (too_few + 1));
    return lists_tiles ? long_enough + count / tile : long_enough;
}

bool wfi_segments_take_steps(const wfi_run *run, const wfi_segment_sort *sort) {
    return wfi_longest_segment(run) > wfi_merge_tile(&sort->merging);
}

wf_segment_sort_launch wfi_lay_out_segment_sort(const wfi_run *run, const wfi_segment_sort *sort, wfi_arena *room,
                                                size_t *zeroed_bytes) {
    const wfi_merging *merging = &sort->merging;
    wf_segment_sort_launch launch = {.count = wfi_cuda_count(&run->count),
                                     .segment_count = wfi_cuda_count(&run->other_count),
                                     .row_length = wfi_longest_segment(run),
                                     .row_tiles =
                                         (uint32_t)wfi_divide_up(wfi_longest_segment(run), wfi_merge_tile(merging))};
    for (int list = 0; list < sort->lists; list++) {
        const int64_t most = most_in_list(run, sort, list),
                      bytes = list == WF_LIST_OF_TILES ? sizeof(wf_segment_tile) : 8;
        launch.rooms[list] = (uint32_t)most;
        launch.lists[list] = wfi_arena_take(room, is_ragged(run) ? most * bytes : 0);
    }
    const int64_t tiles = most_in_list(run, sort, WF_LIST_OF_TILES);
    launch.splits = wfi_arena_take(room, tiles * merging->ways * 8);
    launch.crossings = wfi_arena_take(room, tiles * merging->ways * 8); /* sorting the tiles zeroes these two */
    launch.disordered = wfi_arena_take(room, tiles * 4);
    *zeroed_bytes = is_ragged(run) && !all_are_short(run, sort) ? sizeof(wf_list_lengths) : 0;
    return launch;
}

/* Each kernel loops, so one wave of its blocks is enough. */
static wf_status queue_wave(wfi_cuda_call *call, const wfi_run *run, const wfi_kernel *kernel, wfi_grid grid,
                            const wf_segment_sort_launch *launch) {
    grid.blocks = wfi_min(grid.blocks, kernel->resident_blocks);
    grid.overlaps = true;
    return wfi_cuda_launch(call, kernel, grid, launch, run->state);
}

/* The warps get equally many batches, and as few as will do. */
static wf_status queue_short(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                             wf_segment_sort_launch *launch) {
    const wfi_merging *merging = &sort->merging;
    const wfi_kernel *kernel = sort->sort_short;
    const int64_t segments = run->other_count.capacity, block_warps = merging->threads / 32;
    const int64_t warp_segments = wfi_divide_up(segments, kernel->resident_blocks * block_warps);
    if (warp_segments < 1)
        return WF_OK;
    launch->batch = (int32_t)wfi_divide_up(warp_segments, wfi_divide_up(warp_segments, 32));
    const wfi_grid grid = {.blocks = wfi_divide_up(segments, launch->batch * block_warps),
                           .shared_bytes = wfi_merge_shared_bytes(merging, sort->lane_entries),
                           .tile = short_items(sort)};
    return queue_wave(call, run, kernel, grid, launch);
}

static wf_status queue_tiles(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                             wf_segment_sort_launch *launch) {
    const wfi_merging *merging = &sort->merging;
    wfi_grid tiles = {.blocks = most_listed(run, sort),
                      .shared_bytes = wfi_merge_shared_bytes(merging, merging->most_grain),
                      .tile = wfi_merge_tile(merging)};
    WFI_TRY(queue_wave(call, run, merging->sort_tiles, tiles, launch));
    tiles.blocks = launch->rooms[WF_LIST_OF_TILES];
    const wfi_grid splits = {.blocks = wfi_divide_up(tiles.blocks, WFI_SPLIT_THREADS / 32),
                             .shared_bytes = wfi_split_shared_bytes(merging),
                             .tile = wfi_merge_tile(merging)};
    const int passes = wf_merge_passes(wfi_longest_segment(run), wfi_merge_tile(merging), merging->ways);
    for (; launch->pass < passes; launch->pass++) {
        WFI_TRY(queue_wave(call, run, merging->find_splits, splits, launch));
        WFI_TRY(queue_wave(call, run, merging->merge_tiles, tiles, launch));
    }
    return WF_OK;
}

wf_status wfi_queue_segment_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                                 wf_segment_sort_launch launch) {
    if (most_listed(run, sort) > INT32_MAX)
        return wfi_refuse("the count is %ld, but a GPU sorts segments that may be this long among at most %ld items",
                          run->count.capacity, (int64_t)INT32_MAX * short_items(sort));
    if (is_ragged(run) || all_are_short(run, sort))
        WFI_TRY(queue_short(call, run, sort, &launch));
    return all_are_short(run, sort) ? WF_OK : queue_tiles(call, run, sort, &launch);
}
