/* A profiler's side of NVTX, which prints the ranges that it is told of. It uses NVIDIA's own definitions, so that it
 * checks the library's against them. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>
#include <stdlib.h>

static nvtxDomainHandle_t create_domain(const char *name) {
    return (nvtxDomainHandle_t)name;
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    if (event->version != NVTX_VERSION || event->size != sizeof *event || event->messageType != NVTX_MESSAGE_TYPE_ASCII)
        abort();
    return printf("push %s %s\n", (const char *)domain, event->message.ascii);
}

static int pop(nvtxDomainHandle_t domain) {
    return printf("pop %s\n", (const char *)domain);
}

/* Fills every slot of every module, as real tools do. */
static NvtxFunctionTable claim_module(const NvtxExportTableCallbacks *callbacks, NvtxCallbackModule module,
                                      unsigned expected_size) {
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(module, &table, &size) || size != expected_size || table[0] || table[size])
        abort();
    for (unsigned slot = 1; slot < size; slot++)
        *table[slot] = abort;
    return table;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export) {
    const NvtxExportTableCallbacks *callbacks = get_export(NVTX_ETID_CALLBACKS);
    const NvtxExportTableVersionInfo *version = get_export(NVTX_ETID_VERSIONINFO);
    if (callbacks->struct_size != sizeof *callbacks || version->struct_size != sizeof *version ||
        version->version != NVTX_VERSION || get_export(NVTX_ETID_SIZE) ||
        callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_SIZE, NULL, NULL))
        abort();
    version->SetInjectionNvtxVersion(NVTX_VERSION);
    claim_module(callbacks, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_SIZE);
    claim_module(callbacks, NVTX_CB_MODULE_CUDA, NVTX_CBID_CUDA_SIZE);
    claim_module(callbacks, NVTX_CB_MODULE_OPENCL, NVTX_CBID_OPENCL_SIZE);
    claim_module(callbacks, NVTX_CB_MODULE_CUDART, NVTX_CBID_CUDART_SIZE);
    claim_module(callbacks, NVTX_CB_MODULE_SYNC, NVTX_CBID_SYNC_SIZE);
    NvtxFunctionTable table = claim_module(callbacks, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_SIZE);
    *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    return getenv("NVTX_TOOL_DECLINES") == NULL;
}
