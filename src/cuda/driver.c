#include "cuda/driver.h"

#include "support/locks.h"

#include <dlfcn.h>
#include <stdbool.h>

wfi_driver wfi_cu;

wf_status wfi_driver_fail(wfi_cu_result result, const char *doing) {
    const char *name, *text;
    if (wfi_cu.cuGetErrorName(result, &name) != WFI_CUDA_SUCCESS ||
        wfi_cu.cuGetErrorString(result, &text) != WFI_CUDA_SUCCESS) {
        name = "an unknown error";
        text = "no description";
    }
    return wfi_fail(result == WFI_CUDA_ERROR_OUT_OF_MEMORY ? WF_ERROR_MEMORY : WF_ERROR_DEVICE,
                    "%s failed: %s (%d): %s", doing, name, result, text);
}

static wf_status bind_functions(void *library) {
    wfi_cu_result (*find)(const char *name, void **function, int version, uint64_t flags, int *found) =
        dlsym(library, "cuGetProcAddress_v2");
    bool complete = find != NULL;
    int found;
#define BIND(name, parameters)                                                                                        \
    complete = complete && find(#name, (void **)&wfi_cu.name, WFI_CUDA_API_VERSION, 0, &found) == WFI_CUDA_SUCCESS && \
               wfi_cu.name;
    WFI_DRIVER_FUNCTIONS(BIND)
    return complete ? WF_OK
                    : wfi_missing(WF_MISSING_DRIVER, 0, "the CUDA driver is too old: CUDA 12.1 or later is needed");
}

static wf_status open_once(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return wfi_missing(WF_MISSING_DRIVER, 0, "no CUDA driver: %s", dlerror());
    WFI_TRY(bind_functions(library));
    const wfi_cu_result result = wfi_cu.cuInit(0);
    if (wfi_driver_status(result, "cuInit") == WF_OK)
        return WF_OK;
    if (result == WFI_CUDA_ERROR_NO_DEVICE)
        return wfi_missing(WF_MISSING_GPU, 0, "no CUDA device: %s", wf_last_error());
    return wfi_missing(WF_MISSING_DRIVER, 0, "the CUDA driver does not start: %s", wf_last_error());
}

wf_status wfi_driver_open(void) {
    static bool open;
    wfi_lock(WFI_OPENING_LOCK);
    const wf_status status = open ? WF_OK : open_once();
    open = status == WF_OK;
    wfi_unlock(WFI_OPENING_LOCK);
    return status;
}
