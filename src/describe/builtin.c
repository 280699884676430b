#include "describe/builtin.h"

#include "describe/op.h"
#include "describe/scaled.h"

enum { BITS = WFI_BOOLEAN | WFI_INTEGER, ANY = WFI_NUMBER | WFI_POINTER | WFI_STRUCT };

#define BUILTIN(KIND, ...)                                         \
    [KIND] = {.node = {.class = WFI_OP, .digest = {KIND, WFI_OP}}, \
              .builtin = &(const wfi_builtin){KIND, #KIND, __VA_ARGS__}}

static const wf_op builtins[WFI_BUILTIN_KINDS] = {
    BUILTIN(WF_PLUS, 2, WFI_NUMBER, .folds = true),
    BUILTIN(WF_MINUS, 2, .operands = WFI_NUMBER),
    BUILTIN(WF_MULTIPLIES, 2, WFI_NUMBER, .folds = true),
    BUILTIN(WF_DIVIDES, 2, .operands = WFI_NUMBER),
    BUILTIN(WF_MODULUS, 2, .operands = WFI_ORDERED),
    BUILTIN(WF_EQUAL_TO, 2, WFI_NUMBER, .gives_bool = true),
    BUILTIN(WF_NOT_EQUAL_TO, 2, WFI_NUMBER, .gives_bool = true),
    BUILTIN(WF_GREATER, 2, WFI_ORDERED, .gives_bool = true),
    BUILTIN(WF_LESS, 2, WFI_ORDERED, .gives_bool = true),
    BUILTIN(WF_GREATER_EQUAL, 2, WFI_ORDERED, .gives_bool = true),
    BUILTIN(WF_LESS_EQUAL, 2, WFI_ORDERED, .gives_bool = true),
    BUILTIN(WF_LOGICAL_AND, 2, WFI_ORDERED, .gives_bool = true, .folds = true),
    BUILTIN(WF_LOGICAL_OR, 2, WFI_ORDERED, .gives_bool = true, .folds = true),
    BUILTIN(WF_LOGICAL_NOT, 1, WFI_ORDERED, .gives_bool = true),
    BUILTIN(WF_BIT_AND, 2, BITS, .folds = true),
    BUILTIN(WF_BIT_OR, 2, BITS, .folds = true),
    BUILTIN(WF_BIT_XOR, 2, BITS, .folds = true),
    BUILTIN(WF_BIT_NOT, 1, .operands = BITS),
    BUILTIN(WF_IDENTITY, 1, .operands = ANY),
    BUILTIN(WF_NEGATE, 1, .operands = WFI_NUMBER),
    BUILTIN(WF_MINIMUM, 2, WFI_ORDERED, .folds = true),
    BUILTIN(WF_MAXIMUM, 2, WFI_ORDERED, .folds = true),
    BUILTIN(WF_AGGREGATE_COUNT, 2, .aggregates = ANY),
    BUILTIN(WF_AGGREGATE_MEAN, 2, .aggregates = WFI_NUMBER),
    BUILTIN(WF_AGGREGATE_FIRST, 2, .aggregates = ANY),
    BUILTIN(WF_AGGREGATE_LAST, 2, .aggregates = ANY),
    BUILTIN(WF_AGGREGATE_VARIANCE, 2, .aggregates = WFI_NUMBER),
    BUILTIN(WF_AGGREGATE_DEVIATION, 2, .aggregates = WFI_NUMBER),
    BUILTIN(WF_AGGREGATE_ARG_MIN, 2, .aggregates = WFI_ORDERED),
    BUILTIN(WF_AGGREGATE_ARG_MAX, 2, .aggregates = WFI_ORDERED),
    BUILTIN(WFI_FIRST_MINIMUM, 2, WFI_STRUCT, .folds = true),
    BUILTIN(WFI_FIRST_MAXIMUM, 2, WFI_STRUCT, .folds = true),
    [WFI_JOINED] = {.builtin = &(const wfi_builtin){.kind = WFI_JOINED, .name = "wf_joined", .arity = 2}},
};

const wf_op *wfi_builtin_op(int kind) {
    return &builtins[kind];
}

const wf_op *wf_builtin(wf_builtin_kind kind) {
    static const wfi_failed unknown = {{.class = WFI_FAILURE}, WF_ERROR_ARGUMENT, "wf_builtin: unknown kind"};
    return (unsigned)kind < WFI_FIRST_MINIMUM ? &builtins[kind] : (const void *)&unknown;
}

wf_status wfi_check_builtin_operand(const wfi_builtin *builtin, const wf_type *operand) {
    if (!builtin->operands)
        return wfi_refuse("{%s} is only for folds, and takes their items as they are", builtin->name);
    return builtin->operands & operand->family
               ? WF_OK
               : wfi_refuse("{%s} does not apply to {%s}", builtin->name, operand->name);
}

wf_status wfi_check_declared_operand(const wfi_builtin *builtin, const wf_type *operand) {
    if (!operand->field_count || !builtin->folds || builtin->gives_bool || wfi_is_scaled(operand))
        return wfi_check_builtin_operand(builtin, operand);
    for (int i = 0; i < operand->field_count; i++) {
        if (operand->fields[i].length)
            return wfi_refuse("{%s} does not apply to field %d of {%s}, an array", builtin->name, i, operand->name);
        WFI_TRY(wfi_check_declared_operand(builtin, operand->fields[i].type));
    }
    return WF_OK;
}
