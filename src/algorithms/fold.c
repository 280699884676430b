#include "algorithms/fold.h"

static wf_status check_operator(const wf_op *op) {
    if (wfi_op_arity(op) != 2 || (op->function && !op->function->result))
        return wfi_refuse("'op' is '%s', which does not take two parameters and give a result", wfi_op_name(op));
    if (op->builtin && !op->builtin->folds)
        return wfi_refuse("'op' is %s, which is not associative", wfi_op_name(op));
    /* Either side may be a partial result, so an operator written as (total, item) would give nonsense. */
    if (op->function && !wfi_same_type(op->function->parameters[0], op->function->parameters[1]))
        return wfi_refuse("'op' is '%s', which takes %s and %s, but must take one type twice: change items with wf_map",
                          wfi_op_name(op), op->function->parameters[0]->name, op->function->parameters[1]->name);
    return WF_OK;
}

static wf_status check_enters(const char *argument, const wf_type *type, const wf_type *accumulator) {
    if (wfi_check_conversion(type, accumulator) == WF_OK)
        return WF_OK;
    return wfi_refuse("'%s' does not suit the accumulator: %s", argument, wf_last_error());
}

wf_status wfi_choose_accumulator(wfi_job *job, const wf_type *asked) {
    WFI_TRY(check_operator(job->op));
    const wf_type *given = job->init ? job->init->type : job->in->type;
    const bool logical = job->op->builtin && job->op->builtin->gives_bool;
    const wf_type *item = wfi_computing_type(asked && !logical ? asked : wfi_op_result(job->op, given));
    job->item = item;
    if (item->size > WF_MAX_ACCUMULATOR_BYTES)
        return wfi_refuse("the accumulator, %s, has %zu bytes, past the limit of %d", item->name, item->size,
                          WF_MAX_ACCUMULATOR_BYTES);
    if (wfi_check_call(job->op, (const wf_type *[]){item, item}, 2) != WF_OK ||
        wfi_check_conversion(wfi_op_result(job->op, item), item) != WF_OK)
        return wfi_refuse("'op' does not suit the accumulator: %s", wf_last_error());
    WFI_TRY(check_enters("in", job->in->type, item));
    if (job->init)
        WFI_TRY(check_enters("init", job->init->type, item));
    return wfi_check_writable("out", job->out, item);
}

wf_status wfi_check_has_start(const wf_op *op, const wf_iter *init, const char *needed_by) {
    if (init || op->builtin)
        return WF_OK;
    return wfi_refuse("%s needs an initial value, 'init', since operator '%s' has no known identity", needed_by,
                      wfi_op_name(op));
}
