/* Launches kernels/cuda/groups/histogram.cu. */
#include "engines/binning.h"
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/groups/histogram_launch.h"
#include "support/numbers.h"

enum { THREADS = 1024, STORE_THREADS = 256, THREAD_BYTES = 64, MAX_GRAIN = 4 };
enum { WARP_LANES = 32, BYTE_VALUES = 256, TALLY_BYTES = 8 };
/* Each slice reads the input again. Past this many, that takes longer than atomics in global memory. */
enum { MAX_SLICES = 8 };
/* The last block to finish stores up to this many bins itself, and more if it is the only one. */
enum { MAX_BINS_OF_LAST_BLOCK = 1024, MAX_BINS_OF_LONE_BLOCK = 8192 };
/* Larger totals are kept in the output if they can be. */
enum { MAX_SMALL_TOTALS_BYTES = 256 << 10 };

typedef struct histogram_setup {
    int threads, tile_items;
    wfi_kernel *count_bins, *store_bins;
} histogram_setup;

static int counter_bytes(const wfi_workload *workload) {
    return workload->extra_bytes[WFI_WEIGHT] ? TALLY_BYTES : 4;
}

static int64_t shared_bytes(const wfi_workload *workload, int64_t rows, int64_t columns) {
    return wfi_round_up(wfi_channels(workload) * (WF_RULER_BYTES + (rows + 1) * columns * counter_bytes(workload)), 16);
}

/* Of one column. */
static int64_t most_rows(const wfi_target *target, const wfi_workload *workload) {
    return (target->shared_bytes / wfi_channels(workload) - WF_RULER_BYTES) / counter_bytes(workload) - 1;
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    histogram_setup *setup = raw;
    const bool bytes = wfi_counts_bytes(workload);
    const int weighed_bytes = workload->item_bytes + workload->extra_bytes[WFI_WEIGHT];
    const int pack_items = (int)wfi_min(wfi_items_in_words(workload->widest_in ? workload->widest_in : 4),
                                        wfi_floor_power_of_two(THREAD_BYTES / weighed_bytes));
    const int64_t pack_bytes = pack_items * wfi_max(workload->in_bytes, workload->item_bytes);
    const int packs_at_once = (int)wfi_clamp(THREAD_BYTES / pack_bytes, 1, MAX_GRAIN);
    /* Several rulers need the registers of more than one thread. */
    setup->threads = wfi_channels(workload) > 1 && !bytes ? THREADS / 2 : THREADS;
    setup->tile_items = setup->threads * packs_at_once * pack_items;
    const wfi_block block = {.threads = setup->threads,
                             .pack_items = pack_items,
                             .grain = packs_at_once,
                             .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_binning(workload, defines);
    wfi_define_int(defines, "WF_STORE_THREADS", STORE_THREADS);
    wfi_define_int(defines, "WF_SLICED", !bytes || most_rows(target, workload) < BYTE_VALUES);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    histogram_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_count_bins", setup->threads,
                                 context->target.shared_bytes, &setup->count_bins));
    return wfi_cuda_find_kernel(context, program->module, "wf_store_bins", STORE_THREADS, 0, &setup->store_bins);
}

static int64_t totals_of(const wfi_run *run) {
    return wfi_bins(run) * wfi_channels(&run->program->workload);
}

static char *totals_in_output(const wfi_run *run, int *total_bytes) {
    return totals_of(run) * TALLY_BYTES > MAX_SMALL_TOTALS_BYTES ? wfi_totals_in_output(run, total_bytes) : NULL;
}

/* The totals, and then the count of the blocks that have finished. */
static size_t scratch_bytes(const wfi_run *run) {
    return totals_in_output(run, &(int){0})
               ? 0
               : (size_t)wfi_round_up(totals_of(run) * TALLY_BYTES + (int64_t)sizeof(uint32_t), 16);
}

/* Completes the layout of the counters, and gives the grid that counts. */
static wfi_grid lay_out(const wfi_run *run, wf_histogram_launch *launch) {
    const histogram_setup *setup = run->program->setup;
    const wfi_workload *workload = &run->program->workload;
    const wfi_target *target = &run->context->target;
    const bool bytes = wfi_counts_bytes(workload);
    const int64_t count = wfi_max(run->count.capacity, 1), all_rows = bytes ? BYTE_VALUES : launch->bins;
    int64_t slices = wfi_divide_up(all_rows, most_rows(target, workload)), rows = wfi_divide_up(all_rows, slices);
    /* With fewer items than bins, clearing and adding up the counters is the greater work. */
    if (!bytes && (slices > MAX_SLICES || (slices > 1 && count < all_rows))) {
        slices = 1;
        rows = 0;
    }
    const int tile = rows ? (int)wfi_max(setup->tile_items, rows) : setup->threads;
    const int64_t blocks = wfi_counting_blocks(setup->count_bins, count, tile, (int)slices);
    int64_t columns = wfi_floor_power_of_two(wfi_min(count / (blocks / slices) / (rows + 1), WARP_LANES));
    while (shared_bytes(workload, rows, columns) > target->shared_bytes)
        columns /= 2;
    launch->slices = (uint32_t)slices;
    launch->slice_rows = (uint32_t)rows;
    launch->columns = (uint32_t)columns;
    return (wfi_grid){.blocks = blocks, .shared_bytes = (int)shared_bytes(workload, rows, columns), .tile = tile};
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const histogram_setup *setup = run->program->setup;
    wf_histogram_launch launch = {.count = wfi_cuda_count(&run->count),
                                  .scratch = call->scratch,
                                  .total_bytes = TALLY_BYTES,
                                  .bins = (uint32_t)wfi_bins(run)};
    char *output = totals_in_output(run, &launch.total_bytes);
    const wfi_grid counting = lay_out(run, &launch);
    launch.totals = output ? output : call->scratch.zeroed;
    launch.stores = !output && launch.bins <= (counting.blocks == 1 ? MAX_BINS_OF_LONE_BLOCK : MAX_BINS_OF_LAST_BLOCK);
    if (output)
        WFI_TRY(wfi_cuda_zero(call, output, (size_t)(totals_of(run) * launch.total_bytes)));
    WFI_TRY(wfi_cuda_launch(call, setup->count_bins, counting, &launch, run->state));
    if (output || launch.stores)
        return WF_OK;
    const wfi_kernel *storer = setup->store_bins;
    const wfi_grid storing = {.blocks = wfi_min(wfi_divide_up(launch.bins, STORE_THREADS), storer->resident_blocks),
                              .overlaps = true};
    return wfi_cuda_launch(call, storer, storing, &launch, run->state);
}

static wf_status run_histogram(const wfi_run *run) {
    return wfi_run_launches(run, (wfi_scratch_need){.zeroed_bytes = scratch_bytes(run)}, queue);
}

const wfi_engine wfi_histogram_cuda = {
    .kernel = "kernels/cuda/groups/histogram.cu",
    .setup_bytes = sizeof(histogram_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_histogram,
};
