/* The search engine on the CPU: threads draw ranges of the sought keys. */
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/sort.h"
#include "support/numbers.h"

enum { TILE = 1024 };

typedef struct search_setup {
    void (*search_range)(const void *state, int64_t begin, int64_t end, int64_t sorted_count);
} search_setup;

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    search_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_search_range", &setup->search_range);
}

static void search_tile(void *argument, int64_t index) {
    const wfi_run *run = argument;
    const search_setup *setup = run->program->setup;
    setup->search_range(run->state, index * TILE, wfi_min((index + 1) * TILE, run->count.capacity),
                        run->other_count.capacity);
}

static wf_status run_search(const wfi_run *run) {
    const int64_t tasks = wfi_divide_up(run->count.capacity, TILE);
    const int threads = (int)wfi_clamp(tasks / 2, 1, wfi_cpu_threads(run->context));
    wfi_cpu_log_launch(run, "wf_search_range", tasks, threads, TILE);
    wfi_pool_for(threads, tasks, search_tile, (void *)run);
    return WF_OK;
}

const wfi_engine wfi_search_cpu = {
    .kernel = "kernels/cpu/sort/search.c",
    .setup_bytes = sizeof(search_setup),
    .bind = bind,
    .run = run_search,
};
