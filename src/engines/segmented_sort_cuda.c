/* Launches kernels/cuda/short_segments.cu, and as much of long_segments.cu as the longest possible segment needs. */
#include "engines/merging_cuda.h"
#include "engines/segmented.h"
#include "kernels/cuda/segment_sort_launch.h"
#include "support/numbers.h"

enum { SORT_SHORT = WFI_MERGING_ENTRIES, CLEAR_POSITIONS };

/* Untimed: a lane's share of a short segment, and the threads that a multiprocessor must have registers for. */
enum { LANE_ENTRIES = 16, LANE_BYTES = 128, NARROW_ENTRY_BYTES = 8, NARROW_RESIDENT = 1024, WIDE_RESIDENT = 512 };

static int lane_grain(const wfi_shape *shape) {
    const int wanted = wfi_floor_power_of_two(wfi_min(LANE_BYTES / shape->chunk, LANE_ENTRIES));
    return (int)wfi_clamp(wanted, shape->least_grain, shape->grain);
}

static int short_items(const wfi_shape *shape) {
    return 32 * lane_grain(shape);
}

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    wfi_tune_merging(WFI_TUNED_SEGMENTED_SORT, target, workload, wfi_entry_sizes_of(workload), shape, defines);
    wfi_define_gather(workload, defines);
    const bool narrow = shape->chunk <= NARROW_ENTRY_BYTES && !workload->gathers_keys;
    wfi_text_addf(defines, "#define WF_SORTS_SEGMENTS\n#define WF_LANE_GRAIN %d\n#define WF_SHORT_RESIDENT %d\n",
                  lane_grain(shape), (narrow ? NARROW_RESIDENT : WIDE_RESIDENT) / shape->threads);
}

static bool clears_positions(const wfi_workload *workload) {
    return workload->segment_kind == WFI_RAGGED && (workload->gathers_keys || workload->gathers_values);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    const wfi_shape *shape = &program->shape;
    const int threads = shape->threads, tile_bytes = wfi_merge_shared_bytes(shape, shape->grain);
    WFI_TRY(wfi_bind_kernel(context, program, SORT_SHORT, "wf_sort_short_segments", threads,
                            wfi_merge_shared_bytes(shape, lane_grain(shape))));
    WFI_TRY(wfi_bind_kernel(context, program, WFI_SORT_TILES, "wf_sort_segment_tiles", threads, tile_bytes));
    WFI_TRY(wfi_bind_kernel(context, program, WFI_FIND_SPLITS, "wf_find_segment_splits", WFI_SPLIT_THREADS,
                            WFI_SPLIT_THREADS * shape->chunk));
    WFI_TRY(wfi_bind_kernel(context, program, WFI_MERGE_TILES, "wf_merge_segment_tiles", threads, tile_bytes));
    if (clears_positions(&program->workload))
        WFI_TRY(wfi_bind_kernel(context, program, CLEAR_POSITIONS, "wf_clear_positions", threads, 0));
    return wfi_bind_gather(context, program);
}

static bool is_ragged(const wfi_run *run) {
    return run->program->workload.segment_kind == WFI_RAGGED;
}

static int64_t longest(const wfi_run *run) {
    return run->other_count.capacity ? wfi_min(run->job->segmenting.segments->length, run->count.capacity) : 0;
}

/* Of those that have more than `items`, if none overlap. */
static int64_t most_segments(const wfi_run *run, int items) {
    return longest(run) > items ? wfi_min(run->other_count.capacity, run->count.capacity / (items + 1)) : 0;
}

static wfi_reordering lay_out(const wfi_run *run, wfi_carver *carver, wf_segment_sort_launch *launch) {
    const wfi_shape *shape = &run->program->shape;
    const int64_t count = run->count.capacity, longs = most_segments(run, shape->tile);
    launch->tile_room = longs ? count / shape->tile + longs : 0;
    launch->medium_room = most_segments(run, short_items(shape));
    if (is_ragged(run)) {
        launch->mediums = wfi_carve(carver, launch->medium_room * 8);
        launch->tiles = wfi_carve(carver, launch->tile_room * (int64_t)sizeof(wf_segment_tile));
    } else {
        launch->row_length = longest(run);
        launch->row_tiles = wfi_divide_up(launch->row_length, shape->tile);
    }
    launch->splits = wfi_carve(carver, launch->tile_room * shape->ways * 8);
    launch->crossings = wfi_carve(carver, launch->tile_room * shape->ways * 8); /* sorting the tiles zeroes these two */
    launch->disordered = wfi_carve(carver, launch->tile_room * 4);
    const wfi_reordering reordering = wfi_lay_out_reordering(run, count, longs > 0, carver);
    launch->route = reordering.route;
    launch->begins = reordering.begins;
    return reordering;
}

static wfi_scratch_need scratch_need(const wfi_run *run) {
    wfi_carver carver = {0};
    wf_segment_sort_launch launch = {0};
    if (longest(run))
        lay_out(run, &carver, &launch);
    return (wfi_scratch_need){is_ragged(run) && launch.medium_room ? sizeof(wf_list_lengths) : 0, carver.used};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(scratch_need(run));
}

/* Each kernel loops, so one wave of its blocks is enough. */
static wf_status queue_wave(wfi_cuda_call *call, const wfi_run *run, int entry, wfi_grid grid,
                            const wf_segment_sort_launch *launch) {
    const wfi_kernel *kernel = run->program->entries[entry];
    grid.blocks = wfi_min(grid.blocks, kernel->resident_blocks);
    grid.overlaps = entry != CLEAR_POSITIONS;
    return wfi_cuda_launch(call, kernel, grid, launch, run->state);
}

/* The warps get equally many batches, and as few as will do. */
static wf_status queue_short(wfi_cuda_call *call, const wfi_run *run, wf_segment_sort_launch *launch) {
    const wfi_shape *shape = &run->program->shape;
    const wfi_kernel *kernel = run->program->entries[SORT_SHORT];
    const int64_t segments = run->other_count.capacity, block_warps = shape->threads / 32;
    const int64_t warp_segments = wfi_divide_up(segments, kernel->resident_blocks * block_warps);
    launch->batch = (int32_t)wfi_divide_up(warp_segments, wfi_divide_up(warp_segments, 32));
    const wfi_grid grid = {.blocks = wfi_divide_up(segments, launch->batch * block_warps),
                           .shared_bytes = wfi_merge_shared_bytes(shape, lane_grain(shape)),
                           .tile = short_items(shape)};
    return queue_wave(call, run, SORT_SHORT, grid, launch);
}

static wf_status queue_tiles(wfi_cuda_call *call, const wfi_run *run, wf_segment_sort_launch *launch) {
    const wfi_shape *shape = &run->program->shape;
    wfi_grid tiles = {.blocks = wfi_max(launch->medium_room, launch->tile_room),
                      .shared_bytes = wfi_merge_shared_bytes(shape, shape->grain),
                      .tile = shape->tile};
    WFI_TRY(queue_wave(call, run, WFI_SORT_TILES, tiles, launch));
    tiles.blocks = launch->tile_room;
    const wfi_grid splits = {.blocks = wfi_divide_up(tiles.blocks, WFI_SPLIT_THREADS / 32),
                             .shared_bytes = WFI_SPLIT_THREADS * shape->chunk,
                             .tile = shape->tile};
    for (; launch->pass < wf_merge_passes(longest(run), shape->tile, shape->ways); launch->pass++) {
        WFI_TRY(queue_wave(call, run, WFI_FIND_SPLITS, splits, launch));
        WFI_TRY(queue_wave(call, run, WFI_MERGE_TILES, tiles, launch));
    }
    return WF_OK;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    wf_segment_sort_launch launch = {.count = wfi_cuda_count(&run->count),
                                     .segment_count = wfi_cuda_count(&run->other_count),
                                     .scratch = call->scratch};
    const wfi_reordering reordering = lay_out(run, &(wfi_carver){call->room, 0}, &launch);
    if (clears_positions(&run->program->workload)) {
        const wfi_grid grid = {.blocks = wfi_divide_up(run->count.capacity, run->program->shape.threads)};
        WFI_TRY(queue_wave(call, run, CLEAR_POSITIONS, grid, &launch));
    }
    if (is_ragged(run) || !launch.medium_room)
        WFI_TRY(queue_short(call, run, &launch));
    if (launch.medium_room)
        WFI_TRY(queue_tiles(call, run, &launch));
    return wfi_queue_gather(call, run, &reordering);
}

static wf_status run_sort(const wfi_run *run) {
    return longest(run) ? wfi_run_launches(run, scratch_need(run), queue) : WF_OK;
}

const wfi_engine wfi_segmented_sort_cuda = {
    .files =
        (const char *const[]){"common/segments.h", WFI_CUDA_REORDER_FILES, "cuda/entries.cuh", WFI_CUDA_MERGING_FILES,
                              "cuda/tile_sort.cu", "cuda/gather.cu", "cuda/lengths.cuh", "cuda/segment_sort_launch.h",
                              "cuda/segment_lists.cuh", "cuda/short_segments.cu", "cuda/long_segments.cu", NULL},
    .further_parts = 2,
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
};
