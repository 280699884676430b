/* Launches kernels/cuda/select/find.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/select.h"
#include "support/numbers.h"

enum { THREADS = 256, THREAD_BYTES = 64, MOST_GRAIN = 8, SHARED_BYTES = 8, SCRATCH_BYTES = 16 };

typedef struct find_setup {
    int tile_items;
    wfi_kernel *find;
} find_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    find_setup *setup = raw;
    const int pack_items = workload->widest_in ? wfi_items_in_words(workload->widest_in) : 1;
    const int packs = (int)wfi_clamp(THREAD_BYTES / (pack_items * wfi_max(workload->in_bytes, 1)), 1, MOST_GRAIN);
    setup->tile_items = THREADS * packs * pack_items;
    const wfi_block block = {
        .threads = THREADS, .pack_items = pack_items, .grain = packs, .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    find_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_find", THREADS, SHARED_BYTES, &setup->find);
}

static size_t scratch_bytes(const wfi_run *run) {
    (void)run;
    return SCRATCH_BYTES;
}

static wf_status run_find(const wfi_run *run) {
    const find_setup *setup = run->program->setup;
    const int tile = setup->tile_items;
    const wfi_grid grid = {.blocks =
                               wfi_clamp(wfi_divide_up(run->count.capacity, tile), 1, setup->find->resident_blocks),
                           .shared_bytes = SHARED_BYTES,
                           .tile = tile};
    return wfi_run_once(run, setup->find, grid, SCRATCH_BYTES);
}

const wfi_engine wfi_find_cuda = {
    .kernel = "kernels/cuda/select/find.cu",
    .setup_bytes = sizeof(find_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_find,
};
