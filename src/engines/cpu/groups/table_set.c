#include "engines/cpu/groups/table_set.h"

#include "cpu/cpu.h"
#include "cpu/pool.h"

enum { TASK_BYTES = 8 << 10, BYTES_PER_THREAD = 128 << 10 };

typedef struct store_job {
    const wfi_run *run;
    const wf_table_calls *calls;
    const wf_tables *tables;
    int64_t bins, task_bins;
} store_job;

/* An odd number of lines keeps one bin of successive tables in different sets of the cache. */
int64_t wfi_table_bytes(const wf_table_calls *calls, int64_t bins) {
    const int64_t bytes = (bins + WF_SPARE_BINS) * calls->bin_bytes * (bins <= calls->copied_bins ? WF_COPIES : 1);
    return (wfi_divide_up(bytes, WFI_SCRATCH_ALIGNMENT) | 1) * WFI_SCRATCH_ALIGNMENT;
}

static void store_some(void *argument, int64_t index) {
    const store_job *job = argument;
    const int64_t begin = index * job->task_bins;
    job->calls->store(job->run->state, job->tables, begin, wfi_min(begin + job->task_bins, job->bins));
}

void wfi_store_tables(const wfi_run *run, const wf_table_calls *calls, const wf_tables *tables, int64_t bins) {
    store_job job = {run, calls, tables, bins, wfi_floor_power_of_two(TASK_BYTES / calls->bin_bytes)};
    const int64_t tasks = wfi_divide_up(bins, job.task_bins);
    const int64_t useful = wfi_min(tasks, tables->count * tables->stride / BYTES_PER_THREAD);
    wfi_pool_for(useful > 1 ? (int)wfi_min(useful, wfi_cpu_threads(run->context)) : 1, tasks, store_some, &job);
}
