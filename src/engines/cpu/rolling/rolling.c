/* A rolling fold on the CPU. Threads mark any ragged segments, total the tiles that some window holds whole, and then
 * take the parts in any order. */
#include "engines/rolling.h"

#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/scratch.h"
#include "engines/cpu/shared/views.h"
#include "kernels/cpu/rolling/rolling_calls.h"
#include "support/numbers.h"

#include <string.h>

enum { PART_BYTES = 32 << 10, MOST_TILE_ROWS = 2048, LEAST_STRIP_ROWS = 64, MARKED_ROWS = 16 };
/* A column by time is read alone, and its neighbours should still find those lines in the cache. */
enum { MOST_ROWS_OF_ONE_COLUMN = 256 };
/* Doubling makes two passes for each bit of the window, so it serves only windows up to this reach, and items that
 * vectors hold. */
enum { HALO_ITEMS = 255, MOST_DOUBLED_BYTES = 8 };
enum { TASK_ITEMS = 1 << 15, TASK_SEGMENTS = 1 << 13 };

typedef struct rolling_setup {
    int part_items, strip_items, tile_rows; /* the most of each */
    const wf_rolling_calls *kernel;
} rolling_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    rolling_setup *setup = raw;
    const bool by_time = wfi_rolls_by_time(workload), in_columns = workload->segment_kind == WFI_COLUMNS;
    const int fitting = wfi_floor_power_of_two(PART_BYTES / workload->item_bytes);
    setup->tile_rows = (int)wfi_min(fitting, by_time && in_columns ? MOST_ROWS_OF_ONE_COLUMN : MOST_TILE_ROWS);
    setup->part_items = in_columns && !by_time ? fitting : setup->tile_rows;
    setup->strip_items = in_columns && !by_time ? (int)wfi_max(fitting / LEAST_STRIP_ROWS, 1) : 1;
    wfi_cpu_tune_views(workload, false, defines);
    wfi_define_rolling(workload, MARKED_ROWS, defines);
    wfi_define_int(defines, "WF_TILE_ROWS", setup->tile_rows);
    wfi_define_int(defines, "WF_PART_ITEMS", setup->part_items);
    wfi_define_int(defines, "WF_STRIP_ITEMS", setup->strip_items);
    wfi_define_int(defines, "WF_HALO_ITEMS", !by_time && workload->item_bytes <= MOST_DOUBLED_BYTES ? HALO_ITEMS : 0);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    rolling_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_rolling_kernel", &setup->kernel);
}

static wf_parts lay_out(const wfi_run *run, wfi_arena *arena) {
    const rolling_setup *setup = run->program->setup;
    wf_parts all = {.lines = wfi_lines_of(run)};
    wf_lines *lines = &all.lines;
    all.height = run->count.capacity / lines->width;
    all.strip_width = wfi_min(lines->width, setup->strip_items);
    all.strips = wfi_divide_up(lines->width, all.strip_width);
    lines->tile_step = wfi_min(setup->part_items / all.strip_width, setup->tile_rows);
    all.tiles = wfi_divide_up(all.height, lines->tile_step);
    if (run->program->workload.segment_kind == WFI_RAGGED) {
        lines->marks = wfi_arena_take(arena, wfi_divide_up(all.height, MARKED_ROWS) * (int64_t)sizeof(uint32_t));
        lines->heads = wfi_arena_take(arena, all.tiles * (int64_t)sizeof(int64_t));
    }
    const int64_t held_tiles = wfi_min(lines->reach / lines->tile_step, all.tiles - 1);
    all.levels = held_tiles > 0 ? wfi_floor_log2(held_tiles) + 1 : 0;
    all.totals =
        wfi_arena_take(arena, wf_nodes_below(&all, all.levels) * lines->width * run->program->workload.item_bytes);
    return all;
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(run, &arena);
    return arena.used;
}

typedef enum phase { MARKING, TOTALLING, JOINING, ROLLING } phase;

typedef struct phase_job {
    const wfi_run *run;
    const wf_parts *all;
    phase phase;
    int level;
    int64_t count, share; /* of the segments, parts or nodes: all, and a task's */
} phase_job;

static void do_share(void *argument, int64_t task) {
    const phase_job *job = argument;
    const wf_rolling_calls *kernel = ((const rolling_setup *)job->run->program->setup)->kernel;
    const void *state = job->run->state;
    const int64_t first = task * job->share, end = wfi_min(first + job->share, job->count);
    if (job->phase == MARKING)
        kernel->mark_segments(state, job->all, first, end, job->count);
    else if (job->phase == JOINING)
        kernel->join_totals(state, job->all, first, end, job->level);
    else
        (job->phase == TOTALLING ? kernel->total_parts : kernel->roll_parts)(state, job->all, first, end);
}

static void share_out(phase_job job) {
    const int64_t tasks = wfi_divide_up(job.count, job.share);
    const int threads = wfi_cpu_threads_for(job.run, tasks);
    if (job.phase == ROLLING)
        wfi_cpu_log_launch(job.run, "wf_roll_parts", tasks, threads, job.all->lines.tile_step * job.all->strip_width);
    wfi_pool_for(threads, tasks, do_share, &job);
}

static void roll(const wfi_run *run, wfi_arena *arena) {
    const wf_parts all = lay_out(run, arena);
    const wf_lines *lines = &all.lines;
    if (lines->marks) {
        memset(lines->marks, 0, (size_t)((char *)(lines->heads + all.tiles) - (char *)lines->marks));
        share_out((phase_job){run, &all, MARKING, .count = run->other_count.capacity, .share = TASK_SEGMENTS});
    }
    const int64_t parts = all.tiles * all.strips;
    const int64_t share = wfi_divide_up(TASK_ITEMS, wfi_min(lines->tile_step, all.height) * all.strip_width);
    if (all.levels)
        share_out((phase_job){run, &all, TOTALLING, .count = parts, .share = share});
    for (int level = 1; level < all.levels; level++)
        share_out((phase_job){run, &all, JOINING, level, (all.tiles >> level) * all.strips,
                              wfi_divide_up(TASK_SEGMENTS, all.strip_width)});
    share_out((phase_job){run, &all, ROLLING, .count = parts, .share = share});
}

static wf_status run_rolling(const wfi_run *run) {
    return run->count.capacity ? wfi_with_scratch(run, roll) : WF_OK;
}

const wfi_engine wfi_rolling_cpu = {
    .kernel = "kernels/cpu/rolling/rolling.c",
    .setup_bytes = sizeof(rolling_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_rolling,
    .needs_disjoint = wfi_refuses_overlaps,
};
