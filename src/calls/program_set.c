#include "calls/program_set.h"

#include <stdlib.h>

static wfi_cached *find(const wfi_program_set *set, wfi_digest key) {
    for (int i = 0; i < set->count; i++)
        if (wfi_digest_equal(set->held[i].key, key))
            return set->held[i].program;
    return NULL;
}

wfi_cached *wfi_program_in(const wfi_program_set *set, const wf_context *context, const wfi_request *request) {
    return find(set, wfi_program_key(context, request));
}

wf_status wfi_add_program(wfi_program_set *set, wf_context *context, const wfi_request *request, wfi_offer offer) {
    wfi_held_program added = {.key = wfi_program_key(context, request)};
    if (find(set, added.key))
        return WF_OK;
    wfi_held_program *held = realloc(set->held, (size_t)(set->count + 1) * sizeof *held);
    if (!held)
        return wfi_out_of_memory();
    set->held = held;
    WFI_TRY(wfi_program_acquire(context, request, offer, &added.program));
    held[set->count++] = added;
    return WF_OK;
}

wf_status wfi_add_every_width(wfi_program_set *set, wf_context *context, wfi_request *request, wfi_offer offer) {
    const bool carries_positions = request->job.order.index;
    for (int wide = 0; wide <= carries_positions; wide++) {
        WFI_TRY(wfi_request_lower(request, wide));
        WFI_TRY(wfi_add_program(set, context, request, offer));
    }
    return WF_OK;
}

void wfi_release_programs(wfi_program_set *set) {
    for (int i = 0; i < set->count; i++)
        wfi_cache_release(set->held[i].program);
    free(set->held);
    *set = (wfi_program_set){0};
}
