/* Launches kernels/cuda/counting_sort.cu. The shape's `tile` is the images in a slice. */
#include "engines/reorder_cuda.h"
#include "support/numbers.h"

enum { COUNT, FILL };
enum { THREADS = 1024, FILL_THREADS = 256, TOTALS_BYTES = 256, LEAST_BLOCK_ITEMS = 16384 };

static int shared_bytes(const wfi_shape *shape) {
    return shape->tile * 4 + TOTALS_BYTES;
}

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    for (shape->tile = 1 << workload->image_bits; shared_bytes(shape) > target->shared_bytes;)
        shape->tile /= 2;
    shape->threads = THREADS;
    shape->pack =
        wfi_items_in_words((int)wfi_max(wfi_max(workload->widest_in, workload->widest_out), workload->item_bytes));
    wfi_define_shape(shape, workload, (int)wfi_max(workload->in_bytes, workload->out_bytes), defines);
    wfi_text_addf(defines, "#define WF_SLICE %d\n#define WF_FILL_THREADS %d\n", shape->tile, FILL_THREADS);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    WFI_TRY(wfi_bind_kernel(context, program, COUNT, "wf_count_keys", THREADS, shared_bytes(&program->shape)));
    return wfi_bind_kernel(context, program, FILL, "wf_fill_keys", FILL_THREADS, 0);
}

static size_t scratch_bytes(const wfi_run *run) {
    return run->count.capacity ? sizeof(int64_t) << run->program->workload.image_bits : 0;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_shape *shape = &run->program->shape;
    const wfi_kernel *counter = run->program->entries[COUNT], *filler = run->program->entries[FILL];
    const int64_t count = run->count.capacity;
    const int slices = (1 << run->program->workload.image_bits) / shape->tile;
    const wf_launch launch = {wfi_cuda_count(&run->count), call->scratch};
    const wfi_grid counting = {.blocks = wfi_counting_blocks(
                                   counter, count, (int)wfi_max(2 * (int64_t)shape->tile, LEAST_BLOCK_ITEMS), slices),
                               .shared_bytes = shared_bytes(shape)};
    const wfi_grid filling = {
        .blocks = wfi_min(wfi_divide_up(count, (int64_t)FILL_THREADS * shape->pack), filler->resident_blocks),
        .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, counter, counting, &launch, run->state));
    return wfi_cuda_launch(call, filler, filling, &launch, run->state);
}

static wf_status run_sort(const wfi_run *run) {
    const wfi_scratch_need need = {.zeroed_bytes = scratch_bytes(run)};
    return run->count.capacity ? wfi_run_launches(run, need, queue) : WF_OK;
}

const wfi_engine wfi_counting_sort_cuda = {
    .files = (const char *const[]){WFI_CUDA_FILES, "cuda/visit.cuh", "cuda/counting_sort.cu", NULL},
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
};
