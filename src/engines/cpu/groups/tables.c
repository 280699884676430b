/* While a table of all the bins fits the cache, each part of the input gets one, and they are joined in order. Past
 * that, see buckets.c. */
#include "engines/cpu/groups/tables.h"

#include "cpu/pool.h"
#include "engines/cpu/groups/buckets.h"
#include "engines/cpu/shared/launch.h"

#include <stdatomic.h>

enum { MOST_TABLE_BYTES = 2 << 20, MOST_PARTS = 128, PARTS_PER_DRAW = 4 };
/* A table costs about as much as an item a bin. The first few, which give threads work, may cost more. */
enum { FEW_PARTS = 16, ITEMS_PER_BIN_OF_FEW = 4, ITEMS_PER_BIN = 32 };
/* The tables may take this much, and this fraction of the input. */
enum { FREE_BYTES = 3584 << 10, INPUT_SHARE = 4 };

typedef struct tables_job {
    const wfi_run *run;
    const wf_table_calls *calls;
    wf_tables tables;
    int64_t part_items;
    atomic_long next_table, next_item;
} tables_job;

static const wf_table_calls *calls_of(const wfi_run *run) {
    return ((const wfi_tables_setup *)run->program->setup)->calls;
}

wf_status wfi_bind_tables(wf_context *context, wfi_program *program) {
    (void)context;
    wfi_tables_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_tables_kernel", &setup->calls);
}

static int64_t most_bins(const wf_table_calls *calls) {
    return MOST_TABLE_BYTES / calls->bin_bytes;
}

static int64_t affordable_bytes(const wfi_run *run) {
    const wfi_workload *workload = &run->program->workload;
    return FREE_BYTES + run->count.capacity / INPUT_SHARE * wfi_max(workload->in_bytes + workload->nd.in_bytes, 1);
}

static int64_t most_parts(const wfi_run *run) {
    const int64_t count = run->count.capacity;
    return wfi_max(wfi_min(count / calls_of(run)->least_part, MOST_PARTS), wfi_least_tables(count));
}

/* Powers of two and multiples of FEW_PARTS share out evenly among the usual numbers of threads. */
static int64_t choose_parts(const wfi_run *run, const wf_tables *tables) {
    const int64_t items_per_bin = run->count.capacity / wfi_max(tables->bins, 1);
    const int64_t worthwhile =
        wfi_max(wfi_min(items_per_bin / ITEMS_PER_BIN_OF_FEW, FEW_PARTS), items_per_bin / ITEMS_PER_BIN);
    const int64_t parts = wfi_min(wfi_min(worthwhile, affordable_bytes(run) / tables->stride), most_parts(run));
    return wfi_max(parts < FEW_PARTS ? wfi_floor_power_of_two(parts) : parts / FEW_PARTS * FEW_PARTS,
                   wfi_least_tables(run->count.capacity));
}

size_t wfi_tables_scratch_bytes(const wfi_run *run, int64_t bins) {
    const wf_table_calls *calls = calls_of(run);
    const int64_t widest = wfi_max(wfi_table_bytes(calls, wfi_min(bins, most_bins(calls))),
                                   wfi_table_bytes(calls, wfi_min(bins, calls->copied_bins)));
    const int64_t bytes = wfi_min(most_parts(run) * widest, affordable_bytes(run));
    return (size_t)(bins <= most_bins(calls) ? bytes : wfi_max(bytes, wfi_buckets_scratch_bytes(run, calls, bins)));
}

static char *new_table(const tables_job *job, int64_t index) {
    char *table = job->tables.first + index * job->tables.stride;
    job->calls->clear(job->run->state, table, job->tables.bins);
    return table;
}

static void enter_from(const tables_job *job, char *table, int64_t begin) {
    job->calls->enter_items(job->run->state, table, job->tables.bins, begin,
                            wfi_min(begin + job->part_items, job->run->count.capacity));
}

static void enter_part(void *argument, int64_t part) {
    const tables_job *job = argument;
    enter_from(job, new_table(job, part), part * job->part_items);
}

static void enter_drawn_items(void *argument) {
    tables_job *job = argument;
    char *table = NULL;
    for (int64_t begin; (begin = atomic_fetch_add(&job->next_item, job->part_items)) < job->run->count.capacity;) {
        if (!table)
            table = new_table(job, atomic_fetch_add(&job->next_table, 1));
        enter_from(job, table, begin);
    }
}

void wfi_tabulate(const wfi_run *run, int64_t bins, char *scratch) {
    const wf_table_calls *calls = calls_of(run);
    if (bins > most_bins(calls)) {
        wfi_tabulate_by_buckets(run, calls, bins, scratch);
        return;
    }
    const int64_t count = run->count.capacity;
    tables_job job = {
        .run = run, .calls = calls, .tables = {.first = scratch, .stride = wfi_table_bytes(calls, bins), .bins = bins}};
    const int64_t parts = choose_parts(run, &job.tables);
    const int threads = wfi_cpu_threads_for(run, parts);
    job.part_items = wfi_divide_up(count, parts);
    wfi_cpu_log_launch(run, "wf_tables_kernel", parts, threads, job.part_items);
    if (calls->in_any_order && parts > threads && wfi_least_tables(count) == 1) { /* a table for each thread will do */
        job.part_items = wfi_min(job.part_items, (int64_t)PARTS_PER_DRAW * calls->least_part);
        wfi_pool_share(threads, enter_drawn_items, &job);
        job.tables.count = job.next_table;
    } else {
        wfi_pool_for(threads, parts, enter_part, &job);
        job.tables.count = parts;
    }
    wfi_store_tables(run, calls, &job.tables, bins);
}
