/* Constructors of the iterators that stand on others. */
#include "describe/iter.h"
#include "support/numbers.h"

static const wf_iter *new_map(wf_scope *scope, const char *constructor, wfi_iter_kind kind, const wf_type *type,
                              const wf_iter *under, const wf_op *op) {
    const wfi_iter_model model = {.traits.kind = kind,
                                  .type = type,
                                  .count = under->count,
                                  .followers = 1,
                                  .children = (const void *[]){under, op},
                                  .child_count = 2};
    return wfi_iter_new(scope, constructor, &model);
}

static wf_status check_not_void(const wf_op *op) {
    return op->builtin || op->function->result ? WF_OK : wfi_refuse("operator '{%s}' has no result", wfi_op_name(op));
}

const wf_iter *wf_map(wf_scope *scope, const wf_iter *in, const wf_op *op) {
    WFI_VET(in, WFI_ITER);
    WFI_VET(op, WFI_OP);
    WFI_ENSURE(wfi_check_readable("in", in));
    WFI_ENSURE(check_not_void(op));
    const wf_type *result;
    WFI_ENSURE(wfi_check_apply(op, in->type, &result));
    return new_map(scope, __func__, WFI_MAP, result, in, op);
}

const wf_iter *wfi_map_for_effect(wf_scope *scope, const wf_iter *in, const wf_op *op) {
    const wf_type *result;
    const wf_status status = wfi_check_apply(op, in->type, &result);
    return status == WF_OK ? new_map(scope, "wf_map", WFI_MAP, result ? result : WF_U8, in, op)
                           : wfi_failure(scope, "wf_map", status);
}

const wf_iter *wf_output_map(wf_scope *scope, const wf_iter *out, const wf_op *op) {
    WFI_VET(out, WFI_ITER);
    WFI_VET(op, WFI_OP);
    WFI_ENSURE(check_not_void(op));
    return new_map(scope, __func__, WFI_OUTPUT_MAP, NULL, out, op);
}

wf_status wfi_join_counts(wfi_count *joined, const wfi_count *member) {
    if (member->capacity == WF_ENDLESS)
        return WF_OK;
    if (joined->capacity != WF_ENDLESS && joined->capacity != member->capacity)
        return wfi_refuse("the members have different lengths, %ld and %ld: shorten one with {wf_take}",
                          joined->capacity, member->capacity);
    if (joined->address && member->address && !wfi_same_counter(joined, member))
        return wfi_refuse("the members take their lengths from different counts in device memory");
    if (!joined->address)
        *joined = *member;
    return WF_OK;
}

const wf_iter *wf_zip(wf_scope *scope, const wf_iter *const *members, int member_count) {
    if (member_count < 1 || member_count > WF_MAX_MEMBERS)
        WFI_REJECT("%d members are outside the limits of 1 and %d", member_count, WF_MAX_MEMBERS);
    if (!members)
        WFI_REJECT("'members' is NULL");
    const void *children[WF_MAX_MEMBERS + 1];
    const wf_type *types[WF_MAX_MEMBERS];
    wfi_iter_model model = {.traits.kind = WFI_ZIP,
                            .count.capacity = WF_ENDLESS,
                            .followers = member_count,
                            .children = children,
                            .child_count = member_count + 1};
    bool readable = true;
    for (int i = 0; i < member_count; i++) {
        const wf_iter *member = members[i];
        WFI_VET(member, WFI_ITER);
        WFI_ENSURE(wfi_join_counts(&model.count, &member->count));
        children[i] = member;
        types[i] = member->type;
        readable &= member->type != NULL;
    }
    if (readable) {
        model.type = wfi_zip_type(scope, types, member_count);
        WFI_VET(model.type, WFI_TYPE);
    }
    children[member_count] = model.type;
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wf_zip2(wf_scope *scope, const wf_iter *first, const wf_iter *second) {
    return wf_zip(scope, (const wf_iter *[]){first, second}, 2);
}

const wf_iter *wf_permutation(wf_scope *scope, const wf_iter *values, const wf_iter *indices) {
    WFI_VET(values, WFI_ITER);
    WFI_VET(indices, WFI_ITER);
    WFI_ENSURE(wfi_check_readable("indices", indices));
    if (!(indices->type->family & WFI_INTEGER) || indices->type->size > sizeof(int64_t))
        WFI_REJECT("{permuting indices|'indices'} gives {%s}, not an integer of up to 64 bits", indices->type->name);
    if (values->count.address)
        WFI_REJECT("the length of 'values' is in device memory");
    wfi_count count = indices->count;
    if (values->count.capacity == 0 && count.capacity == WF_ENDLESS) /* as in a plan made from empty arrays */
        count.capacity = 0;
    if (values->count.capacity == 0 && count.capacity != 0)
        WFI_REJECT("'values' is empty, but 'indices' is not");
    const int64_t last = values->count.capacity == WF_ENDLESS ? -1 : wfi_max(values->count.capacity - 1, 0);
    const wfi_iter_model model = {.traits.kind = WFI_PERMUTATION,
                                  .type = values->type,
                                  .count = count,
                                  .followers = 1,
                                  .children = (const void *[]){indices, values},
                                  .child_count = 2,
                                  .state = {.has_words = true, .words = {0, last}}};
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wfi_permutation_from_end(wf_scope *scope, const wf_iter *values, const wf_iter *indices) {
    const wf_iter *plain = wf_permutation(scope, values, indices);
    if (plain->node.class != WFI_ITER || values->count.capacity == WF_ENDLESS)
        return plain;
    wfi_iter_model model = wfi_iter_model_of(plain);
    model.state.words[0] = values->count.capacity;
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wfi_trusted_permutation(wf_scope *scope, const wf_iter *values, const wf_iter *indices) {
    const wf_iter *plain = wf_permutation(scope, values, indices);
    if (plain->node.class != WFI_ITER)
        return plain;
    wfi_iter_model model = wfi_iter_model_of(plain);
    model.traits.hint = WFI_IN_RANGE;
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wfi_adjacent(wf_scope *scope, const wf_iter *in, const wf_op *op, const wf_type *type) {
    const wfi_iter_model model = {.traits.kind = WFI_ADJACENT,
                                  .type = type,
                                  .count = in->count,
                                  .followers = 1,
                                  .children = (const void *[]){in, op, type},
                                  .child_count = 3};
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wfi_skipping(wf_scope *scope, const wf_iter *in, const wf_iter *flags, const wf_op *cond,
                            const wf_op *fold, const wf_type *type) {
    const wfi_iter_model model = {.traits.kind = WFI_SKIPPING,
                                  .type = type,
                                  .count = in->count,
                                  .followers = flags ? 2 : 1,
                                  .children = (const void *[]){in, flags, cond, fold, type},
                                  .child_count = 5};
    return wfi_iter_new(scope, __func__, &model);
}

const wf_iter *wfi_after_skipping(wf_scope *scope, const wf_iter *out, const wf_op *fold) {
    return new_map(scope, __func__, WFI_AFTER_SKIPPING, NULL, out, fold);
}
