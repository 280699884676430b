#pragma once
#include "describe/type.h"

/* Built-ins of the library's own, which follow wf_builtin_kind: two on a struct of a value and its i64 position, and
 * that of every wf_joined. */
enum { WFI_FIRST_MINIMUM = WF_AGGREGATE_ARG_MAX + 1, WFI_FIRST_MAXIMUM, WFI_JOINED, WFI_BUILTIN_KINDS };

typedef struct wfi_builtin {
    int kind;
    const char *name;
    int arity;
    unsigned operands; /* the wfi_family bits that it takes */
    bool gives_bool;
    bool folds;          /* associative and commutative, with an identity */
    unsigned aggregates; /* of an aggregate, which has no operands: the families of its items */
} wfi_builtin;

static inline bool wfi_is_aggregate(int kind) {
    return kind >= WF_AGGREGATE_COUNT && kind <= WF_AGGREGATE_ARG_MAX;
}

static inline bool wfi_is_spread(int kind) {
    return kind == WF_AGGREGATE_VARIANCE || kind == WF_AGGREGATE_DEVIATION;
}

static inline bool wfi_is_arg_aggregate(int kind) {
    return kind == WF_AGGREGATE_ARG_MIN || kind == WF_AGGREGATE_ARG_MAX;
}

static inline bool wfi_is_first_extreme(const wfi_builtin *builtin) {
    return builtin->kind == WFI_FIRST_MINIMUM || builtin->kind == WFI_FIRST_MAXIMUM;
}

/* Any kind below WFI_BUILTIN_KINDS. */
const wf_op *wfi_builtin_op(int kind);
wf_status wfi_check_builtin_operand(const wfi_builtin *builtin, const wf_type *operand);
/* For the type that a built-in declares, which may also be a struct whose fields it folds one by one. */
wf_status wfi_check_declared_operand(const wfi_builtin *builtin, const wf_type *operand);
