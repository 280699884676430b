/* Reduce, arg-min and arg-max of each segment. */
#include "algorithms/aggregates.h"
#include "algorithms/rows.h"
#include "algorithms/segments.h"
#include "algorithms/skipping.h"

static wf_status lower_reduce(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_segmented_reduce_args *args = raw;
    wf_reduce_args flat = {
        WF_REDUCE,          .in = args->in,      .out = args->out, .op = args->op, .accumulator = args->accumulator,
        .cond = args->cond, .flags = args->flags};
    WFI_TRY(wfi_choose_init(args->init, args->inits, &flat.init));
    WFI_TRY(wfi_lower_segmented(scope, &flat, args->segments, NULL, job));
    job->segmenting.own_inits = args->inits;
    return wfi_count_positions_in_segments(args->in, job);
}

static wf_status check_reduce(const void *raw, const wfi_count *count) {
    (void)count;
    const wf_segmented_reduce_args *args = raw;
    const wf_segments *segments = args->segments;
    const bool may_be_empty = segments->kind == WFI_RAGGED || (!segments->length && segments->count.capacity);
    if (args->inits || !may_be_empty)
        return WF_OK;
    return wfi_check_has_start(args->op, args->init, "a segment that may be empty");
}

static const wfi_algorithm segmented_reduce_algorithm = {
    .id = WF_ALGORITHM_SEGMENTED_REDUCE,
    .name = "segmented_reduce",
    .args_bytes = sizeof(wf_segmented_reduce_args),
    .parameters = {WFI_SEGMENTED_INPUT(wf_segmented_reduce_args), WFI_CONDITION(wf_segmented_reduce_args),
                   WFI_REQUIRED(wf_segmented_reduce_args, out, WFI_SEQUENCE_OUT),
                   WFI_REQUIRED(wf_segmented_reduce_args, op, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_segmented_reduce_args, init, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_segmented_reduce_args, accumulator, WFI_TYPE_CHOICE),
                   WFI_OPTIONAL(wf_segmented_reduce_args, inits, WFI_OTHER_IN),
                   WFI_OPTIONAL(wf_segmented_reduce_args, row_length, WFI_ROW_LENGTH)},
    .takes_endless = true,
    .engines = WFI_ENGINES(segmented_reduce),
    .lower = lower_reduce,
    .out_length = wfi_one_for_each_segment,
    .check_count = check_reduce,
    .rows = &wfi_reduce_rows_in_segments,
};
WFI_REGISTER(segmented_reduce_algorithm)

static wf_status lower_extreme(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_segmented_arg_extreme_args *args = raw;
    const wf_algorithm namesake =
        args->algorithm == WF_ALGORITHM_SEGMENTED_ARG_MIN ? WF_ALGORITHM_ARG_MIN : WF_ALGORITHM_ARG_MAX;
    const wf_arg_extreme_args flat = {
        sizeof flat,      namesake,           .in = args->in,      .out_index = args->out_index,
        .out = args->out, .cond = args->cond, .flags = args->flags};
    return wfi_lower_segmented(scope, &flat, args->segments, ".field_1", job);
}

static wf_status check_extreme(const void *raw, const wfi_count *count) {
    const wf_segmented_arg_extreme_args *args = raw;
    if (args->segments->kind == WFI_RAGGED || !args->segments->length || args->cond || args->flags)
        WFI_TRY(wfi_check_holds_absence("out_index", args->out_index));
    return wfi_check_holds_positions(args->out_index, args->segments, count);
}

#define ARG_EXTREME(id_, name_)                                                                  \
    {                                                                                            \
        .id = (id_), .name = (name_), .args_bytes = sizeof(wf_segmented_arg_extreme_args),       \
        .parameters = {WFI_SEGMENTED_INPUT(wf_segmented_arg_extreme_args),                       \
                       WFI_CONDITION(wf_segmented_arg_extreme_args),                             \
                       WFI_OPTIONAL(wf_segmented_arg_extreme_args, out_index, WFI_SEQUENCE_OUT), \
                       WFI_OPTIONAL(wf_segmented_arg_extreme_args, out, WFI_SEQUENCE_OUT)},      \
        .takes_endless = true, .engines = WFI_ENGINES(segmented_reduce), .lower = lower_extreme, \
        .out_length = wfi_one_for_each_segment, .check_count = check_extreme                     \
    }

static const wfi_algorithm segmented_arg_min_algorithm =
    ARG_EXTREME(WF_ALGORITHM_SEGMENTED_ARG_MIN, "segmented_arg_min");
WFI_REGISTER(segmented_arg_min_algorithm)
static const wfi_algorithm segmented_arg_max_algorithm =
    ARG_EXTREME(WF_ALGORITHM_SEGMENTED_ARG_MAX, "segmented_arg_max");
WFI_REGISTER(segmented_arg_max_algorithm)

wf_status wf_segmented_reduce(wf_context *context, const wf_segmented_reduce_args *args) {
    return wfi_call(&segmented_reduce_algorithm, context, args);
}

wf_status wf_segmented_arg_min(wf_context *context, const wf_segmented_arg_extreme_args *args) {
    return wfi_call(&segmented_arg_min_algorithm, context, args);
}

wf_status wf_segmented_arg_max(wf_context *context, const wf_segmented_arg_extreme_args *args) {
    return wfi_call(&segmented_arg_max_algorithm, context, args);
}
