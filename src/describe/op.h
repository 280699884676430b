#pragma once
#include "describe/builtin.h"

/* The signature and text of a function. Operators that differ only in state share one, hashed once. */
typedef struct wfi_function {
    wfi_node node;
    const char *name;
    const char *source;    /* NULL for an external function */
    const wf_type *result; /* NULL for void */
    const wf_type *const *parameters;
    int parameter_count;
} wfi_function;

typedef struct wfi_ltoir {
    wfi_node node;
    size_t size;
    const void *bytes;
} wfi_ltoir;

/* In the launch state, the first word is the host function and the value is the operator's state. */
struct wf_op {
    wfi_node node;
    const wfi_builtin *builtin;   /* either this, */
    const wfi_function *function; /* or this */
    const wf_type *operand;       /* of a built-in, if fixed */
    bool commutative;
    const wfi_ltoir *const *modules;
    int module_count;
    const wf_op *const *members; /* of a join, and its only children */
    int member_count;
};

/* Whether it is an aggregate or a join: see describe/aggregates.h. */
static inline bool wfi_has_partial_type(const wf_op *op) {
    return op->builtin && !op->builtin->operands;
}

/* These two are for the operator of a fold. */
bool wfi_has_identity(const wf_op *op);
bool wfi_commutes(const wf_op *op);

const char *wfi_op_name(const wf_op *op);
int wfi_op_arity(const wf_op *op);
/* The two below take the type of the first argument, which an open built-in adopts. A void result is NULL. */
const wf_type *wfi_op_parameter(const wf_op *op, int index, const wf_type *first_argument);
const wf_type *wfi_op_result(const wf_op *op, const wf_type *first_argument);

/* An operator of one parameter takes an item whole, and one of several takes its fields. Gives the count. */
int wfi_op_arguments(const wf_op *op, const wf_type *item, const wf_type *arguments[WF_MAX_MEMBERS]);
wf_status wfi_check_call(const wf_op *op, const wf_type *const *arguments, int count);
/* Checks op(item) and gives the type of the result. */
wf_status wfi_check_apply(const wf_op *op, const wf_type *item, const wf_type **result);
