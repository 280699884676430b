/* A select of the items that begin runs. Values go along as the second member of a zip. */
#include "algorithms/extras.h"
#include "engines/select.h"
#include "support/numbers.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_unique_args *args = raw;
    WFI_TRY(wfi_check_paired("in_values", args->in_values, "out_values", args->out_values));
    job->in = args->in;
    job->truncates = args->truncate;
    job->out = args->out ? args->out : wf_discard(scope);
    WFI_TRY(wfi_check_class("out", job->out, WFI_ITER));
    WFI_TRY(wfi_check_keeps(scope, "out", job->out, args->in, args->in->count.capacity));
    if (args->in_values) {
        WFI_TRY(wfi_check_keeps(scope, "out_values", args->out_values, args->in_values, args->in->count.capacity));
        const int64_t room = wfi_min(job->out->count.capacity, args->out_values->count.capacity);
        job->in = wf_zip2(scope, wfi_without_length(scope, args->in), wfi_without_length(scope, args->in_values));
        job->out = wf_zip2(scope, wfi_without_length(scope, job->out), wfi_without_length(scope, args->out_values));
        job->out = room == WF_ENDLESS ? job->out : wf_take(scope, job->out, room);
        wfi_add_in_step(&job->extras[WFI_KEY], "key", args->in);
    }
    job->item = wf_iter_type(job->in);
    WFI_TRY(wfi_add_equality(&job->extras[WFI_EQUAL], args->equal, args->in->type));
    return wfi_add_output(&job->extras[WFI_TALLY], "tally", "out_count", args->out_count, WF_I64);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    return wfi_check_holds("out_count", ((const wf_unique_args *)raw)->out_count, count->capacity);
}

static const wfi_algorithm unique_algorithm = {
    .id = WF_ALGORITHM_UNIQUE,
    .name = "unique",
    .args_bytes = sizeof(wf_unique_args),
    .parameters = {WFI_REQUIRED(wf_unique_args, in, WFI_SEQUENCE_IN), WFI_OPTIONAL(wf_unique_args, out, WFI_ROOM_OUT),
                   WFI_REQUIRED(wf_unique_args, out_count, WFI_VALUE_OUT),
                   WFI_OPTIONAL(wf_unique_args, in_values, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_unique_args, out_values, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_unique_args, equal, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_unique_args, truncate, WFI_LAUNCH_NUMBER)},
    .engines = WFI_ENGINES(select),
    .lower = lower,
    .check_count = check_count,
};
WFI_REGISTER(unique_algorithm)

wf_status wf_unique(wf_context *context, const wf_unique_args *args) {
    return wfi_call(&unique_algorithm, context, args);
}
