/* Launches kernels/cuda/fold/reduce.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/fold.h"
#include "support/numbers.h"

/* In order, a lane reads adjacent bytes; with more, each load of the warp would touch too many lines. Without
 * arrays it can take more, and the warp then folds less often. */
enum { ORDERED_BYTES = 64, LEAST_LANE_ITEMS = 4, MAX_LANE_ITEMS = 64, MAX_GRAIN = 8 };

typedef struct reduce_setup {
    int threads, tile_items, most_blocks, shared_bytes;
    wfi_kernel *reduce;
} reduce_setup;

static int thread_bytes_of(const wfi_workload *workload, const wfi_tuning *tuning) {
    if (workload->commutative)
        return tuning->thread_bytes;
    const bool reads_nothing = !workload->rounds && !workload->widest_in;
    return reads_nothing ? 2 * ORDERED_BYTES : ORDERED_BYTES;
}

static void tune(const wfi_target *target, const wfi_workload *given, void *raw, wfi_text *defines) {
    reduce_setup *setup = raw;
    const wfi_workload packing = wfi_packing_nd_arrays(given, defines), *workload = &packing;
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_REDUCE, target, workload, workload->item_bytes);
    const int bytes = wfi_folded_bytes(workload);
    const int pack_items = wfi_items_in_words(bytes);
    const int64_t lane_items = wfi_clamp(thread_bytes_of(workload, &tuning) / bytes, LEAST_LANE_ITEMS, MAX_LANE_ITEMS);
    const int packs = wfi_floor_power_of_two(wfi_min(lane_items / pack_items, MAX_GRAIN));
    const int64_t packs_at_once = tuning.thread_bytes / (pack_items * wfi_max(workload->in_bytes, bytes));
    setup->threads = tuning.threads;
    setup->tile_items = setup->threads * packs * pack_items;
    setup->most_blocks = tuning.most_blocks;
    setup->shared_bytes = setup->threads / 32 * workload->item_bytes;
    const wfi_block block = {
        .threads = setup->threads, .pack_items = pack_items, .grain = packs, .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_MAX_BLOCKS", setup->most_blocks);
    wfi_define_int(defines, "WF_RESIDENT", tuning.resident_blocks);
    wfi_define_int(defines, "WF_BATCH", wfi_floor_power_of_two(wfi_min(packs_at_once, packs)));
}

static wf_status bind(wf_context *context, wfi_program *program) {
    reduce_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_reduce", setup->threads, setup->shared_bytes,
                                &setup->reduce);
}

static int64_t blocks_of(const wfi_run *run) {
    const reduce_setup *setup = run->program->setup;
    return wfi_clamp(wfi_divide_up(run->count.capacity, setup->tile_items), 1, setup->most_blocks);
}

static size_t scratch_bytes(const wfi_run *run) {
    const int64_t blocks = blocks_of(run);
    return blocks > 1 ? (size_t)wf_slot_bytes(blocks, run->program->workload.item_bytes) : 0;
}

static wf_status run_reduce(const wfi_run *run) {
    const reduce_setup *setup = run->program->setup;
    const wfi_grid grid = {.blocks = blocks_of(run), .shared_bytes = setup->shared_bytes, .tile = setup->tile_items};
    return wfi_run_once(run, setup->reduce, grid, scratch_bytes(run));
}

static const wfi_engine folding = {
    .kernel = "kernels/cuda/fold/reduce.cu",
    .setup_bytes = sizeof(reduce_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_reduce,
};

static const wfi_engine *choose(const wfi_workload *workload) {
    return workload->options.reduce.sums_exactly ? &wfi_exact_sum_cuda : &folding;
}

const wfi_engine wfi_reduce_cuda = {.choose = choose};
