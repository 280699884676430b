#include "algorithms/algorithms.h"
#include "algorithms/fold.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    (void)scope;
    const wf_reduce_args *args = raw;
    *job = (wfi_job){.in = args->in, .out = args->out, .op = args->op, .init = args->init};
    return wfi_choose_accumulator(job, args->accumulator);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_reduce_args *args = raw;
    if (count->address)
        return wfi_check_has_start(args->op, args->init, "a count in device memory may leave 'in' empty, which");
    return count->capacity ? WF_OK : wfi_check_has_start(args->op, args->init, "an empty 'in'");
}

const wfi_algorithm wfi_reduce = {
    .id = WF_ALGORITHM_REDUCE,
    .name = "reduce",
    .args_bytes = sizeof(wf_reduce_args),
    .parameters = {WFI_REQUIRED(wf_reduce_args, in, WFI_SEQUENCE_IN), WFI_REQUIRED(wf_reduce_args, out, WFI_VALUE_OUT),
                   WFI_REQUIRED(wf_reduce_args, op, WFI_OPERATOR), WFI_OPTIONAL(wf_reduce_args, init, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_reduce_args, accumulator, WFI_TYPE_CHOICE)},
    .engines = WFI_ENGINES(reduce),
    .lower = lower,
    .check_count = check_count,
};

wf_status wf_reduce(wf_context *context, const wf_reduce_args *args) {
    return wfi_call(&wfi_reduce, context, args);
}
