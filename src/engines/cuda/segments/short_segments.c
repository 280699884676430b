#include "engines/cuda/segments/short_segments.h"

#include "support/numbers.h"

/* A lane's share of a short segment, and the threads that a multiprocessor must have registers for where that
 * share is narrow. */
enum { LANE_ENTRIES = 16, LANE_BYTES = 128, NARROW_ENTRY_BYTES = 4, NARROW_RESIDENT_THREADS = 1024 };

static int short_items(const wfi_segment_sort *sort) {
    return 32 * sort->lane_entries;
}

wfi_segment_sort wfi_tune_short_sort(const wfi_target *target, const wfi_workload *workload, int tile_entries,
                                     wfi_text *defines) {
    wfi_segment_sort sort = {
        .merging = wfi_tune_merging(WFI_TUNED_SEGMENTED_SORT, target, workload, wfi_entry_sizes_of(workload), defines)};
    const wfi_merging *merging = &sort.merging;
    const int wanted = wfi_floor_power_of_two(wfi_min(LANE_BYTES / merging->entry_bytes, LANE_ENTRIES));
    sort.lane_entries = (int)wfi_clamp(wanted, merging->least_grain, merging->most_grain);
    sort.tile_entries = tile_entries ? tile_entries : wfi_merge_tile(merging);
    sort.lists = 1 + wfi_floor_log2(sort.tile_entries / short_items(&sort));
    wfi_text_add(defines, "#define WF_SORTS_SEGMENTS\n");
    wfi_define_int(defines, "WF_LANE_GRAIN", sort.lane_entries);
    wfi_define_int(defines, "WF_TILE_ITEMS", sort.tile_entries);
    wfi_define_int(defines, "WF_LISTS", sort.lists);
    if (merging->entry_bytes <= NARROW_ENTRY_BYTES && !workload->gathers_keys)
        wfi_define_int(defines, "WF_SHORT_RESIDENT", NARROW_RESIDENT_THREADS / merging->threads);
    else
        wfi_text_add(defines, "#define WF_SHORT_RESIDENT WF_RESIDENT\n");
    return sort;
}

wf_status wfi_bind_short_sort(wf_context *context, const wfi_program *program, wfi_segment_sort *sort) {
    return wfi_cuda_find_kernel(context, program->module, "wf_sort_short_segments", sort->merging.threads,
                                wfi_merge_shared_bytes(&sort->merging, sort->lane_entries), &sort->sort_short);
}

static bool is_ragged(const wfi_run *run) {
    return run->program->workload.segment_kind == WFI_RAGGED;
}

int64_t wfi_longest_segment(const wfi_run *run) {
    return run->other_count.capacity ? wfi_min(run->job->segmenting.segments->length, run->count.capacity) : 0;
}

bool wfi_all_are_short(const wfi_run *run, const wfi_segment_sort *sort) {
    return wfi_longest_segment(run) <= short_items(sort);
}

int64_t wfi_most_listed(const wfi_run *run, const wfi_segment_sort *sort) {
    return wfi_all_are_short(run, sort) ? 0 : run->count.capacity / short_items(sort);
}

/* The most that a list can get, if no segments overlap. */
static int64_t most_in_list(const wfi_run *run, const wfi_segment_sort *sort, int list) {
    const int tile = sort->tile_entries, too_few = tile >> list;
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

wf_segment_sort_launch wfi_lay_out_lists(const wfi_run *run, const wfi_segment_sort *sort, wfi_arena *room) {
    wf_segment_sort_launch launch = {.count = wfi_cuda_count(&run->count),
                                     .segment_count = wfi_cuda_count(&run->other_count),
                                     .row_length = wfi_longest_segment(run),
                                     .row_tiles =
                                         (uint32_t)wfi_divide_up(wfi_longest_segment(run), sort->tile_entries)};
    for (int list = 0; list < sort->lists; list++) {
        const int64_t most = most_in_list(run, sort, list);
        launch.rooms[list] = (uint32_t)most;
        launch.lists[list] =
            wfi_arena_take(room, is_ragged(run) && list != WF_LIST_OF_TILES ? most * (int64_t)sizeof(wf_medium) : 0);
    }
    return launch;
}

wf_status wfi_queue_wave(wfi_cuda_call *call, const wfi_run *run, const wfi_kernel *kernel, wfi_grid grid,
                         const wf_segment_sort_launch *launch) {
    grid.blocks = wfi_min(grid.blocks, kernel->resident_blocks);
    grid.overlaps = true;
    return wfi_cuda_launch(call, kernel, grid, launch, run->state);
}

/* The warps get equally many batches, and as few as will do. */
wf_status wfi_queue_short_segments(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                                   wf_segment_sort_launch *launch) {
    const wfi_merging *merging = &sort->merging;
    const wfi_kernel *kernel = sort->sort_short;
    const int64_t segments = run->other_count.capacity, block_warps = merging->threads / 32;
    const int64_t warp_segments = wfi_divide_up(segments, kernel->resident_blocks * block_warps);
    if (wfi_most_listed(run, sort) > INT32_MAX)
        return wfi_refuse("the count is %ld, but a GPU sorts segments that may be this long among at most %ld items",
                          run->count.capacity, (int64_t)INT32_MAX * short_items(sort));
    if (warp_segments < 1 || !(is_ragged(run) || wfi_all_are_short(run, sort)))
        return WF_OK;
    launch->batch = (int32_t)wfi_divide_up(warp_segments, wfi_divide_up(warp_segments, 32));
    const wfi_grid grid = {.blocks = wfi_divide_up(segments, launch->batch * block_warps),
                           .shared_bytes = wfi_merge_shared_bytes(merging, sort->lane_entries),
                           .tile = short_items(sort)};
    return wfi_queue_wave(call, run, kernel, grid, launch);
}
