#include "algorithms/extras.h"

void wfi_add_in_step(wfi_extra *extra, const char *name, const wf_iter *iter) {
    if (iter)
        *extra = (wfi_extra){name, WFI_READS_IN_STEP, iter, iter->type};
}

wf_status wfi_add_integers(wfi_extra *extra, const char *name, const char *argument, const wf_iter *iter) {
    wfi_add_in_step(extra, name, iter);
    if (iter->type->family & (WFI_BOOLEAN | WFI_INTEGER) && iter->type->size <= sizeof(int64_t))
        return WF_OK;
    return wfi_refuse("{'%s'} gives {%s}, not an integer of up to 64 bits", argument, iter->type->name);
}

wf_status wfi_add_output(wfi_extra *extra, const char *name, const char *argument, const wf_iter *out,
                         const wf_type *type) {
    if (!out)
        return WF_OK;
    *extra = (wfi_extra){name, WFI_WRITES, out, type};
    return wfi_check_writable(argument, out, type);
}

wf_status wfi_add_moved_output(const wf_scope *scope, wfi_extra *extra, const char *name, const char *argument,
                               const wf_iter *out, const wf_iter *in, int64_t length) {
    if (out)
        *extra = (wfi_extra){name, WFI_WRITES, out, in->type};
    return wfi_check_keeps(scope, argument, out, in, length);
}

wf_status wfi_add_test(wfi_extra *extra, const char *name, const char *argument, const wf_op *op, const wf_type *type) {
    *extra = (wfi_extra){name, WFI_TESTS, op, type};
    if (!op && type->family & WFI_ORDERED)
        return WF_OK;
    if (!op)
        return wfi_refuse("{no operator|'%s' is NULL}, and {%s} is neither true nor false", argument, type->name);
    const wf_type *result = NULL;
    if (wfi_check_apply(op, type, &result) != WF_OK)
        return wfi_refuse("{'%s'}: %s", argument, wf_last_error());
    if (result && result->family & WFI_ORDERED)
        return WF_OK;
    return wfi_refuse("{'%s'} is '{%s}', which gives {%s}, but must give bool or a real number", argument,
                      wfi_op_name(op), result ? result->name : "nothing");
}

wf_status wfi_check_relation(const char *argument, const wf_op *op, const wf_type *key, const char *meaning) {
    if (wfi_check_call(op, (const wf_type *[]){key, key}, 2) != WF_OK)
        return wfi_refuse("{'%s'} does not suit the keys: %s", argument, wf_last_error());
    const wf_type *result = wfi_op_result(op, key);
    /* A wider result is likely the -1, 0 or 1 of a comparison for qsort. */
    if (!result || (result->kind != WF_KIND_BOOL && result->kind != WF_KIND_U8))
        return wfi_refuse("{'%s'} is '{%s}', which gives {%s}, but must give bool: whether %s", argument,
                          wfi_op_name(op), result ? result->name : "nothing", meaning);
    return WF_OK;
}

wf_status wfi_add_equality(wfi_extra *extra, const wf_op *op, const wf_type *type) {
    *extra = (wfi_extra){"equal", WFI_EQUATES, op, type};
    return op ? wfi_check_relation("equal", op, type, "its operands are equal") : WF_OK;
}

wf_status wfi_check_paired(const char *first_name, const void *first, const char *second_name, const void *second) {
    if (!first == !second)
        return WF_OK;
    return wfi_refuse("{'%s'} is {NULL}, but {'%s'} is not", first ? second_name : first_name,
                      first ? first_name : second_name);
}
