/* Launches kernels/cuda/groups/histogram.cu. Of the shape, `grain` is the packs that a thread loads at once. */
#include "engines/binning.h"
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/groups/histogram_launch.h"
#include "support/numbers.h"

enum { COUNT_BINS, STORE_BINS };
enum { THREADS = 1024, STORE_THREADS = 256, THREAD_BYTES = 64, MAX_GRAIN = 4 };
enum { WARP_LANES = 32, BYTE_VALUES = 256, TALLY_BYTES = 8 };
/* Each slice reads the input again. Past this many, that takes longer than atomics in global memory. */
enum { MAX_SLICES = 8 };
/* A block that is alone stores up to this many bins itself. Larger totals are kept in the output if they can be. */
enum { MAX_BINS_OF_LONE_BLOCK = 8192, MAX_SMALL_TOTALS_BYTES = 256 << 10 };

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

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const bool bytes = wfi_counts_bytes(workload);
    const int group_bytes = workload->item_bytes + workload->extra_bytes[WFI_WEIGHT];
    /* Several rulers need the registers of more than one thread. */
    shape->threads = wfi_channels(workload) > 1 && !bytes ? THREADS / 2 : THREADS;
    shape->pack = (int)wfi_min(wfi_items_in_words(workload->widest_in ? workload->widest_in : 4),
                               wfi_floor_power_of_two(THREAD_BYTES / group_bytes));
    shape->grain =
        (int)wfi_clamp(THREAD_BYTES / (shape->pack * wfi_max(workload->in_bytes, workload->item_bytes)), 1, MAX_GRAIN);
    shape->tile = shape->threads * shape->grain * shape->pack;
    wfi_define_shape(shape, workload, workload->in_bytes, defines);
    wfi_define_binning(workload, defines);
    wfi_text_addf(defines, "#define WF_STORE_THREADS %d\n#define WF_SLICED %d\n", STORE_THREADS,
                  !bytes || most_rows(target, workload) < BYTE_VALUES);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    WFI_TRY(wfi_bind_kernel(context, program, COUNT_BINS, "wf_count_bins", program->shape.threads,
                            context->target.shared_bytes));
    return wfi_bind_kernel(context, program, STORE_BINS, "wf_store_bins", STORE_THREADS, 0);
}

static int64_t totals_of(const wfi_run *run) {
    return wfi_bins(run) * wfi_channels(&run->program->workload);
}

static char *totals_in_output(const wfi_run *run, int *total_bytes) {
    return totals_of(run) * TALLY_BYTES > MAX_SMALL_TOTALS_BYTES ? wfi_totals_in_output(run, total_bytes) : NULL;
}

static size_t scratch_bytes(const wfi_run *run) {
    return totals_in_output(run, &(int){0}) ? 0 : (size_t)wfi_round_up(totals_of(run) * TALLY_BYTES, 16);
}

/* Completes the layout of the counters, and gives the grid that counts. */
static wfi_grid lay_out(const wfi_run *run, wf_histogram_launch *launch) {
    const wfi_program *program = run->program;
    const wfi_workload *workload = &program->workload;
    const wfi_target *target = &run->context->target;
    const bool bytes = wfi_counts_bytes(workload);
    const int64_t count = wfi_max(run->count.capacity, 1), all_rows = bytes ? BYTE_VALUES : launch->bins;
    int64_t slices = wfi_divide_up(all_rows, most_rows(target, workload)), rows = wfi_divide_up(all_rows, slices);
    /* With fewer items than bins, clearing and adding up the counters is the greater work. */
    if (!bytes && (slices > MAX_SLICES || (slices > 1 && count < all_rows))) {
        slices = 1;
        rows = 0;
    }
    const int tile = rows ? (int)wfi_max(program->shape.tile, rows) : program->shape.threads;
    const int64_t blocks = wfi_counting_blocks(program->entries[COUNT_BINS], count, tile, (int)slices);
    int64_t columns = wfi_floor_power_of_two(wfi_min(count / (blocks / slices) / (rows + 1), WARP_LANES));
    while (shared_bytes(workload, rows, columns) > target->shared_bytes)
        columns /= 2;
    launch->slices = (uint32_t)slices;
    launch->slice_rows = (uint32_t)rows;
    launch->columns = (uint32_t)columns;
    return (wfi_grid){.blocks = blocks, .shared_bytes = (int)shared_bytes(workload, rows, columns), .tile = tile};
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    wf_histogram_launch launch = {.count = wfi_cuda_count(&run->count),
                                  .scratch = call->scratch,
                                  .total_bytes = TALLY_BYTES,
                                  .bins = (uint32_t)wfi_bins(run)};
    char *output = totals_in_output(run, &launch.total_bytes);
    const wfi_grid counting = lay_out(run, &launch);
    launch.totals = output ? output : call->scratch.zeroed;
    launch.stores = !output && counting.blocks == 1 && launch.bins <= MAX_BINS_OF_LONE_BLOCK;
    if (output)
        WFI_TRY(wfi_cuda_zero(call, output, (size_t)(totals_of(run) * launch.total_bytes)));
    WFI_TRY(wfi_cuda_launch(call, run->program->entries[COUNT_BINS], counting, &launch, run->state));
    if (output || launch.stores)
        return WF_OK;
    const wfi_kernel *storer = run->program->entries[STORE_BINS];
    const wfi_grid storing = {.blocks = wfi_min(wfi_divide_up(launch.bins, STORE_THREADS), storer->resident_blocks),
                              .overlaps = true};
    return wfi_cuda_launch(call, storer, storing, &launch, run->state);
}

static wf_status run_histogram(const wfi_run *run) {
    return wfi_run_launches(run, (wfi_scratch_need){.zeroed_bytes = scratch_bytes(run)}, queue);
}

const wfi_engine wfi_histogram_cuda = {
    .kernel = "kernels/cuda/groups/histogram.cu",
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_histogram,
};
