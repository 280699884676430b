#include "algorithms/grouping.h"
#include "algorithms/outputs.h"

static wf_status choose_type(wf_scope *scope, const void *raw, const wf_type **accumulator) {
    const wf_distinct_args *args = raw;
    *accumulator = NULL;
    WFI_TRY(wfi_check_group_keys(scope, "in", args->in, "out", args->out));
    WFI_TRY(wfi_check_takes_numbers("out_index", args->out_index));
    WFI_TRY(wfi_check_takes_numbers("out_inverse", args->out_inverse));
    WFI_TRY(wfi_check_takes_numbers("out_lengths", args->out_lengths));
    return wfi_check_takes_numbers("out_count", args->out_count);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_distinct_args *args = raw;
    WFI_TRY(wfi_check_holds("out_index", args->out_index, count->capacity - 1));
    WFI_TRY(wfi_check_holds("out_inverse", args->out_inverse, count->capacity - 1));
    WFI_TRY(wfi_check_holds("out_lengths", args->out_lengths, count->capacity));
    return wfi_check_holds("out_count", args->out_count, count->capacity);
}

static wf_status compose(wfi_composer *composer, const void *raw) {
    const wf_distinct_args *args = raw;
    return wfi_compose_groups((wfi_grouping){.composer = composer,
                                             .keys = args->in,
                                             .out_keys = args->out,
                                             .out_lengths = args->out_lengths,
                                             .out_index = args->out_index,
                                             .out_inverse = args->out_inverse,
                                             .out_count = args->out_count,
                                             .truncates = args->truncate});
}

static const wfi_algorithm distinct_algorithm = {
    .id = WF_ALGORITHM_DISTINCT,
    .name = "distinct",
    .args_bytes = sizeof(wf_distinct_args),
    .parameters = {WFI_REQUIRED(wf_distinct_args, in, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_distinct_args, out, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_distinct_args, out_index, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_distinct_args, out_inverse, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_distinct_args, out_lengths, WFI_ROOM_OUT),
                   WFI_REQUIRED(wf_distinct_args, out_count, WFI_VALUE_OUT),
                   WFI_OPTIONAL(wf_distinct_args, truncate, WFI_LAUNCH_NUMBER)},
    .choose_type = choose_type,
    .compose = compose,
    .check_count = check_count,
};
WFI_REGISTER(distinct_algorithm)

wf_status wf_distinct(wf_context *context, const wf_distinct_args *args) {
    return wfi_call(&distinct_algorithm, context, args);
}
