/* Find on the CPU. Threads draw tiles in ascending order, and draw none that begins after a known hit. */
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/select.h"
#include "support/numbers.h"

enum { TILE_BYTES = 128 << 10 };

typedef struct find_setup {
    int64_t (*find_range)(const void *state, int64_t begin, int64_t end);
    void (*report)(const void *state, int64_t position);
} find_setup;

typedef struct find_job {
    const wfi_run *run;
    int64_t tile;
    _Atomic int64_t next, bound; /* the least hit so far, else the count */
} find_job;

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    find_setup *setup = program->setup;
    WFI_TRY(wfi_cpu_find_entry(program, "wf_find_range", &setup->find_range));
    return wfi_cpu_find_entry(program, "wf_report_find", &setup->report);
}

/* False if no tile was left that could matter. */
static bool search_tile(find_job *job) {
    const find_setup *setup = job->run->program->setup;
    const int64_t begin = atomic_fetch_add(&job->next, job->tile);
    int64_t bound = job->bound;
    if (begin >= bound)
        return false;
    const int64_t hit = setup->find_range(job->run->state, begin, wfi_min(begin + job->tile, bound));
    while (hit < bound && !atomic_compare_exchange_weak(&job->bound, &bound, hit)) {
    }
    return true;
}

static void search_tiles(void *job) {
    while (search_tile(job)) {
    }
}

static wf_status run_find(const wfi_run *run) {
    const find_setup *setup = run->program->setup;
    const int64_t count = run->count.capacity;
    find_job job = {run, wfi_floor_power_of_two(TILE_BYTES / wfi_cpu_item_work(&run->program->workload)), 0, count};
    search_tile(&job); /* a hit here wakes no thread */
    const int64_t tasks = wfi_divide_up(job.bound, job.tile);
    const int threads = wfi_cpu_threads_for(run, tasks - 1);
    wfi_cpu_log_launch(run, "wf_find_range", tasks, threads, job.tile);
    wfi_pool_share(threads, search_tiles, &job);
    setup->report(run->state, job.bound < count ? job.bound : -1);
    return WF_OK;
}

const wfi_engine wfi_find_cpu = {
    .kernel = "kernels/cpu/select/find.c",
    .setup_bytes = sizeof(find_setup),
    .bind = bind,
    .run = run_find,
};
