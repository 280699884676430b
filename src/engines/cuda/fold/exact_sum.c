/* Launches kernels/cuda/fold/exact_sum.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/fold.h"
#include "support/numbers.h"

/* A lane's items all become doubles, in registers. */
enum { MOST_LANE_ITEMS = 16 };

typedef struct sum_setup {
    int threads, tile_items;
    wfi_kernel *sum;
} sum_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    sum_setup *setup = raw;
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_EXACT_SUM, target, workload, workload->item_bytes);
    const int bytes = workload->widest_in ? workload->in_bytes : workload->item_bytes;
    const int pack_items = workload->widest_in ? wfi_items_in_words(workload->widest_in) : 1;
    const int packs = (int)wfi_clamp(tuning.thread_bytes / bytes / pack_items, 1, MOST_LANE_ITEMS / pack_items);
    const int warp_items = workload->extra_bytes[WFI_PARTIAL_SUM] ? 1 : 32 * packs * pack_items;
    setup->threads = tuning.threads;
    setup->tile_items = setup->threads / 32 * warp_items;
    const wfi_block block = {
        .threads = setup->threads, .pack_items = pack_items, .grain = packs, .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_RESIDENT", tuning.resident_blocks);
}

static int shared_bytes(const sum_setup *setup) {
    return setup->threads / 32 * (int)sizeof(wf_limb_tally);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    sum_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_sum_exactly", setup->threads, shared_bytes(setup),
                                &setup->sum);
}

/* The limbs, and a count of the blocks that have added theirs. */
static size_t scratch_bytes(const wfi_run *run) {
    const sum_setup *setup = run->program->setup;
    return run->count.capacity > setup->tile_items ? sizeof(wf_limbs) + sizeof(uint64_t) : 0;
}

static wf_status run_sum(const wfi_run *run) {
    const sum_setup *setup = run->program->setup;
    const int64_t tiles = wfi_divide_up(run->count.capacity, setup->tile_items);
    const wfi_grid grid = {.blocks = wfi_clamp(tiles, 1, setup->sum->resident_blocks),
                           .shared_bytes = shared_bytes(setup),
                           .tile = setup->tile_items};
    return wfi_run_once(run, setup->sum, grid, scratch_bytes(run));
}

const wfi_engine wfi_exact_sum_cuda = {
    .kernel = "kernels/cuda/fold/exact_sum.cu",
    .setup_bytes = sizeof(sum_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sum,
};
