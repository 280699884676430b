/* Launches kernels/cuda/fold/exact_sum.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/fold.h"
#include "support/numbers.h"

/* A lane's items all become doubles, in registers. */
enum { MOST_LANE_ITEMS = 16 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_EXACT_SUM, target, workload, workload->item_bytes);
    const int bytes = workload->widest_in ? workload->in_bytes : workload->item_bytes;
    shape->threads = tuning.threads;
    shape->pack = workload->widest_in ? wfi_items_in_words(workload->widest_in) : 1;
    shape->grain = (int)wfi_clamp(tuning.thread_bytes / bytes / shape->pack, 1, MOST_LANE_ITEMS / shape->pack);
    shape->tile = shape->threads / 32 * (workload->extra_bytes[WFI_PARTIAL_SUM] ? 1 : 32 * shape->grain * shape->pack);
    wfi_define_shape(shape, workload, workload->in_bytes, defines);
    wfi_text_addf(defines, "#define WF_RESIDENT %d\n", tuning.resident);
}

static int shared_bytes(const wfi_program *program) {
    return program->shape.threads / 32 * (int)sizeof(wf_limb_tally);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    return wfi_bind_kernel(context, program, 0, "wf_sum_exactly", program->shape.threads, shared_bytes(program));
}

/* The limbs, and a count of the blocks that have added theirs. */
static size_t scratch_bytes(const wfi_run *run) {
    return run->count.capacity > run->program->shape.tile ? sizeof(wf_limbs) + sizeof(uint64_t) : 0;
}

static wf_status run_sum(const wfi_run *run) {
    const wfi_program *program = run->program;
    const wfi_kernel *kernel = program->entries[0];
    const int64_t blocks = wfi_divide_up(run->count.capacity, program->shape.tile);
    const wfi_grid grid = {.blocks = wfi_clamp(blocks, 1, kernel->resident_blocks),
                           .shared_bytes = shared_bytes(program),
                           .tile = program->shape.tile};
    return wfi_run_once(run, grid, scratch_bytes(run));
}

const wfi_engine wfi_exact_sum_cuda = {
    .kernel = "kernels/cuda/fold/exact_sum.cu",
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sum,
};
