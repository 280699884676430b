/* Constructors of the iterators that stand on no other. */
#include "describe/iter.h"

#include <string.h>

wf_status wfi_check_alignment(const wf_type *type, const void *data) {
    if ((uintptr_t)data & (type->alignment - 1))
        return wfi_refuse("{'data'} (%p) is not aligned to %zu bytes, as {%s} needs", data, type->alignment,
                          type->name);
    return WF_OK;
}

wf_status wfi_check_stride(const wf_type *type, int64_t stride) {
    if ((uint64_t)stride & (type->alignment - 1))
        return wfi_refuse("a stride of %ld bytes leaves items not aligned to %zu bytes, as {%s} needs", stride,
                          type->alignment, type->name);
    return WF_OK;
}

static wf_status check_array(const void *data, const wf_type *type, int64_t length, int64_t stride) {
    int64_t bytes;
    if (length < 0)
        return wfi_refuse("'length' is negative (%ld)", length);
    if (length == WF_ENDLESS || __builtin_mul_overflow(length, stride, &bytes) || bytes > WFI_MAX_ARRAY_BYTES ||
        bytes < -WFI_MAX_ARRAY_BYTES)
        return wfi_refuse("a 'length' of %ld with a stride of %ld bytes does not fit in memory", length, stride);
    if (!length)
        return WF_OK;
    if (!data)
        return wfi_refuse("'data' is NULL, but 'length' is %ld", length);
    WFI_TRY(wfi_check_alignment(type, data));
    return length > 1 ? wfi_check_stride(type, stride) : WF_OK;
}

static const wf_iter *new_array(wf_scope *scope, const char *constructor, const void *data, const wf_type *type,
                                int64_t length, int64_t stride) {
    const wf_status status = check_array(data, type, length, stride);
    if (status != WF_OK)
        return wfi_failure(scope, constructor, status);
    const wfi_iter_model model = {.traits.kind = WFI_ARRAY,
                                  .type = type,
                                  .count.capacity = length,
                                  .children = (const void *[]){type},
                                  .child_count = 1,
                                  .state = {.has_words = true, .words = {(intptr_t)data, stride}}};
    return wfi_iter_new(scope, constructor, &model);
}

const wf_iter *wf_array(wf_scope *scope, const void *data, const wf_type *type, int64_t length) {
    WFI_VET(type, WFI_TYPE);
    return new_array(scope, __func__, data, type, length, (int64_t)type->size);
}

const wf_iter *wf_strided(wf_scope *scope, const void *data, const wf_type *type, int64_t length,
                          int64_t stride_bytes) {
    WFI_VET(type, WFI_TYPE);
    return new_array(scope, __func__, data, type, length, stride_bytes);
}

const wf_iter *wf_cache_modified(wf_scope *scope, const wf_iter *array, wf_cache_hint hint) {
    WFI_VET(array, WFI_ITER);
    if (!wfi_is_array(array))
        WFI_REJECT("'array' is another kind of iterator");
    if ((unsigned)hint > WF_CACHE_VOLATILE)
        WFI_REJECT("unknown 'hint' %d", (int)hint);
    wfi_iter_model model = wfi_iter_model_of(array);
    model.traits.hint = hint;
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wfi_fields_only(wf_scope *scope, const wf_iter *array) {
    WFI_VET(array, WFI_ITER);
    wfi_iter_model model = wfi_iter_model_of(array);
    model.traits.hint = WFI_FIELDS_ONLY;
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wf_counting(wf_scope *scope, const wf_type *type, const void *start, const void *step) {
    WFI_VET(type, WFI_TYPE);
    if (!(type->family & (WFI_INTEGER | WFI_REAL)))
        WFI_REJECT("{counted type|'type'} is {%s}, not an integer or real type", type->name);
    char values[2 * sizeof(__int128)] = {0};
    if (start)
        memcpy(values, start, type->size);
    if (step)
        memcpy(values + type->size, step, type->size);
    const wfi_iter_model model = {.traits = {.kind = WFI_COUNTING, .stepped = (int16_t)(step != NULL)},
                                  .type = type,
                                  .count.capacity = WF_ENDLESS,
                                  .children = (const void *[]){type},
                                  .child_count = 1,
                                  .state = {.has_words = true, .value_type = type, .value_count = 2, .values = values}};
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wf_constant(wf_scope *scope, const wf_type *type, const void *value) {
    WFI_VET(type, WFI_TYPE);
    if (!value)
        WFI_REJECT("'value' is NULL");
    const wfi_iter_model model = {.traits.kind = WFI_CONSTANT,
                                  .type = type,
                                  .count.capacity = WF_ENDLESS,
                                  .children = (const void *[]){type},
                                  .child_count = 1,
                                  .state = {.value_type = type, .value_count = 1, .values = value}};
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wf_discard(wf_scope *scope) {
    return wfi_iter_new(scope, __func__, &(wfi_iter_model){.traits.kind = WFI_DISCARD, .count.capacity = WF_ENDLESS});
}

const wf_iter *wf_shuffle(wf_scope *scope, int64_t length, uint64_t seed) {
    if (length < 0 || length == WF_ENDLESS)
        WFI_REJECT("'length' is negative or endless (%ld)", length);
    const wfi_iter_model model = {
        .traits.kind = WFI_SHUFFLE,
        .type = WF_I64,
        .count.capacity = length,
        .state = {.has_words = true, .words = {0, length}, .value_type = WF_U64, .value_count = 1, .values = &seed}};
    return wfi_iter_new(scope, __func__, &model);
}

static wf_status check_method(const char *argument, const wf_op *op, int arity, bool has_result) {
    if (!op->function || op->node.state.value_type)
        return wfi_refuse("'%s' must be a function with no state of its own", argument);
    if (op->function->parameter_count != arity || (op->function->result != NULL) != has_result)
        return wfi_refuse("'%s' must have %d parameters besides the state, and %s result", argument, arity,
                          has_result ? "a" : "no");
    return WF_OK;
}

const wf_iter *wf_custom(wf_scope *scope, const wf_type *state_type, const void *state, const wf_op *advance,
                         const wf_op *read, const wf_op *write) {
    WFI_VET(state_type, WFI_TYPE);
    WFI_VET(advance, WFI_OP);
    WFI_ENSURE(check_method("advance", advance, 1, false));
    const wf_kind distance = advance->function->parameters[0]->kind;
    if (distance != WF_KIND_I64 && distance != WF_KIND_U64)
        WFI_REJECT("the parameter of 'advance' must be i64 or u64");
    if (read) {
        WFI_VET(read, WFI_OP);
        WFI_ENSURE(check_method("read", read, 0, true));
    }
    if (write) {
        WFI_VET(write, WFI_OP);
        WFI_ENSURE(check_method("write", write, 1, false));
    }
    if (!read && !write)
        WFI_REJECT("'read' and 'write' are both NULL");
    if (!state)
        WFI_REJECT("'state' is NULL");
    const wfi_iter_model model = {
        .traits.kind = WFI_CUSTOM,
        .type = read ? read->function->result : NULL,
        .count.capacity = WF_ENDLESS,
        .children = (const void *[]){advance, read, write, state_type},
        .child_count = 4,
        .state = {.has_words = true, .value_type = state_type, .value_count = 1, .values = state}};
    return wfi_iter_new(scope, __func__, &model);
}
