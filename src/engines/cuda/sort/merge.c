/* One pass of the merge sort, whose two runs are the two inputs. */
#include "engines/cuda/sort/merging.h"

typedef struct merge_setup {
    wfi_merging merging;
    wfi_kernel *gather;
} merge_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    merge_setup *setup = raw;
    setup->merging = wfi_tune_merging(WFI_TUNED_MERGE, target, workload, wfi_entry_sizes_of(workload), defines);
    wfi_define_gather(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    merge_setup *setup = program->setup;
    WFI_TRY(wfi_bind_merging(context, program, &setup->merging));
    return wfi_bind_gather(context, program, setup->merging.threads, &setup->gather);
}

static int64_t total(const wfi_run *run) {
    return run->count.capacity + run->other_count.capacity;
}

static wfi_scratch_need need(const wfi_run *run) {
    const merge_setup *setup = run->program->setup;
    wfi_arena room = {0}, zeroed = {0};
    if (total(run))
        wfi_lay_out_splits(&setup->merging, total(run), &room, &zeroed, &(wf_merge_launch){0});
    wfi_lay_out_reordering(run, total(run), false, &room);
    return (wfi_scratch_need){zeroed.used, room.used};
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const merge_setup *setup = run->program->setup;
    wf_merge_launch launch = {.count = wfi_cuda_count(&run->count),
                              .other_count = wfi_cuda_count(&run->other_count),
                              .scratch = call->scratch,
                              .grain = wfi_merge_grain(&setup->merging, total(run)),
                              .ways = 2};
    wfi_arena room = {call->room, 0};
    wfi_lay_out_splits(&setup->merging, total(run), &room, &(wfi_arena){call->scratch.zeroed, 0}, &launch);
    const wfi_reordering reordering = wfi_lay_out_reordering(run, total(run), false, &room);
    launch.from = reordering.route.stops[WF_SOURCE];
    launch.from_other = reordering.source_other;
    launch.to = reordering.route.stops[WF_SINK];
    WFI_TRY(wfi_queue_merge_pass(call, run, &setup->merging, &launch, total(run)));
    return wfi_queue_gather(call, run, setup->gather, &reordering);
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need(run));
}

static wf_status run_merge(const wfi_run *run) {
    return total(run) ? wfi_run_launches(run, need(run), queue) : WF_OK;
}

const wfi_engine wfi_merge_cuda = {
    .kernel = "kernels/cuda/sort/merge.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(merge_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_merge,
};
