/* Launches kernels/cuda/sort/radix_histogram.cu and radix_pass.cu. */
#include "engines/cuda/sort/counting.h"
#include "support/numbers.h"

enum { HISTOGRAM_THREADS = 1024, HISTOGRAM_BLOCK_ITEMS = 8192, MOST_ALONE = 8192, RESERVED_SHARED_BYTES = 1024 };

/* A row of a tile has one entry for each thread. */
typedef struct radix_setup {
    int threads, entry_bytes;
    int least_rows, most_rows;
    int group_rows; /* a tile's rows come in multiples of this */
    int wave_tiles;
    int histogram_columns; /* copies of each counter */
    wfi_kernel *histogram, *pass, *gather;
    wfi_counting counting;
} radix_setup;

static int tile_entries(const radix_setup *setup, int rows) {
    return setup->threads * rows;
}

static int pass_shared_bytes(const radix_setup *setup, int rows) {
    return wf_radix_tile_offset(setup->threads) + tile_entries(setup, rows) * setup->entry_bytes;
}

static int histogram_shared_bytes(const wfi_workload *workload, int columns) {
    return (int)wfi_min(workload->image_bits / WF_DIGIT_BITS, 4) * WF_BINS * columns * 4;
}

static int group_rows_for(int rows) {
    if (rows >= 24 && rows % 4 == 0)
        return 4;
    return rows >= 8 ? 2 : 1;
}

static void choose_tile(const wfi_target *target, const wfi_tuning *tuning, int register_bytes, radix_setup *setup) {
    const int share = (target->shared_bytes + RESERVED_SHARED_BYTES) / tuning->resident_blocks - RESERVED_SHARED_BYTES;
    const int wanted_rows = tuning->thread_bytes / register_bytes;
    const int wanted_tile_bytes = tuning->threads * wanted_rows * setup->entry_bytes;
    /* Where counters would crowd out the tile, there are fewer warps. */
    const int wanted_counter_bytes = wf_radix_tile_offset(tuning->threads);
    const bool is_crowded = share < wanted_counter_bytes + wfi_min(wanted_tile_bytes, 2L * wanted_counter_bytes);
    setup->threads = is_crowded ? WF_BINS : tuning->threads;

    const int counter_bytes = wf_radix_tile_offset(setup->threads);
    const int room = share >= 2 * counter_bytes ? share : target->shared_bytes;
    const int fitting_rows = (room - counter_bytes) / setup->threads / setup->entry_bytes;
    const int rows = (int)wfi_max(wfi_min(wanted_rows, fitting_rows), 1);
    setup->group_rows = group_rows_for(rows);
    setup->most_rows = rows - rows % setup->group_rows;
    setup->least_rows = (int)wfi_clamp(tuning->least_thread_bytes / register_bytes, 1, setup->most_rows);
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    radix_setup *setup = raw;
    const wfi_entry_sizes sizes = wfi_entry_sizes_of(workload);
    const int register_bytes = (int)(wfi_round_up(sizes.key_bytes, 4) + wfi_round_up(sizes.payload_bytes, 4));
    const wfi_tuned engine = sizes.payload_bytes ? WFI_TUNED_RADIX_PAIRS : WFI_TUNED_RADIX;
    const wfi_tuning tuning = wfi_find_tuning(engine, target, workload, register_bytes);
    setup->entry_bytes = sizes.key_bytes + sizes.payload_bytes;
    setup->wave_tiles = tuning.wave_tiles;
    choose_tile(target, &tuning, register_bytes, setup);
    setup->histogram_columns = 32;
    while (histogram_shared_bytes(workload, setup->histogram_columns) > target->shared_bytes)
        setup->histogram_columns /= 2;

    const int widest = workload->widest_in ? workload->widest_in : workload->item_bytes;
    const wfi_block block = {.threads = setup->threads,
                             .pack_items = wfi_items_in_words(widest),
                             .grain = setup->most_rows,
                             .packed_bytes = (int)wfi_max(workload->in_bytes, workload->out_bytes)};
    const int tile_bytes = tile_entries(setup, setup->most_rows) * setup->entry_bytes;
    setup->counting = wfi_tune_counting(target, workload, block.pack_items, defines);
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_gather(workload, defines);
    wfi_define_int(defines, "WF_RESIDENT", tuning.resident_blocks);
    wfi_define_int(defines, "WF_ROW_GROUP", setup->group_rows);
    wfi_define_int(defines, "WF_PREFETCH_TILES", tuning.prefetch_bytes / tile_bytes);
    wfi_define_int(defines, "WF_HISTOGRAM_THREADS", HISTOGRAM_THREADS);
    wfi_define_int(defines, "WF_COLUMNS", setup->histogram_columns);
    wfi_define_int(defines, "WF_HAS_BITS", workload->has_bits);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    radix_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_radix_histogram", HISTOGRAM_THREADS,
                                 histogram_shared_bytes(&program->workload, setup->histogram_columns),
                                 &setup->histogram));
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_radix_pass", setup->threads,
                                 pass_shared_bytes(setup, setup->most_rows), &setup->pass));
    WFI_TRY(wfi_bind_counting(context, program, &setup->counting));
    return wfi_bind_gather(context, program, setup->threads, &setup->gather);
}

static bool sorts_alone(const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    return run->count.capacity <= wfi_min(tile_entries(setup, setup->most_rows), MOST_ALONE);
}

/* Whole waves, so that the last is as full as the others. Never fewer for a larger count. */
static int64_t most_tiles(const radix_setup *setup, int64_t count) {
    const int64_t least_tiles = wfi_divide_up(count, tile_entries(setup, setup->most_rows));
    return wfi_min(wfi_divide_up(count, tile_entries(setup, setup->least_rows)),
                   wfi_round_up(least_tiles, setup->wave_tiles));
}

/* The buffer that is also the input, or -1. */
static int source_buffer(const wfi_run *run) {
    if (run->aliasing.out_is_in)
        return WF_FIRST_BUFFER;
    return run->aliasing.spare_is_in ? WF_SECOND_BUFFER : -1;
}

/* As many as there can be steps; see wf_plan_pass. */
static int most_passes(const wfi_run *run) {
    const int places = (int)wfi_divide_up(run->job->order.bits.end - run->job->order.bits.begin, WF_DIGIT_BITS);
    if (sorts_alone(run) || !places)
        return 1;
    const bool first_would_overwrite_source = (places - 1) % 2 == source_buffer(run);
    return first_would_overwrite_source ? places + 1 : places;
}

static wf_radix_launch lay_out(const wfi_run *run, wfi_arena *arena, wfi_reordering *reordering) {
    const radix_setup *setup = run->program->setup;
    const int64_t count = run->count.capacity, tiles = sorts_alone(run) ? 1 : most_tiles(setup, count);
    const int64_t rows = wfi_round_up(wfi_divide_up(count, tiles * setup->threads), setup->group_rows);
    uint64_t *status = wfi_arena_take(arena, tiles > 1 ? (WF_LOOK_BACK_ROWS + tiles) * WF_BINS * 8 : 0);
    *reordering = wfi_lay_out_reordering(run, count, most_passes(run) > 1, arena);
    return (wf_radix_launch){.count = wfi_cuda_count(&run->count),
                             .status = status ? status + (size_t)WF_LOOK_BACK_ROWS * WF_BINS : NULL,
                             .route = reordering->route,
                             .begin_bit = run->job->order.bits.begin,
                             .end_bit = run->job->order.bits.end,
                             .rows = (int32_t)rows,
                             .source_buffer = source_buffer(run)};
}

static wfi_scratch_need need(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(run, &arena, &(wfi_reordering){0});
    return (wfi_scratch_need){sorts_alone(run) ? 0 : sizeof(wf_radix_summary), arena.used};
}

static wf_status queue_histogram(wfi_cuda_call *call, const wfi_run *run, const wf_radix_launch *launch) {
    const radix_setup *setup = run->program->setup;
    const wfi_grid grid = {.blocks =
                               wfi_counting_blocks(setup->histogram, run->count.capacity, HISTOGRAM_BLOCK_ITEMS, 1),
                           .shared_bytes = histogram_shared_bytes(&run->program->workload, setup->histogram_columns)};
    return wfi_cuda_launch(call, setup->histogram, grid, launch, run->state);
}

static wf_status queue_passes(wfi_cuda_call *call, const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    wfi_reordering reordering;
    wf_radix_launch launch = lay_out(run, &(wfi_arena){call->room, 0}, &reordering);
    launch.scratch = call->scratch;
    if (!sorts_alone(run))
        WFI_TRY(queue_histogram(call, run, &launch));
    const int tile = tile_entries(setup, launch.rows);
    const wfi_grid grid = {.blocks = wfi_min(wfi_divide_up(run->count.capacity, tile), setup->pass->resident_blocks),
                           .shared_bytes = pass_shared_bytes(setup, launch.rows),
                           .tile = tile,
                           .overlaps = true};
    for (const int passes = most_passes(run); launch.pass < passes; launch.pass++)
        WFI_TRY(wfi_cuda_launch(call, setup->pass, grid, &launch, run->state));
    return wfi_queue_gather(call, run, setup->gather, &reordering);
}

static wf_status queue_counting(wfi_cuda_call *call, const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    return wfi_queue_counting(call, run, &setup->counting);
}

/* Counting needs little, but what is stated must do for fewer items too. */
static size_t scratch_bytes(const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    const int64_t threshold = wfi_counting_threshold(&setup->counting);
    wfi_run moved = *run;
    moved.count.capacity = wfi_min(run->count.capacity, threshold);
    const size_t bytes = wfi_scratch_total(need(&moved));
    const size_t counted =
        run->count.capacity < threshold ? 0 : wfi_counting_need(&run->program->workload).zeroed_bytes;
    return bytes > counted ? bytes : counted;
}

static wf_status run_sort(const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    if (run->count.capacity >= wfi_counting_threshold(&setup->counting))
        return wfi_run_launches(run, wfi_counting_need(&run->program->workload), queue_counting);
    return run->count.capacity ? wfi_run_launches(run, need(run), queue_passes) : WF_OK;
}

const wfi_engine wfi_radix_sort_cuda = {
    .kernel = "kernels/cuda/sort/radix_sort.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(radix_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
};
