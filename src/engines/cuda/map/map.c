/* Launches kernels/cuda/map/map.cu. */
#include "engines/map.h"
#include "engines/cuda/shared/launch.h"
#include "support/numbers.h"

enum { MAX_GRAIN = 8, GRAIN_WITHOUT_ARRAYS = 2 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const int widest = (int)wfi_max(workload->widest_in, workload->widest_out);
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_MAP, target, workload, widest);
    const int moved = workload->in_bytes ? workload->in_bytes : workload->out_bytes;
    shape->threads = tuning.threads;
    shape->pack = widest ? wfi_items_in_words(widest) : 1;
    shape->grain =
        moved ? (int)wfi_clamp(tuning.thread_bytes / (shape->pack * moved), 1, MAX_GRAIN) : GRAIN_WITHOUT_ARRAYS;
    shape->tile = shape->threads * shape->grain * shape->pack;
    wfi_define_shape(shape, workload, workload->in_bytes + workload->out_bytes, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    return wfi_bind_kernel(context, program, 0, "wf_map", program->shape.threads, 0);
}

static wf_status run(const wfi_run *job) {
    const int tile = job->program->shape.tile;
    const wfi_grid grid = {.blocks = wfi_min(wfi_divide_up(job->count.capacity, tile), INT32_MAX), .tile = tile};
    return grid.blocks ? wfi_run_once(job, grid, 0) : WF_OK;
}

const wfi_engine wfi_map_cuda = {
    .kernel = "kernels/cuda/map/map.cu",
    .tune = tune,
    .bind = bind,
    .run = run,
};
