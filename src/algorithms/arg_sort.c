/* A sort whose values are a counting iterator. */
#include "algorithms/order.h"
#include "algorithms/packed_sort.h"
#include "engines/sort.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_arg_sort_args *args = raw;
    const wf_iter *out_index = args->out_index;
    WFI_TRY(wfi_check_writable("out_index", out_index, WF_I64));
    /* Positions travel in the output's own type where they can, since the sort can then use it as a buffer. Any other
     * output is given the i64 that it was checked for. */
    const wf_type *index = job->order.index;
    if (out_index->traits.kind != WFI_ARRAY || !(out_index->type->family & WFI_INTEGER))
        out_index = wf_output_map(scope, out_index, wf_builtin_on(scope, WF_IDENTITY, WF_I64));
    else if (out_index->type->size <= index->size)
        index = out_index->type;
    job->in = args->in;
    job->out = args->out;
    job->order.in_values = wf_counting(scope, index, NULL, NULL);
    job->order.out_values = out_index;
    WFI_TRY(wf_check(job->order.in_values));
    WFI_TRY(wf_check(out_index));
    const wf_type *widest = job->order.index;
    WFI_TRY(wfi_lower_reordering(scope, job, args->less, args->key, args->descending));
    job->order.index = widest;
    return wfi_choose_bits(job, args->less, args->bits);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    return wfi_check_holds("out_index", ((const wf_arg_sort_args *)raw)->out_index, count->capacity - 1);
}

static const wfi_algorithm arg_sort_algorithm = {
    .id = WF_ALGORITHM_ARG_SORT,
    .name = "arg_sort",
    .args_bytes = sizeof(wf_arg_sort_args),
    .parameters = {WFI_REQUIRED(wf_arg_sort_args, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_arg_sort_args, out_index, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_arg_sort_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_arg_sort_args, less, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_arg_sort_args, key, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_arg_sort_args, descending, WFI_FLAG),
                   WFI_OPTIONAL(wf_arg_sort_args, bits, WFI_BIT_RANGE)},
    .in_place = true,
    .engines = WFI_ENGINES(sort),
    .lower = lower,
    .compose = wfi_sort_packed,
    .prefers_steps = wfi_packing_pays,
    .check_count = check_count,
};
WFI_REGISTER(arg_sort_algorithm)

wf_status wf_arg_sort(wf_context *context, const wf_arg_sort_args *args) {
    return wfi_call(&arg_sort_algorithm, context, args);
}
