/* Launches kernels/cuda/fold/reduce.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/fold.h"
#include "support/numbers.h"

/* In order, a lane reads adjacent bytes; with more, each load of the warp would touch too many lines. Without
 * arrays it can take more, and the warp then folds less often. */
enum { ORDERED_BYTES = 64, LEAST_LANE_ITEMS = 4, MAX_LANE_ITEMS = 64, MAX_GRAIN = 8 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_REDUCE, target, workload, workload->item_bytes);
    const bool reads_nothing = !workload->rounds && !workload->widest_in;
    const int thread_bytes = workload->commutative ? tuning.thread_bytes : ORDERED_BYTES * (reads_nothing ? 2 : 1);
    /* The pack and the grain decide the grouping, so where that shows they may not follow the arrays underneath. */
    const int bytes = workload->rounds || !workload->widest_in ? workload->given_bytes : workload->widest_in;
    shape->threads = tuning.threads;
    shape->max_blocks = tuning.blocks;
    shape->pack = wfi_items_in_words(bytes);
    const int64_t lane_items = wfi_clamp(thread_bytes / bytes, LEAST_LANE_ITEMS, MAX_LANE_ITEMS);
    shape->grain = wfi_floor_power_of_two(wfi_min(lane_items / shape->pack, MAX_GRAIN));
    shape->tile = shape->threads * shape->grain * shape->pack;
    const int64_t batch = tuning.thread_bytes / (shape->pack * wfi_max(workload->in_bytes, bytes));
    wfi_define_shape(shape, workload, workload->in_bytes, defines);
    wfi_text_addf(defines, "#define WF_MAX_BLOCKS %d\n#define WF_RESIDENT %d\n#define WF_BATCH %d\n", shape->max_blocks,
                  tuning.resident, wfi_floor_power_of_two(wfi_min(batch, shape->grain)));
}

static int shared_bytes(const wfi_program *program) {
    return program->shape.threads / 32 * program->workload.item_bytes;
}

static wf_status bind(wf_context *context, wfi_program *program) {
    return wfi_bind_kernel(context, program, 0, "wf_reduce", program->shape.threads, shared_bytes(program));
}

static int64_t blocks_for(const wfi_shape *shape, int64_t count) {
    return wfi_clamp(wfi_divide_up(count, shape->tile), 1, shape->max_blocks);
}

static size_t scratch_bytes(const wfi_run *job) {
    const wfi_program *program = job->program;
    const int64_t count = job->count.capacity;
    const int64_t blocks = blocks_for(&program->shape, count);
    return blocks > 1 ? (size_t)wf_slot_bytes(blocks, program->workload.item_bytes) : 0;
}

static wf_status run(const wfi_run *job) {
    const wfi_program *program = job->program;
    const wfi_grid grid = {.blocks = blocks_for(&program->shape, job->count.capacity),
                           .shared_bytes = shared_bytes(program),
                           .tile = program->shape.tile};
    return wfi_run_once(job, grid, scratch_bytes(job));
}

static const wfi_engine folding = {
    .kernel = "kernels/cuda/fold/reduce.cu",
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run,
};

static const wfi_engine *choose(const wfi_workload *workload) {
    return workload->mode == WFI_REDUCE_EXACTLY ? &wfi_exact_sum_cuda : &folding;
}

const wfi_engine wfi_reduce_cuda = {.choose = choose};
