#include "engines/cuda/sort/radix_passes.h"

#include "support/numbers.h"

enum { SURVEY_THREADS = 512, HISTOGRAM_THREADS = 1024, HISTOGRAM_BLOCK_ITEMS = 8192, RESERVED_SHARED_BYTES = 1024 };

static int tile_entries(const wfi_radix_passes *passes, int rows) {
    return passes->threads * rows;
}

static int pass_shared_bytes(const wfi_radix_passes *passes, int rows) {
    return wf_radix_tile_offset(passes->threads) + tile_entries(passes, rows) * passes->entry_bytes;
}

static int histogram_shared_bytes(const wfi_workload *workload, int columns) {
    return (int)wfi_min(workload->image_bits / WF_DIGIT_BITS, 4) * WF_BINS * columns * 4;
}

static int group_rows_for(int rows) {
    if (rows >= 24 && rows % 4 == 0)
        return 4;
    return rows >= 8 ? 2 : 1;
}

static void choose_tile(const wfi_target *target, const wfi_tuning *tuning, int register_bytes,
                        wfi_radix_passes *passes) {
    const int share = (target->shared_bytes + RESERVED_SHARED_BYTES) / tuning->resident_blocks - RESERVED_SHARED_BYTES;
    const int wanted_rows = tuning->thread_bytes / register_bytes;
    const int wanted_tile_bytes = tuning->threads * wanted_rows * passes->entry_bytes;
    /* Where counters would crowd out the tile, there are fewer warps. */
    const int wanted_counter_bytes = wf_radix_tile_offset(tuning->threads);
    const bool is_crowded = share < wanted_counter_bytes + wfi_min(wanted_tile_bytes, 2L * wanted_counter_bytes);
    passes->threads = is_crowded ? WF_BINS : tuning->threads;

    const int counter_bytes = wf_radix_tile_offset(passes->threads);
    const int room = share >= 2 * counter_bytes ? share : target->shared_bytes;
    const int fitting_rows = (room - counter_bytes) / passes->threads / passes->entry_bytes;
    const int rows = (int)wfi_max(wfi_min(wanted_rows, fitting_rows), 1);
    passes->group_rows = group_rows_for(rows);
    passes->most_rows = rows - rows % passes->group_rows;
    passes->least_rows = (int)wfi_clamp(tuning->least_thread_bytes / register_bytes, 1, passes->most_rows);
}

wfi_radix_passes wfi_tune_radix_passes(const wfi_target *target, const wfi_workload *workload, wfi_text *defines) {
    const wfi_entry_sizes sizes = wfi_entry_sizes_of(workload);
    const int register_bytes = (int)(wfi_round_up(sizes.key_bytes, 4) + wfi_round_up(sizes.payload_bytes, 4));
    const wfi_tuned engine = sizes.payload_bytes ? WFI_TUNED_RADIX_PAIRS : WFI_TUNED_RADIX;
    const wfi_tuning tuning = wfi_find_tuning(engine, target, workload, register_bytes);
    wfi_radix_passes passes = {
        .entry_bytes = sizes.key_bytes + sizes.payload_bytes, .wave_tiles = tuning.wave_tiles, .histogram_columns = 32};
    choose_tile(target, &tuning, register_bytes, &passes);
    while (histogram_shared_bytes(workload, passes.histogram_columns) > target->shared_bytes)
        passes.histogram_columns /= 2;

    const int tile_bytes = tile_entries(&passes, passes.most_rows) * passes.entry_bytes;
    passes.has_magnitudes = workload->integer_keys && workload->image_bits == 64 && !workload->has_bits &&
                            workload->segment_kind == WFI_UNSEGMENTED;
    wfi_define_int(defines, "WF_HAS_MAGNITUDES", passes.has_magnitudes);
    wfi_define_int(defines, "WF_SURVEY_THREADS", SURVEY_THREADS);
    wfi_define_int(defines, "WF_HISTOGRAM_THREADS", HISTOGRAM_THREADS);
    wfi_define_int(defines, "WF_COLUMNS", passes.histogram_columns);
    wfi_define_int(defines, "WF_PASS_THREADS", passes.threads);
    wfi_define_int(defines, "WF_PASS_ROWS", passes.most_rows);
    wfi_define_int(defines, "WF_PASS_RESIDENT", tuning.resident_blocks);
    wfi_define_int(defines, "WF_PASS_PREFETCH_TILES", tuning.prefetch_bytes / tile_bytes);
    wfi_define_int(defines, "WF_ROW_GROUP", passes.group_rows);
    return passes;
}

wf_status wfi_bind_radix_passes(wf_context *context, const wfi_program *program, wfi_radix_passes *passes) {
    void *module = program->module;
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_radix_survey", SURVEY_THREADS, 0, &passes->survey));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_radix_histogram", HISTOGRAM_THREADS,
                                 histogram_shared_bytes(&program->workload, passes->histogram_columns),
                                 &passes->histogram));
    const int pass_bytes = pass_shared_bytes(passes, passes->most_rows);
    if (passes->has_magnitudes) {
        WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_count_magnitudes", SURVEY_THREADS, WF_BINS * 4,
                                     &passes->count_magnitudes));
        WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_pass_by_magnitudes", passes->threads, pass_bytes,
                                     &passes->by_magnitudes));
    }
    return wfi_cuda_find_kernel(context, module, "wf_radix_pass", passes->threads, pass_bytes, &passes->pass);
}

/* Whole waves of tiles, so that the last is as full as the others. */
static int pass_rows(const wfi_radix_passes *passes, int64_t segments, int64_t length) {
    const int64_t least_tiles = wfi_divide_up(length, tile_entries(passes, passes->most_rows));
    const int64_t tiles = wfi_min(wfi_divide_up(length, tile_entries(passes, passes->least_rows)),
                                  wfi_round_up(segments * least_tiles, passes->wave_tiles) / segments);
    return (int)wfi_round_up(wfi_divide_up(length, tiles * passes->threads), passes->group_rows);
}

int64_t wfi_most_pass_tiles(const wfi_radix_passes *passes, int64_t count, int64_t segments) {
    return segments + wfi_min(count / tile_entries(passes, passes->least_rows),
                              count / tile_entries(passes, passes->most_rows) + passes->wave_tiles);
}

uint64_t *wfi_lay_out_status(int64_t tiles, wfi_arena *room) {
    uint64_t *status = wfi_arena_take(room, (WF_LOOK_BACK_ROWS + tiles) * WF_BINS * 8);
    return status ? status + (size_t)WF_LOOK_BACK_ROWS * WF_BINS : NULL;
}

static wf_radix_launch lay_out(const wfi_run *run, const wfi_radix_passes *passes, int64_t segments, int rows,
                               wfi_arena *zeroed) {
    const int start_bytes = run->count.capacity <= UINT32_MAX ? 4 : 8;
    return (wf_radix_launch){.count = wfi_cuda_count(&run->count),
                             .bits = wfi_bit_choice(run),
                             .segments = {.progress = wfi_arena_take(zeroed, sizeof(wf_radix_progress)),
                                          .room = (uint32_t)segments,
                                          .tile_entries = tile_entries(passes, rows),
                                          .start_bytes = start_bytes},
                             .rows = rows};
}

/* Of one segment's starts. */
static int64_t table_bytes(const wfi_run *run, const wf_radix_launch *launch) {
    return (int64_t)run->program->workload.image_bits / WF_DIGIT_BITS * WF_BINS * launch->segments.start_bytes;
}

wf_radix_launch wfi_lay_out_long_rows(const wfi_run *run, const wfi_radix_passes *passes, int64_t rows, wfi_arena *room,
                                      wfi_arena *zeroed) {
    const int64_t length = run->count.capacity / rows;
    wf_radix_launch launch = lay_out(run, passes, rows, pass_rows(passes, rows, length), zeroed);
    launch.segments.findings = wfi_arena_take(zeroed, rows * (int64_t)sizeof(wf_findings));
    const int64_t magnitude_bytes = (int64_t)WF_BINS * launch.segments.start_bytes;
    launch.segments.starts =
        wfi_arena_take(rows == 1 ? zeroed : room, rows * table_bytes(run, &launch) + magnitude_bytes);
    launch.segments.row_length = length;
    launch.segments.tile_room = (uint32_t)(rows * wfi_divide_up(length, launch.segments.tile_entries));
    return launch;
}

wf_radix_launch wfi_lay_out_long_list(const wfi_run *run, const wfi_radix_passes *passes, int64_t most_segments,
                                      wfi_arena *room, wfi_arena *zeroed) {
    const int64_t count = run->count.capacity, tiles = wfi_most_pass_tiles(passes, count, most_segments);
    wf_radix_launch launch = lay_out(run, passes, most_segments, pass_rows(passes, 1, count), zeroed);
    launch.segments.findings = wfi_arena_take(room, most_segments * (int64_t)sizeof(wf_findings));
    launch.segments.starts = wfi_arena_take(room, most_segments * table_bytes(run, &launch));
    launch.segments.listed = wfi_arena_take(room, most_segments * (int64_t)sizeof(wf_long_segment));
    launch.segments.owners = wfi_arena_take(room, tiles * 4);
    launch.segments.tile_room = (uint32_t)tiles;
    return launch;
}

/* For a kernel whose blocks take one run of tiles each. */
static wf_status queue_runs(wfi_cuda_call *call, const wfi_run *run, const wfi_kernel *kernel, wfi_grid grid,
                            wf_radix_launch launch) {
    launch.block_tiles = (uint32_t)wfi_divide_up(launch.segments.tile_room, grid.blocks);
    return wfi_cuda_launch(call, kernel, grid, &launch, run->state);
}

wf_status wfi_queue_radix_passes(wfi_cuda_call *call, const wfi_run *run, const wfi_radix_passes *passes,
                                 const wf_radix_launch *launch) {
    const int64_t tiles = launch->segments.tile_room;
    const wfi_grid survey = {.blocks = wfi_min(tiles, passes->survey->resident_blocks), .overlaps = true};
    if (launch->is_surveyed)
        WFI_TRY(queue_runs(call, run, passes->survey, survey, *launch));
    const wfi_grid counts = {.blocks =
                                 wfi_counting_blocks(passes->histogram, run->count.capacity, HISTOGRAM_BLOCK_ITEMS, 1),
                             .shared_bytes = histogram_shared_bytes(&run->program->workload, passes->histogram_columns),
                             .overlaps = true};
    WFI_TRY(queue_runs(call, run, passes->histogram, counts, *launch));
    const wfi_grid grid = {.blocks = wfi_min(tiles, passes->pass->resident_blocks),
                           .shared_bytes = pass_shared_bytes(passes, launch->rows),
                           .tile = launch->segments.tile_entries,
                           .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, passes->pass, grid, launch, run->state));
    if (!launch->may_use_magnitudes)
        return WF_OK;
    wf_radix_launch own = *launch;
    own.by_magnitudes = true;
    const wfi_grid counting = {
        .blocks = wfi_counting_blocks(passes->count_magnitudes, run->count.capacity, HISTOGRAM_BLOCK_ITEMS, 1),
        .shared_bytes = WF_BINS * 4,
        .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, passes->count_magnitudes, counting, &own, run->state));
    return wfi_cuda_launch(call, passes->by_magnitudes, grid, &own, run->state);
}
