/* Reduce by index of short rows on the CPU. The counts alone cut the input into parts. Further threads share a part by
 * taking some of its bins each, which does not show in the results. */
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/row_tasks.h"
#include "engines/cpu/shared/scratch.h"
#include "engines/rows.h"
#include "kernels/cpu/groups/row_tables_calls.h"

enum { LEAST_PART_ROWS = 16384, ROWS_PER_BIN = 32, MOST_PARTS = 64, MOST_SHARES = 8, CACHED_BYTES = 256 << 10 };

typedef struct tables_setup {
    const wf_row_tables_calls *calls;
} tables_setup;

typedef struct filling {
    const wfi_run *run;
    wf_row_tables tables;
    int64_t shares; /* of each part's bins */
} filling;

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target, (void)workload, (void)setup;
    wfi_define_int(defines, "WF_CACHED_BYTES", CACHED_BYTES);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_cpu_find_entry(program, "wf_row_tables_kernel", (void *)&((tables_setup *)program->setup)->calls);
}

static wf_row_tables lay_out(const wfi_run *run, wfi_arena *arena) {
    const int64_t row_length = run->job->row_length, bins = run->job->out->count.capacity / row_length;
    const int64_t parts = wfi_clamp(run->count.capacity / wfi_max(LEAST_PART_ROWS, ROWS_PER_BIN * bins), 1, MOST_PARTS);
    wf_row_tables tables = {.state = run->state, .row_length = row_length, .bins = bins, .parts = parts};
    tables.lengths = wfi_arena_take(arena, parts * bins * (int64_t)sizeof *tables.lengths);
    tables.subtotals = wfi_arena_take(arena, parts * bins * row_length * run->program->workload.subtotal_bytes);
    return tables;
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(run, &arena);
    return arena.used;
}

static void fill(void *argument, int64_t task) {
    const filling *job = argument;
    const wf_row_tables *tables = &job->tables;
    const tables_setup *setup = job->run->program->setup;
    const int64_t count = job->run->count.capacity, part = task / job->shares, share = task % job->shares;
    setup->calls->fill(
        tables, part, wfi_share_begins(count, tables->parts, part), wfi_share_begins(count, tables->parts, part + 1),
        wfi_share_begins(tables->bins, job->shares, share), wfi_share_begins(tables->bins, job->shares, share + 1));
}

static void reduce(const wfi_run *run, wfi_arena *arena) {
    const tables_setup *setup = run->program->setup;
    filling job = {run, lay_out(run, arena), 1};
    const wf_row_tables *tables = &job.tables;
    const int threads = wfi_cpu_threads_for(run, tables->parts * MOST_SHARES);
    job.shares = wfi_max(threads / tables->parts, 1);
    wfi_cpu_log_launch(run, "wf_fill", tables->parts * job.shares, threads, run->count.capacity / tables->parts);
    wfi_pool_for(threads, tables->parts * job.shares, fill, &job);
    wfi_run_row_tasks(run, (wfi_row_tasks){"wf_finish", setup->calls->finish, tables, tables->bins,
                                           tables->bins * tables->parts, tables->row_length, tables->row_length});
}

static wf_status run_tables(const wfi_run *run) {
    return run->job->out->count.capacity ? wfi_with_scratch(run, reduce) : WF_OK;
}

const wfi_engine wfi_row_tables_cpu = {
    .kernel = "kernels/cpu/groups/row_tables.c",
    .setup_bytes = sizeof(tables_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_tables,
};
