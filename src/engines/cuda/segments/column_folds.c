/* Launches kernels/cuda/segments/column_folds.cu. The extents alone decide the levels, and so the grouping. */
#include "engines/cuda/segments/segmented_fold.h"
#include "support/numbers.h"

/* Bands are cut where there would be fewer than ENOUGH_THREADS, to make about WANTED_THREADS. */
enum { THREADS = 256, THREAD_BYTES = 64, MOST_GRAIN = 16, ENOUGH_THREADS = 1 << 16, WANTED_THREADS = 1 << 19 };
enum { LEAST_STEPS = 64, MOST_DEEP_COLUMNS = 16, LEAST_DEEP_ITEMS = 64, MOST_LEVELS = 1 + WF_MOST_UPPER_LEVELS };

enum { MOST_NARROW_GRAIN = 8 }; /* more would only take longer to compile */

typedef struct columns_setup {
    bool scans;
    wfi_kernel *fold_columns, *fold_level, *scan_columns;
} columns_setup;

static void tune_for(bool scans, const wfi_workload *workload, columns_setup *setup, wfi_text *defines) {
    const int most_grain = workload->staged_bytes < workload->item_bytes ? MOST_NARROW_GRAIN : MOST_GRAIN;
    const wfi_block block = {.threads = THREADS,
                             .pack_items = 1,
                             .grain = (int)wfi_clamp(THREAD_BYTES / workload->staged_bytes, 1, most_grain),
                             .packed_bytes = workload->in_bytes};
    setup->scans = scans;
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_SCANS", scans);
    wfi_define_int(defines, "WF_SPLITS_BATCHES", workload->widest_in <= 2);
}

static void tune_scan(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target;
    tune_for(true, workload, setup, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    columns_setup *setup = program->setup;
    if (setup->scans)
        WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_scan_columns", THREADS, 0, &setup->scan_columns));
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_fold_columns", THREADS, 0, &setup->fold_columns));
    return wfi_cuda_find_kernel(context, program->module, "wf_fold_level", THREADS, 0, &setup->fold_level);
}

static int64_t band_threads(const wf_columns_launch *level) {
    return level->matrices * (level->depth ? 32 : level->columns);
}

static void cut_bands(wf_columns_launch *level, int64_t wanted) {
    const int64_t depth = wfi_max(level->depth, 1), steps = wfi_divide_up(level->rows, depth);
    const int64_t bands = wfi_clamp(steps / LEAST_STEPS, 1, wanted);
    level->band_rows = wfi_max(wfi_divide_up(steps, bands), 1) * depth;
    level->bands = wfi_max(wfi_divide_up(level->rows, level->band_rows), 1);
}

/* Gives the last level, which has one band. There must be segments. */
static int lay_out(const wfi_run *run, wfi_arena *arena, wf_columns_launch levels[MOST_LEVELS]) {
    const wf_segments *segments = run->job->segmenting.segments;
    const int64_t rows = segments->length, columns = segments->step;
    const bool deep = columns <= MOST_DEEP_COLUMNS && rows * columns >= LEAST_DEEP_ITEMS;
    wf_columns_launch *level = levels;
    *level = (wf_columns_launch){.matrices = segments->count.capacity / columns,
                                 .rows = rows,
                                 .columns = columns,
                                 .item_rows = rows,
                                 .depth = deep ? (int32_t)(32 / columns) : 0};
    cut_bands(level, band_threads(level) < ENOUGH_THREADS ? WANTED_THREADS / band_threads(level) : 1);
    for (; level->bands > 1; level++) {
        level->next_level =
            wfi_arena_take(arena, segments->count.capacity * level->bands * run->program->workload.item_bytes);
        level[1] = (wf_columns_launch){.matrices = level->matrices,
                                       .rows = level->bands,
                                       .columns = columns,
                                       .item_rows = rows,
                                       .level = level->next_level};
        cut_bands(level + 1, WANTED_THREADS);
    }
    return (int)(level - levels);
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    if (run->other_count.capacity)
        lay_out(run, &arena, (wf_columns_launch[MOST_LEVELS]){0});
    return arena.used;
}

/* The kernel's launch parameter begins with `level`. */
static wf_status queue_level(wfi_cuda_call *call, const wfi_run *run, const wfi_kernel *kernel,
                             const wf_columns_launch *level) {
    const columns_setup *setup = run->program->setup;
    const wfi_grid grid = {.blocks = wfi_divide_up(band_threads(level) * level->bands, THREADS),
                           .overlaps = kernel != setup->fold_columns};
    return wfi_cuda_launch(call, kernel, grid, level, run->state);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const columns_setup *setup = run->program->setup;
    wf_columns_launch levels[MOST_LEVELS];
    const int last = lay_out(run, &(wfi_arena){call->room, 0}, levels);
    const bool needs_totals = !setup->scans || last > 0;
    for (int k = 0; needs_totals && k <= last; k++)
        WFI_TRY(queue_level(call, run, k ? setup->fold_level : setup->fold_columns, &levels[k]));
    if (!setup->scans)
        return WF_OK;
    wf_column_scan_launch launch = {.first = levels[0]};
    for (int k = 1; k <= last; k++)
        launch.upper[k - 1] =
            (wf_upper_level){levels[k].level, (uint32_t)levels[k].rows, (uint32_t)levels[k].band_rows};
    return queue_level(call, run, setup->scan_columns, &launch.first);
}

static wf_status run_levels(const wfi_run *run) {
    const wfi_scratch_need need = {.room_bytes = scratch_bytes(run)};
    return run->other_count.capacity ? wfi_run_launches(run, need, queue) : WF_OK;
}

const wfi_engine wfi_column_scan_cuda = {
    .kernel = "kernels/cuda/segments/column_folds.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(columns_setup),
    .tune = tune_scan,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_levels,
};
