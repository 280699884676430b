/* Launches kernels/cuda/sort/sets.cu. */
#include "engines/sets.h"
#include "engines/cuda/shared/chain.h"
#include "kernels/cuda/sort/sets_launch.h"

/* Swept on an H200 with 4-byte keys. A thread's cut costs as much as a dozen steps, so long shares do best. */
enum { THREADS = 192, RESIDENT = 5, THREAD_BYTES = 148, MOST_GRAIN = 37, LEAST_GRAIN = 3 };
enum { MOST_STAGED_BYTES = 32, LEAST_RESIDENT = 3 };
/* Values up to this size wait in registers during the look-back, in at most so many for each thread. */
enum { MOST_HELD_BYTES = 16, THREAD_REGISTERS = 27 };

typedef struct sets_setup {
    wfi_chain chain; /* of one grain */
    int shared_bytes;
    wfi_kernel *cut;
} sets_setup;

/* Odd, which keeps the threads of a warp on different banks. */
static int choose_grain(const wfi_target *target, int staged_bytes, int held_bytes) {
    if (!staged_bytes)
        return LEAST_GRAIN;
    const int64_t for_values = held_bytes ? THREAD_REGISTERS / wfi_divide_up(held_bytes, 4) : MOST_GRAIN;
    int grain = wfi_odd_at_most(wfi_min(wfi_min(THREAD_BYTES / staged_bytes, for_values), MOST_GRAIN));
    while (grain > LEAST_GRAIN &&
           LEAST_RESIDENT * wf_set_shared_bytes(THREADS, grain, staged_bytes) > target->shared_bytes)
        grain -= 2;
    return grain;
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    sets_setup *setup = raw;
    const int staged_bytes = workload->item_bytes <= MOST_STAGED_BYTES ? workload->item_bytes : 0;
    const int held_bytes = staged_bytes && workload->value_bytes <= MOST_HELD_BYTES ? workload->value_bytes : 0;
    const int grain = choose_grain(target, staged_bytes, held_bytes);
    setup->chain =
        (wfi_chain){.grain_items = THREADS, .least_grain = grain, .most_grain = grain, .total_bytes = sizeof(int64_t)};
    setup->shared_bytes = wf_set_shared_bytes(THREADS, grain, staged_bytes);

    wfi_cuda_define_block(workload, (wfi_block){.threads = THREADS, .pack_items = 1, .grain = grain}, defines);
    wfi_define_keeping(workload->options.set, defines);
    wfi_text_add(defines, "#define WF_TOTAL_OF_TALLIES\n#define WF_PREFETCH_TILES 0\n");
    wfi_define_int(defines, "WF_TOTAL_BYTES", setup->chain.total_bytes);
    wfi_define_int(defines, "WF_RESIDENT", staged_bytes && staged_bytes <= 8 ? RESIDENT : 0);
    wfi_define_int(defines, "WF_STAGES_KEYS", staged_bytes != 0);
    wfi_define_int(defines, "WF_HOLDS_VALUES", held_bytes != 0);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    sets_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_cut_sets", WF_CUTTING_THREADS, 0, &setup->cut));
    return wfi_cuda_find_kernel(context, program->module, "wf_pair_sets", THREADS, setup->shared_bytes,
                                &setup->chain.kernel);
}

static int tile_items(const sets_setup *setup) {
    return wfi_chain_tile_items(&setup->chain, setup->chain.most_grain);
}

static int64_t tiles_of(const wfi_run *run) {
    return wfi_max(wfi_divide_up(run->count.capacity + run->other_count.capacity, tile_items(run->program->setup)), 1);
}

static wfi_scratch_need need_of(const wfi_run *run) {
    const sets_setup *setup = run->program->setup;
    const int64_t tiles = tiles_of(run);
    if (tiles == 1)
        return (wfi_scratch_need){0};
    return (wfi_scratch_need){(size_t)wfi_chain_bytes(&setup->chain, tiles), (size_t)(tiles + 1) * sizeof(wf_cut)};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const sets_setup *setup = run->program->setup;
    const int64_t tiles = tiles_of(run);
    const wf_sets_launch launch = {.scan = wfi_chain_launch(call, run, &setup->chain, tiles),
                                   .other_count = wfi_cuda_count(&run->other_count),
                                   .cuts = (wf_cut *)call->room,
                                   .tiles = tiles,
                                   .most_results = wfi_most_results(run),
                                   .room = run->job->order.k};
    const wfi_grid cutting = {.blocks = wfi_divide_up(tiles + 1, WF_CUTTING_THREADS)};
    if (tiles > 1)
        WFI_TRY(wfi_cuda_launch(call, setup->cut, cutting, &launch, run->state));
    const wfi_grid pairing = {
        .blocks = tiles, .shared_bytes = setup->shared_bytes, .tile = tile_items(setup), .overlaps = true};
    return wfi_cuda_launch(call, setup->chain.kernel, pairing, &launch, run->state);
}

static wf_status run_sets(const wfi_run *run) {
    return wfi_run_launches(run, need_of(run), queue);
}

const wfi_engine wfi_sets_cuda = {
    .kernel = "kernels/cuda/sort/sets.cu",
    .setup_bytes = sizeof(sets_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sets,
};
