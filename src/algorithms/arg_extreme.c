/* Arg-min and arg-max: a reduce over pairs of an item and its position. */
#include "algorithms/outputs.h"
#include "algorithms/skipping.h"
#include "engines/fold.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_arg_extreme_args *args = raw;
    if (!(args->in->type->family & WFI_ORDERED))
        return wfi_refuse("{'in'} gives {%s}, which has no order", args->in->type->name);
    if (!args->out_index && !args->out)
        return wfi_refuse("'out_index' and 'out' are both NULL");
    const wf_iter *out_index = args->out_index ? args->out_index : wf_discard(scope);
    const wf_iter *out = args->out ? args->out : wf_discard(scope);
    if (args->out_index)
        WFI_TRY(wfi_check_writable("out_index", out_index, WF_I64));
    WFI_TRY(wfi_check_keeps(scope, "out", args->out, args->in, args->in->count.capacity));

    job->in = wf_zip2(scope, args->in, wf_counting(scope, WF_I64, NULL, NULL));
    job->out = wf_zip2(scope, wfi_without_length(scope, out), wfi_without_length(scope, out_index));
    const bool is_least = args->algorithm == WF_ALGORITHM_ARG_MIN;
    job->op = wfi_builtin_op(is_least ? WFI_FIRST_MINIMUM : WFI_FIRST_MAXIMUM);
    job->item = wf_iter_type(job->in);
    return wfi_skip_failing(scope, args->cond, args->flags, job);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_arg_extreme_args *args = raw;
    if (!count->capacity || count->address || args->cond || args->flags)
        WFI_TRY(wfi_check_holds_absence("out_index", args->out_index));
    return wfi_check_holds("out_index", args->out_index, count->capacity - 1);
}

#define ARG_EXTREME(id_, name_)                                                                                    \
    {                                                                                                              \
        .id = (id_), .name = (name_), .args_bytes = sizeof(wf_arg_extreme_args),                                   \
        .parameters = {WFI_REQUIRED(wf_arg_extreme_args, in, WFI_SEQUENCE_IN), WFI_CONDITION(wf_arg_extreme_args), \
                       WFI_OPTIONAL(wf_arg_extreme_args, out_index, WFI_VALUE_OUT),                                \
                       WFI_OPTIONAL(wf_arg_extreme_args, out, WFI_VALUE_OUT)},                                     \
        .engines = WFI_ENGINES(reduce), .lower = lower, .check_count = check_count                                 \
    }

static const wfi_algorithm arg_min_algorithm = ARG_EXTREME(WF_ALGORITHM_ARG_MIN, "arg_min");
WFI_REGISTER(arg_min_algorithm)
static const wfi_algorithm arg_max_algorithm = ARG_EXTREME(WF_ALGORITHM_ARG_MAX, "arg_max");
WFI_REGISTER(arg_max_algorithm)

wf_status wf_arg_min(wf_context *context, const wf_arg_extreme_args *args) {
    return wfi_call(&arg_min_algorithm, context, args);
}

wf_status wf_arg_max(wf_context *context, const wf_arg_extreme_args *args) {
    return wfi_call(&arg_max_algorithm, context, args);
}
