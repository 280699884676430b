/* Launches kernels/cuda/select/find.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/select.h"
#include "support/numbers.h"

enum { FIND, REPORT };
enum { THREADS = 256, THREAD_BYTES = 64, MOST_GRAIN = 8, SHARED_BYTES = 8 };

static const wfi_scratch_need need = {.zeroed_bytes = 16};

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    (void)target;
    shape->threads = THREADS;
    shape->pack = workload->widest_in ? wfi_items_in_words(workload->widest_in) : 1;
    shape->grain = (int)wfi_clamp(THREAD_BYTES / (shape->pack * wfi_max(workload->in_bytes, 1)), 1, MOST_GRAIN);
    shape->tile = shape->threads * shape->grain * shape->pack;
    wfi_define_shape(shape, workload, workload->in_bytes, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    WFI_TRY(wfi_bind_kernel(context, program, FIND, "wf_find", THREADS, SHARED_BYTES));
    return wfi_bind_kernel(context, program, REPORT, "wf_report_find", 32, 0);
}

static size_t scratch_bytes(const wfi_run *run) {
    (void)run;
    return wfi_scratch_total(need);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_kernel *finder = run->program->entries[FIND];
    const int tile = run->program->shape.tile;
    const wfi_grid grid = {.blocks = wfi_clamp(wfi_divide_up(run->count.capacity, tile), 1, finder->resident_blocks),
                           .shared_bytes = SHARED_BYTES,
                           .tile = tile};
    const wf_launch launch = {wfi_cuda_count(&run->count), call->scratch};
    WFI_TRY(wfi_cuda_launch(call, finder, grid, &launch, run->state));
    return wfi_cuda_launch(call, run->program->entries[REPORT], (wfi_grid){.blocks = 1, .overlaps = true}, &launch,
                           run->state);
}

static wf_status run_find(const wfi_run *run) {
    return wfi_run_launches(run, need, queue);
}

const wfi_engine wfi_find_cuda = {
    .kernel = "kernels/cuda/select/find.cu",
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_find,
};
