#include "cuda/compiler.h"

#include "cuda/links.h"

wf_status wfi_cuda_identify_compiler(const wfi_target *target, wfi_text *identity) {
    wfi_nvrtc_identify(identity);
    wfi_text_addf(identity, " sm_%d", target->arch);
    return wfi_text_status(identity);
}

wf_status wfi_cuda_compile(const wfi_target *target, const wfi_source *source, wfi_text *binary) {
    wfi_code_target code_target;
    WFI_TRY(wfi_nvrtc_choose_target(target->arch, &code_target));
    if (source->link_count)
        return wfi_compile_with_links(code_target, source, binary);
    return wfi_nvrtc_compile(code_target, WFI_LOADABLE, source->name, &source->text, binary);
}
