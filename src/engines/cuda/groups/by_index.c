/* Launches kernels/cuda/groups/by_index.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/groups.h"
#include "kernels/common/index_tables.h"
#include "kernels/cuda/groups/by_index_launch.h"
#include "support/numbers.h"

enum { WARPS = 4, THREADS = 32 * WARPS, MOST_SLICE = 1 << 16 };
/* A thread's registers hold the items of its rows, and the arrays' bytes for the next. */
enum { THREAD_BYTES = 64, FETCHED_BYTES = 96, MOST_GRAIN = 4 };
enum { LEAST_PART = 2048, ITEMS_PER_BIN = 8 };
/* Parts come in whole waves of an H100 or H200, whatever the card, since they decide the grouping. */
enum { WAVE = 132, MOST_RESIDENT = 6, RESERVED_SHARED_BYTES = 1024 };

typedef struct by_index_setup {
    int resident_blocks;
    int most_slice_bins; /* whose tables fit in shared memory */
    wfi_kernel *fill_tables, *fold_tables;
} by_index_setup;

static int resident_blocks_for(int item_bytes) {
    if (item_bytes <= 8)
        return MOST_RESIDENT;
    if (item_bytes <= 16)
        return 5;
    return item_bytes <= 32 ? 4 : 2;
}

static int warp_bin_bytes(const wfi_workload *workload) {
    return wf_warp_bin_bytes(workload->item_bytes, workload->subtotal_bytes, workload->subtotal_levels > 1);
}

static int length_bytes(const wfi_workload *workload) {
    return workload->extra_bytes[WFI_BIN_LENGTH] ? (int)sizeof(uint32_t) : 0;
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    by_index_setup *setup = raw;
    const int bin_bytes = WARPS * warp_bin_bytes(workload) + length_bytes(workload);
    const int room = target->shared_bytes - WARPS * 128; /* each warp's table is padded */
    setup->most_slice_bins = (int)wfi_min(room / bin_bytes, MOST_SLICE);
    setup->resident_blocks = resident_blocks_for(workload->item_bytes);
    const int64_t rows = wfi_min(THREAD_BYTES / workload->item_bytes, FETCHED_BYTES / wfi_max(workload->in_bytes, 1));
    const wfi_block block = {.threads = THREADS,
                             .pack_items = 1,
                             .grain = (int)wfi_clamp(rows, 1, MOST_GRAIN),
                             .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_indexing(workload, defines);
    wfi_define_int(defines, "WF_RESIDENT", setup->resident_blocks);
}

static int shared_bytes(const wfi_program *program, int slice) {
    const wfi_workload *workload = &program->workload;
    return WARPS * wf_warp_table_bytes(slice, warp_bin_bytes(workload)) + slice * length_bytes(workload);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    by_index_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_fill_tables", THREADS,
                                 shared_bytes(program, setup->most_slice_bins), &setup->fill_tables));
    return wfi_cuda_find_kernel(context, program->module, "wf_fold_tables", THREADS, 0, &setup->fold_tables);
}

/* For an output that is not empty. */
static wf_by_index_launch launch_of(const wfi_run *run) {
    const wfi_program *program = run->program;
    const by_index_setup *setup = program->setup;
    const int64_t bins = run->job->out->count.capacity;
    const int slices = (int)wfi_divide_up(bins, setup->most_slice_bins), slice = (int)wfi_divide_up(bins, slices);
    const int fitting = (run->context->target.shared_bytes + RESERVED_SHARED_BYTES) /
                        (shared_bytes(program, slice) + RESERVED_SHARED_BYTES);
    const wf_tables tables = {.bins = bins,
                              .table_bytes = wf_table_bytes(bins, program->workload.item_bytes),
                              .least_part = (int32_t)wfi_max(LEAST_PART, (int64_t)ITEMS_PER_BIN * slice),
                              .most_parts = (int32_t)(WAVE * wfi_min(fitting, setup->resident_blocks) / slices),
                              .index_bytes = program->workload.extra_bytes[WFI_BIN]};
    return (wf_by_index_launch){
        wfi_cuda_count(&run->count), wfi_cuda_count(&run->other_count), tables, NULL, slice, slices, -1};
}

static wfi_scratch_need need_of(const wfi_run *run) {
    const wf_tables tables = launch_of(run).tables;
    return (wfi_scratch_need){.room_bytes =
                                  (size_t)(wf_table_parts(&tables, run->count.capacity) * tables.table_bytes)};
}

static size_t scratch_bytes(const wfi_run *run) {
    return run->job->out->count.capacity ? wfi_scratch_total(need_of(run)) : 0;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_program *program = run->program;
    const by_index_setup *setup = program->setup;
    wf_by_index_launch launch = launch_of(run);
    launch.scratch = call->room;
    const wfi_grid filling = {.blocks = wf_table_parts(&launch.tables, run->count.capacity) * launch.slices,
                              .shared_bytes = shared_bytes(program, launch.slice)};
    const wfi_grid folding = {.blocks = wfi_divide_up(launch.tables.bins, WARPS), .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, setup->fill_tables, filling, &launch, run->state));
    return wfi_cuda_launch(call, setup->fold_tables, folding, &launch, run->state);
}

static wf_status run_by_index(const wfi_run *run) {
    return run->job->out->count.capacity ? wfi_run_launches(run, need_of(run), queue) : WF_OK;
}

const wfi_engine wfi_by_index_cuda = {
    .kernel = "kernels/cuda/groups/by_index.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(by_index_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_by_index,
};
