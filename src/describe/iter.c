/* What every iterator has, and the rules for reading and writing one. */
#include "describe/iter.h"

wfi_iter_model wfi_iter_model_of(const wf_iter *iter) {
    return (wfi_iter_model){.traits = iter->traits,
                            .type = iter->type,
                            .count = iter->count,
                            .followers = iter->followers,
                            .children = (const void *const *)iter->node.children,
                            .child_count = iter->node.child_count,
                            .state = iter->node.state};
}

static wfi_digest digest_of(const wfi_iter_traits *traits) {
    const uint64_t flags = (uint64_t)traits->backwards << 1 | (uint64_t)traits->stepped;
    return (wfi_digest){.low =
                            flags << 48 | (uint64_t)traits->rank << 32 | (uint64_t)traits->hint << 16 | traits->kind};
}

const wf_iter *wfi_iter_new(wf_scope *scope, const char *constructor, const wfi_iter_model *model) {
    wf_iter *iter = wfi_node_new(scope, WFI_ITER, sizeof *iter, 0, model->children, model->child_count, &model->state);
    if (iter) {
        iter->traits = model->traits;
        iter->type = model->type;
        iter->count = model->count;
        iter->followers = model->followers;
    }
    return wfi_node_finish(scope, constructor, iter, digest_of(&model->traits));
}

int64_t wf_iter_length(const wf_iter *iter) {
    return iter && iter->node.class == WFI_ITER ? iter->count.capacity : -1;
}

const wf_type *wf_iter_type(const wf_iter *iter) {
    return iter && iter->node.class == WFI_ITER ? iter->type : NULL;
}

int wf_iter_is_counted(const wf_iter *iter) {
    return wf_iter_length(iter) >= 0 && iter->count.address;
}

void *wf_iter_data(const wf_iter *iter) {
    return wf_iter_type(iter) ? wfi_dense_data(iter, iter->type) : NULL;
}

bool wfi_is_plain(const wf_iter *iter, const wf_type *type) {
    return iter && iter->traits.kind == WFI_ARRAY && iter->traits.hint == WF_CACHE_DEFAULT &&
           wfi_same_type(iter->type, type);
}

char *wfi_dense_data(const wf_iter *iter, const wf_type *type) {
    const bool dense =
        wfi_is_plain(iter, type) && (iter->node.state.words[1] == (int64_t)type->size || iter->count.capacity == 1);
    return dense ? (char *)wfi_array_data(iter) : NULL;
}

wf_status wfi_check_readable(const char *argument, const wf_iter *iter) {
    return iter->type ? WF_OK : wfi_refuse("{'%s'} is or holds an output iterator, which cannot be read", argument);
}

static wf_status check_write(const wf_iter *iter, const wf_type *value);

static wf_status check_zip_write(const wf_iter *zip, const wf_type *value) {
    if (value->field_count != zip->followers)
        return wfi_refuse("{a zip} of %d members takes a struct of as many fields, not {%s}", zip->followers,
                          value->name);
    for (int i = 0; i < zip->followers; i++) {
        if (value->fields[i].length)
            return wfi_refuse("field %d of {%s} is an array, which cannot go to a member of {a zip}", i, value->name);
        WFI_TRY(check_write(wfi_child_iter(zip, i), value->fields[i].type));
    }
    return WF_OK;
}

static wf_status check_write(const wf_iter *iter, const wf_type *value) {
    switch (iter->traits.kind) {
    case WFI_ARRAY:
    case WFI_ND_ARRAY:
        if (iter->traits.hint != WF_CACHE_DEFAULT && iter->traits.hint != WFI_FIELDS_ONLY)
            return wfi_refuse("{a cache-modified array} cannot be written");
        return wfi_check_conversion(value, iter->type);
    case WFI_DISCARD:
        return WF_OK;
    case WFI_CUSTOM:
        if (!wfi_child_op(iter, WFI_WRITE))
            return wfi_refuse("a custom iterator without 'write' cannot be written");
        return wfi_check_call(wfi_child_op(iter, WFI_WRITE), &value, 1);
    case WFI_OUTPUT_MAP:
        WFI_TRY(wfi_check_apply(wfi_child_op(iter, 1), value, &value));
        return check_write(wfi_child_iter(iter, 0), value);
    case WFI_ZIP:
        return check_zip_write(iter, value);
    case WFI_PERMUTATION:
        return check_write(wfi_child_iter(iter, WFI_VALUES), value);
    case WFI_MAP:
        return wfi_refuse("{a map} cannot be written: use {wf_output_map}");
    default:
        return wfi_refuse("a counting, constant or shuffle iterator cannot be written");
    }
}

wf_status wfi_check_writable(const char *argument, const wf_iter *iter, const wf_type *value) {
    return check_write(iter, value) == WF_OK ? WF_OK : wfi_refuse("{'%s'}: %s", argument, wf_last_error());
}
