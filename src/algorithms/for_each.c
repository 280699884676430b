#include "calls/algorithm.h"
#include "engines/map.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_for_each_args *args = raw;
    job->in = wfi_map_for_effect(scope, args->in, args->op);
    job->item = wf_iter_type(job->in);
    job->out = wf_discard(scope);
    return wfi_check_class("op", job->in, WFI_ITER);
}

static const wfi_algorithm for_each_algorithm = {
    .id = WF_ALGORITHM_FOR_EACH,
    .name = "for_each",
    .args_bytes = sizeof(wf_for_each_args),
    .parameters = {WFI_REQUIRED(wf_for_each_args, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_for_each_args, op, WFI_OPERATOR)},
    .engines = WFI_ENGINES(map),
    .lower = lower,
};
WFI_REGISTER(for_each_algorithm)

wf_status wf_for_each(wf_context *context, const wf_for_each_args *args) {
    return wfi_call(&for_each_algorithm, context, args);
}
