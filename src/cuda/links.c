/* External operators are linked together with the kernel as LTO-IR, which inlines them. LTO-IR cannot be renamed, so
 * when their names clash each is linked apart, to PTX, and that is spliced into the kernel's PTX under new names. */
#include "cuda/links.h"

#include "cuda/nvjitlink.h"
#include "cuda/ptx.h"

#include <stdlib.h>
#include <string.h>

#define ENTRY "wf_link_entry"

static bool same_bytes(wfi_bytes a, wfi_bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static bool same_modules(const wfi_link *a, const wfi_link *b) {
    bool same = a->module_count == b->module_count;
    for (int i = 0; same && i < a->module_count; i++)
        same = same_bytes(a->modules[i], b->modules[i]);
    return same;
}

static bool symbols_clash(const wfi_link *links, int count) {
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (strcmp(links[i].symbol, links[j].symbol) == 0 && !same_modules(&links[i], &links[j]))
                return true;
    return false;
}

static void add_list(wfi_text *text, const char *type, int count) {
    for (int i = 0; i < count; i++)
        wfi_text_addf(text, "%s%swf_%d", i ? ", " : "", type, i);
}

/* Defines `name` to call the link's symbol. */
static void add_wrapper(wfi_text *text, const char *name, const wfi_link *link) {
    wfi_text_addf(text, "\nextern \"C\" __device__ void %s(", link->symbol);
    add_list(text, "void *", link->pointer_count);
    wfi_text_addf(text, ");\nextern \"C\" __device__ void %s(", name);
    add_list(text, "void *", link->pointer_count);
    wfi_text_addf(text, ") { %s(", link->symbol);
    add_list(text, "", link->pointer_count);
    wfi_text_add(text, "); }\n");
}

/* Adds each distinct module after the first input. Returns the number of inputs. */
static int add_modules(wfi_link_input *inputs, const wfi_link *links, int link_count) {
    int count = 1;
    for (const wfi_link *link = links; link < links + link_count; link++)
        for (int i = 0; i < link->module_count; i++) {
            int seen = 1;
            while (seen < count && !same_bytes(inputs[seen].code, link->modules[i]))
                seen++;
            if (seen == count)
                inputs[count++] = (wfi_link_input){.name = link->symbol, .code = link->modules[i]};
        }
    return count;
}

static wf_status link_source(wfi_code_target target, const wfi_source *source, wfi_text *code) {
    size_t capacity = 1;
    for (int i = 0; i < source->link_count; i++)
        capacity += (size_t)source->links[i].module_count;
    wfi_link_input *inputs = calloc(capacity, sizeof *inputs);
    if (!inputs)
        return wfi_out_of_memory();
    wfi_text ltoir = {0};
    wf_status status = wfi_nvrtc_compile(target, WFI_LTOIR, source->name, &source->text, &ltoir);
    inputs[0] = (wfi_link_input){.name = source->name, .code = {ltoir.data, ltoir.size}};
    if (status == WF_OK)
        status = wfi_nvjitlink(target, inputs, add_modules(inputs, source->links, source->link_count), code);
    wfi_text_free(&ltoir);
    free(inputs);
    return status;
}

static wf_status link_together(wfi_code_target target, const wfi_source *source, wfi_text *code) {
    wfi_source wrapped = {.name = source->name, .links = source->links, .link_count = source->link_count};
    wfi_text_add_text(&wrapped.text, &source->text);
    for (const wfi_link *link = source->links; link < source->links + source->link_count; link++)
        if (strcmp(link->alias, link->symbol) != 0)
            add_wrapper(&wrapped.text, link->alias, link);
    const wf_status status = link_source(target, &wrapped, code);
    wfi_text_free(&wrapped.text);
    return status;
}

static wf_status splice_link(wfi_code_target to_ptx, const wfi_link *link, wfi_text *program) {
    wfi_source alone = {.name = link->symbol, .links = link, .link_count = 1};
    add_wrapper(&alone.text, ENTRY, link);
    /* The linker keeps a function, and its signature, only if a kernel takes its address. */
    wfi_text_add(&alone.text, "__global__ void wf_link_keeper(void **address) { *address = (void *)" ENTRY "; }\n");
    wfi_text ptx = {0};
    wf_status status = link_source(to_ptx, &alone, &ptx);
    if (status == WF_OK && wfi_ptx_find_extern(ptx.data, link->symbol))
        status = wfi_fail(WF_ERROR_COMPILE, "Unresolved extern function '%s': its own LTO-IR lacks it", link->symbol);
    if (status == WF_OK)
        wfi_ptx_splice(program, ptx.data, ENTRY, link->alias);
    wfi_text_free(&ptx);
    wfi_text_free(&alone.text);
    return status;
}

static wf_status link_apart(wfi_code_target to_ptx, const wfi_source *source, wfi_text *program) {
    WFI_TRY(link_source(to_ptx, &(wfi_source){.name = source->name, .text = source->text}, program));
    program->size = strlen(program->data);
    for (int i = 0; i < source->link_count; i++)
        WFI_TRY(splice_link(to_ptx, &source->links[i], program));
    wfi_text_add_bytes(program, "", 1);
    return wfi_text_status(program);
}

/* Even PTX that is left to the driver is assembled, because only that finds missing symbols. */
static wf_status finish_ptx(wfi_code_target target, const char *name, const wfi_text *ptx, wfi_text *binary) {
    const wfi_link_input input = {name, {ptx->data, ptx->size}, true};
    wfi_text cubin = {0};
    const wf_status status = wfi_nvjitlink((wfi_code_target){.arch = target.arch}, &input, 1, &cubin);
    if (status == WF_OK)
        wfi_text_add_text(binary, target.ptx ? ptx : &cubin);
    wfi_text_free(&cubin);
    return status == WF_OK ? wfi_text_status(binary) : status;
}

wf_status wfi_compile_with_links(wfi_code_target target, const wfi_source *source, wfi_text *binary) {
    wfi_text ptx = {0};
    wf_status status = WF_ERROR_COMPILE;
    if (!symbols_clash(source->links, source->link_count))
        status = link_together(target, source, target.ptx ? &ptx : binary);
    /* Modules can also clash in names that only the linker sees. */
    if (status == WF_ERROR_COMPILE && source->link_count > 1)
        status = link_apart((wfi_code_target){.arch = target.arch, .ptx = true}, source, &ptx);
    if (status == WF_OK && ptx.size)
        status = finish_ptx(target, source->name, &ptx, binary);
    wfi_text_free(&ptx);
    return status;
}
