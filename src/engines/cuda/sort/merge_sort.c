/* Launches kernels/cuda/sort/tile_sort.cu, and then passes that merge. */
#include "engines/cuda/sort/merging.h"

typedef struct sort_setup {
    wfi_merging merging;
    wfi_kernel *gather;
} sort_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    sort_setup *setup = raw;
    setup->merging = wfi_tune_merging(WFI_TUNED_MERGE_SORT, target, workload, wfi_entry_sizes_of(workload), defines);
    wfi_define_gather(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    sort_setup *setup = program->setup;
    WFI_TRY(wfi_bind_merge_sort(context, program, &setup->merging));
    return wfi_bind_gather(context, program, setup->merging.threads, &setup->gather);
}

static wfi_reordering lay_out(const wfi_run *run, wfi_arena *arena, wf_merge_launch *launch) {
    const sort_setup *setup = run->program->setup;
    const wfi_merging *merging = &setup->merging;
    const int64_t count = run->count.capacity;
    const bool merges = count > (int64_t)merging->threads * wfi_merge_grain(merging, count);
    if (merges)
        wfi_lay_out_splits(merging, count, arena, arena, launch); /* sorting the tiles zeroes them */
    return wfi_lay_out_reordering(run, count, merges, arena);
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(run, &arena, &(wf_merge_launch){0});
    return arena.used;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const sort_setup *setup = run->program->setup;
    wf_merge_launch launch = {.count = wfi_cuda_count(&run->count)};
    const wfi_reordering reordering = lay_out(run, &(wfi_arena){call->room, 0}, &launch);
    WFI_TRY(wfi_queue_merge_sort(call, run, &setup->merging, launch, &reordering.route));
    return wfi_queue_gather(call, run, setup->gather, &reordering);
}

static wf_status run_sort(const wfi_run *run) {
    const wfi_scratch_need need = {.room_bytes = scratch_bytes(run)};
    return run->count.capacity ? wfi_run_launches(run, need, queue) : WF_OK;
}

const wfi_engine wfi_merge_sort_cuda = {
    .kernel = "kernels/cuda/sort/merge_sort.cu",
    .further_parts = 2,
    .setup_bytes = sizeof(sort_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
};
