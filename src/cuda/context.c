/* Opening a CUDA device, and its memory and streams. */
#include "cuda/context.h"

#include "cuda/compiler.h"
#include "cuda/exit.h"

#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_ARCH = 75 };

wf_status wfi_cuda_enter(const wfi_cuda_context *context, wfi_entry *entry) {
    *entry = WFI_OUTSIDE;
    WFI_TRY(wfi_hold_driver());
    void *current;
    wf_status status = WFI_CU(cuCtxGetCurrent, &current);
    const bool pushes = status == WF_OK && current != context->handle;
    if (pushes)
        status = WFI_CU(cuCtxPushCurrent, context->handle);
    if (status == WF_OK)
        *entry = pushes ? WFI_PUSHED : WFI_WAS_CURRENT;
    else
        wfi_let_driver_go();
    return status;
}

void wfi_cuda_leave(wfi_entry entry) {
    void *popped;
    if (entry == WFI_PUSHED)
        wfi_cu.cuCtxPopCurrent(&popped);
    if (entry != WFI_OUTSIDE)
        wfi_let_driver_go();
}

int wfi_cuda_relax(void) {
    int mode = WFI_CU_STREAM_CAPTURE_MODE_RELAXED;
    wfi_cu.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

void wfi_cuda_restore(int mode) {
    wfi_cu.cuThreadExchangeStreamCaptureMode(&mode);
}

static wf_status find_owner(const wfi_cuda_context *context, void *stream, void **owner) {
    WFI_RETURN_IN_CONTEXT(context, (wfi_cu.cuStreamGetCtx(stream, owner), WF_OK));
}

wf_status wfi_cuda_explain(const wfi_cuda_context *context, void *stream, wf_status status) {
    void *owner = context->handle;
    if (status != WF_ERROR_DEVICE || (uintptr_t)stream <= WFI_CU_STREAM_PER_THREAD ||
        find_owner(context, stream, &owner) != WF_OK || owner == context->handle)
        return status;
    return wfi_fail(status,
                    "the stream belongs to another CUDA context than this call on %s: one made by cuCtxCreate, or "
                    "another GPU's. Use a stream of the GPU's primary context; in C, \"cuda\" also opens the context "
                    "that is current (%s)",
                    context->base.device, wf_last_error());
}

static wf_status identify_compiler(wf_context *context, wfi_text *identity) {
    return wfi_cuda_identify_compiler(((wfi_cuda_context *)context)->driver_version, identity);
}

static wf_status allocate(wf_context *context, size_t bytes, void **memory) {
    WFI_RETURN_IN_CONTEXT((wfi_cuda_context *)context, WFI_CU(cuMemAlloc, memory, bytes));
}

static wf_status free_memory(wf_context *context, void *memory) {
    WFI_RETURN_IN_CONTEXT((wfi_cuda_context *)context, WFI_CU(cuMemFree, memory));
}

static void release(wf_context *context, void *memory) {
    (void)free_memory(context, memory);
}

static wf_status allocate_host(wf_context *context, size_t bytes, void **memory) {
    WFI_RETURN_IN_CONTEXT((wfi_cuda_context *)context, WFI_CU(cuMemHostAlloc, memory, bytes, 0));
}

static wf_status free_host_memory(wf_context *context, void *memory) {
    WFI_RETURN_IN_CONTEXT((wfi_cuda_context *)context, WFI_CU(cuMemFreeHost, memory));
}

static void release_host(wf_context *context, void *memory) {
    (void)free_host_memory(context, memory);
}

static wf_status copy(wf_context *context, void *to, const void *from, size_t bytes, void *stream) {
    WFI_RETURN_IN_CONTEXT((wfi_cuda_context *)context, WFI_CU(cuMemcpyAsync, to, from, bytes, stream));
}

static wf_status wait_and_take_fault(wfi_cuda_context *context, void *stream) {
    WFI_TRY(WFI_CU(cuStreamSynchronize, stream));
    return wfi_faults_take(context, stream);
}

static wf_status wait_for(wf_context *context, void *stream) {
    wfi_cuda_context *cuda = (wfi_cuda_context *)context;
    WFI_RETURN_IN_CONTEXT(cuda, wait_and_take_fault(cuda, stream));
}

static wf_status wait_and_take_any_fault(wfi_cuda_context *context) {
    WFI_TRY(wfi_driver_status(wfi_cu.cuCtxSynchronize(), "cuCtxSynchronize"));
    return wfi_faults_take_any(context);
}

static wf_status wait_all(wf_context *context) {
    wfi_cuda_context *cuda = (wfi_cuda_context *)context;
    WFI_RETURN_IN_CONTEXT(cuda, wait_and_take_any_fault(cuda));
}

/* Resetting a device frees the records with its context. */
static wf_status take_any_fault_if_alive(wfi_cuda_context *context) {
    unsigned long long id;
    WFI_TRY(WFI_CU(cuCtxGetId, context->handle, &id));
    return id == context->base.module_owner ? wfi_faults_take_any(context) : WF_OK;
}

static wf_status poll_faults(wf_context *context) {
    wfi_cuda_context *cuda = (wfi_cuda_context *)context;
    WFI_RETURN_IN_CONTEXT(cuda, take_any_fault_if_alive(cuda));
}

/* Asking about the legacy stream fails while another is captured, and it cannot be captured itself. */
bool wfi_cuda_is_capturing(void *stream) {
    int capture = WFI_CU_STREAM_CAPTURE_STATUS_NONE;
    if ((uintptr_t)stream > WFI_CU_STREAM_LEGACY)
        wfi_cu.cuStreamIsCapturing(stream, &capture);
    return capture != WFI_CU_STREAM_CAPTURE_STATUS_NONE;
}

static wf_status order_by_event(void *stream, void *earlier) {
    if (wfi_cuda_is_capturing(stream) != wfi_cuda_is_capturing(earlier))
        return WF_OK;
    void *event;
    WFI_TRY(WFI_CU(cuEventCreate, &event, WFI_CU_EVENT_DISABLE_TIMING));
    wf_status status = WFI_CU(cuEventRecord, event, earlier);
    if (status == WF_OK)
        status = WFI_CU(cuStreamWaitEvent, stream, event, 0);
    wfi_cu.cuEventDestroy(event);
    return status;
}

static wf_status order_in_context(wfi_cuda_context *context, void *stream, void *earlier) {
    WFI_RETURN_IN_CONTEXT(context, order_by_event(stream, earlier));
}

static wf_status order(wf_context *context, void *stream, void *earlier) {
    wfi_cuda_context *cuda = (wfi_cuda_context *)context;
    return wfi_cuda_explain(cuda, earlier, order_in_context(cuda, stream, earlier));
}

/* A captured stream may be asked nothing else. */
static wf_status find_traits(void *stream, wfi_stream_traits *traits) {
    unsigned flags = WFI_CU_STREAM_NON_BLOCKING;
    traits->is_captured = wfi_cuda_is_capturing(stream);
    if (!traits->is_captured)
        WFI_TRY(WFI_CU(cuStreamGetFlags, stream, &flags));
    traits->is_blocking = !(flags & WFI_CU_STREAM_NON_BLOCKING);
    return WF_OK;
}

wf_status wfi_cuda_describe_stream(wf_context *context, void *stream, wfi_stream_traits *traits) {
    WFI_RETURN_IN_CONTEXT((wfi_cuda_context *)context, find_traits(stream, traits));
}

static wf_status is_captured(wf_context *context, void *stream, bool *captured) {
    WFI_RETURN_IN_CONTEXT((wfi_cuda_context *)context, (*captured = wfi_cuda_is_capturing(stream), WF_OK));
}

/* Unlike the call for one attribute, this one succeeds for memory that CUDA does not know, whose type is 0. */
static wf_status describe_memory(const void *memory, unsigned *type, int *ordinal) {
    int attributes[] = {WFI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, WFI_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    *type = 0;
    return WFI_CU(cuPointerGetAttributes, 2, attributes, (void *[]){type, ordinal}, memory);
}

static wf_status is_known(const void *address, bool *known) {
    unsigned type;
    WFI_TRY(describe_memory(address, &type, &(int){0}));
    *known = type != 0;
    return WF_OK;
}

static wf_status reaches(wf_context *context, const void *address, bool *reached) {
    WFI_RETURN_IN_CONTEXT((wfi_cuda_context *)context, is_known(address, reached));
}

static wf_status free_scratch(wfi_cuda_context *context) {
    WFI_RETURN_IN_CONTEXT(context, wfi_scratch_free_all(context));
}

static void close_context(wf_context *context) {
    (void)free_scratch((wfi_cuda_context *)context);
    free(context);
}

static const wfi_backend backend = {
    .identify_compiler = identify_compiler,
    .compile = wfi_cuda_compile,
    .load = wfi_cuda_load,
    .unload = wfi_cuda_unload,
    .allocate = allocate,
    .release = release,
    .allocate_host = allocate_host,
    .release_host = release_host,
    .copy = copy,
    .with_scratch = wfi_cuda_with_scratch,
    .wait = wait_for,
    .wait_all = wait_all,
    .poll_faults = poll_faults,
    .order = order,
    .is_captured = is_captured,
    .reaches = reaches,
    .close = close_context,
};

/* A primary context is never released, as in the CUDA runtime: loaded kernels and captured graphs outlive ours. */
static wf_status find_handle(int ordinal, wfi_cuda_context *context) {
    if (ordinal == WFI_CUDA_CURRENT) {
        WFI_TRY(WFI_CU(cuCtxGetCurrent, &context->handle));
        if (context->handle)
            return WFI_CU(cuCtxGetDevice, &context->device);
        ordinal = 0;
    }
    int count;
    WFI_TRY(WFI_CU(cuDeviceGetCount, &count));
    if (ordinal >= count)
        return wfi_missing(WF_MISSING_GPU, 0, "no CUDA device %d: the driver sees %d", ordinal, count);
    WFI_TRY(WFI_CU(cuDeviceGet, &context->device, ordinal));
    return WFI_CU(cuDevicePrimaryCtxRetain, &context->handle, context->device);
}

static wf_status describe(wfi_cuda_context *context) {
    wf_context *base = &context->base;
    const int device = context->device;
    int major, minor;
    unsigned long long id;
    WFI_TRY(WFI_CU(cuDeviceGetName, base->model, sizeof base->model, device));
    WFI_TRY(WFI_CU(cuDeviceGetAttribute, &major, WFI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    WFI_TRY(WFI_CU(cuDeviceGetAttribute, &minor, WFI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    WFI_TRY(WFI_CU(cuDeviceGetAttribute, &base->processors, WFI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
    WFI_TRY(WFI_CU(cuDeviceGetAttribute, &base->target.shared_bytes,
                   WFI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device));
    WFI_TRY(WFI_CU(cuDeviceGetAttribute, &context->has_pools, WFI_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device));
    WFI_TRY(WFI_CU(cuCtxGetId, context->handle, &id));
    WFI_TRY(WFI_CU(cuDriverGetVersion, &context->driver_version));
    base->target.arch = 10 * major + minor;
    if (base->target.arch < OLDEST_ARCH)
        return wfi_missing(WF_MISSING_GPU, 0, "the CUDA device, %s, is sm_%d: sm_%d or later is needed", base->model,
                           base->target.arch, OLDEST_ARCH);
    char compiler[32] = "no NVRTC"; /* which a saved plan does not need */
    if (wfi_nvrtc_open(context->driver_version, &major, &minor) == WF_OK) {
        base->nvrtc_version = 100 * major + minor;
        snprintf(compiler, sizeof compiler, "NVRTC %d.%d", major, minor);
    }

    base->module_owner = id;
    base->ordinal = device;
    snprintf(base->device, sizeof base->device, "cuda:%d", device);
    snprintf(base->description, sizeof base->description, "%s, sm_%d, %d multiprocessors, %s", base->model,
             base->target.arch, base->processors, compiler);
    base->target.choices = wfi_load_choices(base);
    return WF_OK;
}

static wf_status open_context(int ordinal, wf_context **opened) {
    wfi_cuda_context *context = calloc(1, sizeof *context);
    if (!context)
        return wfi_out_of_memory();
    context->base.backend = &backend;
    context->base.target.kind = WFI_CUDA;
    pthread_mutex_init(&context->lock, NULL);
    wf_status status = find_handle(ordinal, context);
    if (status == WF_OK)
        status = describe(context);
    if (status == WF_OK)
        status = wfi_faults_open(context);
    if (status == WF_OK)
        *opened = &context->base;
    else
        free(context);
    return status;
}

wf_status wfi_cuda_open(int ordinal, wf_context **opened) {
    WFI_TRY(wfi_driver_open());
    WFI_TRY(wfi_hold_driver());
    const wf_status status = open_context(ordinal, opened);
    wfi_let_driver_go();
    static atomic_bool has_opened;
    if (status == WF_OK && !atomic_exchange(&has_opened, true))
        wfi_watch_exit();
    return status;
}

wf_status wfi_cuda_memory_device(const void *memory, int *ordinal) {
    unsigned type;
    WFI_TRY(wfi_driver_open());
    WFI_TRY(wfi_hold_driver());
    const wf_status status = describe_memory(memory, &type, ordinal);
    wfi_let_driver_go();
    if (status == WF_OK && type != WFI_CU_MEMORYTYPE_DEVICE)
        *ordinal = -1;
    return status;
}

int wfi_cuda_current_device(void) {
    int device = -1;
    if (wfi_driver_open() != WF_OK || wfi_hold_driver() != WF_OK)
        return -1;
    const bool has_context = wfi_cu.cuCtxGetDevice(&device) == WFI_CUDA_SUCCESS;
    wfi_let_driver_go();
    return has_context ? device : -1;
}
