#include "calls/algorithm.h"
#include "engines/map.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_fill_args *args = raw;
    job->item = args->value->type;
    job->out = args->out;
    job->in = args->value;
    if (args->value->traits.kind != WFI_CONSTANT)
        job->in =
            wf_permutation(scope, wfi_without_length(scope, args->value), wf_constant(scope, WF_I32, &(int32_t){0}));
    return wfi_check_writable("out", job->out, job->item);
}

static const wfi_algorithm fill_algorithm = {
    .id = WF_ALGORITHM_FILL,
    .name = "fill",
    .args_bytes = sizeof(wf_fill_args),
    .parameters = {WFI_REQUIRED(wf_fill_args, out, WFI_SEQUENCE_OUT), WFI_REQUIRED(wf_fill_args, value, WFI_VALUE_IN)},
    .engines = WFI_ENGINES(map),
    .lower = lower,
};
WFI_REGISTER(fill_algorithm)

wf_status wf_fill(wf_context *context, const wf_fill_args *args) {
    return wfi_call(&fill_algorithm, context, args);
}
