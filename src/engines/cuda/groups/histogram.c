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
/* A partition is quicker than more slices than these, once its tiles fill half the card. */
enum { MAX_SLICES_WITHOUT_PARTITION = 2 };
enum {
    PASS_THREADS = 512,
    PASS_RESIDENT = 2,
    MAX_PASS_ROWS = 32,
    PASS_BATCH = 8,
    BUCKETS_EACH = 4,
    WANTED_BUCKET_BITS = 6
};

typedef struct histogram_setup {
    int threads, tile_items;
    struct {
        int threads, tile_items, shared_bytes; /* zeros if the samples are never partitioned */
        int most_bucket_bits;
    } pass;
    wfi_kernel *count_bins, *store_bins, *partition_samples, *count_runs;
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

static void tune_partition(const wfi_target *target, const wfi_workload *workload, histogram_setup *setup,
                           wfi_text *defines) {
    const bool partitions = wfi_channels(workload) == 1 && !wfi_counts_bytes(workload);
    wfi_define_int(defines, "WF_PARTITIONS", partitions);
    if (!partitions)
        return;
    const int room = target->shared_bytes / PASS_RESIDENT - 512; /* the card reserves 1 KiB for the second block */
    const int threads = (int)wfi_min(PASS_THREADS, wfi_floor_power_of_two(room / 144));
    const int fixed_bytes = WF_PARTITION_HEADER_BYTES + BUCKETS_EACH * threads * (int)sizeof(uint32_t);
    const int item_bytes = WF_PARTITIONED_BYTES + workload->extra_bytes[WFI_WEIGHT];
    const int rows = (int)wfi_min((room - fixed_bytes) / item_bytes / threads, MAX_PASS_ROWS) / PASS_BATCH * PASS_BATCH;
    setup->pass.threads = threads;
    setup->pass.tile_items = threads * rows;
    setup->pass.shared_bytes = fixed_bytes + threads * rows * item_bytes;
    setup->pass.most_bucket_bits = (int)wfi_min(wfi_floor_log2(target->shared_bytes / counter_bytes(workload)), 16);
    wfi_define_int(defines, "WF_PASS_THREADS", threads);
    wfi_define_int(defines, "WF_PASS_RESIDENT", PASS_RESIDENT);
    wfi_define_int(defines, "WF_PASS_ROWS", rows);
    wfi_define_int(defines, "WF_PASS_BATCH", PASS_BATCH);
    wfi_define_int(defines, "WF_MOST_BUCKETS", (int64_t)BUCKETS_EACH * threads);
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
    tune_partition(target, workload, setup, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    histogram_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_count_bins", setup->threads,
                                 context->target.shared_bytes, &setup->count_bins));
    if (setup->pass.threads) {
        WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_partition_samples", setup->pass.threads,
                                     setup->pass.shared_bytes, &setup->partition_samples));
        WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_count_runs", setup->threads,
                                     counter_bytes(&program->workload) << setup->pass.most_bucket_bits,
                                     &setup->count_runs));
    }
    return wfi_cuda_find_kernel(context, program->module, "wf_store_bins", STORE_THREADS, 0, &setup->store_bins);
}

static int64_t totals_of(const wfi_run *run) {
    return wfi_bins(run) * wfi_channels(&run->program->workload);
}

static char *totals_in_output(const wfi_run *run, int *total_bytes) {
    return totals_of(run) * TALLY_BYTES > MAX_SMALL_TOTALS_BYTES ? wfi_totals_in_output(run, total_bytes) : NULL;
}

/* The totals, and then the count of the blocks that have finished. */
static size_t totals_bytes(const wfi_run *run) {
    return totals_in_output(run, &(int){0})
               ? 0
               : (size_t)wfi_round_up(totals_of(run) * TALLY_BYTES + (int64_t)sizeof(uint32_t), 16);
}

/* Leaves the launch without buckets if the samples are not partitioned. */
static void lay_out_runs(const wfi_run *run, wfi_arena *arena, wf_histogram_launch *launch) {
    const histogram_setup *setup = run->program->setup;
    const wfi_workload *workload = &run->program->workload;
    const int64_t bins = wfi_bins(run), count = wfi_min(run->count.capacity, WF_ROUND_ITEMS);
    if (!setup->pass.threads || bins <= MAX_SLICES_WITHOUT_PARTITION * most_rows(&run->context->target, workload))
        return;
    const int bits = (int)wfi_clamp(wfi_ceil_log2(bins) - WANTED_BUCKET_BITS, 2, setup->pass.most_bucket_bits);
    const int64_t buckets = wfi_divide_up(bins, 1 << bits), tiles = wfi_divide_up(count, setup->pass.tile_items);
    if (buckets > (int64_t)BUCKETS_EACH * setup->pass.threads ||
        tiles < setup->partition_samples->resident_blocks / 2 || count < bins / 4)
        return;
    launch->bucket_bits = bits;
    launch->buckets = (int32_t)buckets;
    launch->runs.keys = wfi_arena_take(arena, count * (int64_t)sizeof(uint16_t));
    launch->runs.payloads = wfi_arena_take(arena, count * workload->extra_bytes[WFI_WEIGHT]);
    launch->runs.directory = wfi_arena_take(arena, buckets * tiles * (int64_t)sizeof(uint32_t));
}

/* The buckets' totals follow the others. */
static wfi_scratch_need need_of(const wfi_run *run) {
    wfi_arena arena = {0};
    wf_histogram_launch launch = {0};
    lay_out_runs(run, &arena, &launch);
    return (wfi_scratch_need){totals_bytes(run) + (size_t)wfi_round_up(launch.buckets, 2) * sizeof(uint64_t),
                              arena.used};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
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

static wf_status queue_counting(wfi_cuda_call *call, const wfi_run *run, bool may_store, wf_histogram_launch *launch) {
    const histogram_setup *setup = run->program->setup;
    const wfi_grid grid = lay_out(run, launch);
    launch->stores = may_store && launch->bins <= (grid.blocks == 1 ? MAX_BINS_OF_LONE_BLOCK : MAX_BINS_OF_LAST_BLOCK);
    return wfi_cuda_launch(call, setup->count_bins, grid, launch, run->state);
}

static wf_status queue_partition(wfi_cuda_call *call, const wfi_run *run, wf_histogram_launch *launch) {
    const histogram_setup *setup = run->program->setup;
    launch->runs.totals = (uint64_t *)(call->scratch.zeroed + totals_bytes(run));
    const wfi_grid partitioning = {.blocks = wfi_min(wfi_divide_up(run->count.capacity, setup->pass.tile_items),
                                                     setup->partition_samples->resident_blocks),
                                   .shared_bytes = setup->pass.shared_bytes,
                                   .tile = setup->pass.tile_items};
    const wfi_grid counting = {
        .blocks = wfi_counting_blocks(setup->count_runs, run->count.capacity + launch->bins, setup->threads, 1),
        .shared_bytes = counter_bytes(&run->program->workload) << launch->bucket_bits,
        .overlaps = true};
    for (; launch->first_item < run->count.capacity; launch->first_item += WF_ROUND_ITEMS) {
        if (launch->first_item)
            WFI_TRY(wfi_cuda_zero(call, launch->runs.totals, (size_t)launch->buckets * sizeof(uint64_t)));
        WFI_TRY(wfi_cuda_launch(call, setup->partition_samples, partitioning, launch, run->state));
        WFI_TRY(wfi_cuda_launch(call, setup->count_runs, counting, launch, run->state));
    }
    return WF_OK;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const histogram_setup *setup = run->program->setup;
    wf_histogram_launch launch = {.count = wfi_cuda_count(&run->count),
                                  .scratch = call->scratch,
                                  .total_bytes = TALLY_BYTES,
                                  .bins = (uint32_t)wfi_bins(run)};
    char *output = totals_in_output(run, &launch.total_bytes);
    launch.totals = output ? output : call->scratch.zeroed;
    lay_out_runs(run, &(wfi_arena){.base = call->room}, &launch);
    if (output)
        WFI_TRY(wfi_cuda_zero(call, output, (size_t)(totals_of(run) * launch.total_bytes)));
    WFI_TRY(launch.buckets ? queue_partition(call, run, &launch) : queue_counting(call, run, !output, &launch));
    if (output || launch.stores)
        return WF_OK;
    const wfi_kernel *storer = setup->store_bins;
    const wfi_grid storing = {.blocks = wfi_min(wfi_divide_up(launch.bins, STORE_THREADS), storer->resident_blocks),
                              .overlaps = true};
    return wfi_cuda_launch(call, storer, storing, &launch, run->state);
}

static wf_status run_histogram(const wfi_run *run) {
    return wfi_run_launches(run, need_of(run), queue);
}

const wfi_engine wfi_histogram_cuda = {
    .kernel = "kernels/cuda/groups/histogram.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(histogram_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_histogram,
};
