/* Loaded code. It is held as a CUlibrary, which belongs to no context and so can be unloaded after any has gone. */
#include "cuda/compiler.h"
#include "cuda/context.h"
#include "cuda/exit.h"

#include <stdlib.h>

typedef struct found_kernel {
    wfi_kernel kernel;
    struct found_kernel *next;
} found_kernel;

typedef struct cuda_module {
    void *libraries[WFI_MAX_SOURCE_PARTS];
    int library_count;
    found_kernel *kernels;
} cuda_module;

static wf_status load_libraries(const wfi_text *binary, cuda_module *module) {
    for (size_t at = 0; at < binary->size && module->library_count < WFI_MAX_SOURCE_PARTS; module->library_count++) {
        const wfi_image_header *header = (const wfi_image_header *)(binary->data + at);
        WFI_TRY(WFI_CU(cuLibraryLoadData, &module->libraries[module->library_count], header + 1, NULL, NULL, 0, NULL,
                       NULL, 0));
        at += sizeof *header + header->bytes;
    }
    return WF_OK;
}

static wf_status load_in_context(wfi_cuda_context *context, const wfi_text *binary, cuda_module *module) {
    WFI_RETURN_IN_CONTEXT(context, load_libraries(binary, module));
}

wf_status wfi_cuda_load(wf_context *context, const wfi_text *binary, void **loaded) {
    cuda_module *module = calloc(1, sizeof *module);
    if (!module)
        return wfi_out_of_memory();
    const wf_status status = load_in_context((wfi_cuda_context *)context, binary, module);
    if (status == WF_OK)
        *loaded = module;
    else
        wfi_cuda_unload(module);
    return status;
}

void wfi_cuda_unload(void *loaded) {
    cuda_module *module = loaded;
    if (wfi_hold_driver() == WF_OK) {
        const int mode = wfi_cuda_relax();
        for (int i = 0; i < module->library_count; i++)
            wfi_cu.cuLibraryUnload(module->libraries[i]);
        wfi_cuda_restore(mode);
        wfi_let_driver_go();
    }
    while (module->kernels) {
        found_kernel *found = module->kernels;
        module->kernels = found->next;
        free(found);
    }
    free(module);
}

static wf_status get_kernel(const cuda_module *module, const char *name, void **handle) {
    wfi_cu_result result = WFI_CUDA_ERROR_NOT_FOUND;
    for (int i = 0; i < module->library_count && result == WFI_CUDA_ERROR_NOT_FOUND; i++)
        result = wfi_cu.cuLibraryGetKernel(handle, module->libraries[i], name);
    return wfi_driver_status(result, "cuLibraryGetKernel");
}

/* Getting the function loads it into the context now, so that no launch has to. */
static wf_status prepare(const wfi_cuda_context *context, const cuda_module *module, int shared_bytes,
                         wfi_kernel *kernel) {
    void *handle = NULL;
    WFI_TRY(get_kernel(module, kernel->name, &handle));
    WFI_TRY(WFI_CU(cuKernelGetFunction, &kernel->function, handle));
    void *function = kernel->function;
    WFI_TRY(WFI_CU(cuFuncSetAttribute, function, WFI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes));
    WFI_TRY(WFI_CU(cuFuncGetAttribute, &kernel->registers, WFI_CU_FUNC_ATTRIBUTE_NUM_REGS, function));
    WFI_TRY(WFI_CU(cuFuncGetAttribute, &kernel->local_bytes, WFI_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function));
    WFI_TRY(WFI_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &kernel->resident_blocks, function, kernel->threads,
                   (size_t)shared_bytes));
    kernel->resident_blocks *= context->base.processors;
    return WF_OK;
}

wf_status wfi_cuda_find_kernel(wf_context *context, void *loaded, const char *name, int threads, int most_shared_bytes,
                               wfi_kernel **kernel) {
    if (most_shared_bytes > context->target.shared_bytes)
        return wfi_refuse("the accumulator is too large for this device: it needs %d bytes of shared memory, of %d",
                          most_shared_bytes, context->target.shared_bytes);
    cuda_module *module = loaded;
    found_kernel *found = malloc(sizeof *found);
    if (!found)
        return wfi_out_of_memory();
    *found = (found_kernel){{.name = name, .threads = threads}, module->kernels};
    module->kernels = found;
    *kernel = &found->kernel;
    const wfi_cuda_context *cuda = (const wfi_cuda_context *)context;
    WFI_RETURN_IN_CONTEXT(cuda, prepare(cuda, module, most_shared_bytes, *kernel));
}
