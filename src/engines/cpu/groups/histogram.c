/* The histogram engine on the CPU. Each thread counts the tiles that it draws in a table of its own, and then the
 * tables are added up. There are only as many as the scratch allows, so very many bins leave one thread to count. */
#include "cpu/pool.h"
#include "engines/binning.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/scratch.h"
#include "kernels/cpu/groups/histogram_table.h"
#include "support/numbers.h"

#include <string.h>

enum { TILE = 64 << 10, STORE_TILE = 8 << 10, TALLY_BYTES = 8, MAX_COPIED_BYTES = 9 << 10, MAX_TABLES = 256 };
/* The scratch may have this much, and this fraction of the input. */
enum { FREE_BYTES = 3840 << 10, INPUT_SHARE = 64 };

/* The kernel's wf_histogram_kernel. */
typedef struct histogram_kernel {
    void (*count)(const void *state, int64_t begin, int64_t end, const wf_table *table);
    void (*store)(const void *state, int64_t begin, int64_t end, const char *tables, int64_t n, int64_t stride);
} histogram_kernel;

typedef struct histogram_setup {
    int tile_items;
    const histogram_kernel *kernel;
} histogram_setup;

typedef struct histogram_job {
    const wfi_run *run;
    wf_table first;
    int64_t tables, copies, copy_bytes;
    atomic_long next_table, next_item;
} histogram_job;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    histogram_setup *setup = raw;
    setup->tile_items = wfi_counts_bytes(workload) ? 4 * TILE : TILE;
    wfi_define_binning(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    histogram_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_histogram_kernel", &setup->kernel);
}

/* Gives the bytes of scratch. */
static size_t lay_out(histogram_job *job) {
    const wfi_run *run = job->run;
    const histogram_setup *setup = run->program->setup;
    const wfi_workload *workload = &run->program->workload;
    const int64_t bins = wfi_bins(run), count = run->count.capacity;
    job->first = (wf_table){.bins = bins, .total_bytes = TALLY_BYTES};
    const int64_t lines = wfi_divide_up((bins + 1) * wfi_channels(workload) * TALLY_BYTES, WFI_CACHE_LINE);
    /* An odd number of lines keeps the copies of a total in different sets of the cache. */
    job->copy_bytes = (lines | 1) * WFI_CACHE_LINE;
    job->copies = job->copy_bytes <= MAX_COPIED_BYTES && !wfi_counts_bytes(workload) ? WF_COPIES : 1;
    job->first.copy_bytes = job->copies > 1 ? job->copy_bytes : 0;
    const int64_t table_bytes = job->copies * job->copy_bytes;
    const int64_t affordable = (FREE_BYTES + count / INPUT_SHARE * workload->in_bytes) / table_bytes;
    const int64_t useful = wfi_divide_up(count, wfi_max(setup->tile_items, bins));
    job->tables = wfi_clamp(wfi_min(affordable, useful), 1, MAX_TABLES);
    if (job->tables == 1 && table_bytes > FREE_BYTES / 2)
        job->first.totals = wfi_totals_in_output(run, &job->first.total_bytes);
    job->first.is_output = job->first.totals != NULL;
    return job->first.is_output ? 0 : (size_t)(job->tables * table_bytes);
}

static size_t scratch_bytes(const wfi_run *run) {
    return lay_out(&(histogram_job){.run = run});
}

static void count_tiles(void *argument) {
    histogram_job *job = argument;
    const histogram_setup *setup = job->run->program->setup;
    const int64_t count = job->run->count.capacity, tile = setup->tile_items;
    int64_t begin = atomic_fetch_add(&job->next_item, tile);
    if (begin >= count)
        return;
    wf_table table = job->first;
    if (!table.is_output) {
        table.totals += atomic_fetch_add(&job->next_table, 1) * job->copies * job->copy_bytes;
        memset(table.totals, 0, (size_t)(job->copies * job->copy_bytes));
    }
    for (; begin < count; begin = atomic_fetch_add(&job->next_item, tile))
        setup->kernel->count(job->run->state, begin, wfi_min(begin + tile, count), &table);
}

static void store_tile(void *argument, int64_t index) {
    const histogram_job *job = argument;
    const histogram_setup *setup = job->run->program->setup;
    setup->kernel->store(job->run->state, index * STORE_TILE, wfi_min((index + 1) * STORE_TILE, job->first.bins),
                         job->first.totals, job->next_table * job->copies, job->copy_bytes);
}

static void count_and_store(const wfi_run *run, wfi_arena *arena) {
    const wfi_program *program = run->program;
    const histogram_setup *setup = program->setup;
    histogram_job job = {.run = run};
    lay_out(&job);
    if (job.first.is_output)
        memset(job.first.totals, 0,
               (size_t)(job.first.bins * wfi_channels(&program->workload) * job.first.total_bytes));
    else
        job.first.totals = arena->base;
    const int threads = wfi_cpu_threads_for(run, job.tables);
    wfi_cpu_log_launch(run, "wf_histogram_kernel", wfi_divide_up(run->count.capacity, setup->tile_items), threads,
                       setup->tile_items);
    wfi_pool_share(threads, count_tiles, &job);
    if (!job.first.is_output)
        wfi_pool_for(threads, wfi_divide_up(job.first.bins, STORE_TILE), store_tile, &job);
}

static wf_status run_histogram(const wfi_run *run) {
    return wfi_with_scratch(run, count_and_store);
}

const wfi_engine wfi_histogram_cpu = {
    .kernel = "kernels/cpu/groups/histogram.c",
    .setup_bytes = sizeof(histogram_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_histogram,
};
