/* The segmented merge sort: the launches of segment_passes.c, and those that gather wide items. */
#include "engines/cuda/segments/segment_passes.h"
#include "engines/segments.h"
#include "support/numbers.h"

typedef struct sort_setup {
    wfi_segment_sort sort;
    wfi_kernel *clear_positions, *gather;
} sort_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    sort_setup *setup = raw;
    setup->sort = wfi_tune_short_sort(target, workload, 0, defines);
    wfi_define_gather(workload, defines);
}

static bool clears_positions(const wfi_workload *workload) {
    return workload->segment_kind == WFI_RAGGED && (workload->gathers_keys || workload->gathers_values);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    sort_setup *setup = program->setup;
    const int threads = setup->sort.merging.threads;
    WFI_TRY(wfi_bind_segment_sort(context, program, &setup->sort));
    if (clears_positions(&program->workload))
        WFI_TRY(
            wfi_cuda_find_kernel(context, program->module, "wf_clear_positions", threads, 0, &setup->clear_positions));
    return wfi_bind_gather(context, program, threads, &setup->gather);
}

typedef struct layout {
    wf_segment_sort_launch launch;
    wfi_reordering reordering;
    wfi_scratch_need need;
} layout;

static layout lay_out(const wfi_run *run, wfi_arena arena) {
    const sort_setup *setup = run->program->setup;
    const bool takes_steps = wfi_segments_take_steps(run, &setup->sort);
    layout made;
    made.launch = wfi_lay_out_segment_sort(run, &setup->sort, &arena, &made.need.zeroed_bytes);
    made.reordering = wfi_lay_out_reordering(run, run->count.capacity, takes_steps, &arena);
    made.launch.route = made.reordering.route;
    made.launch.begins = made.reordering.begins;
    made.need.room_bytes = arena.used;
    return made;
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_longest_segment(run) ? wfi_scratch_total(lay_out(run, (wfi_arena){0}).need) : 0;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const sort_setup *setup = run->program->setup;
    layout parts = lay_out(run, (wfi_arena){call->room, 0});
    parts.launch.scratch = call->scratch;
    if (clears_positions(&run->program->workload)) {
        const wfi_kernel *kernel = setup->clear_positions;
        const wfi_grid grid = {
            .blocks = wfi_min(wfi_divide_up(run->count.capacity, kernel->threads), kernel->resident_blocks)};
        WFI_TRY(wfi_cuda_launch(call, kernel, grid, &parts.launch, run->state));
    }
    WFI_TRY(wfi_queue_segment_sort(call, run, &setup->sort, parts.launch));
    return wfi_queue_gather(call, run, setup->gather, &parts.reordering);
}

static wf_status run_sort(const wfi_run *run) {
    return wfi_longest_segment(run) ? wfi_run_launches(run, lay_out(run, (wfi_arena){0}).need, queue) : WF_OK;
}

const wfi_engine wfi_segmented_merge_sort_cuda = {
    .kernel = "kernels/cuda/segments/segmented_sort.cu",
    .further_parts = 2,
    .setup_bytes = sizeof(sort_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
    .needs_disjoint = wfi_refuses_overlaps,
};

/* Keys past 64 bits would need more passes than merging does. */
static const wfi_engine *choose(const wfi_workload *workload) {
    const bool has_few_digits = workload->image_bits && workload->image_bits <= 64;
    return has_few_digits && !workload->gathers_values ? &wfi_segmented_radix_sort_cuda
                                                       : &wfi_segmented_merge_sort_cuda;
}

const wfi_engine wfi_segmented_sort_cuda = {.choose = choose};
