#include "engines/cpu/shared/row_tasks.h"

#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "support/numbers.h"

/* A row costs a cache line, however short it is. */
enum { TASK_BYTES = 256 << 10, LEAST_ROW_BYTES = 64 };

typedef struct sharing {
    wfi_row_tasks tasks;
    int64_t strips, shares;
} sharing;

static void run_task(void *argument, int64_t index) {
    const sharing *shared = argument;
    const wfi_row_tasks *tasks = &shared->tasks;
    const int64_t share = index / shared->strips, column = index % shared->strips * tasks->most_columns;
    tasks->work(tasks->argument, wfi_share_begins(tasks->units, shared->shares, share),
                wfi_share_begins(tasks->units, shared->shares, share + 1), column,
                wfi_min(tasks->columns - column, tasks->most_columns));
}

void wfi_run_row_tasks(const wfi_run *run, wfi_row_tasks tasks) {
    if (!tasks.units)
        return;
    const int64_t item_bytes = run->program->workload.item_bytes;
    const int64_t strip_bytes = wfi_max(wfi_min(tasks.columns, tasks.most_columns) * item_bytes, LEAST_ROW_BYTES);
    const int64_t wanted = tasks.rows / wfi_divide_up(TASK_BYTES, strip_bytes);
    sharing shared = {tasks, wfi_divide_up(tasks.columns, tasks.most_columns),
                      wfi_clamp(wanted, 1, wfi_min(tasks.units, INT32_MAX))};
    const int64_t count = shared.strips * shared.shares;
    const int64_t worthwhile = wanted ? count : shared.strips * tasks.rows * strip_bytes / TASK_BYTES;
    const int threads = (int)wfi_clamp(worthwhile, 1, wfi_cpu_threads(run->context));
    wfi_cpu_log_launch(run, tasks.name, count, threads, tasks.units / shared.shares);
    wfi_pool_for(threads, count, run_task, &shared);
}
