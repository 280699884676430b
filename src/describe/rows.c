#include "describe/rows.h"

#include <string.h>

typedef struct divisor {
    uint64_t length, reciprocal;
} divisor;

/* The reciprocal is rounded down, so the quotient may be one short. */
#define QUOTIENT                                                                    \
    "    uint64_t row = (uint64_t)((wf_u128)(uint64_t)i * by->reciprocal >> 64);\n" \
    "    row += (uint64_t)i - row * by->length >= by->length;\n"

static const char row_source[] =
    "int64_t row_of_item(const row_divisor *by, int64_t i) {\n" QUOTIENT "    return (int64_t)row;\n}";
static const char item_source[] = "int64_t item_of_row(const row_divisor *by, int64_t to, int64_t i) {\n" QUOTIENT
                                  "    return (int64_t)(((uint64_t)to - row) * by->length + (uint64_t)i);\n}";

static const wf_op *dividing(wf_scope *scope, const wf_op *op, int64_t row_length) {
    const divisor by = {(uint64_t)row_length, UINT64_MAX / (uint64_t)row_length};
    const wf_field fields[] = {{"length", WF_U64, 0}, {"reciprocal", WF_U64, 0}};
    return wf_with_state(scope, op, wf_struct(scope, "row_divisor", fields, WFI_COUNT(fields)), &by);
}

const wf_iter *wfi_rows_of_items(wf_scope *scope, int64_t row_length) {
    const wf_op *row_of_item = dividing(scope, wf_unary(scope, WF_I64, "row_of_item", WF_I64, row_source), row_length);
    return wf_map(scope, wf_counting(scope, WF_I64, NULL, NULL), row_of_item);
}

const wf_iter *wfi_items_of_rows(wf_scope *scope, const wf_iter *rows, int64_t row_length) {
    const wf_op *item_of_row = dividing(scope, wf_binary(scope, WF_I64, "item_of_row", item_source), row_length);
    const wf_iter *own_rows =
        wf_permutation(scope, wfi_without_length(scope, rows), wfi_rows_of_items(scope, row_length));
    return wf_map(scope, wf_zip2(scope, own_rows, wf_counting(scope, WF_I64, NULL, NULL)), item_of_row);
}

static wf_status check_rows(const wf_iter *values, const wf_iter *indices, int64_t row_length) {
    const int64_t length = values->count.capacity;
    if (row_length < 1 || row_length > WF_MAX_COUNT)
        return wfi_refuse("a 'row_length' of %ld is outside the limits of 1 and 2^48", row_length);
    if (length != WF_ENDLESS && length % row_length)
        return wfi_refuse("'values' has length %ld, which is not whole rows of %ld", length, row_length);
    if (indices->count.capacity == WF_ENDLESS)
        return wfi_refuse("{'indices'} is endless: give it a length with {wf_take}");
    if (indices->count.address)
        return wfi_refuse("the length of 'indices' is in device memory");
    if (indices->count.capacity > WF_MAX_COUNT / row_length)
        return wfi_refuse("%ld rows of %ld are past the limit of 2^48 items", indices->count.capacity, row_length);
    return WF_OK;
}

const wf_iter *wfi_row_permutation(wf_scope *scope, const wf_iter *values, const wf_iter *indices, int64_t row_length,
                                   bool from_end) {
    WFI_VET(values, WFI_ITER);
    WFI_VET(indices, WFI_ITER);
    WFI_ENSURE(check_rows(values, indices, row_length));
    const wf_iter *every_row = wf_counting(scope, WF_I64, NULL, NULL);
    if (values->count.capacity != WF_ENDLESS)
        every_row = wf_take(scope, every_row, values->count.capacity / row_length);
    const wf_iter *rows = (from_end ? wfi_permutation_from_end : wf_permutation)(scope, every_row, indices);
    const wf_iter *items = wfi_items_of_rows(scope, rows, row_length);
    return wf_permutation(scope, values, wf_take(scope, items, indices->count.capacity * row_length));
}

const wf_iter *wf_row_permutation(wf_scope *scope, const wf_iter *values, const wf_iter *indices, int64_t row_length) {
    return wfi_row_permutation(scope, values, indices, row_length, false);
}

static bool is_map(const wf_iter *iter) {
    return iter->traits.kind == WFI_MAP || iter->traits.kind == WFI_OUTPUT_MAP;
}

/* The wfi_items_of_rows that the iterator is permuted by, or NULL. */
static const wf_iter *permuting_items(const wf_iter *iter) {
    while (is_map(iter))
        iter = wfi_child_iter(iter, 0);
    const wf_iter *items = iter->traits.kind == WFI_PERMUTATION ? wfi_child_iter(iter, WFI_INDICES) : NULL;
    const wfi_function *function = items && items->traits.kind == WFI_MAP ? wfi_child_op(items, 1)->function : NULL;
    if (!function || !function->source || strcmp(function->source, item_source) != 0)
        return NULL;
    const wf_iter *pairs = wfi_child_iter(items, 0);
    const bool is_ours = pairs->traits.kind == WFI_ZIP && wfi_child_iter(pairs, 0)->traits.kind == WFI_PERMUTATION;
    return is_ours && !wfi_child_iter(pairs, 1)->traits.backwards ? items : NULL;
}

bool wfi_is_row_permutation(const wf_iter *iter) {
    return permuting_items(iter);
}

int64_t wfi_permuted_row_length(const wf_iter *iter) {
    const wf_iter *items = permuting_items(iter), *counter = wfi_child_iter(wfi_child_iter(items, 0), 1);
    return counter->node.state.words[0] ? 0
                                        : (int64_t)((const divisor *)wfi_child_op(items, 1)->node.state.values)->length;
}

bool wfi_changes_nothing(const wf_op *op, const wf_type *item) {
    return op->builtin && op->builtin->kind == WF_IDENTITY && wfi_same_type(wfi_op_result(op, item), item);
}

wfi_placed_rows wfi_unpermuted_rows(wf_scope *scope, const wf_iter *iter) {
    if (is_map(iter)) {
        wfi_placed_rows rows = wfi_unpermuted_rows(scope, wfi_child_iter(iter, 0));
        if (iter->traits.kind == WFI_MAP && wfi_changes_nothing(wfi_child_op(iter, 1), wfi_child_iter(iter, 0)->type))
            return rows;
        rows.items = (iter->traits.kind == WFI_MAP ? wf_map : wf_output_map)(scope, rows.items, wfi_child_op(iter, 1));
        return rows;
    }
    const wf_iter *own_rows = wfi_child_iter(wfi_child_iter(wfi_child_iter(iter, WFI_INDICES), 0), 0);
    return (wfi_placed_rows){wfi_without_length(scope, wfi_child_iter(iter, WFI_VALUES)),
                             wfi_child_iter(own_rows, WFI_VALUES)};
}
