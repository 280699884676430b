/* Events. Work runs as it is queued, so there is never anything to wait for, and these only check their arguments. */
#include "driver.h"

wfi_cu_result cuEventCreate(void **event, unsigned flags) {
    ENTER();
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(flags == WFI_CU_EVENT_DISABLE_TIMING, CUDA_ERROR_NOT_SUPPORTED);
    *event = object_new(STANDIN_EVENT, 1);
    return WFI_CUDA_SUCCESS;
}

static wfi_cu_result use_event(const void *event, void *handle) {
    stream *on = NULL;
    REQUIRE(object_is(STANDIN_EVENT, event), CUDA_ERROR_INVALID_HANDLE);
    return use_stream(handle, &on);
}

wfi_cu_result cuEventRecord(void *event, void *handle) {
    ENTER();
    return use_event(event, handle);
}

wfi_cu_result cuStreamWaitEvent(void *handle, void *event, unsigned flags) {
    ENTER();
    return flags ? CUDA_ERROR_NOT_SUPPORTED : use_event(event, handle);
}

wfi_cu_result cuEventDestroy(void *event) {
    ENTER();
    REQUIRE(object_is(STANDIN_EVENT, event), CUDA_ERROR_INVALID_HANDLE);
    object_free(event);
    return WFI_CUDA_SUCCESS;
}
