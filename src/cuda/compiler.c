#include "cuda/compiler.h"

#include "cuda/exit.h"
#include "cuda/links.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

wf_status wfi_cuda_identify_compiler(int driver_version, wfi_text *identity) {
    int major, minor;
    WFI_TRY(wfi_nvrtc_open(driver_version, &major, &minor));
    wfi_nvrtc_identify(identity);
    return wfi_text_status(identity);
}

typedef struct part {
    wfi_code_target target;
    const wfi_source *source;
    int index;
    pthread_t thread;
    bool has_thread;
    wf_status status;
    wfi_text code; /* or the message, which is otherwise the thread's own */
} part;

static void *compile_part(void *argument) {
    part *own = argument;
    wfi_text text = {0};
    wfi_text_addf(&text, "#define WF_PART %d\n", own->index);
    wfi_text_add_text(&text, &own->source->text);
    own->status = wfi_nvrtc_compile(own->target, WFI_LOADABLE, own->source->name, &text, &own->code);
    wfi_text_free(&text);
    if (own->status != WF_OK) {
        wfi_text_free(&own->code);
        wfi_text_add(&own->code, wf_last_error());
    }
    return NULL;
}

static wf_status add_image(wfi_text *binary, const wfi_text *code) {
    const wfi_image_header header = {(code->size + sizeof header - 1) / sizeof header * sizeof header};
    wfi_text_add_bytes(binary, &header, sizeof header);
    wfi_text_add_bytes(binary, code->data, code->size);
    wfi_text_add_bytes(binary, &(wfi_image_header){0}, header.bytes - code->size);
    return wfi_text_status(binary);
}

static wf_status compile_parts(wfi_code_target target, const wfi_source *source, wfi_text *binary) {
    part parts[WFI_MAX_SOURCE_PARTS];
    for (int i = 0; i <= source->further_parts; i++) {
        parts[i] = (part){.target = target, .source = source, .index = i};
        parts[i].has_thread = i && pthread_create(&parts[i].thread, NULL, compile_part, &parts[i]) == 0;
    }
    wf_status status = WF_OK;
    for (part *each = parts; each <= parts + source->further_parts; each++) {
        if (each->has_thread)
            pthread_join(each->thread, NULL);
        else
            compile_part(each);
        if (status == WF_OK)
            status = each->status == WF_OK ? add_image(binary, &each->code)
                                           : wfi_fail(each->status, "%s", wfi_text_string(&each->code));
        wfi_text_free(&each->code);
    }
    return status;
}

static wf_status compile(wf_context *context, const wfi_source *source, wfi_text *binary) {
    wfi_code_target code_target;
    WFI_TRY(wfi_nvrtc_choose_target(context->target.arch, &code_target));
    if (!source->link_count)
        return compile_parts(code_target, source, binary);
    wfi_text code = {0};
    wf_status status = wfi_compile_with_links(code_target, source, &code);
    if (status == WF_OK)
        status = add_image(binary, &code);
    wfi_text_free(&code);
    return status;
}

/* NVRTC adds exit handlers as it loads and more as it first compiles, and so does nvJitLink. */
wf_status wfi_cuda_compile(wf_context *context, const wfi_source *source, wfi_text *binary) {
    static atomic_bool has_compiled[2];
    const bool is_first = !atomic_exchange(&has_compiled[source->link_count > 0], true);
    if (is_first)
        wfi_watch_exit();
    WFI_TRY(wfi_hold_toolkit());
    const wf_status status = compile(context, source, binary);
    wfi_let_toolkit_go();
    if (is_first)
        wfi_watch_exit();
    return status;
}
