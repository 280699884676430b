#include "algorithms/extras.h"
#include "algorithms/fold.h"
#include "algorithms/grouping.h"
#include "algorithms/rows.h"
#include "algorithms/skipping.h"
#include "describe/aggregates.h"
#include "describe/scaled.h"

static const wf_iter *tested(const wf_group_reduce_args *args) {
    return args->flags ? args->flags : args->in;
}

static wf_status check_dropping(const wf_group_reduce_args *args) {
    WFI_TRY(wfi_check_paired("least_key", args->least_key, "greatest_key", args->greatest_key));
    if (args->least_key) {
        WFI_TRY(wfi_check_key_bound("least_key", args->least_key, args->keys->type));
        WFI_TRY(wfi_check_key_bound("greatest_key", args->greatest_key, args->keys->type));
    }
    if (!args->cond && !args->flags)
        return WF_OK;
    if (!tested(args))
        return wfi_refuse("{'cond'} is given, but there are no values to test");
    wfi_extra unused;
    return wfi_add_test(&unused, "passes", "cond", args->cond, tested(args)->type);
}

static wf_status choose_type(wf_scope *scope, const void *raw, const wf_type **accumulator) {
    const wf_group_reduce_args *args = raw;
    WFI_TRY(wfi_check_group_keys(scope, "keys", args->keys, "out_keys", args->out_keys));
    WFI_TRY(wfi_check_takes_numbers("out_lengths", args->out_lengths));
    WFI_TRY(wfi_check_takes_numbers("out_count", args->out_count));
    WFI_TRY(check_dropping(args));
    WFI_TRY(wfi_check_paired("in", args->in, "op", args->op));
    WFI_TRY(wfi_check_paired("in", args->in, "out", args->out));
    *accumulator = WF_I64; /* of the lengths, if there is nothing else */
    if (!args->in)
        return args->init ? wfi_refuse("{'init'} is given, but there are no values") : WF_OK;
    wfi_job fold = {.in = args->in, .out = args->out, .op = args->op, .init = args->init};
    WFI_TRY(wfi_choose_accumulator(scope, &fold, args->accumulator));
    *accumulator = fold.item;
    return WF_OK;
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_group_reduce_args *args = raw;
    WFI_TRY(wfi_check_holds("out_lengths", args->out_lengths, count->capacity));
    return wfi_check_holds("out_count", args->out_count, count->capacity);
}

static const wf_iter *passes_of(wf_scope *scope, const wf_group_reduce_args *args) {
    if (!args->cond && !args->flags)
        return NULL;
    const wf_iter *verdicts = args->cond ? wf_map(scope, tested(args), args->cond) : args->flags;
    return wf_map(scope, verdicts, wf_builtin_on(scope, WF_IDENTITY, WF_BOOL));
}

/* An output may ask for partial results. */
static const wf_type *result_type(wfi_composer *composer, const wf_iter *out) {
    const wf_type *stored = out ? out->type : NULL;
    if (stored && (stored->partial_of || wfi_is_scaled(stored)))
        return stored;
    return wfi_finished_type(composer->scope, composer->accumulator);
}

static wf_status compose(wfi_composer *composer, const void *raw) {
    const wf_group_reduce_args *args = raw;
    const wf_iter *in = args->in ? wfi_with_positions(composer->scope, args->op, args->in, NULL) : NULL;
    const wf_type *result = result_type(composer, args->out);
    WFI_TRY(in ? wf_check(in) : WF_OK);
    WFI_TRY(wf_check(result));
    return wfi_compose_groups((wfi_grouping){.composer = composer,
                                             .keys = args->keys,
                                             .passes = passes_of(composer->scope, args),
                                             .least_key = args->least_key,
                                             .greatest_key = args->greatest_key,
                                             .in = in,
                                             .init = args->init,
                                             .op = args->op,
                                             .accumulator = composer->accumulator,
                                             .result = result,
                                             .out_keys = args->out_keys,
                                             .out = args->out,
                                             .out_lengths = args->out_lengths,
                                             .out_count = args->out_count,
                                             .truncates = args->truncate});
}

static const wfi_algorithm group_reduce_algorithm = {
    .id = WF_ALGORITHM_GROUP_REDUCE,
    .name = "group_reduce",
    .args_bytes = sizeof(wf_group_reduce_args),
    .parameters = {WFI_REQUIRED(wf_group_reduce_args, keys, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_group_reduce_args, in, WFI_SEQUENCE_IN), WFI_CONDITION(wf_group_reduce_args),
                   WFI_OPTIONAL(wf_group_reduce_args, op, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_group_reduce_args, init, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_group_reduce_args, accumulator, WFI_TYPE_CHOICE),
                   WFI_OPTIONAL(wf_group_reduce_args, out_keys, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_group_reduce_args, out, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_group_reduce_args, out_lengths, WFI_ROOM_OUT),
                   WFI_REQUIRED(wf_group_reduce_args, out_count, WFI_VALUE_OUT),
                   WFI_OPTIONAL(wf_group_reduce_args, least_key, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_group_reduce_args, greatest_key, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_group_reduce_args, truncate, WFI_LAUNCH_NUMBER),
                   WFI_OPTIONAL(wf_group_reduce_args, row_length, WFI_ROW_LENGTH)},
    .choose_type = choose_type,
    .compose = compose,
    .check_count = check_count,
    .rows = &wfi_reduce_rows_by_group,
};
WFI_REGISTER(group_reduce_algorithm)

wf_status wf_group_reduce(wf_context *context, const wf_group_reduce_args *args) {
    return wfi_call(&group_reduce_algorithm, context, args);
}
