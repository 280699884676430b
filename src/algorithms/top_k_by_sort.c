/* A GPU merges the items that it selects two runs at a time, which costs each of them several times what a sort does.
 */
#include "algorithms/top_k_by_sort.h"

enum { LEAST_K = 1 << 18, LEAST_K_OF_ROWS = 1 << 15 };

/* That of a whole input has no segments. */
static wf_segmented_top_k_args as_segmented(const void *raw) {
    const wf_top_k_args *args = raw;
    if (args->algorithm == WF_ALGORITHM_SEGMENTED_TOP_K)
        return *(const wf_segmented_top_k_args *)raw;
    return (wf_segmented_top_k_args){WF_SEGMENTED_TOP_K,        .in = args->in, .out_index = args->out_index,
                                     .out = args->out,          .k = args->k,   .key = args->key,
                                     .smallest = args->smallest};
}

bool wfi_top_k_sorting_pays(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count) {
    (void)job;
    const wf_segmented_top_k_args args = as_segmented(raw);
    const wf_segments *rows = args.segments;
    if (target->kind != WFI_CUDA || count > UINT32_MAX || args.key || args.in->count.address)
        return false;
    if (!rows)
        return args.k >= LEAST_K && args.k >= count / 4;
    return rows->kind == WFI_ROWS && args.k >= LEAST_K_OF_ROWS && args.k <= rows->length &&
           args.k >= rows->length / 4 * 3;
}

/* The first `k` items of each row of a temporary. */
static const wf_iter *firsts(const wfi_composer *composer, const wf_segmented_top_k_args *args, const wf_iter *sorted) {
    if (!args->segments || !sorted)
        return wf_take(composer->scope, sorted, composer->out_length);
    const int64_t size = (int64_t)sorted->type->size;
    const int64_t shape[] = {composer->other_count.capacity, args->k},
                  strides[] = {args->segments->length * size, size};
    return wf_nd_array(composer->scope, wfi_array_data(sorted), sorted->type, WFI_COUNT(shape), shape, strides);
}

wf_status wfi_top_k_by_sort(wfi_composer *composer, const void *raw) {
    const wf_segmented_top_k_args args = as_segmented(raw);
    const int64_t count = composer->count.capacity;
    const wf_iter *positions = wfi_temporary(composer, WF_U32, count);
    const wf_iter *items = args.out ? wfi_temporary(composer, args.in->type, count) : NULL;
    if (args.segments)
        WFI_TRY(wfi_step(composer, &(wf_segmented_arg_sort_args){WF_SEGMENTED_ARG_SORT, .in = args.in,
                                                                 .segments = args.segments, .out_index = positions,
                                                                 .out = items, .descending = !args.smallest}));
    else
        WFI_TRY(wfi_step(composer, &(wf_arg_sort_args){WF_ARG_SORT, .in = args.in, .out_index = positions, .out = items,
                                                       .descending = !args.smallest}));
    if (items)
        WFI_TRY(wfi_step(composer,
                         &(wf_transform_args){WF_TRANSFORM, .in = firsts(composer, &args, items), .out = args.out}));
    if (!args.out_index)
        return WF_OK;
    return wfi_step(composer,
                    &(wf_transform_args){WF_TRANSFORM, .in = firsts(composer, &args, positions), .out = args.out_index,
                                         .op = wf_builtin_on(composer->scope, WF_IDENTITY, WF_I64)});
}
