/* Launches kernels/cuda/fold/scan.cu. */
#include "engines/cuda/shared/chain.h"
#include "engines/cuda/shared/tile.h"
#include "engines/fold.h"
#include "support/numbers.h"

/* Scratch is held to this much plus 1/128 of the input. A scan that needs more slots takes several launches. */
enum { BASE_SCRATCH_BYTES = 896 << 10, INPUT_SHARE = 128, MAX_LAUNCH_TILES = 1 << 24 };

static int shared_bytes(const wfi_shape *shape, int item_bytes, int grain) {
    return wfi_tile_shared_bytes(shape, item_bytes, item_bytes, grain);
}

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const int item_bytes = workload->item_bytes;
    wfi_tune_tile(WFI_TUNED_SCAN, target, workload, item_bytes, INT32_MAX, shape, defines);
    wfi_text_addf(defines, "#define WF_LEAST_GRAIN %d\n#define WF_SPREAD %d\n#define WF_STEP %d\n", shape->least_grain,
                  shape->max_blocks, shape->chunk <= 4 && item_bytes <= 16 ? 2 : 1);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    return wfi_bind_kernel(context, program, 0, "wf_scan", program->shape.threads,
                           shared_bytes(&program->shape, program->workload.item_bytes, program->shape.grain));
}

/* After a launch's scratch, two items carry the prefix from one launch to the next. */
static int64_t carry_bytes(int item_bytes) {
    return wfi_round_up(item_bytes, WF_MAX_ALIGNMENT);
}

static int64_t most_launch_tiles(const wfi_workload *workload, int64_t capacity) {
    const int64_t input_bytes = wfi_clamp(workload->in_bytes, 1, workload->item_bytes) * capacity;
    const int64_t group_bytes = wf_slot_bytes(WF_GROUP, workload->item_bytes);
    const int64_t groups =
        (BASE_SCRATCH_BYTES + input_bytes / INPUT_SHARE) / (group_bytes + group_bytes / WF_GROUP) - 1;
    return wfi_min(groups * WF_GROUP, MAX_LAUNCH_TILES);
}

static size_t scratch_for(int64_t launch_tiles, int item_bytes) {
    return launch_tiles > 1 ? (size_t)(wfi_chain_bytes(launch_tiles, item_bytes) + 2 * carry_bytes(item_bytes)) : 0;
}

static size_t scratch_bytes(const wfi_run *job) {
    const wfi_program *program = job->program;
    const int64_t count = job->count.capacity;
    return scratch_for(
        wfi_min(wfi_chain_most_tiles(&program->shape, count), most_launch_tiles(&program->workload, count)),
        program->workload.item_bytes);
}

static wf_status launch_all(wfi_cuda_call *call, const wfi_run *job, wfi_grid grid, int64_t tiles) {
    const wfi_kernel *kernel = job->program->entries[0];
    const int item_bytes = job->program->workload.item_bytes;
    const int64_t launch_tiles = grid.blocks, zeroed_bytes = wfi_chain_bytes(launch_tiles, item_bytes);
    wf_scan_launch launch = wfi_chain_launch(call, job, launch_tiles, item_bytes);
    for (int64_t round = 0; launch.first_tile < tiles; round++, launch.first_tile += launch_tiles) {
        if (round)
            WFI_TRY(wfi_cuda_zero(call, launch.scratch.zeroed, (size_t)zeroed_bytes));
        grid.blocks = wfi_min(launch_tiles, tiles - launch.first_tile);
        launch.carry_in = launch.carry_out;
        launch.carry_out = launch.first_tile + launch_tiles < tiles
                               ? launch.scratch.zeroed + zeroed_bytes + round % 2 * carry_bytes(item_bytes)
                               : NULL;
        WFI_TRY(wfi_cuda_launch(call, kernel, grid, &launch, job->state));
    }
    return WF_OK;
}

static wf_status run(const wfi_run *job) {
    const wfi_program *program = job->program;
    const wfi_shape *shape = &program->shape;
    const int64_t capacity = job->count.capacity;
    if (!capacity)
        return WF_OK;
    const int grain = wfi_chain_grain(shape, capacity), tile = shape->threads * shape->chunk * grain;
    const int64_t tiles = wfi_chain_tiles(shape, &job->count);
    const wfi_grid grid = {.blocks = wfi_min(tiles, most_launch_tiles(&program->workload, capacity)),
                           .shared_bytes = shared_bytes(shape, program->workload.item_bytes, grain),
                           .tile = tile};
    wfi_cuda_call call;
    wf_status status =
        wfi_cuda_begin(&call, job->context, program->name, job->cached, &job->queue,
                       (wfi_scratch_need){.zeroed_bytes = scratch_for(grid.blocks, program->workload.item_bytes)});
    if (status == WF_OK)
        status = launch_all(&call, job, grid, tiles);
    return wfi_cuda_end(&call, status);
}

const wfi_engine wfi_scan_cuda = {
    .kernel = "kernels/cuda/fold/scan.cu",
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run,
};
