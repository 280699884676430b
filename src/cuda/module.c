/* Loaded code. It is held as a CUlibrary, which belongs to no context and so can be unloaded after any has gone. */
#include "cuda/context.h"

#include <stdlib.h>

typedef struct found_kernel {
    wfi_kernel kernel;
    struct found_kernel *next;
} found_kernel;

typedef struct cuda_module {
    void *library;
    found_kernel *kernels;
} cuda_module;

static wf_status load_library(wfi_cuda_context *context, const wfi_text *binary, void **library) {
    WFI_RETURN_IN_CONTEXT(context, WFI_CU(cuLibraryLoadData, library, binary->data, NULL, NULL, 0, NULL, NULL, 0));
}

wf_status wfi_cuda_load(wf_context *context, const wfi_text *binary, void **loaded) {
    cuda_module *module = calloc(1, sizeof *module);
    if (!module)
        return wfi_out_of_memory();
    const wf_status status = load_library((wfi_cuda_context *)context, binary, &module->library);
    if (status == WF_OK)
        *loaded = module;
    else
        free(module);
    return status;
}

void wfi_cuda_unload(void *loaded) {
    cuda_module *module = loaded;
    const int mode = wfi_cuda_relax();
    wfi_cu.cuLibraryUnload(module->library);
    wfi_cuda_restore(mode);
    while (module->kernels) {
        found_kernel *found = module->kernels;
        module->kernels = found->next;
        free(found);
    }
    free(module);
}

/* Getting the function loads it into the context now, so that no launch has to. */
static wf_status prepare(const wfi_cuda_context *context, void *library, int shared_bytes, wfi_kernel *kernel) {
    void *handle;
    WFI_TRY(WFI_CU(cuLibraryGetKernel, &handle, library, kernel->name));
    WFI_TRY(WFI_CU(cuKernelGetFunction, &kernel->function, handle));
    void *function = kernel->function;
    WFI_TRY(WFI_CU(cuFuncSetAttribute, function, WFI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes));
    WFI_TRY(WFI_CU(cuFuncGetAttribute, &kernel->registers, WFI_CU_FUNC_ATTRIBUTE_NUM_REGS, function));
    WFI_TRY(WFI_CU(cuFuncGetAttribute, &kernel->local_bytes, WFI_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function));
    WFI_TRY(WFI_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &kernel->resident_blocks, function, kernel->threads,
                   (size_t)shared_bytes));
    kernel->resident_blocks *= context->multiprocessors;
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
    WFI_RETURN_IN_CONTEXT(cuda, prepare(cuda, module->library, most_shared_bytes, *kernel));
}
