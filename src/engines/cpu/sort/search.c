/* The search engine on the CPU. */
#include "engines/cpu/sort/search.h"

#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/sort.h"
#include "support/numbers.h"

enum { TILE = 1024 };

typedef struct search_job {
    const wfi_run *run;
    int64_t sought_count, sorted_count;
} search_job;

wf_status wfi_cpu_bind_search(wf_context *context, wfi_program *program) {
    (void)context;
    wfi_cpu_search *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_search_range", &setup->search_range);
}

static void search_tile(void *argument, int64_t index) {
    const search_job *job = argument;
    const wfi_cpu_search *setup = job->run->program->setup;
    setup->search_range(job->run->state, index * TILE, wfi_min((index + 1) * TILE, job->sought_count),
                        job->sorted_count, job->run->job->order.k);
}

wf_status wfi_cpu_run_search(const wfi_run *run, int64_t sought_count, int64_t sorted_count) {
    const int64_t tasks = wfi_divide_up(sought_count, TILE);
    const int threads = (int)wfi_clamp(tasks / 2, 1, wfi_cpu_threads(run->context));
    wfi_cpu_log_launch(run, "wf_search_range", tasks, threads, TILE);
    wfi_pool_for(threads, tasks, search_tile, &(search_job){run, sought_count, sorted_count});
    return WF_OK;
}

static wf_status run_search(const wfi_run *run) {
    return wfi_cpu_run_search(run, run->count.capacity, run->other_count.capacity);
}

const wfi_engine wfi_search_cpu = {
    .kernel = "kernels/cpu/sort/search.c",
    .setup_bytes = sizeof(wfi_cpu_search),
    .bind = wfi_cpu_bind_search,
    .run = run_search,
};
