/* Launches kernels/cuda/sort/search.cu. */
#include "engines/cuda/sort/reorder.h"
#include "support/numbers.h"

enum { THREADS = 256, THREAD_BYTES = 16, MOST_GRAIN = 2 };

typedef struct search_setup {
    int tile_items;
    wfi_kernel *search;
} search_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    search_setup *setup = raw;
    const int thread_items = (int)wfi_clamp(THREAD_BYTES / workload->item_bytes, 1, MOST_GRAIN);
    setup->tile_items = THREADS * thread_items;
    const wfi_block block = {
        .threads = THREADS, .pack_items = 1, .grain = thread_items, .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    search_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_search", THREADS, 0, &setup->search);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const search_setup *setup = run->program->setup;
    const int tile = setup->tile_items;
    const wfi_grid grid = {.blocks = wfi_min(wfi_divide_up(run->count.capacity, tile), INT32_MAX), .tile = tile};
    const wf_search_launch launch = {wfi_cuda_count(&run->count), wfi_cuda_count(&run->other_count)};
    return wfi_cuda_launch(call, setup->search, grid, &launch, run->state);
}

static wf_status run_search(const wfi_run *run) {
    return run->count.capacity ? wfi_run_launches(run, (wfi_scratch_need){0}, queue) : WF_OK;
}

const wfi_engine wfi_search_cuda = {
    .kernel = "kernels/cuda/sort/search.cu",
    .setup_bytes = sizeof(search_setup),
    .tune = tune,
    .bind = bind,
    .run = run_search,
};
