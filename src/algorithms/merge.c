#include "algorithms/order.h"
#include "engines/sort.h"

static wf_status check_alike(const char *name, const wf_iter *in, const char *other_name, const wf_iter *other) {
    WFI_TRY(wfi_check_paired(name, in, other_name, other));
    if (in && !wfi_same_type(in->type, other->type))
        return wfi_refuse("{'%s'} gives {%s} and {'%s'} gives {%s}: convert one with {wf_map}", name, in->type->name,
                          other_name, other->type->name);
    return WF_OK;
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_merge_args *args = raw;
    WFI_TRY(check_alike("in", args->in, "other", args->other));
    WFI_TRY(check_alike("in_values", args->in_values, "other_values", args->other_values));
    job->allows_unsorted = args->allow_unsorted;
    job->in = args->in;
    job->out = args->out;
    job->order.in_values = args->in_values;
    job->order.out_values = args->out_values;
    job->order.other = args->other;
    job->order.other_values = args->other_values;
    return wfi_lower_reordering(scope, job, args->less, args->key, args->descending);
}

static int64_t out_length(const void *raw) {
    const wf_merge_args *args = raw;
    return args->in->count.capacity + args->other->count.capacity;
}

static const wfi_algorithm merge_algorithm = {
    .id = WF_ALGORITHM_MERGE,
    .name = "merge",
    .args_bytes = sizeof(wf_merge_args),
    .parameters = {WFI_REQUIRED(wf_merge_args, in, WFI_SEQUENCE_IN), WFI_REQUIRED(wf_merge_args, other, WFI_OTHER_IN),
                   WFI_OPTIONAL(wf_merge_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_merge_args, in_values, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_merge_args, other_values, WFI_OTHER_IN),
                   WFI_OPTIONAL(wf_merge_args, out_values, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_merge_args, less, WFI_OPERATOR), WFI_OPTIONAL(wf_merge_args, key, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_merge_args, descending, WFI_FLAG),
                   WFI_OPTIONAL(wf_merge_args, allow_unsorted, WFI_LAUNCH_NUMBER)},
    .engines = WFI_ENGINES(merge),
    .lower = lower,
    .out_length = out_length,
};
WFI_REGISTER(merge_algorithm)

wf_status wf_merge(wf_context *context, const wf_merge_args *args) {
    return wfi_call(&merge_algorithm, context, args);
}
