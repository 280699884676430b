/* Merge sort and merge on the CPU. Each task makes an equal share of a pass's output. Shares depend on the count alone,
 * so not even a comparator that is no order can tell the number of threads. */
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/sort/sorter.h"
#include "support/numbers.h"

enum { MAX_TASKS = 256, LEAST_SORTED = 2048, LEAST_MERGED_BYTES = 64 << 10 };

typedef struct merge_job {
    wfi_sorter sorter;
    int tasks, threads;
    int width;                 /* the shares in a pair of runs */
    wf_buffer from, to;        /* of this pass */
    int64_t splits[MAX_TASKS]; /* where the first run stands as each share begins */
} merge_job;

static int64_t share_begin(const merge_job *job, int64_t task) {
    return wfi_share_begin(job->sorter.count, job->tasks, task);
}

/* The whole of the two runs that a task merges part of. */
static wf_piece pair_of(const merge_job *job, int64_t task) {
    const wfi_run *run = job->sorter.run;
    const int64_t first = task - task % job->width;
    const int64_t middle = run->job->order.other ? run->count.capacity : share_begin(job, first + job->width / 2);
    return (wf_piece){share_begin(job, first), middle, middle, share_begin(job, first + job->width), middle};
}

static void split_share(void *argument, int64_t task) {
    merge_job *job = argument;
    const wf_piece pair = pair_of(job, task);
    job->splits[task] =
        job->sorter.kernel->split(job->sorter.run->state, job->from, &pair, share_begin(job, task) - pair.a);
}

static void merge_share(void *argument, int64_t task) {
    const merge_job *job = argument;
    const int64_t begin = share_begin(job, task), end = share_begin(job, task + 1), middle = pair_of(job, task).middle;
    const int64_t a = job->splits[task], a_end = (task + 1) % job->width ? job->splits[task + 1] : middle;
    const wf_piece piece = {a, a_end, middle + begin - a, middle + end - a_end, middle};
    job->sorter.kernel->merge(job->sorter.run->state, job->from, &piece, job->to);
    if (job->width == job->tasks)
        wfi_deliver_range(&job->sorter, begin, end);
}

static void merge_pairs(merge_job *job) {
    wfi_pool_for(job->threads, job->tasks, split_share, job);
    /* Runs that are not sorted can give splits that cross, which would lose items. */
    for (int task = 1; task < job->tasks; task++) {
        const int64_t before = job->splits[task - 1], share = share_begin(job, task) - share_begin(job, task - 1);
        if (task % job->width)
            job->splits[task] = wfi_clamp(job->splits[task], before, before + share);
    }
    wfi_pool_for(job->threads, job->tasks, merge_share, job);
}

static void divide_work(merge_job *job, int64_t least_share) {
    const wfi_run *run = job->sorter.run;
    job->tasks = wfi_floor_power_of_two(wfi_min(job->sorter.count / least_share, MAX_TASKS));
    job->threads = job->tasks > 1 ? (int)wfi_min(job->tasks, wfi_cpu_threads(run->context)) : 1;
    wfi_cpu_log_launch(run, "wf_kernel", job->tasks, job->threads, share_begin(job, 1));
}

static void sort_share(void *argument, int64_t task) {
    const merge_job *job = argument;
    const wfi_sorter *sorter = &job->sorter;
    const int64_t begin = share_begin(job, task), end = share_begin(job, task + 1);
    const wf_buffer run = wfi_buffer_after(sorter, job->to, begin);
    sorter->kernel->copy(sorter->run->state, (wf_buffer){0}, begin, end, run);
    sorter->kernel->merge_sort(sorter->run->state, run, wfi_buffer_after(sorter, job->from, begin), end - begin, false);
    if (job->tasks == 1)
        wfi_deliver_range(sorter, begin, end);
}

static void merge_sort(const wfi_run *run, wfi_arena *arena) {
    merge_job job;
    job.sorter = wfi_sorter_in(run, arena);
    divide_work(&job, LEAST_SORTED);
    const bool odd_passes = __builtin_ctz((unsigned)job.tasks) % 2;
    job.from = odd_passes ? job.sorter.home : job.sorter.away;
    job.to = odd_passes ? job.sorter.away : job.sorter.home;
    wfi_pool_for(job.threads, job.tasks, sort_share, &job);
    for (job.width = 2; job.width <= job.tasks; job.width *= 2) {
        const wf_buffer runs = job.to;
        job.to = job.from;
        job.from = runs;
        merge_pairs(&job);
    }
    wfi_deliver_rest(&job.sorter);
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    wfi_sorter_in(run, &arena);
    return arena.used;
}

static wf_status run_sort(const wfi_run *run) {
    return run->count.capacity ? wfi_with_scratch(run, merge_sort) : WF_OK;
}

static wf_status run_merge(const wfi_run *run) {
    const wfi_workload *workload = &run->program->workload;
    merge_job job = {.sorter = {.run = run,
                                .kernel = wfi_order_kernel(run),
                                .count = run->count.capacity + run->other_count.capacity}};
    divide_work(&job, wfi_divide_up(LEAST_MERGED_BYTES, workload->item_bytes + workload->value_bytes));
    job.width = job.tasks;
    merge_pairs(&job);
    return WF_OK;
}

const wfi_engine wfi_merge_sort_cpu = {
    .kernel = "kernels/cpu/sort/merge_sort.c",
    .setup_bytes = sizeof(wfi_order_setup),
    .bind = wfi_order_bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
};
const wfi_engine wfi_merge_cpu = {
    .kernel = "kernels/cpu/sort/merge.c",
    .setup_bytes = sizeof(wfi_order_setup),
    .bind = wfi_order_bind,
    .run = run_merge,
};
