/* Launches kernels/cuda/segments/short_segments.cu, then segment_tiles.cu and segment_passes.cu if a segment could need
 * them. */
#include "engines/cuda/segments/segment_passes.h"

#include "support/numbers.h"

/* A lane's share of a short segment, and the threads that a multiprocessor must have registers for where that
 * share is narrow. */
enum { LANE_ENTRIES = 16, LANE_BYTES = 128, NARROW_ENTRY_BYTES = 4, NARROW_RESIDENT_THREADS = 1024 };

static int lane_grain(const wfi_shape *shape) {
    const int wanted = wfi_floor_power_of_two(wfi_min(LANE_BYTES / shape->chunk, LANE_ENTRIES));
    return (int)wfi_clamp(wanted, shape->least_grain, shape->grain);
}

static int short_items(const wfi_shape *shape) {
    return 32 * lane_grain(shape);
}

static int list_count(const wfi_shape *shape) {
    return 1 + __builtin_ctz((unsigned)(shape->tile / short_items(shape)));
}

void wfi_tune_segment_sort(const wfi_target *target, const wfi_workload *workload, wfi_entry_sizes sizes,
                           wfi_shape *shape, wfi_text *defines) {
    wfi_tune_merging(WFI_TUNED_SEGMENTED_SORT, target, workload, sizes, shape, defines);
    wfi_text_addf(defines, "#define WF_SORTS_SEGMENTS\n#define WF_LANE_GRAIN %d\n#define WF_LISTS %d\n",
                  lane_grain(shape), list_count(shape));
    if (shape->chunk <= NARROW_ENTRY_BYTES && !workload->gathers_keys)
        wfi_text_addf(defines, "#define WF_SHORT_RESIDENT %d\n", NARROW_RESIDENT_THREADS / shape->threads);
    else
        wfi_text_add(defines, "#define WF_SHORT_RESIDENT WF_RESIDENT\n");
}

wf_status wfi_bind_segment_sort(wf_context *context, wfi_program *program) {
    const wfi_shape *shape = &program->shape;
    const int threads = shape->threads, tile_bytes = wfi_merge_shared_bytes(shape, shape->grain);
    WFI_TRY(wfi_bind_kernel(context, program, WFI_SORT_SHORT, "wf_sort_short_segments", threads,
                            wfi_merge_shared_bytes(shape, lane_grain(shape))));
    WFI_TRY(wfi_bind_kernel(context, program, WFI_SORT_TILES, "wf_sort_segment_tiles", threads, tile_bytes));
    WFI_TRY(wfi_bind_kernel(context, program, WFI_FIND_SPLITS, "wf_find_segment_splits", WFI_SPLIT_THREADS,
                            WFI_SPLIT_THREADS * shape->chunk));
    return wfi_bind_kernel(context, program, WFI_MERGE_TILES, "wf_merge_segment_tiles", threads, tile_bytes);
}

static bool is_ragged(const wfi_run *run) {
    return run->program->workload.segment_kind == WFI_RAGGED;
}

int64_t wfi_longest_segment(const wfi_run *run) {
    return run->other_count.capacity ? wfi_min(run->job->segmenting.segments->length, run->count.capacity) : 0;
}

static bool all_are_short(const wfi_run *run) {
    return wfi_longest_segment(run) <= short_items(&run->program->shape);
}

/* Of segments and tiles, in all lists. */
static int64_t most_listed(const wfi_run *run) {
    return all_are_short(run) ? 0 : run->count.capacity / short_items(&run->program->shape);
}

/* The most that a list can get, if no segments overlap. */
static int64_t most_in_list(const wfi_run *run, int list) {
    const int tile = run->program->shape.tile, too_few = tile >> list;
    const int64_t count = run->count.capacity, segments = run->other_count.capacity, length = wfi_longest_segment(run);
    if (length <= too_few)
        return 0;
    if (!is_ragged(run))
        return list == WF_LIST_OF_TILES || length <= 2 * too_few ? segments * wfi_divide_up(length, tile) : 0;
    return wfi_min(segments, count / (too_few + 1)) + (list == WF_LIST_OF_TILES ? count / tile : 0);
}

bool wfi_segments_take_steps(const wfi_run *run) {
    return wfi_longest_segment(run) > run->program->shape.tile;
}

wf_segment_sort_launch wfi_lay_out_segment_sort(const wfi_run *run, wfi_arena *room, size_t *zeroed_bytes) {
    const wfi_shape *shape = &run->program->shape;
    wf_segment_sort_launch launch = {.count = wfi_cuda_count(&run->count),
                                     .segment_count = wfi_cuda_count(&run->other_count),
                                     .row_length = wfi_longest_segment(run),
                                     .row_tiles = (uint32_t)wfi_divide_up(wfi_longest_segment(run), shape->tile)};
    for (int list = 0; list < list_count(shape); list++) {
        const int64_t most = most_in_list(run, list), bytes = list == WF_LIST_OF_TILES ? sizeof(wf_segment_tile) : 8;
        launch.rooms[list] = (uint32_t)most;
        launch.lists[list] = wfi_arena_take(room, is_ragged(run) ? most * bytes : 0);
    }
    const int64_t tiles = most_in_list(run, WF_LIST_OF_TILES);
    launch.splits = wfi_arena_take(room, tiles * shape->ways * 8);
    launch.crossings = wfi_arena_take(room, tiles * shape->ways * 8); /* sorting the tiles zeroes these two */
    launch.disordered = wfi_arena_take(room, tiles * 4);
    *zeroed_bytes = is_ragged(run) && !all_are_short(run) ? sizeof(wf_list_lengths) : 0;
    return launch;
}

/* Each kernel loops, so one wave of its blocks is enough. */
static wf_status queue_wave(wfi_cuda_call *call, const wfi_run *run, int entry, wfi_grid grid,
                            const wf_segment_sort_launch *launch) {
    const wfi_kernel *kernel = run->program->entries[entry];
    grid.blocks = wfi_min(grid.blocks, kernel->resident_blocks);
    grid.overlaps = true;
    return wfi_cuda_launch(call, kernel, grid, launch, run->state);
}

/* The warps get equally many batches, and as few as will do. */
static wf_status queue_short(wfi_cuda_call *call, const wfi_run *run, wf_segment_sort_launch *launch) {
    const wfi_shape *shape = &run->program->shape;
    const wfi_kernel *kernel = run->program->entries[WFI_SORT_SHORT];
    const int64_t segments = run->other_count.capacity, block_warps = shape->threads / 32;
    const int64_t warp_segments = wfi_divide_up(segments, kernel->resident_blocks * block_warps);
    if (warp_segments < 1)
        return WF_OK;
    launch->batch = (int32_t)wfi_divide_up(warp_segments, wfi_divide_up(warp_segments, 32));
    const wfi_grid grid = {.blocks = wfi_divide_up(segments, launch->batch * block_warps),
                           .shared_bytes = wfi_merge_shared_bytes(shape, lane_grain(shape)),
                           .tile = short_items(shape)};
    return queue_wave(call, run, WFI_SORT_SHORT, grid, launch);
}

static wf_status queue_tiles(wfi_cuda_call *call, const wfi_run *run, wf_segment_sort_launch *launch) {
    const wfi_shape *shape = &run->program->shape;
    wfi_grid tiles = {
        .blocks = most_listed(run), .shared_bytes = wfi_merge_shared_bytes(shape, shape->grain), .tile = shape->tile};
    WFI_TRY(queue_wave(call, run, WFI_SORT_TILES, tiles, launch));
    tiles.blocks = launch->rooms[WF_LIST_OF_TILES];
    const wfi_grid splits = {.blocks = wfi_divide_up(tiles.blocks, WFI_SPLIT_THREADS / 32),
                             .shared_bytes = WFI_SPLIT_THREADS * shape->chunk,
                             .tile = shape->tile};
    for (; launch->pass < wf_merge_passes(wfi_longest_segment(run), shape->tile, shape->ways); launch->pass++) {
        WFI_TRY(queue_wave(call, run, WFI_FIND_SPLITS, splits, launch));
        WFI_TRY(queue_wave(call, run, WFI_MERGE_TILES, tiles, launch));
    }
    return WF_OK;
}

wf_status wfi_queue_segment_sort(wfi_cuda_call *call, const wfi_run *run, wf_segment_sort_launch launch) {
    if (most_listed(run) > INT32_MAX)
        return wfi_refuse("the count is %ld, but a GPU sorts segments that may be this long among at most %ld items",
                          run->count.capacity, (int64_t)INT32_MAX * short_items(&run->program->shape));
    if (is_ragged(run) || all_are_short(run))
        WFI_TRY(queue_short(call, run, &launch));
    return all_are_short(run) ? WF_OK : queue_tiles(call, run, &launch);
}
