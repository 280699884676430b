#include "algorithms/extras.h"
#include "engines/select.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_find_args *args = raw;
    *job = (wfi_job){.item = args->in->type, .in = args->in, .out = wf_discard(scope)};
    WFI_TRY(wfi_add_test(&job->extras[WFI_IS_HIT], "is_hit", "cond", args->cond, job->item));
    return wfi_add_output(&job->extras[WFI_HIT_POSITION], "position", "out_index", args->out_index, WF_I64);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_iter *out = ((const wf_find_args *)raw)->out_index;
    WFI_TRY(wfi_check_holds_absence("out_index", out));
    return wfi_check_holds("out_index", out, count->capacity - 1);
}

static const wfi_algorithm find_algorithm = {
    .id = WF_ALGORITHM_FIND,
    .name = "find",
    .args_bytes = sizeof(wf_find_args),
    .parameters = {WFI_REQUIRED(wf_find_args, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_find_args, out_index, WFI_VALUE_OUT),
                   WFI_OPTIONAL(wf_find_args, cond, WFI_OPERATOR)},
    .engines = WFI_ENGINES(find),
    .lower = lower,
    .check_count = check_count,
};
WFI_REGISTER(find_algorithm)

wf_status wf_find(wf_context *context, const wf_find_args *args) {
    return wfi_call(&find_algorithm, context, args);
}
