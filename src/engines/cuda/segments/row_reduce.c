/* Launches kernels/cuda/segments/row_reduce.cu. */
#include "engines/cuda/segments/axis_reduce.h"

/* A team grows to LINE_LANES, which read a whole line at once, and further once each lane would have TEAM_ROUNDS. The
 * rows of a warp thus share its fixed costs. */
enum { LINE_LANES = 8, TEAM_ROUNDS = 4 };
/* More warps share a row once each would have SHARING_ROUNDS. Blocks share a longer one in parts of PART_ROUNDS, so
 * that a few rows fill the card. */
enum { SHARING_ROUNDS = 8, PART_ROUNDS = 4, MOST_PARTS = 1024 };
enum { MOST_GRAIN = 4, MOST_LANE_ITEMS = 32, MOST_TINY_ITEMS = 8 };

typedef struct rows_setup {
    int threads, pack_items, lane_items, shared_bytes;
    wfi_kernel *rows, *tiny_rows;
} rows_setup;

static void tune(const wfi_target *target, const wfi_workload *given, void *raw, wfi_text *defines) {
    rows_setup *setup = raw;
    const wfi_workload workload = wfi_packing_nd_arrays(given, defines);
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_SEGMENTED_REDUCE, target, &workload, workload.item_bytes);
    const int bytes = wfi_folded_bytes(&workload), pack_items = wfi_items_in_words(bytes);
    const int64_t pack_bytes = wfi_max((int64_t)pack_items * bytes, workload.item_bytes);
    const int64_t most_packs = wfi_min(MOST_GRAIN, MOST_LANE_ITEMS / pack_items);
    const int packs = wfi_floor_power_of_two(wfi_min(tuning.thread_bytes / pack_bytes, most_packs));
    const int64_t packs_at_once = tuning.thread_bytes / (pack_items * wfi_max(workload.in_bytes, bytes));
    *setup = (rows_setup){.threads = tuning.threads,
                          .pack_items = pack_items,
                          .lane_items = packs * pack_items,
                          .shared_bytes = tuning.threads / 32 * workload.item_bytes};
    const wfi_block block = {
        .threads = setup->threads, .pack_items = pack_items, .grain = packs, .packed_bytes = workload.in_bytes};
    wfi_cuda_define_block(&workload, block, defines);
    wfi_define_int(defines, "WF_BATCH", wfi_floor_power_of_two(wfi_min(packs_at_once, packs)));
    const bool gathers_narrow_items = workload.nd.in_bytes && pack_items > 4;
    const int resident = tuning.resident_blocks - gathers_narrow_items;
    wfi_define_int(defines, "WF_RESIDENT", wfi_has_light_fold(&workload) ? resident : 1);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    rows_setup *setup = program->setup;
    void *module = program->module;
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_reduce_tiny_rows", setup->threads, 0, &setup->tiny_rows));
    return wfi_cuda_find_kernel(context, module, "wf_reduce_rows", setup->threads, setup->shared_bytes, &setup->rows);
}

static int64_t most_parts(const wfi_run *run) {
    const rows_setup *setup = run->program->setup;
    const int64_t part_items = (int64_t)PART_ROUNDS * setup->threads * setup->lane_items;
    return wfi_clamp(wfi_divide_up(run->job->segmenting.segments->length, part_items), 1, MOST_PARTS);
}

static wfi_scratch_need need_of(const wfi_run *run) {
    const size_t parts = (size_t)most_parts(run), rows = parts > 1 ? (size_t)run->other_count.capacity : 0;
    return (wfi_scratch_need){rows * sizeof(uint32_t), rows * parts * (size_t)run->program->workload.item_bytes};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static int64_t sharers_of(const rows_setup *setup, int64_t length) {
    const int64_t lanes = wfi_divide_up(length, setup->lane_items);
    if (lanes > 32 * SHARING_ROUNDS)
        return wfi_min(wfi_divide_up(lanes, SHARING_ROUNDS), setup->threads);
    return wfi_clamp(wfi_divide_up(lanes, TEAM_ROUNDS), wfi_min(lanes, LINE_LANES), 32);
}

static void share_out(const wfi_run *run, wf_row_reduce_launch *launch) {
    const rows_setup *setup = run->program->setup;
    launch->sharer_shift = wfi_ceil_log2(sharers_of(setup, launch->length));
    const int64_t warps = wfi_divide_up(1 << launch->sharer_shift, 32);
    launch->piece_items = wfi_round_up(wfi_divide_up(launch->length, warps * most_parts(run)), 32L * setup->pack_items);
    launch->parts.count = (int32_t)wfi_divide_up(launch->length, warps * launch->piece_items);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const rows_setup *setup = run->program->setup;
    wf_row_reduce_launch launch = {.rows = run->other_count.capacity,
                                   .length = run->job->segmenting.segments->length,
                                   .parts = {.finished = call->scratch, .totals = call->room}};
    if (launch.length <= wfi_min(setup->pack_items, MOST_TINY_ITEMS)) {
        const int64_t block_rows = (int64_t)setup->threads * WF_TINY_ROWS_AT_ONCE;
        const int64_t full_blocks = launch.rows / block_rows;
        const wfi_grid grid = {.blocks = full_blocks + wfi_divide_up(launch.rows % block_rows, setup->threads)};
        launch.full_blocks = (uint32_t)full_blocks;
        return wfi_cuda_launch(call, setup->tiny_rows, grid, &launch, run->state);
    }
    share_out(run, &launch);
    const wfi_grid grid = {.blocks =
                               wfi_divide_up(launch.rows, setup->threads >> launch.sharer_shift) * launch.parts.count,
                           .shared_bytes = setup->shared_bytes,
                           .tile = setup->threads * setup->lane_items};
    return wfi_cuda_launch(call, setup->rows, grid, &launch, run->state);
}

static wf_status run_rows(const wfi_run *run) {
    return run->other_count.capacity ? wfi_run_launches(run, need_of(run), queue) : WF_OK;
}

const wfi_engine wfi_row_reduce_cuda = {
    .kernel = "kernels/cuda/segments/row_reduce.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(rows_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_rows,
};
