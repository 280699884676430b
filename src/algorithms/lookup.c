/* The public functions that take any algorithm's arguments. */
#include "algorithms/algorithms.h"
#include "calls/request.h"

static wf_status find(const char *caller, const wfi_args_header *args, const wfi_algorithm **found) {
#define ADDRESS(name) &wfi_##name,
    static const wfi_algorithm *const algorithms[] = {WFI_ALGORITHMS(ADDRESS) NULL};
    if (!args)
        return wfi_refuse("%s: 'args' is NULL", caller);
    for (int i = 0; algorithms[i]; i++) {
        *found = algorithms[i];
        if ((uint32_t)algorithms[i]->id == args->algorithm)
            return WF_OK;
    }
    return wfi_refuse("%s: unknown 'algorithm' %u: begin the arguments with an algorithm's macro", caller,
                      args->algorithm);
}

wf_status wf_run(wf_context *context, const void *args) {
    const wfi_algorithm *algorithm;
    WFI_TRY(find(__func__, args, &algorithm));
    return wfi_call(algorithm, context, args);
}

wf_status wf_plan_create(wf_context *context, const void *args, wf_plan **plan) {
    if (!plan)
        return wfi_refuse("%s: 'plan' is NULL", __func__);
    *plan = NULL;
    const wfi_algorithm *algorithm;
    WFI_TRY(find(__func__, args, &algorithm));
    return wfi_plan_create(algorithm, context, args, plan);
}
