#include "calls/algorithm.h"
#include "engines/map.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_adjacent_difference_args *args = raw;
    const wf_op *op = args->op ? args->op : wf_builtin(WF_MINUS);
    const wf_type *given = args->in->type;
    if (wfi_check_call(op, (const wf_type *[]){given, given}, 2) != WF_OK)
        return wfi_refuse("{'op'} does not suit {'in'}: %s", wf_last_error());
    const wf_type *result = wfi_op_result(op, given);
    if (!result)
        return wfi_refuse("{'op'} is '{%s}', which has no result", wfi_op_name(op));
    WFI_TRY(wfi_check_writable("out", args->out, result));
    /* The first item reaches an array without passing through the operator's result, which may be narrower. */
    job->item = wfi_is_array(args->out) ? args->out->type : result;
    if (wfi_check_conversion(given, job->item) != WF_OK)
        return wfi_refuse("the first item of {'in'} cannot go to {'out'}: %s", wf_last_error());
    job->in = wfi_adjacent(scope, args->in, op, job->item);
    job->out = args->out;
    job->options.map.looks_back = true;
    return WF_OK;
}

static const wfi_algorithm adjacent_difference_algorithm = {
    .id = WF_ALGORITHM_ADJACENT_DIFFERENCE,
    .name = "adjacent_difference",
    .args_bytes = sizeof(wf_adjacent_difference_args),
    .parameters = {WFI_REQUIRED(wf_adjacent_difference_args, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_adjacent_difference_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_adjacent_difference_args, op, WFI_OPERATOR)},
    .engines = WFI_ENGINES(map),
    .lower = lower,
};
WFI_REGISTER(adjacent_difference_algorithm)

wf_status wf_adjacent_difference(wf_context *context, const wf_adjacent_difference_args *args) {
    return wfi_call(&adjacent_difference_algorithm, context, args);
}
