/* Launches kernels/cuda/map/map.cu. */
#include "engines/map.h"
#include "engines/cuda/map/map_views.h"
#include "engines/cuda/shared/launch.h"
#include "support/numbers.h"

enum { MAX_GRAIN = 8, GRAIN_WITHOUT_ARRAYS = 2 };

typedef struct map_setup {
    int threads, tile_items;
    wfi_kernel *map;
} map_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    map_setup *setup = raw;
    const int widest = (int)wfi_max(workload->widest_in, workload->widest_out);
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_MAP, target, workload, widest);
    const int moved = workload->in_bytes ? workload->in_bytes : workload->out_bytes;
    wfi_block block = {.threads = tuning.threads,
                       .pack_items = widest ? wfi_items_in_words(widest) : 1,
                       .grain = GRAIN_WITHOUT_ARRAYS,
                       .packed_bytes = workload->in_bytes + workload->out_bytes};
    if (moved)
        block.grain = (int)wfi_clamp(tuning.thread_bytes / (block.pack_items * moved), 1, MAX_GRAIN);
    setup->threads = block.threads;
    setup->tile_items = block.threads * block.grain * block.pack_items;
    wfi_cuda_define_block(workload, block, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    map_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_map", setup->threads, 0, &setup->map);
}

static wf_status run_map(const wfi_run *run) {
    const map_setup *setup = run->program->setup;
    const int64_t tiles = wfi_divide_up(run->count.capacity, setup->tile_items);
    const wfi_grid grid = {.blocks = wfi_min(tiles, INT32_MAX), .tile = setup->tile_items};
    return tiles ? wfi_run_once(run, setup->map, grid, 0) : WF_OK;
}

static const wfi_engine of_arrays = {
    .kernel = "kernels/cuda/map/map.cu",
    .setup_bytes = sizeof(map_setup),
    .tune = tune,
    .bind = bind,
    .run = run_map,
};

static const wfi_engine *choose(const wfi_workload *workload) {
    return workload->nd.in_bytes || workload->nd.out_bytes ? &wfi_map_views_cuda : &of_arrays;
}

const wfi_engine wfi_map_cuda = {.choose = choose};
