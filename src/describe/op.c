/* Constructors of operators. */
#include "describe/op.h"

#include "describe/names.h"

#include <string.h>

enum { FIXED_CHILDREN = 3 }; /* the function, the operand type and the state type; modules follow */

/* A copy of `model`, with one more module if `added` is given. */
static const wf_op *new_op(wf_scope *scope, const char *constructor, const wf_op *model, const wfi_ltoir *added) {
    const void *children[FIXED_CHILDREN + WF_MAX_MEMBERS];
    children[0] = model->function;
    children[1] = model->operand;
    children[2] = model->node.state.value_type;
    int count = FIXED_CHILDREN;
    for (int i = 0; i < model->module_count; i++)
        children[count++] = model->modules[i];
    if (added)
        children[count++] = added;
    wf_op *op = wfi_node_new(scope, WFI_OP, sizeof *op, 0, children, count, &model->node.state);
    if (op) {
        op->builtin = model->builtin;
        op->function = model->function;
        op->operand = model->operand;
        op->commutative = model->commutative;
        op->modules = (const wfi_ltoir *const *)op->node.children + FIXED_CHILDREN;
        op->module_count = count - FIXED_CHILDREN;
    }
    const uint64_t kind = model->builtin ? (uint64_t)model->builtin->kind : WFI_BUILTIN_KINDS;
    const uint64_t traits = kind << 2 | (uint64_t)model->commutative << 1 | model->node.state.has_words;
    return wfi_node_finish(scope, constructor, op, (wfi_digest){.low = traits});
}

/* Leaves out the node's count of references, which other threads may be changing. */
static wf_op model_of(const wf_op *op) {
    return (wf_op){.node.state = op->node.state,
                   .builtin = op->builtin,
                   .function = op->function,
                   .operand = op->operand,
                   .commutative = op->commutative,
                   .modules = op->modules,
                   .module_count = op->module_count};
}

const wf_op *wf_builtin_on(wf_scope *scope, wf_builtin_kind kind, const wf_type *operand) {
    const wf_op *open = wf_builtin(kind);
    WFI_VET(open, WFI_OP);
    WFI_VET(operand, WFI_TYPE);
    WFI_ENSURE(wfi_check_declared_operand(open->builtin, operand));
    return new_op(scope, __func__, &(wf_op){.builtin = open->builtin, .operand = operand}, NULL);
}

const wf_op *wf_joined(wf_scope *scope, const wf_op *const *members, int member_count) {
    if (member_count < 1 || member_count > WF_MAX_MEMBERS)
        WFI_REJECT("%d members are outside the limits of 1 and %d", member_count, WF_MAX_MEMBERS);
    if (!members)
        WFI_REJECT("'members' is NULL");
    for (int i = 0; i < member_count; i++) {
        const wf_op *member = members[i];
        WFI_VET(member, WFI_OP);
        if (member->member_count)
            WFI_REJECT("member %d is itself a join", i);
    }
    wf_op *op = wfi_node_new(scope, WFI_OP, sizeof *op, 0, (const void *const *)members, member_count, NULL);
    if (op) {
        op->builtin = wfi_builtin_op(WFI_JOINED)->builtin;
        op->members = (const wf_op *const *)op->node.children;
        op->member_count = member_count;
    }
    return wfi_node_finish(scope, __func__, op, (wfi_digest){.low = WFI_JOINED << 2});
}

static const wf_op *new_function(wf_scope *scope, const char *constructor, const wf_type *result, const char *name,
                                 const wf_type *const *parameters, int count, const char *source) {
    const size_t name_bytes = strlen(name) + 1, source_bytes = source ? strlen(source) + 1 : 0;
    const void *children[1 + WF_MAX_MEMBERS] = {result};
    for (int i = 0; i < count; i++)
        children[1 + i] = parameters[i];
    wfi_function *function =
        wfi_node_new(scope, WFI_CODE, sizeof *function, name_bytes + source_bytes, children, 1 + count, NULL);
    char *text = function ? wfi_node_spare(function, sizeof *function) : NULL;
    if (function) {
        function->name = memcpy(text, name, name_bytes);
        function->source = source ? memcpy(text + name_bytes, source, source_bytes) : NULL;
        function->result = result;
        function->parameters = (const wf_type *const *)function->node.children + 1;
        function->parameter_count = count;
    }
    const wfi_digest traits = wfi_hash((wfi_digest){0}, text, text ? name_bytes + source_bytes : 0);
    const wfi_function *finished = wfi_node_finish(scope, constructor, function, traits);
    WFI_VET(finished, WFI_CODE);
    return new_op(scope, constructor, &(wf_op){.function = finished}, NULL);
}

/* NULL, or a failure. */
static const void *vet_signature(wf_scope *scope, const char *constructor, const wf_type *result, const char *name,
                                 const wf_type *const *parameters, int count) {
    wf_status status = wfi_check_name("an operator", name);
    if (status == WF_OK && (count < 0 || count > WF_MAX_MEMBERS))
        status = wfi_refuse("'%s' has %d parameters, outside the limits of 0 and %d", name, count, WF_MAX_MEMBERS);
    if (status == WF_OK && count && !parameters)
        status = wfi_refuse("'parameters' is NULL");
    if (status != WF_OK)
        return wfi_failure(scope, constructor, status);
    const void *failure = result ? wfi_vet(scope, constructor, "result", result, WFI_TYPE) : NULL;
    for (int i = 0; i < count && !failure; i++)
        failure = wfi_vet(scope, constructor, "parameter", parameters[i], WFI_TYPE);
    return failure;
}

const wf_op *wf_function(wf_scope *scope, const wf_type *result, const char *name, const wf_type *const *parameters,
                         int parameter_count, const char *source) {
    const void *failure = vet_signature(scope, __func__, result, name, parameters, parameter_count);
    if (failure)
        return failure;
    if (!source)
        WFI_REJECT("the 'source' of '%s' is NULL", name);
    if (strnlen(source, WF_MAX_SOURCE_BYTES + 1) > WF_MAX_SOURCE_BYTES)
        WFI_REJECT("the 'source' of '%s' is past the limit of %d bytes", name, WF_MAX_SOURCE_BYTES);
    return new_function(scope, __func__, result, name, parameters, parameter_count, source);
}

const wf_op *wf_unary(wf_scope *scope, const wf_type *result, const char *name, const wf_type *parameter,
                      const char *source) {
    return wf_function(scope, result, name, &parameter, 1, source);
}

const wf_op *wf_binary(wf_scope *scope, const wf_type *type, const char *name, const char *source) {
    return wf_function(scope, type, name, (const wf_type *[]){type, type}, 2, source);
}

const wf_op *wf_comparator(wf_scope *scope, const wf_type *type, const char *name, const char *source) {
    return wf_function(scope, WF_BOOL, name, (const wf_type *[]){type, type}, 2, source);
}

const wf_op *wf_external(wf_scope *scope, const wf_type *result, const char *name, const wf_type *const *parameters,
                         int parameter_count) {
    const void *failure = vet_signature(scope, __func__, result, name, parameters, parameter_count);
    return failure ? failure : new_function(scope, __func__, result, name, parameters, parameter_count, NULL);
}

static wf_status check_external(const wf_op *op) {
    return op->function && !op->function->source ? WF_OK
                                                 : wfi_refuse("'%s' was not made by wf_external", wfi_op_name(op));
}

const wf_op *wf_with_ltoir(wf_scope *scope, const wf_op *external, const void *ltoir, size_t bytes) {
    WFI_VET(external, WFI_OP);
    WFI_ENSURE(check_external(external));
    if (!ltoir || !bytes || bytes > INT32_MAX)
        WFI_REJECT("'ltoir' is NULL, empty or past the limit of 2 GiB");
    if (external->module_count == WF_MAX_MEMBERS)
        WFI_REJECT("the modules of '%s' are past the limit of %d", wfi_op_name(external), WF_MAX_MEMBERS);
    wfi_ltoir *module = wfi_node_new(scope, WFI_CODE, sizeof *module, bytes, NULL, 0, NULL);
    if (module) {
        module->bytes = memcpy(wfi_node_spare(module, sizeof *module), ltoir, bytes);
        module->size = bytes;
    }
    const wfi_ltoir *finished = wfi_node_finish(scope, __func__, module, wfi_hash((wfi_digest){0}, ltoir, bytes));
    WFI_VET(finished, WFI_CODE);
    return new_op(scope, __func__, external, finished);
}

const wf_op *wf_with_host_function(wf_scope *scope, const wf_op *external, wf_host_function function) {
    WFI_VET(external, WFI_OP);
    WFI_ENSURE(check_external(external));
    if (!function)
        WFI_REJECT("'function' is NULL");
    wf_op model = model_of(external);
    model.node.state.has_words = true;
    model.node.state.words[0] = (intptr_t)function;
    return new_op(scope, __func__, &model, NULL);
}

const wf_op *wf_with_state(wf_scope *scope, const wf_op *op, const wf_type *type, const void *state) {
    WFI_VET(op, WFI_OP);
    WFI_VET(type, WFI_TYPE);
    if (op->builtin)
        WFI_REJECT("the built-in {%s} takes no state", op->builtin->name);
    if (!state)
        WFI_REJECT("'state' is NULL");
    wf_op model = model_of(op);
    model.node.state.value_type = type;
    model.node.state.value_count = 1;
    model.node.state.values = state;
    return new_op(scope, __func__, &model, NULL);
}

const wf_op *wf_commutative(wf_scope *scope, const wf_op *op) {
    WFI_VET(op, WFI_OP);
    if (wfi_op_arity(op) != 2)
        WFI_REJECT("'{%s}' does not take two parameters", wfi_op_name(op));
    if (op->member_count)
        WFI_REJECT("a join commutes if its members do: declare that of them");
    wf_op model = model_of(op);
    model.commutative = true;
    return new_op(scope, __func__, &model, NULL);
}

const char *wf_op_name(const wf_op *op) {
    return op && op->node.class == WFI_OP ? wfi_op_name(op) : "";
}

const char *wf_op_source(const wf_op *op) {
    return op && op->node.class == WFI_OP && op->function ? op->function->source : NULL;
}
