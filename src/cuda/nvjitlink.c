#include "cuda/nvjitlink.h"

#include "cuda/toolkit.h"
#include "cuda/toolkit_api.h"
#include "support/locks.h"

#include <dlfcn.h>
#include <stdio.h>

/* Written under the lock until `open` is set, and constant from then on. */
static struct {
    WFI_NVJITLINK_FUNCTIONS(WFI_TOOLKIT_MEMBER)
    bool open;
} linker;

static wf_status bind_versioned(void *library, const char *name, void *function) {
    char versioned[64];
    snprintf(versioned, sizeof versioned, "__%s_%d_0", name, wfi_nvrtc_version() / 100);
    return wfi_toolkit_bind(library, versioned, function);
}

static wf_status adopt(void *library) {
#define BIND(result, name, parameters) WFI_TRY(bind_versioned(library, #name, (void *)&linker.name));
    WFI_NVJITLINK_FUNCTIONS(BIND)
#undef BIND
    linker.open = true;
    return WF_OK;
}

static wf_status open_linker(void) {
    const int major = wfi_nvrtc_version() / 100;
    char soname[32];
    snprintf(soname, sizeof soname, "libnvJitLink.so.%d", major);
    /* One from NVRTC's own release is sure to read its LTO-IR. */
    void *library = wfi_toolkit_open_beside(wfi_nvrtc_path(), soname);
    if (!library)
        library = wfi_toolkit_open(soname);
    if (!library)
        return wfi_missing(WF_MISSING_NVJITLINK, major, "nvJitLink (%s), which LTO-IR operators need, was not found",
                           soname);
    if (adopt(library) == WF_OK)
        return WF_OK;
    dlclose(library);
    return wfi_missing(WF_MISSING_NVJITLINK, major, "nvJitLink (%s) is unusable: %s", soname, wf_last_error());
}

/* `doing` and `name` complete "nvJitLink could not ...". */
static wf_status fail_with_log(void *handle, int result, const char *doing, const char *name) {
    wfi_text log = {0};
    size_t size = 0;
    if (handle && linker.nvJitLinkGetErrorLogSize(handle, &size) == WFI_NVJITLINK_SUCCESS && size) {
        char *bytes = wfi_text_extend(&log, size);
        if (bytes && linker.nvJitLinkGetErrorLog(handle, bytes) != WFI_NVJITLINK_SUCCESS)
            *bytes = '\0';
    }
    wfi_set_error("nvJitLink could not %s%s (error %d): %s", doing, name, result, wfi_text_string(&log));
    wfi_text_free(&log);
    return WF_ERROR_COMPILE;
}

static wf_status link_inputs(void *handle, bool to_ptx, const wfi_link_input *inputs, int input_count, wfi_text *code) {
    for (const wfi_link_input *input = inputs; input < inputs + input_count; input++) {
        const int type = input->ptx ? WFI_NVJITLINK_INPUT_PTX : WFI_NVJITLINK_INPUT_LTOIR;
        const int added = linker.nvJitLinkAddData(handle, type, input->code.data, input->code.size, input->name);
        if (added != WFI_NVJITLINK_SUCCESS)
            return fail_with_log(handle, added, "read the code of ", input->name);
    }
    size_t size = 0;
    int result = linker.nvJitLinkComplete(handle);
    if (result == WFI_NVJITLINK_SUCCESS)
        result = (to_ptx ? linker.nvJitLinkGetLinkedPtxSize : linker.nvJitLinkGetLinkedCubinSize)(handle, &size);
    if (result == WFI_NVJITLINK_SUCCESS) {
        char *bytes = wfi_text_extend(code, size);
        if (!bytes)
            return wfi_out_of_memory();
        result = (to_ptx ? linker.nvJitLinkGetLinkedPtx : linker.nvJitLinkGetLinkedCubin)(handle, bytes);
    }
    return result == WFI_NVJITLINK_SUCCESS ? WF_OK : fail_with_log(handle, result, "link ", inputs->name);
}

wf_status wfi_nvjitlink(wfi_code_target target, const wfi_link_input *inputs, int input_count, wfi_text *code) {
    wfi_lock(WFI_OPENING_LOCK);
    wf_status status = linker.open ? WF_OK : open_linker();
    wfi_unlock(WFI_OPENING_LOCK);
    WFI_TRY(status);

    char arch[32];
    snprintf(arch, sizeof arch, "-arch=sm_%d", target.arch);
    const char *options[5] = {arch};
    uint32_t count = 1;
    if (inputs->ptx) {
        /* Functions are then assembled one by one, and must fit any launch bounds. A kernel keeps its own. */
        options[count++] = "-maxrregcount=32";
    } else {
        options[count++] = "-lto";
        options[count++] = "-fma=0";
    }
    if (target.ptx)
        options[count++] = "-ptx";
    if (wfi_nvrtc_version() >= WFI_TOOLKIT_CACHES_SINCE)
        options[count++] = "-no-cache";
    void *handle = NULL;
    const int created = linker.nvJitLinkCreate(&handle, count, options);
    status = created == WFI_NVJITLINK_SUCCESS ? link_inputs(handle, target.ptx, inputs, input_count, code)
                                              : fail_with_log(handle, created, "start with ", arch);
    if (handle)
        linker.nvJitLinkDestroy(&handle);
    return status;
}
