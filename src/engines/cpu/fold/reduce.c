/* The reduce engine on the CPU. Tasks fold ranges whose bounds depend on the count alone, and the caller folds their
 * totals. */
#include "cpu/pool.h"
#include "engines/cpu/fold/tuning.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/views.h"
#include "engines/fold.h"
#include "support/numbers.h"

enum {
    VECTOR_BYTES = 32,
    LEAF_BYTES = 32 << 10,
    TILE_BYTES = 64 << 10,
    MAX_TASKS = 1024,
    MAX_SCRATCH_BYTES = 512 << 10
};

/* The kernel's wf_reduce_kernel. */
typedef struct reduce_kernel {
    void (*range)(const void *state, int64_t begin, int64_t end, void *total);
    void (*finish)(const void *state, void *totals, int64_t n);
} reduce_kernel;

typedef struct reduce_setup {
    int least_task_items, most_tasks;
    const reduce_kernel *kernel;
} reduce_setup;

typedef struct reduce_job {
    const wfi_run *run;
    int64_t tile;
    char *totals;
} reduce_job;

/* As many sums as stay in registers. */
static int stretches_for(int item_bytes, int lanes) {
    if (item_bytes * lanes <= 4)
        return 8;
    return item_bytes <= 16 && item_bytes * lanes <= 2 * VECTOR_BYTES ? 4 : 1;
}

/* The defines of kernels/cpu/fold/extremes.h. */
static bool define_extremes(const wfi_workload *workload, wfi_text *defines) {
    const wf_type *number = workload->fold.number, *array = workload->fold.in_array;
    const bool seeks = workload->fold.seeks && number && number->size <= sizeof(int64_t);
    wfi_define_int(defines, "WF_SEEKS", seeks);
    wfi_define_int(defines, "WF_SEEKS_POSITION", seeks && workload->fold.seeks_position);
    if (!seeks)
        return false;
    wfi_text_addf(defines, "#define WF_NUMBER %s\n", number == WF_BOOL ? "uint8_t" : number->c_name);
    wfi_define_int(defines, "WF_NUMBER_IS_REAL", number->family == WFI_FLOAT);
    wfi_define_int(defines, "WF_SEEKS_LEAST", workload->fold.seeks_least);
    wfi_define_int(defines, "WF_SEEKS_IN_ARRAY", array == number && number != WF_BOOL);
    return true;
}

int wfi_cpu_tune_reduce(const wfi_workload *workload, wfi_text *defines) {
    const int bytes = workload->item_bytes;
    /* Where grouping cannot show, a vector of narrower inputs sets the lanes, and their sums take several. */
    const int lane_bytes = workload->exact && workload->widest_in ? (int)wfi_min(workload->widest_in, bytes) : bytes;
    const int lanes = workload->commutative && bytes <= 8 ? wfi_floor_power_of_two(VECTOR_BYTES / lane_bytes) : 1;
    wfi_define_int(defines, "WF_LANES", lanes);
    wfi_define_int(defines, "WF_STRETCHES", stretches_for(bytes, lanes));
    wfi_define_int(defines, "WF_LEAF", wfi_floor_power_of_two(LEAF_BYTES / bytes));
    const wf_type *number = workload->fold.number;
    wfi_define_int(defines, "WF_PAIRS_NEIGHBOURS", !workload->commutative && number && number->family == WFI_FLOAT);
    wfi_define_int(defines, "WF_SUMS_BYTES", workload->fold.sums_bytes);
    const bool seeks = define_extremes(workload, defines);
    return wfi_floor_power_of_two(TILE_BYTES / (seeks && number ? (int)number->size : bytes));
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    reduce_setup *setup = raw;
    const wfi_cpu_views views = wfi_cpu_tune_views(workload, false, defines);
    setup->least_task_items = wfi_cpu_tune_reduce(&views.workload, defines);
    setup->most_tasks = (int)wfi_min(MAX_TASKS, MAX_SCRATCH_BYTES / workload->item_bytes);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    reduce_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_reduce_kernel", &setup->kernel);
}

/* A single total stays on the stack. */
static size_t scratch_bytes(const wfi_run *run) {
    const wfi_program *program = run->program;
    const reduce_setup *setup = program->setup;
    const int64_t count = run->count.capacity;
    const int64_t tasks = wfi_min(wfi_divide_up(count, setup->least_task_items), setup->most_tasks);
    return tasks > 1 ? (size_t)(tasks * program->workload.item_bytes) : 0;
}

static void reduce_tile(void *argument, int64_t index) {
    const reduce_job *job = argument;
    const wfi_program *program = job->run->program;
    const reduce_setup *setup = program->setup;
    const int64_t begin = index * job->tile, end = begin + wfi_min(job->tile, job->run->count.capacity - begin);
    setup->kernel->range(job->run->state, begin, end, job->totals + index * program->workload.item_bytes);
}

static wf_status run_reduce(const wfi_run *run) {
    const wfi_program *program = run->program;
    const reduce_setup *setup = program->setup;
    const int64_t count = run->count.capacity;
    _Alignas(WF_MAX_ALIGNMENT) char only_total[WF_MAX_ACCUMULATOR_BYTES];
    reduce_job job = {run, setup->least_task_items, only_total};
    int64_t tasks = count > 0;
    void *own_scratch = NULL;
    if (count > job.tile) {
        job.tile = wfi_round_up(wfi_divide_up(count, setup->most_tasks), job.tile);
        tasks = wfi_divide_up(count, job.tile);
        /* Always under the megabyte above which the context's allocator would serve. */
        if (!run->queue.scratch)
            WFI_TRY(program->backend->allocate(run->context, scratch_bytes(run), &own_scratch));
        job.totals = own_scratch ? own_scratch : run->queue.scratch;
    }
    const int threads = wfi_cpu_threads_for(run, tasks);
    wfi_cpu_log_launch(run, "wf_reduce_kernel", tasks, threads, job.tile);
    wfi_pool_for(threads, tasks, reduce_tile, &job);
    setup->kernel->finish(run->state, job.totals, tasks);
    program->backend->release(run->context, own_scratch);
    return WF_OK;
}

static const wfi_engine folding = {
    .kernel = "kernels/cpu/fold/reduce.c",
    .setup_bytes = sizeof(reduce_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_reduce,
};

static const wfi_engine *choose(const wfi_workload *workload) {
    return workload->options.reduce.sums_exactly ? &wfi_exact_sum_cpu : &folding;
}

const wfi_engine wfi_reduce_cpu = {.choose = choose};
