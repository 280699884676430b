#include "algorithms/rows.h"
#include "calls/algorithm.h"
#include "engines/map.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_transform_args *args = raw;
    job->in = args->op ? wf_map(scope, args->in, args->op) : args->in;
    WFI_TRY(wfi_check_class("op", job->in, WFI_ITER));
    job->item = job->in->type;
    job->out = args->out;
    return wfi_check_writable("out", job->out, job->item);
}

static const wfi_algorithm transform_algorithm = {
    .id = WF_ALGORITHM_TRANSFORM,
    .name = "transform",
    .args_bytes = sizeof(wf_transform_args),
    .parameters = {WFI_REQUIRED(wf_transform_args, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_transform_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_transform_args, op, WFI_OPERATOR)},
    .in_place = true,
    .engines = WFI_ENGINES(map),
    .lower = lower,
    .compose = wfi_transform_rows,
    .prefers_steps = wfi_permutes_rows,
};
WFI_REGISTER(transform_algorithm)

wf_status wf_transform(wf_context *context, const wf_transform_args *args) {
    return wfi_call(&transform_algorithm, context, args);
}
