#include "inspect/probe.h"

#include <stdlib.h>

void wfi_probe_close(wfi_probe *probe) {
    for (int i = 0; i < probe->block_count; i++) {
        if (probe->blocks[i].on_device)
            wf_free(probe->context, probe->blocks[i].memory);
        else
            free(probe->blocks[i].memory);
    }
    wfi_scope_clear(&probe->scope);
}

static wf_status allocate(wfi_probe *probe, size_t bytes, bool on_device, void **memory) {
    if (probe->block_count == WFI_MAX_PROBE_BLOCKS)
        return wfi_out_of_memory();
    if (on_device)
        WFI_TRY(wf_alloc(probe->context, bytes, memory));
    else if (!(*memory = malloc(bytes)))
        return wfi_out_of_memory();
    probe->blocks[probe->block_count].memory = *memory;
    probe->blocks[probe->block_count++].on_device = on_device;
    return WF_OK;
}

wf_status wfi_probe_host_memory(wfi_probe *probe, size_t bytes, char **memory) {
    return allocate(probe, bytes, false, (void **)memory);
}

const wf_iter *wfi_probe_array(wfi_probe *probe, const wf_type *type, const void *items, int64_t count) {
    wf_scope *scope = &probe->scope;
    const size_t bytes = type->size * (size_t)count;
    void *memory;
    WFI_ENSURE(allocate(probe, bytes, true, &memory));
    if (items) {
        WFI_ENSURE(wf_copy(probe->context, memory, items, bytes, probe->stream));
        WFI_ENSURE(wf_wait(probe->context, probe->stream));
    }
    return wf_array(scope, memory, type, count);
}

wf_status wfi_probe_read(wfi_probe *probe, const wf_iter *iter, const wf_type *type, char **items) {
    WFI_TRY(wf_check(iter));
    const size_t bytes = type->size * (size_t)iter->count.capacity;
    const wf_transform_args copy = {WF_TRANSFORM, probe->stream, .in = iter,
                                    .out = wfi_probe_array(probe, type, NULL, iter->count.capacity)};
    WFI_TRY(wfi_probe_host_memory(probe, bytes, items));
    WFI_TRY(wf_transform(probe->context, &copy));
    WFI_TRY(wf_copy(probe->context, *items, wfi_array_data(copy.out), bytes, probe->stream));
    return wf_wait(probe->context, probe->stream);
}

static void add_leaves(wfi_leaf whole, wfi_text *leaves) {
    const wf_type *type = whole.type;
    if (type->family == WFI_COMPLEX) {
        const wf_type *half = type->kind == WF_KIND_C64 ? WF_F32 : WF_F64;
        add_leaves((wfi_leaf){half, whole.offset, "re"}, leaves);
        add_leaves((wfi_leaf){half, whole.offset + half->size, "im"}, leaves);
    } else if (type->family != WFI_STRUCT) {
        wfi_text_add_bytes(leaves, &whole, sizeof whole);
    }
    for (const wfi_field *field = type->fields; field && field < type->fields + type->field_count; field++)
        for (size_t i = 0; i == 0 || i < (size_t)field->length; i++)
            add_leaves((wfi_leaf){field->type, whole.offset + field->offset + i * field->type->size, field->name},
                       leaves);
}

void wfi_list_leaves(const wf_type *type, wfi_text *leaves) {
    add_leaves((wfi_leaf){.type = type}, leaves);
}
