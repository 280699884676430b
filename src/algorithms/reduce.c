#include "algorithms/extras.h"
#include "algorithms/fold.h"
#include "algorithms/skipping.h"
#include "engines/fold.h"

const wf_type *wf_exact_sum_type(wf_scope *scope) {
    return wf_struct(scope, "wf_exact_sum", (const wf_field[]){{"limbs", WF_I64, WF_LIMBS}, {"seen", WF_U64, 0}}, 2);
}

static wf_status lower_reproducible(wf_scope *scope, const wf_reduce_args *args, wfi_job *job) {
    const wf_type *exact = wf_exact_sum_type(scope);
    WFI_TRY(wf_check(exact));
    const bool reads_exact = wfi_same_type(args->in->type, exact);
    const bool writes_exact = args->out->type && wfi_same_type(args->out->type, exact);
    if (reads_exact && (args->cond || args->flags))
        return wfi_refuse("'cond' and 'flags' cannot skip items of wf_exact_sum_type");
    if (reads_exact) {
        job->extras[WFI_PARTIAL_SUM] = (wfi_extra){"partial_sum", WFI_READS, args->in, exact};
        job->in = wf_constant(scope, WF_F64, &(double){0});
        WFI_TRY(wf_check(job->in));
    }
    if (writes_exact) {
        WFI_TRY(wfi_add_output(&job->extras[WFI_UNROUNDED], "unrounded", "out", args->out, exact));
        job->out = wf_discard(scope);
        WFI_TRY(wf_check(job->out));
    }
    WFI_TRY(wfi_choose_accumulator(scope, job, args->accumulator));

    const wf_op *op = args->op;
    if (op->builtin && op->builtin->kind == WF_PLUS && job->item->family == WFI_FLOAT &&
        wfi_same_type(wfi_op_parameter(op, 0, job->item), job->item)) {
        job->options.reduce.sums_exactly = true;
        return WF_OK;
    }
    if (!reads_exact && !writes_exact && wfi_workload_of(job).exact)
        return WF_OK;
    if (job->item->partial_of)
        return wfi_refuse("{'reproducible'} needs {the built-in plus}, not {%s}", wfi_op_name(op));
    return wfi_refuse("{'reproducible'} needs {the built-in plus} on {f32} or {f64}, not '{%s}' on {%s}",
                      wfi_op_name(op), job->item->name);
}

/* The engines have faster kernels for an arg-min or arg-max that is alone, and counts its own positions. */
static wf_status lower_as_arg_extreme(wf_scope *scope, const wf_reduce_args *args, wfi_job *job) {
    const wf_algorithm namesake =
        job->item->partial_of == WF_AGGREGATE_ARG_MIN ? WF_ALGORITHM_ARG_MIN : WF_ALGORITHM_ARG_MAX;
    const wf_arg_extreme_args seeking = {sizeof seeking,         namesake,           .in = args->in,
                                         .out_index = args->out, .cond = args->cond, .flags = args->flags};
    return wfi_algorithm_of(namesake)->lower(scope, &seeking, job);
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_reduce_args *args = raw;
    *job = (wfi_job){.in = args->in, .out = args->out, .op = args->op, .init = args->init};
    WFI_TRY(args->reproducible ? lower_reproducible(scope, args, job)
                               : wfi_choose_accumulator(scope, job, args->accumulator));
    if (wfi_is_arg_aggregate(job->item->partial_of) && job->in != args->in && job->out != args->out && !args->init)
        return lower_as_arg_extreme(scope, args, job);
    return wfi_skip_failing(scope, args->cond, args->flags, job);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_reduce_args *args = raw;
    if (count->address)
        return wfi_check_has_start(args->op, args->init, "a count in device memory may leave 'in' empty, which");
    return count->capacity ? WF_OK : wfi_check_has_start(args->op, args->init, "an empty 'in'");
}

static const wfi_algorithm reduce_algorithm = {
    .id = WF_ALGORITHM_REDUCE,
    .name = "reduce",
    .args_bytes = sizeof(wf_reduce_args),
    .parameters = {WFI_REQUIRED(wf_reduce_args, in, WFI_SEQUENCE_IN), WFI_CONDITION(wf_reduce_args),
                   WFI_REQUIRED(wf_reduce_args, out, WFI_VALUE_OUT), WFI_REQUIRED(wf_reduce_args, op, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_reduce_args, init, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_reduce_args, accumulator, WFI_TYPE_CHOICE),
                   WFI_OPTIONAL(wf_reduce_args, reproducible, WFI_FLAG)},
    .engines = WFI_ENGINES(reduce),
    .lower = lower,
    .check_count = check_count,
};
WFI_REGISTER(reduce_algorithm)

wf_status wf_reduce(wf_context *context, const wf_reduce_args *args) {
    return wfi_call(&reduce_algorithm, context, args);
}
