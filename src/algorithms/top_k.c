#include "algorithms/order.h"
#include "algorithms/top_k_by_sort.h"
#include "engines/sort.h"

static wf_status check_outputs(const wf_scope *scope, const wf_top_k_args *args) {
    if (!args->out_index && !args->out)
        return wfi_refuse("{no outputs|'out_index' and 'out' are both NULL}");
    if (args->out_index)
        WFI_TRY(wfi_check_writable("out_index", args->out_index, WF_I64));
    return wfi_check_keeps(scope, "out", args->out, args->in, args->in->count.capacity);
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_top_k_args *args = raw;
    WFI_TRY(check_outputs(scope, args));
    WFI_TRY(wfi_keys_of(scope, args->in, args->key, &job->in));
    job->item = job->in->type;
    job->out = wf_discard(scope);
    if (job->item->size > WF_MAX_RADIX_KEY_BYTES)
        return wfi_refuse("the keys are {%s}, of %zu bytes, past the limit of %d: pass a narrower {'key'}, or sort",
                          job->item->name, job->item->size, WF_MAX_RADIX_KEY_BYTES);

    wfi_ordering *order = &job->order;
    const int members = args->out ? 2 : 1;
    const wf_iter *read[] = {wf_counting(scope, WF_I64, NULL, NULL), args->in};
    const wf_iter *written[] = {args->out_index ? wfi_without_length(scope, args->out_index) : job->out,
                                args->out ? wfi_without_length(scope, args->out) : NULL};
    order->in_values = wf_zip(scope, read, members);
    order->out_values = wf_zip(scope, written, members);
    order->value = wf_iter_type(order->in_values);
    order->gathers_values = true;
    order->k = args->k;
    return wfi_choose_order(job, args->key ? "key" : "in", NULL, !args->smallest);
}

static int64_t out_length(const void *raw) {
    return ((const wf_top_k_args *)raw)->k;
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_top_k_args *args = raw;
    if (args->k < 0 || args->k > count->capacity)
        return wfi_refuse("{'k'} is %ld, but must be from 0 to the length of {'in'}, %ld", args->k, count->capacity);
    return wfi_check_holds("out_index", args->out_index, count->capacity - 1);
}

static const wfi_algorithm top_k_algorithm = {
    .id = WF_ALGORITHM_TOP_K,
    .name = "top_k",
    .args_bytes = sizeof(wf_top_k_args),
    .parameters = {WFI_REQUIRED(wf_top_k_args, in, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_top_k_args, out_index, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_top_k_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_top_k_args, k, WFI_LAUNCH_NUMBER), WFI_OPTIONAL(wf_top_k_args, key, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_top_k_args, smallest, WFI_FLAG)},
    .engines = WFI_ENGINES(top_k),
    .lower = lower,
    .compose = wfi_top_k_by_sort,
    .prefers_steps = wfi_top_k_sorting_pays,
    .out_length = out_length,
    .check_count = check_count,
};
WFI_REGISTER(top_k_algorithm)

wf_status wf_top_k(wf_context *context, const wf_top_k_args *args) {
    return wfi_call(&top_k_algorithm, context, args);
}
