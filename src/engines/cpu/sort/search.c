/* The search engine on the CPU: threads draw ranges of the sought keys. */
#include "cpu/cpu.h"
#include "cpu/module.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "engines/sort.h"
#include "support/numbers.h"

enum { TILE = 1024 };

typedef void search_range(const void *state, int64_t begin, int64_t end, int64_t sorted_count);

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_module_symbol(program->module, "wf_search_range", &program->entries[0]);
}

static void search_tile(void *argument, int64_t index) {
    const wfi_run *run = argument;
    search_range *kernel = (search_range *)run->program->entries[0];
    kernel(run->state, index * TILE, wfi_min((index + 1) * TILE, run->count.capacity), run->other_count.capacity);
}

static wf_status run_search(const wfi_run *run) {
    const int64_t tasks = wfi_divide_up(run->count.capacity, TILE);
    const int threads = (int)wfi_clamp(tasks / 2, 1, wfi_cpu_threads(run->context));
    wfi_cpu_log_launch(run, "wf_search_range", tasks, threads, TILE);
    wfi_pool_for(threads, tasks, search_tile, (void *)run);
    return WF_OK;
}

const wfi_engine wfi_search_cpu = {.kernel = "kernels/cpu/sort/search.c", .bind = bind, .run = run_search};
