/* The segmented sort in the built-in order: a warp merges a short segment, a block counts a medium one into place, and
 * radix passes sort the long ones. */
#include "engines/cuda/segments/short_segments.h"
#include "engines/cuda/sort/long_sort.h"
#include "support/numbers.h"

/* A block of one warp sorts longer rows sooner than a warp merges them. */
enum { LONGEST_MERGED_ROW = 128 };

typedef struct sort_setup {
    wfi_segment_sort shorts;
    wfi_long_sort longs;
} sort_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    sort_setup *setup = raw;
    setup->longs = wfi_tune_long_sort(target, workload, defines);
    setup->shorts =
        wfi_tune_short_sort(target, workload, wfi_floor_power_of_two(setup->longs.blocks.most_entries), defines);
    wfi_define_gather(workload, defines);
    wfi_text_add(defines, "#define WF_LISTS_FOR_PASSES\n");
}

static wf_status bind(wf_context *context, wfi_program *program) {
    sort_setup *setup = program->setup;
    WFI_TRY(wfi_bind_short_sort(context, program, &setup->shorts));
    return wfi_bind_long_sort(context, program, &setup->longs);
}

static bool is_ragged(const wfi_run *run) {
    return run->program->workload.segment_kind == WFI_RAGGED;
}

static bool may_have_longs(const wfi_run *run) {
    const sort_setup *setup = run->program->setup;
    return wfi_longest_segment(run) > (is_ragged(run) ? setup->shorts.tile_entries : setup->longs.blocks.most_entries);
}

typedef struct layout {
    wf_segment_sort_launch lists;
    wfi_long_layout longs;
    wfi_scratch_need need;
} layout;

static layout lay_out(const wfi_run *run, wfi_arena room, wfi_arena zeroed) {
    const sort_setup *setup = run->program->setup;
    const int64_t count = run->count.capacity, segments = run->other_count.capacity;
    layout made = {.lists = wfi_lay_out_lists(run, &setup->shorts, &room)};
    made.lists.route = wfi_lay_out_reordering(run, count, may_have_longs(run), &room).route;
    if (is_ragged(run) && !wfi_all_are_short(run, &setup->shorts))
        wfi_arena_take(&zeroed, sizeof(wf_list_lengths));
    if (may_have_longs(run)) {
        const int64_t most = is_ragged(run) ? wfi_min(segments, count / setup->shorts.tile_entries) : segments;
        made.longs = wfi_lay_out_long_sort(run, &setup->longs, &made.lists.route, most, &room, &zeroed);
        made.lists.longs = made.longs.cuts.passes.segments;
    }
    made.need = (wfi_scratch_need){zeroed.used, room.used};
    return made;
}

static wfi_scratch_need need(const wfi_run *run) {
    return lay_out(run, (wfi_arena){0}, (wfi_arena){0}).need;
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_longest_segment(run) ? wfi_scratch_total(need(run)) : 0;
}

/* The blocks of each list have only as many threads as its segments need. */
static wf_status queue_listed(wfi_cuda_call *call, const wfi_run *run, const wf_segment_sort_launch *lists) {
    const sort_setup *setup = run->program->setup;
    wf_block_sort_launch launch = wfi_block_sort_launch(run, &lists->route);
    for (int list = WF_LIST_OF_TILES + 1; list < setup->shorts.lists; list++) {
        if (!lists->rooms[list])
            continue;
        launch.list = wf_medium_list_of(lists, list);
        WFI_TRY(
            wfi_queue_block_sort(call, run, &setup->longs.blocks, launch, setup->shorts.tile_entries >> (list - 1)));
    }
    return WF_OK;
}

static wf_status queue_medium_rows(wfi_cuda_call *call, const wfi_run *run, const wf_route *route) {
    const sort_setup *setup = run->program->setup;
    wf_block_sort_launch launch = wfi_block_sort_launch(run, route);
    launch.list.room = run->other_count.capacity;
    return wfi_queue_block_sort(call, run, &setup->longs.blocks, launch, (int)wfi_longest_segment(run));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const sort_setup *setup = run->program->setup;
    layout parts = lay_out(run, (wfi_arena){call->room, 0}, (wfi_arena){call->scratch.zeroed, 0});
    parts.lists.scratch = call->scratch;
    if (!is_ragged(run) && !may_have_longs(run) && wfi_longest_segment(run) > LONGEST_MERGED_ROW)
        return queue_medium_rows(call, run, &parts.lists.route);
    WFI_TRY(wfi_queue_short_segments(call, run, &setup->shorts, &parts.lists));
    if (is_ragged(run))
        WFI_TRY(queue_listed(call, run, &parts.lists));
    return may_have_longs(run) ? wfi_queue_long_sort(call, run, &setup->longs, &parts.longs) : WF_OK;
}

static wf_status run_sort(const wfi_run *run) {
    return wfi_longest_segment(run) ? wfi_run_launches(run, need(run), queue) : WF_OK;
}

const wfi_engine wfi_segmented_radix_sort_cuda = {
    .kernel = "kernels/cuda/segments/segmented_radix_sort.cu",
    .further_parts = 4,
    .setup_bytes = sizeof(sort_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
    .needs_disjoint = wfi_refuses_overlaps,
};
