/* The exact sum on the CPU. Each thread tallies the tiles that it draws, and adds that to the call's tally. */
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/fold.h"
#include "support/numbers.h"

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>

enum { TILE = 1 << 15 };

/* The kernel's wf_exact_sum_kernel. */
typedef struct sum_kernel {
    void (*range)(const void *state, int64_t begin, int64_t end, wf_limb_tally *tally);
    void (*finish)(const void *state, wf_limb_tally *tally);
} sum_kernel;

typedef struct sum_setup {
    const sum_kernel *kernel;
} sum_setup;

typedef struct sum_job {
    const wfi_run *run;
    const sum_kernel *kernel;
    _Atomic int64_t next;
    pthread_mutex_t lock;
    wf_limb_tally tally;
} sum_job;

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    sum_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_exact_sum_kernel", &setup->kernel);
}

static void tally_tiles(void *argument) {
    sum_job *job = argument;
    const int64_t count = job->run->count.capacity;
    wf_limb_tally own = {0};
    for (int64_t begin; (begin = atomic_fetch_add(&job->next, TILE)) < count;)
        job->kernel->range(job->run->state, begin, wfi_min(begin + TILE, count), &own);
    pthread_mutex_lock(&job->lock);
    for (int j = 0; j < WF_LIMBS; j++)
        job->tally.limbs[j] += own.limbs[j];
    job->tally.seen |= own.seen;
    pthread_mutex_unlock(&job->lock);
}

static wf_status run_sum(const wfi_run *run) {
    const sum_setup *setup = run->program->setup;
    sum_job job = {.run = run, .kernel = setup->kernel, .lock = PTHREAD_MUTEX_INITIALIZER};
    const int64_t tasks = wfi_divide_up(run->count.capacity, TILE);
    const int threads = wfi_cpu_threads_for(run, tasks);
    wfi_cpu_log_launch(run, "wf_exact_sum_kernel", tasks, threads, TILE);
    /* The cuts are exact only when rounding to nearest, with subnormals. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    wfi_pool_share(threads, tally_tiles, &job);
    job.kernel->finish(run->state, &job.tally);
    fesetenv(&callers);
    return WF_OK;
}

const wfi_engine wfi_exact_sum_cpu = {
    .kernel = "kernels/cpu/fold/exact_sum.c",
    .setup_bytes = sizeof(sum_setup),
    .bind = bind,
    .run = run_sum,
};
