/* A sort that reads a column where it lies uses one item of each sector or cache line, and divides to find it. The map
 * engine transposes in patches, which use them whole. */
#include "algorithms/column_sort.h"

enum { MOST_ITEM_BYTES = 16, LEAST_TOP_K_ITEMS = 1 << 10 };

/* An arg-sort is a sort whose `out_values` come with no `in_values`. */
static wf_segmented_sort_args as_sort(const void *raw) {
    const wf_segmented_arg_sort_args *args = raw;
    if (args->algorithm == WF_ALGORITHM_SEGMENTED_SORT)
        return *(const wf_segmented_sort_args *)raw;
    return (wf_segmented_sort_args){WF_SEGMENTED_SORT,
                                    .in = args->in,
                                    .segments = args->segments,
                                    .out = args->out,
                                    .out_values = args->out_index,
                                    .less = args->less,
                                    .key = args->key,
                                    .descending = args->descending};
}

static bool can_transpose(const wf_iter *iter) {
    return !iter || (wfi_is_plain(iter, iter->type) && iter->type->size <= MOST_ITEM_BYTES);
}

bool wfi_transposing_pays(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count) {
    (void)job;
    const wf_segmented_sort_args args = as_sort(raw);
    const wf_segments *columns = args.segments;
    if (columns->kind != WFI_COLUMNS || columns->length > UINT32_MAX)
        return false;
    if (!can_transpose(args.in) || !can_transpose(args.out) || !can_transpose(args.in_values) ||
        !can_transpose(args.out_values))
        return false;
    return count >= (target->kind == WFI_CPU ? 1 << 15 : 1 << 20);
}

/* The items of an array whose matrices have `rows`, column after column. */
static const wf_iter *by_columns(wf_scope *scope, const wf_segments *columns, int64_t rows, const wf_iter *array) {
    const int64_t width = columns->step, stride = array->node.state.words[1];
    const int64_t shape[] = {width ? columns->count.capacity / width : 0, width, rows};
    const int64_t strides[] = {rows * width * stride, stride, width * stride};
    return wf_nd_array(scope, wfi_array_data(array), array->type, WFI_COUNT(shape), shape, strides);
}

static wf_status copy(wfi_composer *composer, const wf_iter *from, const wf_iter *to) {
    return wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = from, .out = to});
}

wf_status wfi_sort_transposed(wfi_composer *composer, const void *raw) {
    wf_scope *scope = composer->scope;
    const wf_segmented_sort_args args = as_sort(raw);
    const wf_segments *columns = args.segments,
                      *rows = wf_row_segments(scope, columns->count.capacity, columns->length);
    const int64_t count = composer->count.capacity, length = columns->length;
    const wf_iter *items = wfi_temporary(composer, args.in->type, count), *values = NULL;
    WFI_TRY(copy(composer, by_columns(scope, columns, length, args.in), items));
    if (args.out_values)
        values = wfi_temporary(composer, args.in_values ? args.in_values->type : WF_U32, count);
    if (args.in_values)
        WFI_TRY(copy(composer, by_columns(scope, columns, length, args.in_values), values));

    const wf_iter *out = args.out ? items : NULL;
    if (args.out_values && !args.in_values)
        WFI_TRY(wfi_step(composer, &(wf_segmented_arg_sort_args){WF_SEGMENTED_ARG_SORT, .in = items, .segments = rows,
                                                                 .out_index = values, .out = out, .less = args.less,
                                                                 .key = args.key, .descending = args.descending}));
    else
        WFI_TRY(
            wfi_step(composer, &(wf_segmented_sort_args){WF_SEGMENTED_SORT, .in = items, .segments = rows, .out = out,
                                                         .in_values = values, .out_values = values, .less = args.less,
                                                         .key = args.key, .descending = args.descending}));
    if (args.out)
        WFI_TRY(copy(composer, items, by_columns(scope, columns, length, args.out)));
    return values ? copy(composer, values, by_columns(scope, columns, length, args.out_values)) : WF_OK;
}

bool wfi_top_k_transposing_pays(const wf_segmented_top_k_args *args, const wfi_target *target, int64_t count) {
    return target->kind == WFI_CPU && count >= LEAST_TOP_K_ITEMS && can_transpose(args->in) &&
           can_transpose(args->out) && can_transpose(args->out_index);
}

wf_status wfi_top_k_transposed(wfi_composer *composer, const wf_segmented_top_k_args *args) {
    wf_scope *scope = composer->scope;
    const wf_segments *columns = args->segments;
    wf_segmented_top_k_args rows = *args;
    rows.segments = wf_row_segments(scope, columns->count.capacity, columns->length);
    rows.in = wfi_temporary(composer, args->in->type, composer->count.capacity);
    rows.out = args->out ? wfi_temporary(composer, args->in->type, composer->out_length) : NULL;
    rows.out_index = args->out_index ? wfi_temporary(composer, WF_I64, composer->out_length) : NULL;
    WFI_TRY(copy(composer, by_columns(scope, columns, columns->length, args->in), rows.in));
    WFI_TRY(wfi_step(composer, &rows));
    if (rows.out)
        WFI_TRY(copy(composer, rows.out, by_columns(scope, columns, args->k, args->out)));
    return rows.out_index ? copy(composer, rows.out_index, by_columns(scope, columns, args->k, args->out_index))
                          : WF_OK;
}
