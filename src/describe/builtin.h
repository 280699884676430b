#pragma once
#include "describe/type.h"

/* Built-ins of the library's own, on a struct of a value and its i64 position. They follow wf_builtin_kind. */
enum { WFI_FIRST_MINIMUM = WF_MAXIMUM + 1, WFI_FIRST_MAXIMUM, WFI_BUILTIN_KINDS };

typedef struct wfi_builtin {
    int kind;
    const char *name;
    int arity;
    unsigned operands; /* the wfi_family bits that it takes */
    bool gives_bool;
    bool folds; /* associative and commutative, with an identity */
} wfi_builtin;

static inline bool wfi_is_first_extreme(const wfi_builtin *builtin) {
    return builtin->kind == WFI_FIRST_MINIMUM || builtin->kind == WFI_FIRST_MAXIMUM;
}

/* Any kind below WFI_BUILTIN_KINDS. */
const wf_op *wfi_builtin_op(int kind);
wf_status wfi_check_builtin_operand(const wfi_builtin *builtin, const wf_type *operand);
/* For the type that a built-in declares, which may also be a struct whose fields it folds one by one. */
wf_status wfi_check_declared_operand(const wfi_builtin *builtin, const wf_type *operand);
