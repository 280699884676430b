/* A card that need not be there, for compiling ahead of time. */
#include "cuda/compiler.h"
#include "cuda/cuda.h"
#include "cuda/nvrtc.h"

#include <stdio.h>

/* The greatest carve-out in cuda_occupancy.h, less the KiB that the driver takes of each block from sm_80 on. */
static const struct {
    int arch, shared_kibibytes;
} cards[] = {{75, 64},  {80, 163},  {86, 99},   {87, 163},  {88, 99},  {89, 99},
             {90, 227}, {100, 227}, {103, 227}, {110, 227}, {120, 99}, {121, 99}};

/* A live card makes do with the PTX of an older one. Who names an architecture expects code for it. */
static wf_status identify_compiler(wf_context *context, wfi_text *identity) {
    wfi_code_target target;
    WFI_TRY(wfi_cuda_identify_compiler(0, identity));
    WFI_TRY(wfi_nvrtc_choose_target(context->target.arch, &target));
    if (target.ptx)
        return wfi_fail(WF_ERROR_UNAVAILABLE,
                        "NVRTC %d.%d does not know %s: install a later one, or leave that architecture out",
                        wfi_nvrtc_version() / 100, wfi_nvrtc_version() % 100, context->device);
    return WF_OK;
}

static wf_status load_nothing(wf_context *context, const wfi_text *binary, void **module) {
    (void)context, (void)binary;
    *module = NULL;
    return WF_OK;
}

static wf_status refuse_unknown(int arch) {
    wfi_text known = {0};
    for (int i = 0; i < WFI_COUNT(cards); i++)
        wfi_text_addf(&known, "%s%d", i ? ", " : "", cards[i].arch);
    wfi_set_error("unknown architecture %d: expected one of %s", arch, wfi_text_string(&known));
    wfi_text_free(&known);
    return WF_ERROR_ARGUMENT;
}

wf_status wfi_cuda_imagine(int arch, wf_context *context) {
    static const wfi_backend backend = {
        .identify_compiler = identify_compiler, .compile = wfi_cuda_compile, .load = load_nothing};
    for (int i = 0; i < WFI_COUNT(cards); i++) {
        if (cards[i].arch != arch)
            continue;
        *context = (wf_context){.backend = &backend,
                                .target = {WFI_CUDA, arch, .shared_bytes = cards[i].shared_kibibytes << 10},
                                .module_owner = ~(uint64_t)arch}; /* the driver numbers its contexts from 1 up */
        snprintf(context->device, sizeof context->device, "sm_%d", arch);
        return WF_OK;
    }
    return refuse_unknown(arch);
}
