/* Reduce by index on the CPU. The tasks' bounds follow from the count, the types and the number of bins. */
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/scratch.h"
#include "engines/groups.h"
#include "kernels/common/index_tables.h"
#include "support/numbers.h"

enum { LEAST_PART = 16384, ITEMS_PER_BIN = 32, MOST_PARTS = 128 };

typedef struct by_index_setup {
    void (*fill_table)(const void *state, int64_t begin, int64_t end, int64_t bins, char *table);
    void (*fold_tables)(const void *state, const char *tables, int64_t parts, int64_t bins);
} by_index_setup;

typedef struct by_index_job {
    const wfi_run *run;
    wf_tables tables;
    int64_t part_items;
    char *scratch;
} by_index_job;

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target, (void)setup;
    wfi_define_indexing(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    by_index_setup *setup = program->setup;
    WFI_TRY(wfi_cpu_find_entry(program, "wf_fill_table", &setup->fill_table));
    return wfi_cpu_find_entry(program, "wf_fold_tables", &setup->fold_tables);
}

static wf_tables tables_of(const wfi_run *run) {
    const wfi_workload *workload = &run->program->workload;
    const int64_t bins = run->other_count.capacity;
    return (wf_tables){bins, wf_table_bytes(wfi_max(bins, 1), workload->subtotal_bytes),
                       (int32_t)wfi_clamp(ITEMS_PER_BIN * bins, LEAST_PART, INT32_MAX), MOST_PARTS,
                       workload->extra_bytes[WFI_BIN]};
}

static size_t scratch_bytes(const wfi_run *run) {
    const wf_tables tables = tables_of(run);
    const int64_t parts = wf_table_parts(&tables, run->count.capacity);
    /* Fewer results may have more tables. */
    const int64_t most = (7 << 19) + run->count.capacity * tables.index_bytes / 64;
    return run->job->out->count.capacity
               ? (size_t)wfi_max(parts * tables.table_bytes, run->other_count.address ? most : 0)
               : 0;
}

static void fill_part(void *argument, int64_t part) {
    const by_index_job *job = argument;
    const wfi_run *run = job->run;
    const by_index_setup *setup = run->program->setup;
    const int64_t begin = part * job->part_items, end = wfi_min(begin + job->part_items, run->count.capacity);
    setup->fill_table(run->state, begin, end, job->tables.bins, job->scratch + part * job->tables.table_bytes);
}

static void reduce(const wfi_run *run, wfi_arena *arena) {
    const by_index_setup *setup = run->program->setup;
    by_index_job job = {.run = run, .tables = tables_of(run), .scratch = arena->base};
    const int64_t parts = wf_table_parts(&job.tables, run->count.capacity);
    const int threads = wfi_cpu_threads_for(run, parts);
    job.part_items = wfi_divide_up(run->count.capacity, parts);
    wfi_cpu_log_launch(run, "wf_fill_table", parts, threads, job.part_items);
    wfi_pool_for(threads, parts, fill_part, &job);
    setup->fold_tables(run->state, job.scratch, parts, job.tables.bins);
}

static wf_status run_by_index(const wfi_run *run) {
    return run->job->out->count.capacity ? wfi_with_scratch(run, reduce) : WF_OK;
}

const wfi_engine wfi_by_index_cpu = {
    .kernel = "kernels/cpu/groups/by_index.c",
    .setup_bytes = sizeof(by_index_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_by_index,
};
