/* Choosing a device, and the public functions that only pass through to its back end. */
#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "support/log.h"
#include "support/settings.h"

#include <stdlib.h>
#include <string.h>

#define REQUIRE(pointer)                                               \
    do {                                                               \
        if (!(pointer))                                                \
            return wfi_refuse("%s: '%s' is NULL", __func__, #pointer); \
    } while (0)

static wf_status open_best(wf_context **context) {
    if (wfi_cuda_open(WFI_CUDA_CURRENT, context) == WF_OK && wfi_can_compile(*context))
        return WF_OK;
    wfi_log("device auto: using the CPU, because %s", wf_last_error());
    wf_context_close(*context);
    *context = NULL;
    return wfi_cpu_open(context);
}

static wf_status open_named(const char *device, wf_context **context) {
    if (strcmp(device, "auto") == 0)
        return open_best(context);
    if (strcmp(device, "cpu") == 0)
        return wfi_cpu_open(context);
    if (strcmp(device, "cuda") == 0)
        return wfi_cuda_open(WFI_CUDA_CURRENT, context);
    if (strncmp(device, "cuda:", 5) == 0) {
        const size_t digits = strspn(device + 5, "0123456789");
        if (digits > 0 && digits < 10 && !device[5 + digits])
            return wfi_cuda_open((int)strtol(device + 5, NULL, 10), context);
    }
    return wfi_refuse("unknown device \"%s\": expected auto, cpu, cuda or cuda:N", device);
}

wf_status wf_context_open(const char *device, wf_context **context) {
    REQUIRE(context);
    *context = NULL;
    WFI_TRY(wfi_settings_check());
    if (device && strcmp(device, "auto") != 0)
        return open_named(device, context);

    wfi_text chosen = {0};
    wfi_setting_text(WF_SETTING_DEVICE, &chosen);
    wf_status status = wfi_text_status(&chosen);
    if (status == WF_OK)
        status = open_named(chosen.size ? chosen.data : "auto", context);
    if (status != WF_OK && chosen.size)
        wfi_reword_error("WARPFOLD_DEVICE: %s", wf_last_error());
    wfi_text_free(&chosen);
    return status;
}

void wf_context_close(wf_context *context) {
    if (context)
        context->backend->close(context);
}

const char *wf_context_device(const wf_context *context) {
    return context ? context->device : "";
}

const char *wf_context_description(const wf_context *context) {
    return context ? context->description : "";
}

wf_status wf_context_set_allocator(wf_context *context, wf_allocate_function allocate, wf_release_function release,
                                   void *user) {
    REQUIRE(context);
    if (!allocate != !release)
        return wfi_refuse("%s: give both 'allocate' and 'release', or neither", __func__);
    context->allocator.allocate = allocate;
    context->allocator.release = release;
    context->allocator.user = user;
    return WF_OK;
}

wf_status wf_alloc(wf_context *context, size_t bytes, void **memory) {
    REQUIRE(context);
    REQUIRE(memory);
    *memory = NULL;
    return bytes ? context->backend->allocate(context, bytes, memory) : WF_OK;
}

void wf_free(wf_context *context, void *memory) {
    if (context && memory)
        context->backend->release(context, memory);
}

wf_status wf_alloc_host(wf_context *context, size_t bytes, void **memory) {
    REQUIRE(context);
    REQUIRE(memory);
    *memory = NULL;
    return bytes ? context->backend->allocate_host(context, bytes, memory) : WF_OK;
}

void wf_free_host(wf_context *context, void *memory) {
    if (context && memory)
        context->backend->release_host(context, memory);
}

wf_status wf_copy(wf_context *context, void *to, const void *from, size_t bytes, void *stream) {
    REQUIRE(context);
    if (!bytes)
        return WF_OK;
    REQUIRE(to);
    REQUIRE(from);
    return context->backend->copy(context, to, from, bytes, stream);
}

wf_status wf_order(wf_context *context, void *stream, void *earlier) {
    REQUIRE(context);
    return context->backend->order && stream != earlier ? context->backend->order(context, stream, earlier) : WF_OK;
}

int wf_context_ordinal(const wf_context *context) {
    return context ? context->ordinal : -1;
}

const char *wf_context_model(const wf_context *context) {
    return context ? context->model : "";
}

int wf_context_processors(const wf_context *context) {
    return context ? context->processors : 0;
}

int wf_context_nvrtc_version(const wf_context *context) {
    return context ? context->nvrtc_version : 0;
}

int wf_context_architecture(const wf_context *context) {
    return context ? context->target.arch : 0;
}

wf_status wf_memory_device(const void *memory, int *ordinal) {
    REQUIRE(ordinal);
    return wfi_cuda_memory_device(memory, ordinal);
}
