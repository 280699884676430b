/* Finds host pointers that were given to a GPU: in arrays, counts, and the pointers of state and constants. */
#include "describe/nd_array.h"
#include "inspect/inspect.h"
#include "inspect/probe.h"

#include <string.h>

wf_status wfi_inspect_address(wf_context *context, const char *argument, const void *address) {
    bool reached = true;
    if (address && context->backend->reaches)
        WFI_TRY(context->backend->reaches(context, address, &reached));
    if (!reached)
        return wfi_refuse(
            "{'%s'} points at %p, which is host memory or was freed: %s needs device, managed or pinned memory",
            argument, address, context->device);
    return WF_OK;
}

/* A pointer that an operator holds may mark the end of an array. */
static wf_status inspect_pointer(wf_context *context, const char *argument, const char *stored) {
    const char *pointer;
    memcpy(&pointer, stored, sizeof pointer);
    if (!pointer || wfi_inspect_address(context, argument, pointer - 1) == WF_OK)
        return WF_OK;
    return wfi_inspect_address(context, argument, pointer);
}

static wf_status inspect_state(wf_context *context, const char *argument, const wfi_state *state) {
    wfi_text list = {0};
    wfi_list_leaves(state->value_type, &list);
    wf_status status = wfi_text_status(&list);
    const wfi_leaf *leaves = (const wfi_leaf *)list.data;
    for (size_t i = 0; i < list.size / sizeof *leaves && status == WF_OK; i++)
        if (leaves[i].type->family == WFI_POINTER)
            status = inspect_pointer(context, argument, (const char *)state->values + leaves[i].offset);
    wfi_text_free(&list);
    return status;
}

wf_status wfi_inspect_addresses(wf_context *context, const char *argument, const wfi_node *description) {
    if (!description || description->class == WFI_TYPE || !context->backend->reaches)
        return WF_OK;
    if (description->class == WFI_ITER) {
        const wf_iter *iter = (const wf_iter *)description;
        WFI_TRY(wfi_inspect_address(context, argument, iter->count.address));
        if (wfi_is_array(iter) && iter->count.capacity)
            WFI_TRY(wfi_inspect_address(context, argument, wfi_first_item(iter)));
    }
    if (description->state.value_type)
        WFI_TRY(inspect_state(context, argument, &description->state));
    for (int i = 0; i < description->child_count; i++)
        WFI_TRY(wfi_inspect_addresses(context, argument, description->children[i]));
    return WF_OK;
}
