/* Launches kernels/cuda/sort/search.cu. */
#include "engines/cuda/sort/reorder.h"
#include "support/numbers.h"

enum { THREADS = 256, THREAD_BYTES = 16, MOST_GRAIN = 2 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    (void)target;
    shape->threads = THREADS;
    shape->pack = 1;
    shape->grain = (int)wfi_clamp(THREAD_BYTES / workload->item_bytes, 1, MOST_GRAIN);
    shape->tile = shape->threads * shape->grain;
    wfi_define_shape(shape, workload, workload->in_bytes, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    return wfi_bind_kernel(context, program, 0, "wf_search", THREADS, 0);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const int tile = run->program->shape.tile;
    const wfi_grid grid = {.blocks = wfi_min(wfi_divide_up(run->count.capacity, tile), INT32_MAX), .tile = tile};
    const wf_search_launch launch = {wfi_cuda_count(&run->count), wfi_cuda_count(&run->other_count)};
    return wfi_cuda_launch(call, run->program->entries[0], grid, &launch, run->state);
}

static wf_status run_search(const wfi_run *run) {
    return run->count.capacity ? wfi_run_launches(run, (wfi_scratch_need){0}, queue) : WF_OK;
}

const wfi_engine wfi_search_cuda = {
    .kernel = "kernels/cuda/sort/search.cu",
    .tune = tune,
    .bind = bind,
    .run = run_search,
};
