/* The typing of a call of an operator. */
#include "describe/op.h"

const char *wfi_op_name(const wf_op *op) {
    return op->builtin ? op->builtin->name : op->function->name;
}

bool wfi_has_identity(const wf_op *op) {
    for (int i = 0; i < op->member_count; i++)
        if (!wfi_has_identity(op->members[i]))
            return false;
    return op->builtin;
}

bool wfi_commutes(const wf_op *op) {
    for (int i = 0; i < op->member_count; i++)
        if (!wfi_commutes(op->members[i]))
            return false;
    return op->builtin ? op->builtin->kind != WF_AGGREGATE_FIRST && op->builtin->kind != WF_AGGREGATE_LAST
                       : op->commutative;
}

int wfi_op_arity(const wf_op *op) {
    return op->builtin ? op->builtin->arity : op->function->parameter_count;
}

const wf_type *wfi_op_parameter(const wf_op *op, int index, const wf_type *first_argument) {
    if (op->function)
        return op->function->parameters[index];
    return op->operand ? op->operand : first_argument;
}

const wf_type *wfi_op_result(const wf_op *op, const wf_type *first_argument) {
    if (op->function)
        return op->function->result;
    return op->builtin->gives_bool ? WF_BOOL : wfi_op_parameter(op, 0, first_argument);
}

int wfi_op_arguments(const wf_op *op, const wf_type *item, const wf_type *arguments[WF_MAX_MEMBERS]) {
    arguments[0] = item;
    if (wfi_op_arity(op) == 1 || item->kind != WF_KIND_STRUCT)
        return 1;
    for (int i = 0; i < item->field_count; i++)
        arguments[i] = item->fields[i].type;
    return item->field_count;
}

wf_status wfi_check_call(const wf_op *op, const wf_type *const *arguments, int count) {
    if (count != wfi_op_arity(op))
        return wfi_refuse("operator '{%s}' takes %d parameters, but is given %d", wfi_op_name(op), wfi_op_arity(op),
                          count);
    if (op->builtin && !op->operand) {
        if (!wfi_same_type(arguments[0], arguments[count - 1]))
            return wfi_refuse("the operands of %s are %s and %s: choose one type with wf_builtin_on", op->builtin->name,
                              arguments[0]->name, arguments[count - 1]->name);
        return wfi_check_builtin_operand(op->builtin, arguments[0]);
    }
    for (int i = 0; i < count; i++)
        if (wfi_check_conversion(arguments[i], wfi_op_parameter(op, i, arguments[0])) != WF_OK)
            return wfi_refuse("parameter %d of operator '{%s}': %s", i + 1, wfi_op_name(op), wf_last_error());
    return WF_OK;
}

wf_status wfi_check_apply(const wf_op *op, const wf_type *item, const wf_type **result) {
    const wf_type *arguments[WF_MAX_MEMBERS];
    const int count = wfi_op_arguments(op, item, arguments);
    WFI_TRY(wfi_check_call(op, arguments, count));
    for (int i = 0; count > 1 && i < count; i++)
        if (item->fields[i].length)
            return wfi_refuse("field %d of {%s} is an array, which cannot be a parameter of operator '{%s}'", i,
                              item->name, wfi_op_name(op));
    *result = wfi_op_result(op, arguments[0]);
    return WF_OK;
}
