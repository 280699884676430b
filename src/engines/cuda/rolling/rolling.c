/* Launches kernels/cuda/rolling/rolling.cu, after those kernels of earlier.cu that the call needs. */
#include "engines/rolling.h"

#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/rolling/rolling_launch.h"
#include "support/numbers.h"

enum { MOST_THREADS = 256, LONG_RUN = 15, SHORT_RUN = 7, MOST_STAGED_BYTES = 16, MOST_UNROLLED_BYTES = 256 };
/* Leaves room for several blocks on a multiprocessor. */
enum { MOST_SHARED_BYTES = 48 << 10 };
/* Of a row of a strip. */
enum { WIDE_STRIP_BYTES = 128, NARROW_STRIP_BYTES = 32 };
/* Of a tile. A longer halo would cost more than the further launches. */
enum { MOST_HALO_EIGHTHS = 3 };
enum { MARKING_WAVES = 2 };

typedef struct rolling_setup {
    int threads;
    int runs, run_rows;                       /* WF_RUNS and WF_RUN */
    int item_bytes, staged_bytes, time_bytes; /* the last two are 0 for what is not staged */
    int wide_shift, narrow_shift;             /* of the strips where there are several tiles */
    wfi_kernel *mark_lines, *start_tiles, *fold_suffixes, *tabulate_tiles, *roll;
} rolling_setup;

static int tile_rows(const rolling_setup *setup, int shift) {
    return (setup->runs >> shift) * setup->run_rows;
}

/* By count, the runs in which a tile's windows start. */
static int room_for_earlier_rows(const rolling_setup *setup, int shift) {
    const int words = setup->wide_shift ? 1 : WF_WORD_ROWS;
    return (int)wfi_round_up(tile_rows(setup, shift) + setup->run_rows + words - 1, words);
}

/* As kernels/cuda/rolling/staged_rows.cuh lays it out. */
static int shared_bytes(const rolling_setup *setup, int shift, int earlier_rows, int levels, bool has_times) {
    const int staged = (earlier_rows + tile_rows(setup, shift)) << shift;
    const int64_t of_items =
        wfi_round_up((int64_t)staged * setup->staged_bytes, 128) + (int64_t)levels * setup->runs * setup->item_bytes;
    return WF_WINDOW_HEADER_BYTES + (int)wfi_max(of_items, has_times ? staged * setup->time_bytes : 0);
}

static int most_shared_bytes(const rolling_setup *setup) {
    return shared_bytes(setup, setup->wide_shift, room_for_earlier_rows(setup, setup->wide_shift),
                        wfi_floor_log2(setup->runs), true);
}

static void choose_strips(const wfi_workload *workload, rolling_setup *setup) {
    if (workload->segment_kind != WFI_COLUMNS)
        return;
    /* A column keeps at least 8 runs of a tile, or all if there are fewer. */
    const int most = (int)wfi_clamp(wfi_floor_log2(setup->runs) - 3, 0, 5), bytes = workload->staged_bytes;
    setup->wide_shift = (int)wfi_clamp(wfi_floor_log2(wfi_max(WIDE_STRIP_BYTES / bytes, 8)), 0, most);
    setup->narrow_shift = (int)wfi_min(wfi_floor_log2(wfi_max(NARROW_STRIP_BYTES / bytes, 4)), setup->wide_shift);
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    rolling_setup *setup = raw;
    setup->item_bytes = workload->item_bytes;
    setup->staged_bytes = workload->staged_bytes <= MOST_STAGED_BYTES ? workload->staged_bytes : 0;
    setup->time_bytes = workload->extra_bytes[WFI_TIME];
    /* Long runs need more registers, but less scratch, which holds an accumulator for each. */
    const bool is_light = workload->item_bytes <= 8 && !setup->time_bytes;
    const int read_bytes = workload->in_bytes + workload->nd.in_bytes + setup->time_bytes;
    const bool outweighs_input = read_bytes && workload->item_bytes > 2 * SHORT_RUN * read_bytes;
    setup->run_rows = is_light || outweighs_input ? LONG_RUN : SHORT_RUN;
    for (setup->runs = MOST_THREADS;; setup->runs /= 2) {
        choose_strips(workload, setup);
        if (most_shared_bytes(setup) <= wfi_min(target->shared_bytes, MOST_SHARED_BYTES))
            break;
    }
    setup->threads = (int)wfi_max(setup->runs, 32);

    const int run_bytes = setup->run_rows * workload->item_bytes;
    wfi_define_rolling(workload, setup->run_rows, defines);
    wfi_cuda_define_block(workload, (wfi_block){.threads = setup->threads, .pack_items = 1, .grain = 1}, defines);
    wfi_define_int(defines, "WF_RUNS", setup->runs);
    wfi_define_int(defines, "WF_RUN", setup->run_rows);
    wfi_define_int(defines, "WF_RUN_UNROLLING", run_bytes <= MOST_UNROLLED_BYTES ? setup->run_rows : 1);
    wfi_define_int(defines, "WF_STAGES_ITEMS", setup->staged_bytes != 0);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    rolling_setup *setup = program->setup;
    const int threads = setup->threads, shared = most_shared_bytes(setup);
    void *module = program->module;
    if (program->workload.segment_kind == WFI_RAGGED)
        WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_mark_lines", threads, 0, &setup->mark_lines));
    if (setup->time_bytes)
        WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_start_tiles", threads, 0, &setup->start_tiles));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_fold_suffixes", threads, shared, &setup->fold_suffixes));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_tabulate_tiles", threads, 0, &setup->tabulate_tiles));
    return wfi_cuda_find_kernel(context, module, "wf_roll", threads, shared, &setup->roll);
}

static bool takes_halo(const rolling_setup *setup, const wf_lines *lines, int shift) {
    return !setup->time_bytes && lines->reach <= tile_rows(setup, shift) * MOST_HALO_EIGHTHS / 8;
}

/* The widest strips that keep a halo small, or that hold all the rows in one tile. Columns that the strips have to
 * spare would idle. */
static int choose_shift(const rolling_setup *setup, const wf_lines *lines, int64_t height) {
    const int most = (int)wfi_min(wfi_ceil_log2(lines->width), wfi_floor_log2(setup->runs));
    const int least = setup->narrow_shift + !takes_halo(setup, lines, setup->narrow_shift);
    int shift = setup->wide_shift;
    while (
        shift > least && tile_rows(setup, shift) < height &&
        (8 * lines->reach > tile_rows(setup, shift) || 4 * wfi_round_up(lines->width, 1 << shift) > 5 * lines->width))
        shift--;
    while (shift < most && tile_rows(setup, shift + 1) >= height)
        shift++;
    return (int)wfi_min(shift, most);
}

/* Without the scratch. Unless there are columns, the tiles do not depend on the count. */
static wf_rolling_launch cut_into_tiles(const wfi_run *run) {
    const rolling_setup *setup = run->program->setup;
    wf_rolling_launch launch = {.count = wfi_cuda_count(&run->count),
                                .segments = wfi_cuda_count(&run->other_count),
                                .lines = wfi_lines_of(run)};
    const int64_t height = run->count.capacity / launch.lines.width, reach = launch.lines.reach;
    launch.shift = choose_shift(setup, &launch.lines, height);
    launch.strips = (int32_t)wfi_divide_up(launch.lines.width, 1 << launch.shift);
    const int rows = tile_rows(setup, launch.shift);
    const bool has_halo = height > rows && takes_halo(setup, &launch.lines, launch.shift);
    /* Where it can, each tile begins at a whole word. */
    const bool takes_words = setup->staged_bytes && launch.lines.width == 1;
    const int halo_unit = setup->run_rows * (takes_words ? 16 / (int)wfi_gcd(16, setup->staged_bytes) : 1);
    launch.halo = has_halo ? (int32_t)wfi_round_up(reach, halo_unit) : 0;
    launch.lines.tile_step = rows - launch.halo;
    launch.tiles = 1 + wfi_divide_up(wfi_max(height - rows, 0), launch.lines.tile_step);
    const int64_t held_runs = wfi_min((reach - 1) / setup->run_rows, (setup->runs >> launch.shift) - 1);
    launch.levels = held_runs > 0 ? wfi_floor_log2(held_runs) + 1 : 0;
    if (!has_halo && launch.tiles > 1) {
        const int64_t held_tiles = wfi_min(reach, height) / rows;
        launch.earlier_rows = room_for_earlier_rows(setup, launch.shift);
        launch.tile_levels = held_tiles ? wfi_floor_log2(held_tiles) + 1 : 0;
    }
    return launch;
}

static wf_rolling_launch lay_out(const wfi_run *run, wfi_arena *zeroed, wfi_arena *room) {
    const rolling_setup *setup = run->program->setup;
    wf_rolling_launch launch = cut_into_tiles(run);
    if (setup->mark_lines) {
        const int64_t runs = wfi_divide_up(run->count.capacity, setup->run_rows);
        launch.lines.marks = wfi_arena_take(zeroed, runs * (int64_t)sizeof(uint32_t));
        launch.lines.heads = wfi_arena_take(zeroed, launch.tiles * (int64_t)sizeof(int64_t));
    }
    if (launch.earlier_rows) {
        const int64_t width = launch.lines.width, row_bytes = width * setup->item_bytes;
        launch.starts = wfi_arena_take(room, setup->time_bytes ? launch.tiles * width * (int64_t)sizeof(int64_t) : 0);
        launch.suffixes = wfi_arena_take(room, (launch.tiles - 1) * (setup->runs >> launch.shift) * row_bytes);
        launch.spans = wfi_arena_take(room, launch.tile_levels * launch.tiles * row_bytes);
    }
    return launch;
}

static wfi_scratch_need need_of(const wfi_run *run) {
    wfi_arena zeroed = {0}, room = {0};
    lay_out(run, &zeroed, &room);
    return (wfi_scratch_need){zeroed.used, room.used};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status tabulate_earlier_tiles(wfi_cuda_call *call, const wfi_run *run, wf_rolling_launch launch) {
    const rolling_setup *setup = run->program->setup;
    const wfi_grid for_each_tile = {.blocks = wfi_divide_up(launch.tiles * launch.lines.width, setup->threads),
                                    .overlaps = true};
    if (setup->start_tiles)
        WFI_TRY(wfi_cuda_launch(call, setup->start_tiles, for_each_tile, &launch, run->state));
    launch.earlier_rows = 0;
    const wfi_grid grid = {.blocks = (launch.tiles - 1) * launch.strips,
                           .shared_bytes = shared_bytes(setup, launch.shift, 0, launch.levels, false),
                           .tile = setup->runs * setup->run_rows,
                           .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, setup->fold_suffixes, grid, &launch, run->state));
    for (; launch.first_level + 1 < launch.tile_levels; launch.first_level += WF_LEVELS_AT_ONCE)
        WFI_TRY(wfi_cuda_launch(call, setup->tabulate_tiles, for_each_tile, &launch, run->state));
    return WF_OK;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const rolling_setup *setup = run->program->setup;
    wf_rolling_launch launch = lay_out(run, &(wfi_arena){call->scratch.zeroed, 0}, &(wfi_arena){call->room, 0});
    launch.scratch = call->scratch;
    if (setup->mark_lines) {
        const wfi_grid marking = {.blocks = wfi_min(wfi_divide_up(run->other_count.capacity, setup->threads),
                                                    (int64_t)MARKING_WAVES * setup->mark_lines->resident_blocks)};
        WFI_TRY(wfi_cuda_launch(call, setup->mark_lines, marking, &launch, run->state));
    }
    if (launch.earlier_rows)
        WFI_TRY(tabulate_earlier_tiles(call, run, launch));
    const wfi_grid grid = {.blocks = launch.tiles * launch.strips,
                           .shared_bytes = shared_bytes(setup, launch.shift, launch.earlier_rows, launch.levels, true),
                           .tile = setup->runs * setup->run_rows,
                           .overlaps = true};
    return wfi_cuda_launch(call, setup->roll, grid, &launch, run->state);
}

static wf_status run_rolling(const wfi_run *run) {
    if (!run->count.capacity || (run->job->segmenting.segments && !run->other_count.capacity))
        return WF_OK;
    return wfi_run_launches(run, need_of(run), queue);
}

const wfi_engine wfi_rolling_cuda = {
    .kernel = "kernels/cuda/rolling/rolling.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(rolling_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_rolling,
    .needs_disjoint = wfi_refuses_overlaps,
};
