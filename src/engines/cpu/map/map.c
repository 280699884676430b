/* The map engine on the CPU. */
#include "engines/map.h"
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/map/tiling.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/views.h"
#include "support/log.h"
#include "support/numbers.h"

enum { BLOCK_BYTES = 512, TILE_BYTES = 512 << 10, TASKS_PER_THREAD = 8, SAMPLE_SHARE = 16 };
static const double milliseconds_per_thread = 0.025;

/* The kernel's wf_map_kernel. */
typedef struct map_kernel {
    void (*range)(const void *state, int64_t begin, int64_t end, bool large);
    void (*patch)(const void *state, wf_patch patch, bool streaming);
} map_kernel;

typedef struct map_setup {
    int block_items; /* streamed together */
    int most_task_items;
    int patch_items; /* 0 if it takes no patches */
    const map_kernel *kernel;
} map_setup;

typedef struct map_job {
    const map_kernel *kernel;
    const void *state;
    int64_t begin, end, tile;
    bool large;
    wfi_tiling tiling;
} map_job;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    map_setup *setup = raw;
    const wfi_cpu_views views = wfi_cpu_tune_views(workload, true, defines);
    const bool has_nd_arrays = workload->nd.in_bytes || workload->nd.out_bytes;
    setup->block_items = (int)wfi_max(wfi_floor_power_of_two(BLOCK_BYTES / wfi_max(workload->widest_out, 1)), 16);
    setup->most_task_items = wfi_floor_power_of_two(TILE_BYTES / wfi_cpu_item_work(workload));
    setup->patch_items = has_nd_arrays && views.copies && !workload->options.map.looks_back ? views.items : 0;
    wfi_cpu_define_block(workload, setup->block_items, defines);
    wfi_define_int(defines, "WF_COMBINES_F16", workload->combines_f16);
    wfi_define_int(defines, "WF_LOOKS_BACK", workload->options.map.looks_back);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    map_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_map_kernel", &setup->kernel);
}

static void map_tile(void *argument, int64_t index) {
    const map_job *job = argument;
    const int64_t begin = job->begin + index * job->tile;
    job->kernel->range(job->state, begin, begin + wfi_min(job->tile, job->end - begin), job->large);
}

static void map_patch(void *argument, int64_t index) {
    const map_job *job = argument;
    job->kernel->patch(job->state, wfi_patch_at(&job->tiling, index), false);
}

/* Few items may still be much work, as when each stands for a row. So this maps a sample, and times it. */
static int threads_by_sample(map_job *job, int most) {
    const double start = wfi_milliseconds();
    job->begin = wfi_divide_up(job->end, SAMPLE_SHARE);
    if (job->begin > 32) /* keeps the rest aligned for vectors */
        job->begin = wfi_round_up(job->begin, 64);
    job->kernel->range(job->state, 0, job->begin, false);
    const double rest = (wfi_milliseconds() - start) * (double)(job->end - job->begin) / (double)job->begin;
    return (int)wfi_clamp((int64_t)(rest / milliseconds_per_thread), 1, wfi_min(most, job->end - job->begin));
}

static wf_status run_map(const wfi_run *run) {
    const map_setup *setup = run->program->setup;
    map_job job = {.kernel = setup->kernel,
                   .state = run->state,
                   .end = run->count.capacity,
                   .large = wfi_cpu_output_is_large(run)};
    const int most = wfi_cpu_threads(run->context);
    int threads = wfi_cpu_threads_for(run, job.end);
    if (setup->patch_items && wfi_plan_tiling(run, setup->patch_items, &job.tiling)) {
        wfi_cpu_log_launch(run, "wf_map_kernel", job.tiling.patches, threads, setup->patch_items);
        wfi_pool_for(threads, job.tiling.patches, map_patch, &job);
        return WF_OK;
    }
    if (threads == 1 && most > 1 && job.end > 2)
        threads = threads_by_sample(&job, most);

    const int64_t items = job.end - job.begin;
    job.tile = wfi_max(items, 1);
    if (threads > 1) {
        job.tile = wfi_floor_power_of_two(wfi_min(items / threads / TASKS_PER_THREAD, setup->most_task_items));
        job.large &= job.tile >= setup->block_items;
    }
    const int64_t tasks = wfi_divide_up(items, job.tile);
    wfi_cpu_log_launch(run, "wf_map_kernel", tasks, threads, job.tile);
    wfi_pool_for(threads, tasks, map_tile, &job);
    return WF_OK;
}

const wfi_engine wfi_map_cpu = {
    .kernel = "kernels/cpu/map/map.c",
    .setup_bytes = sizeof(map_setup),
    .tune = tune,
    .bind = bind,
    .run = run_map,
};
