/* Launches kernels/cuda/segments/overlaps.cu. */
#include "engines/overlaps.h"
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/segments/overlaps_launch.h"
#include "support/numbers.h"

enum { SHARED_BYTES = 16 }; /* for the kernel's wf_search_share */

static wf_status bind(wf_context *context, wfi_program *program) {
    wfi_kernel *kernel;
    WFI_TRY(
        wfi_cuda_find_kernel(context, program->module, "wf_find_overlaps", WF_OVERLAP_THREADS, SHARED_BYTES, &kernel));
    program->overlap_entry = kernel;
    return WF_OK;
}

static wfi_scratch_need need_of(const wfi_run *run) {
    return (wfi_scratch_need){sizeof(wf_overlap_progress), (size_t)wf_filing_bytes(wfi_interval_count(run)->capacity)};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_kernel *kernel = run->program->overlap_entry;
    const wfi_count *intervals = wfi_interval_count(run);
    const wf_overlap_launch launch = {wfi_cuda_count(intervals), wfi_cuda_count(wfi_interval_items(run)),
                                      wfi_expansion_room(run->job), call->scratch, call->room};
    const wfi_grid grid = {.blocks =
                               wfi_min(wfi_divide_up(intervals->capacity, kernel->threads), kernel->resident_blocks),
                           .shared_bytes = SHARED_BYTES};
    return wfi_cuda_launch(call, kernel, grid, &launch, run->state);
}

static wf_status run_search(const wfi_run *run) {
    return wfi_run_launches(run, need_of(run), queue);
}

const wfi_engine wfi_overlaps_cuda = {
    .kernel = "kernels/cuda/segments/overlaps.cu",
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_search,
};
