/* Top-k on the CPU. A sample gives a limit that a little over k keys should meet. Tasks keep the entries that do, each
 * in a room of its own, and those are sorted. If they are too few, which is rare, it starts again without a limit. */
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/sort/sorter.h"
#include "support/numbers.h"

enum { MAX_TASKS = 64, LEAST_SHARE = 32 << 10, SLACK = 512, MAX_PRUNED_ROOM = 1 << 30 };

typedef struct top_k_job {
    wfi_sorter sorter;
    int tasks;
    int64_t room; /* of each task, at home */
    wf_wide_image limit;
    int64_t kept[MAX_TASKS + 1]; /* by each task, and then by those before it */
} top_k_job;

/* The rooms together hold `sorter.count` entries, which never falls as the input grows. */
static top_k_job job_in(const wfi_run *run, wfi_arena *arena) {
    const int64_t count = run->count.capacity, pruned_room = 2 * run->job->order.k + SLACK;
    top_k_job job = {wfi_sorter_of(run), .tasks = (int)wfi_clamp(count / LEAST_SHARE, 1, MAX_TASKS)};
    wfi_sorter *sorter = &job.sorter;
    sorter->count = count + MAX_TASKS;
    if (pruned_room <= MAX_PRUNED_ROOM)
        sorter->count = wfi_min(sorter->count, job.tasks * pruned_room);
    sorter->home = (wf_buffer){wfi_take_staggered(arena, sorter->count * sorter->key_bytes),
                               wfi_take_staggered(arena, sorter->count * sorter->carried_bytes)};
    sorter->away = (wf_buffer){wfi_take_staggered(arena, sorter->count * sorter->key_bytes),
                               wfi_take_staggered(arena, sorter->count * sorter->carried_bytes)};
    sorter->working = wfi_take_staggered(arena, wfi_radix_working_bytes(sorter));
    sorter->delivery.values = true;
    return job;
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    job_in(run, &arena);
    return arena.used;
}

static void filter_share(void *argument, int64_t task) {
    top_k_job *job = argument;
    const wfi_sorter *sorter = &job->sorter;
    const wfi_run *run = sorter->run;
    job->kept[task + 1] =
        sorter->kernel->filter(run->state, sorter->in, wfi_share_begin(run->count.capacity, job->tasks, task),
                               wfi_share_begin(run->count.capacity, job->tasks, task + 1), &job->limit,
                               run->job->order.k, wfi_buffer_after(sorter, sorter->home, task * job->room),
                               wfi_buffer_after(sorter, sorter->away, task * job->room), job->room);
}

static int64_t filter(top_k_job *job, int threads, wf_wide_image limit) {
    job->limit = limit;
    wfi_pool_for(threads, job->tasks, filter_share, job);
    for (int task = 0; task < job->tasks; task++)
        job->kept[task + 1] += job->kept[task];
    return job->kept[job->tasks];
}

static void collect_share(void *argument, int64_t task) {
    const top_k_job *job = argument;
    const wfi_sorter *sorter = &job->sorter;
    const int64_t begin = task * job->room, kept = job->kept[task + 1] - job->kept[task];
    sorter->kernel->copy(sorter->run->state, sorter->home, begin, begin + kept,
                         wfi_buffer_after(sorter, sorter->away, job->kept[task]));
}

static void top_k(const wfi_run *run, wfi_arena *arena) {
    top_k_job job = job_in(run, arena);
    wfi_sorter *sorter = &job.sorter;
    const int64_t k = wfi_min(run->job->order.k, run->count.capacity);
    const int threads = (int)wfi_min(job.tasks, wfi_cpu_threads(run->context));
    job.tasks = threads; /* and no more, since each room touches pages of its own */
    job.room = sorter->count / job.tasks;
    if (sorter->count < run->count.capacity + MAX_TASKS)
        job.room = wfi_min(job.room, MAX_PRUNED_ROOM);
    wfi_cpu_log_launch(run, "wf_kernel", job.tasks, threads, run->count.capacity / job.tasks);
    wf_wide_image limit;
    sorter->kernel->estimate(run->state, run->count.capacity, k, sorter->home, sorter->away, sorter->count, &limit);
    if (filter(&job, threads, limit) < k)
        filter(&job, threads, ~(wf_wide_image)0);
    wfi_pool_for(threads, job.tasks, collect_share, &job);
    sorter->in = sorter->away;
    sorter->count = job.kept[job.tasks];
    wfi_radix_sort(sorter, sorter->home);
    sorter->count = k;
    wfi_deliver_rest(sorter);
}

static wf_status run_top_k(const wfi_run *run) {
    const int64_t count = run->count.capacity, k = run->job->order.k;
    if (count && k)
        WFI_TRY(wfi_with_scratch(run, top_k));
    wfi_order_kernel(run)->pad(run->state, count, k);
    return WF_OK;
}

const wfi_engine wfi_top_k_cpu = {
    .kernel = "kernels/cpu/sort/top_k.c",
    .setup_bytes = sizeof(wfi_order_setup),
    .tune = wfi_order_tune,
    .bind = wfi_order_bind,
    .scratch_bytes = scratch_bytes,
    .run = run_top_k,
};
