/* Launches kernels/cuda/segments/column_reduce.cu. */
#include "engines/cuda/segments/axis_reduce.h"

enum { THREAD_BYTES = 64, MOST_STRIP_COLUMNS = 8, MOST_BATCH_ITEMS = 32, MOST_BATCH_ROWS = 8 };
/* A block keeps this many strips side by side, so that a warp reads whole lines. A small input, which has fewer than
 * SMALL_PACKS, waits on latency instead, and gains more from narrow blocks that need no parts. */
enum { LEAST_ACROSS = 16, LEAST_SMALL_ACROSS = 4, SMALL_PACKS = 1 << 19 };
/* Rows are cut into parts to make one wave of blocks on an H200, where more waves are slower. The last block joins at
 * most so many parts in a thread. */
enum { MULTIPROCESSORS = 132, LEAST_THREAD_ROWS = 16, MOST_JOINED = 16 };

typedef struct columns_setup {
    int threads, strip_columns, batch_rows, shared_bytes, wave_blocks;
    wfi_kernel *columns;
} columns_setup;

/* As many as leave a thread the registers for its totals and its loads. */
static int resident_blocks(const wfi_workload *workload, int columns) {
    const bool has_many_columns = columns > 4, has_nd_arrays = workload->nd.in_bytes;
    if (has_many_columns && has_nd_arrays)
        return 2;
    return has_many_columns || has_nd_arrays || workload->item_bytes * columns > 16 ? 3 : 4;
}

static void tune(const wfi_target *target, const wfi_workload *given, void *raw, wfi_text *defines) {
    (void)target;
    columns_setup *setup = raw;
    const wfi_workload workload = wfi_packing_nd_arrays(given, defines);
    const int bytes = wfi_folded_bytes(&workload);
    const int most_columns = wfi_floor_power_of_two(wfi_min(THREAD_BYTES / workload.item_bytes, MOST_STRIP_COLUMNS));
    const int columns = (int)wfi_min(wfi_items_in_words(bytes), most_columns);
    const int64_t batch_items = wfi_min(THREAD_BYTES / bytes, MOST_BATCH_ITEMS);
    const int resident = resident_blocks(&workload, columns);
    setup->threads = workload.item_bytes <= 128 ? 256 : 32;
    setup->strip_columns = columns;
    setup->batch_rows = wfi_floor_power_of_two(wfi_min(batch_items / columns, MOST_BATCH_ROWS));
    const int subtotals_bytes = columns * workload.subtotal_bytes;
    const bool shares_subtotals = subtotals_bytes <= THREAD_BYTES;
    setup->shared_bytes =
        shares_subtotals ? setup->threads * subtotals_bytes : setup->threads / 2 * columns * workload.item_bytes;
    setup->wave_blocks = MULTIPROCESSORS * resident;
    const wfi_block block = {.threads = setup->threads,
                             .pack_items = columns,
                             .grain = setup->batch_rows,
                             .packed_bytes = workload.in_bytes + workload.out_bytes};
    wfi_cuda_define_block(&workload, block, defines);
    wfi_define_int(defines, "WF_SHARES_SUBTOTALS", shares_subtotals);
    wfi_define_int(defines, "WF_RESIDENT", workload.item_bytes <= 16 ? resident : 0);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    columns_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_reduce_columns", setup->threads, setup->shared_bytes,
                                &setup->columns);
}

/* As few threads share a strip as fill the card. Narrow matrices need enough to give a warp adjacent rows. */
static void shape_blocks(const columns_setup *setup, wf_column_reduce_launch *launch) {
    const bool is_small = launch->strips * launch->rows < SMALL_PACKS;
    const int64_t side_by_side = wfi_min(launch->matrix_strips, is_small ? LEAST_SMALL_ACROSS : LEAST_ACROSS);
    const int64_t filling = (int64_t)setup->wave_blocks * setup->threads / launch->strips;
    const int64_t wanted = wfi_max(filling, launch->matrix_strips < 8 ? 32 / side_by_side : 1);
    const int64_t most_down = wfi_max(wfi_divide_up(launch->rows, setup->batch_rows), 1);
    const int64_t across = wfi_round_up(setup->threads / wfi_min(wanted, most_down), side_by_side);
    launch->across = (int32_t)wfi_clamp(across, side_by_side, setup->threads / side_by_side * side_by_side);
    launch->down = (int32_t)wfi_min(setup->threads / launch->across, most_down);
}

static int64_t parts_for(const columns_setup *setup, const wf_column_reduce_launch *launch, int64_t blocks) {
    if (launch->across > LEAST_ACROSS)
        return 1;
    const int64_t worthwhile = launch->rows / launch->down / LEAST_THREAD_ROWS;
    return wfi_clamp(wfi_min(setup->wave_blocks / blocks, worthwhile), 1, (int64_t)MOST_JOINED * launch->down);
}

/* Gives the number of blocks. */
static int64_t share_out(const wfi_run *run, wf_column_reduce_launch *launch) {
    const columns_setup *setup = run->program->setup;
    const wf_segments *segments = run->job->segmenting.segments;
    *launch = (wf_column_reduce_launch){.rows = segments->length,
                                        .columns = segments->step,
                                        .items = segments->count.capacity * segments->length,
                                        .matrix_strips = wfi_divide_up(segments->step, setup->strip_columns)};
    launch->strips = segments->count.capacity / segments->step * launch->matrix_strips;
    shape_blocks(setup, launch);
    const int64_t blocks = wfi_divide_up(launch->strips, launch->across);
    launch->thread_rows = wfi_max(wfi_divide_up(launch->rows, parts_for(setup, launch, blocks) * launch->down), 1);
    launch->part_rows = launch->thread_rows * launch->down;
    launch->parts.count = (int32_t)wfi_max(wfi_divide_up(launch->rows, launch->part_rows), 1);
    launch->part_blocks = (uint32_t)blocks;
    return blocks * launch->parts.count;
}

static wfi_scratch_need need_of(const wfi_run *run, int64_t blocks, int across) {
    const columns_setup *setup = run->program->setup;
    const int64_t strip_bytes = (int64_t)setup->strip_columns * run->program->workload.item_bytes;
    return (wfi_scratch_need){(size_t)blocks * sizeof(uint32_t), (size_t)(blocks * across * strip_bytes)};
}

/* A bound that rises with the items. Rows are cut only once the blocks are as narrow as they get. */
static size_t scratch_bytes(const wfi_run *run) {
    const wf_segments *segments = run->job->segmenting.segments;
    const int64_t most_blocks = segments->count.capacity * segments->length / LEAST_THREAD_ROWS;
    const int64_t blocks = segments->length < 2 * LEAST_THREAD_ROWS
                               ? 0
                               : wfi_min(most_blocks, ((const columns_setup *)run->program->setup)->wave_blocks);
    return wfi_scratch_total(need_of(run, blocks, LEAST_ACROSS));
}

static wf_status run_columns(const wfi_run *run) {
    if (!run->other_count.capacity)
        return WF_OK;
    const columns_setup *setup = run->program->setup;
    wf_column_reduce_launch launch;
    const wfi_grid grid = {.blocks = share_out(run, &launch), .shared_bytes = setup->shared_bytes};
    const wfi_scratch_need need = need_of(run, launch.parts.count > 1 ? grid.blocks : 0, launch.across);
    wfi_cuda_call call;
    wf_status status = wfi_cuda_begin(&call, run->context, run->program->name, run->cached, &run->queue, need);
    launch.parts.finished = call.scratch;
    launch.parts.totals = call.room;
    if (status == WF_OK)
        status = wfi_cuda_launch(&call, setup->columns, grid, &launch, run->state);
    return wfi_cuda_end(&call, status);
}

const wfi_engine wfi_column_reduce_cuda = {
    .kernel = "kernels/cuda/segments/column_reduce.cu",
    .setup_bytes = sizeof(columns_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_columns,
};
