/* Queueing the work of one call. */
#include "cuda/context.h"
#include "support/log.h"
#include "support/settings.h"

wf_status wfi_cuda_begin(wfi_cuda_call *call, wf_context *context, const char *algorithm, wfi_cached *program,
                         const wfi_queue *queue, wfi_scratch_need need) {
    *call = (wfi_cuda_call){
        .context = (wfi_cuda_context *)context, .algorithm = algorithm, .stream = queue->stream, .need = need};
    WFI_TRY(wfi_cuda_enter(call->context, &call->entry));
    int capture;
    WFI_TRY(WFI_CU(cuStreamIsCapturing, call->stream, &capture));
    call->capturing = capture != WFI_CU_STREAM_CAPTURE_STATUS_NONE;
    WFI_TRY(wfi_faults_begin(call, queue->faults));
    if (call->capturing && program)
        wfi_cache_pin(program);
    return wfi_scratch_total(need) ? wfi_scratch_take(call, queue) : WF_OK;
}

wf_status wfi_cuda_end(wfi_cuda_call *call, wf_status status) {
    wfi_scratch_give_back(call);
    wfi_cuda_leave(call->entry);
    return status == WF_OK ? WF_OK : wfi_cuda_explain(call->context, call->stream, status);
}

wf_status wfi_cuda_with_scratch(wf_context *context, wfi_queue *queue, size_t bytes, wf_status (*work)(void *argument),
                                void *argument) {
    wfi_cuda_call call;
    const wf_status status = wfi_cuda_begin(&call, context, NULL, NULL, queue, (wfi_scratch_need){.room_bytes = bytes});
    if (status != WF_OK)
        return wfi_cuda_end(&call, status);
    queue->scratch = call.room;
    queue->may_take_kept_zeros = !call.kept;  /* which this call would otherwise have locked */
    const wf_status outcome = work(argument); /* whose launches explain their own failures */
    (void)wfi_cuda_end(&call, WF_OK);
    return outcome;
}

wf_status wfi_cuda_zero(wfi_cuda_call *call, void *memory, size_t bytes) {
    return WFI_CU(cuMemsetD8Async, memory, 0, bytes, call->stream);
}

wf_count wfi_cuda_count(const wfi_count *count) {
    return (wf_count){.capacity = count->capacity,
                      .skipped = count->skipped,
                      .address = count->address,
                      .bytes = count->kind == WF_KIND_I32 || count->kind == WF_KIND_U32 ? 4 : 8,
                      .is_signed = count->kind == WF_KIND_I32 || count->kind == WF_KIND_I64};
}

static void log_launch(const wfi_cuda_call *call, const wfi_kernel *kernel, wfi_grid grid) {
    int resident = 0;
    wfi_cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel->function, kernel->threads,
                                                       (size_t)grid.shared_bytes);
    wfi_log("launch %s: kernel %s, %s, grid %ld, block %d, stream %p, tile %d, registers %d, local %d bytes, shared %d "
            "bytes, occupancy %d blocks a multiprocessor",
            call->algorithm, kernel->name, call->context->base.device, grid.blocks, kernel->threads, call->stream,
            grid.tile, kernel->registers, kernel->local_bytes, grid.shared_bytes, resident);
}

static wf_status blame(const wfi_cuda_call *call, const wfi_kernel *kernel, const char *culprit) {
    const int mode = wfi_cuda_relax();
    const wf_status status = WFI_CU(cuStreamSynchronize, call->stream);
    wfi_cuda_restore(mode);
    return status == WF_OK ? WF_OK : wfi_fail(status, "%s %s failed: %s", culprit, kernel->name, wf_last_error());
}

static wf_status queue_kernel(const wfi_cuda_call *call, const wfi_kernel *kernel, wfi_grid grid, void **parameters) {
    const unsigned blocks = (unsigned)grid.blocks, threads = (unsigned)kernel->threads;
    /* Drivers before 12.3 cannot capture an overlap, and a graph's gaps are short anyway. */
    if (!grid.overlaps || !call->launched || call->capturing || call->context->base.target.arch < 90)
        return WFI_CU(cuLaunchKernel, kernel->function, blocks, 1, 1, threads, 1, 1, (unsigned)grid.shared_bytes,
                      call->stream, parameters, NULL);
    const wfi_cu_launch_attribute overlap = {.id = WFI_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                             .value = 1};
    const wfi_cu_launch launch = {{blocks, 1, 1}, {threads, 1, 1}, (unsigned)grid.shared_bytes,
                                  call->stream,   &overlap,        1};
    return WFI_CU(cuLaunchKernelEx, &launch, kernel->function, parameters, NULL);
}

wf_status wfi_cuda_launch(wfi_cuda_call *call, const wfi_kernel *kernel, wfi_grid grid, const void *launch,
                          const void *state) {
    if (grid.blocks > INT32_MAX)
        return wfi_refuse("the count needs %ld blocks, past CUDA's limit of 2^31 - 1", grid.blocks);
    const bool waits = wfi_debugging(WFI_DEBUG_SYNC) && !call->capturing;
    if (waits)
        WFI_TRY(blame(call, kernel, "earlier work, queued before"));
    if (wfi_debugging(WFI_DEBUG_LOG))
        log_launch(call, kernel, grid);
    WFI_TRY(queue_kernel(call, kernel, grid, (void *[]){(void *)launch, (void *)state}));
    call->launched = true;
    return waits ? blame(call, kernel, "kernel") : WF_OK;
}
