#include "cuda/compiler.h"

#include "cuda/nvjitlink.h"

#include <stdlib.h>
#include <string.h>

wf_status wfi_cuda_identify_compiler(const wfi_target *target, wfi_text *identity) {
    wfi_nvrtc_identify(identity);
    wfi_text_addf(identity, " sm_%d", target->arch);
    return wfi_text_status(identity);
}

static wf_status compile_and_link(wfi_code_target target, const wfi_source *source, wfi_text *binary) {
    size_t capacity = 1;
    for (int i = 0; i < source->link_count; i++)
        capacity += (size_t)source->links[i].module_count;
    wfi_link_input *inputs = calloc(capacity, sizeof *inputs);
    if (!inputs)
        return wfi_out_of_memory();
    wfi_text kernel = {0};
    wf_status status = wfi_nvrtc_compile(target, WFI_LTOIR, source->name, &source->text, &kernel);
    int count = 0;
    inputs[count++] = (wfi_link_input){source->name, {kernel.data, kernel.size}, false};
    for (const wfi_link *link = source->links; link < source->links + source->link_count; link++)
        for (const wfi_bytes *module = link->modules; module < link->modules + link->module_count; module++) {
            bool seen = false;
            for (int i = 1; i < count; i++)
                seen |= inputs[i].code.size == module->size && !memcmp(inputs[i].code.data, module->data, module->size);
            if (!seen)
                inputs[count++] = (wfi_link_input){link->symbol, *module, false};
        }
    if (status == WF_OK)
        status = wfi_nvjitlink(target, inputs, count, binary);
    wfi_text_free(&kernel);
    free(inputs);
    return status;
}

wf_status wfi_cuda_compile(const wfi_target *target, const wfi_source *source, wfi_text *binary) {
    wfi_code_target code_target;
    WFI_TRY(wfi_nvrtc_choose_target(target->arch, &code_target));
    if (source->link_count)
        return compile_and_link(code_target, source, binary);
    return wfi_nvrtc_compile(code_target, WFI_LOADABLE, source->name, &source->text, binary);
}
