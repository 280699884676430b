/* Launches kernels/cuda/segments/row_fold.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/rows.h"
#include "kernels/cuda/segments/row_fold_launch.h"

enum { THREADS = 128, MOST_STRIP_BYTES = 32, BATCH_BYTES = 128, MOST_BATCH_ROWS = 8, MOST_WAVES = 8 };

typedef struct fold_setup {
    int pack_items;
    wfi_kernel *mark, *total, *finish;
} fold_setup;

/* The rows of a batch decide the grouping, and so follow from the types alone. */
static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    fold_setup *setup = raw;
    const int most_items = wfi_floor_power_of_two(wfi_min(MOST_STRIP_BYTES / workload->item_bytes, 8));
    setup->pack_items = (int)wfi_min(wfi_items_in_words(wfi_folded_bytes(workload)), most_items);
    const int64_t strip_bytes = (int64_t)setup->pack_items * wfi_max(workload->item_bytes, 4);
    const int rows = wfi_floor_power_of_two(wfi_clamp(BATCH_BYTES / strip_bytes, 2, MOST_BATCH_ROWS));
    if (workload->options.rows.is_narrow)
        setup->pack_items = 1;
    const wfi_block block = {THREADS, setup->pack_items, rows, workload->in_bytes + workload->out_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_SCANS", workload->options.rows.scans);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    fold_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_mark_rows", THREADS, 0, &setup->mark));
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_total_rows", THREADS, 0, &setup->total));
    return wfi_cuda_find_kernel(context, program->module, "wf_finish_rows", THREADS, 0, &setup->finish);
}

static int64_t pitch_of(const wfi_run *run) {
    return wfi_round_up(run->job->row_length, ((const fold_setup *)run->program->setup)->pack_items);
}

static wfi_scratch_need need_of(const wfi_run *run) {
    const int64_t places = wfi_row_tree_places(run);
    return (wfi_scratch_need){.zeroed_bytes = (size_t)wfi_round_up(places * (int64_t)sizeof(int64_t), 16),
                              .room_bytes = (size_t)(places * pitch_of(run) * run->program->workload.item_bytes)};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wfi_grid grid_for(const wfi_kernel *kernel, int64_t threads, int waves, bool overlaps) {
    const int64_t most_blocks = (int64_t)waves * kernel->resident_blocks;
    return (wfi_grid){
        .blocks = wfi_min(wfi_divide_up(threads, THREADS), most_blocks), .tile = WF_FAN, .overlaps = overlaps};
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const fold_setup *setup = run->program->setup;
    const int64_t count = run->count.capacity, segments = run->other_count.capacity;
    const int64_t strips = pitch_of(run) / setup->pack_items;
    wf_row_fold_launch launch = {wfi_cuda_count(&run->count), wfi_cuda_count(&run->other_count), call->scratch,
                                 wfi_row_tree_of(run, pitch_of(run)), 0};
    launch.tree.owners = (int64_t *)call->scratch.zeroed;
    launch.tree.totals = call->room;
    const bool has_tree = wfi_row_tree_places(run);
    if (has_tree)
        WFI_TRY(wfi_cuda_launch(call, setup->mark, grid_for(setup->mark, segments, 1, false), &launch, run->state));
    for (launch.level = 1; has_tree && launch.level <= WF_TOP_LEVEL && wf_nodes_in(count, launch.level);
         launch.level++) {
        const wfi_grid grid = grid_for(setup->total, wf_nodes_in(count, launch.level) * strips, 1, true);
        WFI_TRY(wfi_cuda_launch(call, setup->total, grid, &launch, run->state));
    }
    const int64_t units = segments + (wfi_scans_rows(run) ? wf_nodes_in(count, 1) : 0);
    return wfi_cuda_launch(call, setup->finish, grid_for(setup->finish, units * strips, MOST_WAVES, has_tree), &launch,
                           run->state);
}

static wf_status run_fold(const wfi_run *run) {
    return run->other_count.capacity ? wfi_run_launches(run, need_of(run), queue) : WF_OK;
}

const wfi_engine wfi_row_fold_cuda = {
    .kernel = "kernels/cuda/segments/row_fold.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(fold_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_fold,
    .needs_disjoint = wfi_scans_rows,
};
