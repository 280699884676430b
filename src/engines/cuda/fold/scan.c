/* Launches kernels/cuda/fold/scan.cu. */
#include "engines/cuda/shared/tile.h"
#include "engines/fold.h"
#include "support/numbers.h"

/* Scratch is held to this much plus 1/128 of the input. A scan that needs more slots takes several launches. */
enum { BASE_SCRATCH_BYTES = 896 << 10, INPUT_SHARE = 128, MAX_LAUNCH_TILES = 1 << 24 };

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    wfi_scan_tile *tile = raw;
    *tile = wfi_tune_tile(WFI_TUNED_SCAN, target, workload, workload->item_bytes, INT32_MAX, defines);
    wfi_define_int(defines, "WF_LEAST_GRAIN", tile->chain.least_grain);
    wfi_define_int(defines, "WF_SPREAD_TILES", tile->chain.spread_tiles);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    return wfi_bind_tile(context, program, "wf_scan", program->setup);
}

/* After a launch's scratch, two items carry the prefix from one launch to the next. */
static int64_t carry_bytes(const wfi_scan_tile *tile) {
    return wfi_round_up(tile->chain.total_bytes, WF_MAX_ALIGNMENT);
}

static int64_t most_launch_tiles(const wfi_run *run) {
    const wfi_workload *workload = &run->program->workload;
    const int64_t input_bytes = wfi_clamp(workload->in_bytes, 1, workload->item_bytes) * run->count.capacity;
    const int64_t budget = BASE_SCRATCH_BYTES + input_bytes / INPUT_SHARE;
    /* A group has a slot for each of its tiles, and one of its own. */
    const int64_t tile_slots_bytes = wf_slot_bytes(WF_GROUP, workload->item_bytes);
    const int64_t group_bytes = tile_slots_bytes + tile_slots_bytes / WF_GROUP;
    return wfi_min((budget / group_bytes - 1) * WF_GROUP, MAX_LAUNCH_TILES);
}

static size_t scratch_for(const wfi_scan_tile *tile, int64_t launch_tiles) {
    return launch_tiles > 1 ? (size_t)(wfi_chain_bytes(&tile->chain, launch_tiles) + 2 * carry_bytes(tile)) : 0;
}

static size_t scratch_bytes(const wfi_run *run) {
    const wfi_scan_tile *tile = run->program->setup;
    return scratch_for(tile, wfi_min(wfi_chain_most_tiles(&tile->chain, run->count.capacity), most_launch_tiles(run)));
}

static wf_status launch_all(wfi_cuda_call *call, const wfi_run *run, int64_t tiles, int64_t launch_tiles) {
    const wfi_scan_tile *tile = run->program->setup;
    const wfi_chain *chain = &tile->chain;
    const int64_t zeroed_bytes = wfi_chain_bytes(chain, launch_tiles);
    wf_scan_launch launch = wfi_chain_launch(call, run, chain, launch_tiles);
    launch.grain = wfi_chain_grain(chain, run->count.capacity);
    for (int64_t round = 0; launch.first_tile < tiles; round++, launch.first_tile += launch_tiles) {
        if (round)
            WFI_TRY(wfi_cuda_zero(call, launch.scratch.zeroed, (size_t)zeroed_bytes));
        const int64_t tiles_left = tiles - launch.first_tile;
        launch.carry_in = launch.carry_out;
        launch.carry_out = NULL;
        if (tiles_left > launch_tiles)
            launch.carry_out = launch.scratch.zeroed + zeroed_bytes + round % 2 * carry_bytes(tile);
        const wfi_grid grid = {.blocks = wfi_min(launch_tiles, tiles_left),
                               .shared_bytes = wfi_tile_shared_bytes(tile, launch.grain),
                               .tile = wfi_chain_tile_items(chain, launch.grain)};
        WFI_TRY(wfi_cuda_launch(call, chain->kernel, grid, &launch, run->state));
    }
    return WF_OK;
}

static wf_status run_scan(const wfi_run *run) {
    const wfi_scan_tile *tile = run->program->setup;
    if (!run->count.capacity)
        return WF_OK;
    const int64_t tiles = wfi_chain_tiles(&tile->chain, &run->count);
    const int64_t launch_tiles = wfi_min(tiles, most_launch_tiles(run));
    const wfi_scratch_need need = {.zeroed_bytes = scratch_for(tile, launch_tiles)};
    wfi_cuda_call call;
    wf_status status = wfi_cuda_begin(&call, run->context, run->program->name, run->cached, &run->queue, need);
    if (status == WF_OK)
        status = launch_all(&call, run, tiles, launch_tiles);
    return wfi_cuda_end(&call, status);
}

const wfi_engine wfi_scan_cuda = {
    .kernel = "kernels/cuda/fold/scan.cu",
    .setup_bytes = sizeof(wfi_scan_tile),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_scan,
};
