/* The map engine on the CPU. */
#include "engines/map.h"
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "cpu/views.h"
#include "engines/cpu/map/tiling.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/views.h"
#include "support/log.h"
#include "support/numbers.h"

enum { BLOCK_BYTES = 512, TILE_BYTES = 512 << 10, TASKS_PER_THREAD = 8, SAMPLE_SHARE = 16 };
enum { MOST_UNSAMPLED_ITEMS = 16384 };
static const double milliseconds_per_thread = 0.025;

/* The kernel's wf_map_kernel. */
typedef struct map_kernel {
    int64_t (*range)(const void *state, int64_t begin, int64_t end, bool large);
    void (*packs)(const void *state, const wf_patch *patch, wf_rows in, wf_rows out, bool large);
    const wf_viewed *in, *out;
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
    bool large, looks_back;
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

/* The input or the output of one patch. */
typedef struct side {
    _Alignas(WF_MAX_ALIGNMENT) char copies[WFI_MAP_COPIES_BYTES];
    char *pack[WFI_WIDEST_COPIED_BYTES];
    int64_t pitches[WFI_WIDEST_COPIED_BYTES];
} side;

static bool has_no_gaps(const side *own, const wf_viewed *viewed, wf_patch patch) {
    for (int k = 0; k < viewed->count; k++)
        if (own->pitches[k] != patch.length * viewed->arrays[k].item_bytes)
            return false;
    return true;
}

/* An input that looks back has one row, and its pack also shows the item before. Not inlined, since dense calls need
 * not have room for its stack. */
__attribute__((noinline)) static void map_patch(const map_job *job, wf_patch patch, bool large) {
    const map_kernel *kernel = job->kernel;
    const wf_patch wider = {patch.first - job->looks_back, patch.length + job->looks_back, patch.rows, patch.period};
    side in, out;
    wf_rows in_rows = {in.pack, in.pitches}, out_rows = {out.pack, out.pitches};
    wfi_open_patch(job->state, kernel->in, &wider, in.copies, true, &in_rows);
    for (int k = 0; job->looks_back && k < kernel->in->count; k++)
        in.pack[k] += kernel->in->arrays[k].item_bytes;
    wfi_open_patch(job->state, kernel->out, &patch, out.copies, false, &out_rows);
    const bool is_one_row =
        patch.length == patch.period && has_no_gaps(&in, kernel->in, patch) && has_no_gaps(&out, kernel->out, patch);
    const wf_patch as_one_row = {.first = patch.first, .length = patch.rows * patch.length, .rows = 1};
    /* The ends of rows cannot be streamed, and mixing the two kinds of store is slower than either. */
    const bool streams = large && (is_one_row || patch.rows == 1);
    kernel->packs(job->state, is_one_row ? &as_one_row : &patch, in_rows, out_rows, streams);
    wfi_write_patch(job->state, kernel->out, &patch, out.copies, &out_rows);
}

/* Rows where they lie, or else as many items as can be copied. */
static wf_patch next_patch(const map_job *job, int64_t i, int64_t end) {
    const map_kernel *kernel = job->kernel;
    wf_patch patch = {.first = i, .length = end - i, .rows = !job->looks_back, .period = end - i};
    wfi_fit_to_runs(job->state, kernel->in, &patch);
    wfi_fit_to_runs(job->state, kernel->out, &patch);
    if (patch.rows)
        return patch;
    const int64_t n = wfi_reach(job->state, kernel->in, i, wfi_min(end - i, kernel->in->items - job->looks_back));
    return (wf_patch){.first = i, .length = wfi_reach(job->state, kernel->out, i, n), .rows = 1};
}

static void map_range(const map_job *job, int64_t begin, int64_t end, bool large) {
    for (int64_t i = job->kernel->range(job->state, begin, end, large); i < end;) {
        const wf_patch patch = next_patch(job, i, end);
        map_patch(job, patch, large);
        i += patch.rows * patch.length;
    }
}

static void map_tile(void *argument, int64_t index) {
    const map_job *job = argument;
    const int64_t begin = job->begin + index * job->tile;
    map_range(job, begin, begin + wfi_min(job->tile, job->end - begin), job->large);
}

static void map_patch_of_tiling(void *argument, int64_t index) {
    const map_job *job = argument;
    map_patch(job, wfi_patch_at(&job->tiling, index), false);
}

/* Whether it applies no more than built-in operators to items that it reads or writes in step. */
static bool is_cheap(const wf_iter *iter) {
    const wfi_iter_kind kind = iter->traits.kind;
    if (kind == WFI_MAP)
        return wfi_child_op(iter, 1)->builtin && is_cheap(wfi_child_iter(iter, 0));
    bool cheap = kind == WFI_ZIP || kind == WFI_CONSTANT || wfi_is_array(iter);
    for (int i = 0; cheap && i < iter->followers; i++)
        cheap = is_cheap(wfi_child_iter(iter, i));
    return cheap;
}

/* Few items may still be much work, as when each stands for a row. So this maps a sample, and times it. */
static int threads_by_sample(map_job *job, int most) {
    const double start = wfi_milliseconds();
    job->begin = wfi_divide_up(job->end, SAMPLE_SHARE);
    if (job->begin > 32) /* keeps the rest aligned for vectors */
        job->begin = wfi_round_up(job->begin, 64);
    map_range(job, 0, job->begin, false);
    const double rest = (wfi_milliseconds() - start) * (double)(job->end - job->begin) / (double)job->begin;
    return (int)wfi_clamp((int64_t)(rest / milliseconds_per_thread), 1, wfi_min(most, job->end - job->begin));
}

static wf_status run_map(const wfi_run *run) {
    const map_setup *setup = run->program->setup;
    map_job job = {.kernel = setup->kernel,
                   .state = run->state,
                   .end = run->count.capacity,
                   .looks_back = run->job->options.map.looks_back,
                   .large = wfi_cpu_output_is_large(run)};
    const int most = wfi_cpu_threads(run->context);
    int threads = wfi_cpu_threads_for(run, job.end);
    if (setup->patch_items && wfi_plan_tiling(run, setup->patch_items, &job.tiling)) {
        wfi_cpu_log_launch(run, "wf_map_kernel", job.tiling.patches, threads, setup->patch_items);
        wfi_pool_for(threads, job.tiling.patches, map_patch_of_tiling, &job);
        return WF_OK;
    }
    const bool is_quick = job.end <= MOST_UNSAMPLED_ITEMS && is_cheap(run->job->in) && is_cheap(run->job->out);
    if (threads == 1 && most > 1 && job.end > 2 && !is_quick)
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
