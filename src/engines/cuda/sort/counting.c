/* Launches kernels/cuda/sort/counting_sort.cu. */
#include "engines/cuda/sort/counting.h"

#include "support/numbers.h"

enum { MOST_IMAGE_BITS = 16, COUNT_THREADS = 1024, FILL_THREADS = 256, TOTALS_BYTES = 256 };
/* With fewer items for each counter, adding up the counters takes longer than sorting. */
enum { ITEMS_PER_COUNTER = 64, LEAST_BLOCK_ITEMS = 16384 };

static int images_that_fit(const wfi_target *target, const wfi_workload *workload) {
    return wfi_floor_power_of_two(wfi_min(1 << workload->image_bits, (target->shared_bytes - TOTALS_BYTES) / 4));
}

/* The images that a block has counters for; 0 for keys that are not counted. */
static int slice_of(const wfi_target *target, const wfi_workload *workload) {
    return workload->countable && workload->image_bits <= MOST_IMAGE_BITS ? images_that_fit(target, workload) : 0;
}

int64_t wfi_counting_threshold(const wfi_target *target, const wfi_workload *workload) {
    const int64_t slice = slice_of(target, workload);
    return slice ? slice * ITEMS_PER_COUNTER : INT64_MAX;
}

void wfi_define_counting(const wfi_target *target, const wfi_workload *workload, wfi_text *defines) {
    if (slice_of(target, workload))
        wfi_text_addf(defines, "#define WF_SLICE %d\n#define WF_COUNT_THREADS %d\n#define WF_FILL_THREADS %d\n",
                      slice_of(target, workload), COUNT_THREADS, FILL_THREADS);
}

wf_status wfi_bind_counting(wf_context *context, wfi_program *program) {
    const int slice = slice_of(&context->target, &program->workload);
    if (!slice)
        return WF_OK;
    WFI_TRY(
        wfi_bind_kernel(context, program, WFI_COUNT_KEYS, "wf_count_keys", COUNT_THREADS, slice * 4 + TOTALS_BYTES));
    return wfi_bind_kernel(context, program, WFI_FILL_KEYS, "wf_fill_keys", FILL_THREADS, 0);
}

wfi_scratch_need wfi_counting_need(const wfi_workload *workload) {
    return (wfi_scratch_need){.zeroed_bytes = sizeof(int64_t) << workload->image_bits};
}

wf_status wfi_queue_counting(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_program *program = run->program;
    const wfi_kernel *counter = program->entries[WFI_COUNT_KEYS], *filler = program->entries[WFI_FILL_KEYS];
    const int64_t count = run->count.capacity;
    const int slice = images_that_fit(&run->context->target, &program->workload);
    const wf_launch launch = {wfi_cuda_count(&run->count), call->scratch};
    const wfi_grid counting = {.blocks =
                                   wfi_counting_blocks(counter, count, (int)wfi_max(2L * slice, LEAST_BLOCK_ITEMS),
                                                       (1 << program->workload.image_bits) / slice),
                               .shared_bytes = slice * 4 + TOTALS_BYTES};
    const wfi_grid filling = {
        .blocks = wfi_min(wfi_divide_up(count, (int64_t)FILL_THREADS * program->shape.pack), filler->resident_blocks),
        .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, counter, counting, &launch, run->state));
    return wfi_cuda_launch(call, filler, filling, &launch, run->state);
}
