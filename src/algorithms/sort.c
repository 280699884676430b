#include "engines/sort.h"
#include "algorithms/order.h"
#include "algorithms/packed_sort.h"
#include "algorithms/rows.h"

static wf_status check_spare_type(const char *argument, const wf_iter *spare, const wf_iter *in) {
    if (!spare)
        return WF_OK;
    if (!in)
        return wfi_refuse("{'%s'} is given, but there are no values", argument);
    if (spare->traits.kind != WFI_ARRAY || !wfi_same_type(spare->type, in->type))
        return wfi_refuse("{'%s'} must be an array of {%s}", argument, in->type->name);
    return wfi_check_writable(argument, spare, in->type);
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_sort_args *args = raw;
    WFI_TRY(check_spare_type("spare", args->spare, args->in));
    WFI_TRY(check_spare_type("spare_values", args->spare_values, args->in_values));
    job->in = args->in;
    job->out = args->out;
    job->order.in_values = args->in_values;
    job->order.out_values = args->out_values;
    job->order.spare = args->spare;
    job->order.spare_values = args->spare_values;
    WFI_TRY(wfi_lower_reordering(scope, job, args->less, args->key, args->descending));
    return wfi_choose_bits(job, args->less, args->bits);
}

static wf_status check_spare_stride(const char *argument, const wf_iter *spare, const wfi_count *count) {
    if (spare && count->capacity && !wfi_dense_data(spare, spare->type))
        return wfi_refuse("{'%s'} is strided, but must be dense", argument);
    return WF_OK;
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_sort_args *args = raw;
    WFI_TRY(check_spare_stride("spare", args->spare, count));
    return check_spare_stride("spare_values", args->spare_values, count);
}

static const wfi_algorithm sort_algorithm = {
    .id = WF_ALGORITHM_SORT,
    .name = "sort",
    .args_bytes = sizeof(wf_sort_args),
    .parameters = {WFI_REQUIRED(wf_sort_args, in, WFI_SEQUENCE_IN), WFI_OPTIONAL(wf_sort_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_sort_args, spare, WFI_SPARE), /* wide values are read after these two are written */
                   WFI_OPTIONAL(wf_sort_args, in_values, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_sort_args, out_values, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_sort_args, less, WFI_OPERATOR), WFI_OPTIONAL(wf_sort_args, key, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_sort_args, descending, WFI_FLAG), WFI_OPTIONAL(wf_sort_args, bits, WFI_BIT_RANGE),
                   WFI_OPTIONAL(wf_sort_args, spare_values, WFI_SPARE),
                   WFI_OPTIONAL(wf_sort_args, row_length, WFI_ROW_LENGTH)},
    .in_place = true,
    .engines = WFI_ENGINES(sort),
    .lower = lower,
    .compose = wfi_sort_packed,
    .prefers_steps = wfi_packing_pays,
    .check_count = check_count,
    .rows = &wfi_sort_rows,
};
WFI_REGISTER(sort_algorithm)

wf_status wf_sort(wf_context *context, const wf_sort_args *args) {
    return wfi_call(&sort_algorithm, context, args);
}
