#include "algorithms/fold.h"

#include "algorithms/aggregates.h"
#include "describe/aggregates.h"
#include "describe/promotion.h"

static wf_status check_operator(const wf_op *op) {
    if (wfi_op_arity(op) != 2 || (op->function && !op->function->result))
        return wfi_refuse("{'op'} is '{%s}', which does not take two parameters and give a result", wfi_op_name(op));
    if (op->builtin && !op->builtin->folds)
        return wfi_refuse("{'op'} is {%s}, which is not associative", wfi_op_name(op));
    /* Either side may be a partial result, so an operator written as (total, item) would give nonsense. */
    if (op->function && !wfi_same_type(op->function->parameters[0], op->function->parameters[1]))
        return wfi_refuse(
            "{'op'} is '{%s}', which takes {%s} and {%s}, but must take one type twice: change items with {wf_map}",
            wfi_op_name(op), op->function->parameters[0]->name, op->function->parameters[1]->name);
    return WF_OK;
}

wf_status wfi_check_enters(const char *argument, const wf_type *type, const wf_type *accumulator) {
    if (wfi_check_conversion(type, accumulator) == WF_OK)
        return WF_OK;
    return wfi_refuse("{'%s'} does not suit the accumulator: %s", argument, wf_last_error());
}

/* The type that `out` converts what it is given to; NULL if there is none. */
static const wf_type *type_taken(const wf_iter *out) {
    switch (out->traits.kind) {
    case WFI_ARRAY:
    case WFI_ND_ARRAY:
        return out->type;
    case WFI_PERMUTATION:
        return type_taken(wfi_child_iter(out, WFI_VALUES));
    case WFI_OUTPUT_MAP: {
        const wf_op *op = wfi_child_op(out, 1);
        const wf_type *declared = wfi_op_parameter(op, 0, NULL);
        return declared ? declared : type_taken(wfi_child_iter(out, 0));
    }
    case WFI_CUSTOM: {
        const wf_op *write = wfi_child_op(out, WFI_WRITE);
        return write ? wfi_op_parameter(write, 0, NULL) : NULL;
    }
    default:
        return NULL;
    }
}

static bool is_number(const wf_type *type) {
    return type && type->family & WFI_NUMBER;
}

/* Wrapping commutes with sums and products, so between integers only the width of `taken` matters. */
static const wf_type *widened_for_output(const wf_type *type, const wf_type *taken) {
    const unsigned whole = WFI_BOOLEAN | WFI_INTEGER;
    if (!(type->family & whole))
        return taken->family & whole || wfi_digits(taken) <= wfi_digits(type) ? type : wfi_common_type(type, WF_F64);
    if (!(taken->family & whole))
        return WF_F64;
    return type->family == WFI_BOOLEAN || taken->size > type->size ? taken : type;
}

const wf_type *wfi_widened_for_sums(const wf_type *number, const wf_iter *out) {
    const wf_type *taken = type_taken(out);
    return is_number(taken) ? widened_for_output(wfi_computing_type(number), taken) : number;
}

/* For a built-in that declares no type. */
static const wf_type *inferred_accumulator(const wfi_fold_types *fold) {
    const wf_type *type = fold->item;
    if (!is_number(type))
        return type;
    if (is_number(fold->init))
        type = wfi_common_type(type, fold->init);
    const int kind = fold->op->builtin->kind;
    return fold->out && (kind == WF_PLUS || kind == WF_MULTIPLIES) ? wfi_widened_for_sums(type, fold->out) : type;
}

static const wf_type *accumulator_for(const wfi_fold_types *fold) {
    if (fold->op->builtin && fold->op->builtin->gives_bool)
        return WF_BOOL;
    if (fold->asked)
        return fold->asked;
    const wf_type *declared = wfi_op_result(fold->op, NULL);
    return declared ? declared : inferred_accumulator(fold);
}

wf_status wfi_accumulator_for(const wfi_fold_types *fold, const wf_type **accumulator) {
    WFI_TRY(check_operator(fold->op));
    const wf_type *held = *accumulator = wfi_computing_type(accumulator_for(fold));
    if (wfi_check_call(fold->op, (const wf_type *[]){held, held}, 2) != WF_OK ||
        wfi_check_conversion(wfi_op_result(fold->op, held), held) != WF_OK)
        return wfi_refuse("{'op'} does not suit the accumulator: %s", wf_last_error());
    return WF_OK;
}

wf_status wfi_choose_accumulator(wf_scope *scope, wfi_job *job, const wf_type *asked) {
    const wfi_fold_types fold = {job->op, wfi_without_position(job->in->type), job->init ? job->init->type : NULL,
                                 asked, job->out};
    WFI_TRY(wfi_has_partial_type(job->op) ? wfi_choose_partial_type(scope, job, &fold)
                                          : wfi_accumulator_for(&fold, &job->item));
    const wf_type *item = job->accumulator = job->item;
    if (item->size > WF_MAX_ACCUMULATOR_BYTES)
        return wfi_refuse("the accumulator, {%s}, has %zu bytes, past the limit of %d", item->name, item->size,
                          WF_MAX_ACCUMULATOR_BYTES);
    WFI_TRY(wfi_check_enters("in", job->in->type, item));
    if (job->init)
        WFI_TRY(wfi_check_enters("init", job->init->type, item));
    return wfi_check_writable("out", job->out, item);
}

wf_status wfi_check_has_start(const wf_op *op, const wf_iter *init, const char *needed_by) {
    for (int i = 0; i < op->member_count; i++)
        WFI_TRY(wfi_check_has_start(op->members[i], init, needed_by));
    if (init || op->builtin)
        return WF_OK;
    return wfi_refuse("%s needs an initial value, {'init'}, since operator '{%s}' has no known identity", needed_by,
                      wfi_op_name(op));
}
