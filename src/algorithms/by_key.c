/* Reduce and scan by key, and run-length encoding, which is a reduce of ones. */
#include "algorithms/extras.h"
#include "algorithms/fold.h"
#include "algorithms/rows.h"
#include "engines/groups.h"
#include "support/numbers.h"

static wf_status add_keys(wfi_job *job, const wf_iter *keys, const wf_op *equal) {
    wfi_add_in_step(&job->extras[WFI_KEY], "key", keys);
    return wfi_add_equality(&job->extras[WFI_EQUAL], equal, keys->type);
}

static wf_status add_run_outputs(const wf_scope *scope, wfi_job *job, const char *argument, const wf_iter *out_keys,
                                 const wf_iter *out_count) {
    const wf_iter *keys = job->extras[WFI_KEY].description;
    const int64_t length = wfi_min(keys->count.capacity, job->in->count.capacity);
    WFI_TRY(wfi_add_moved_output(scope, &job->extras[WFI_RUN_KEY], "run_key", argument, out_keys, keys, length));
    return wfi_add_output(&job->extras[WFI_TALLY], "tally", "out_count", out_count, WF_I64);
}

static wf_status lower_reduce(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_reduce_by_key_args *args = raw;
    *job = (wfi_job){.in = args->in, .out = args->out, .op = args->op, .init = args->init};
    WFI_TRY(wfi_choose_accumulator(scope, job, args->accumulator));
    WFI_TRY(add_keys(job, args->keys, args->equal));
    job->truncates = args->truncate;
    return add_run_outputs(scope, job, "out_keys", args->out_keys, args->out_count);
}

static wf_status check_reduce(const void *raw, const wfi_count *count) {
    return wfi_check_holds("out_count", ((const wf_reduce_by_key_args *)raw)->out_count, count->capacity);
}

static wf_status lower_scan(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_scan_by_key_args *args = raw;
    const bool exclusive = args->algorithm == WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY;
    *job = (wfi_job){.in = args->in, .out = args->out, .op = args->op, .init = args->init, .exclusive = exclusive};
    WFI_TRY(wfi_choose_accumulator(scope, job, args->accumulator));
    WFI_TRY(add_keys(job, args->keys, args->equal));
    return exclusive ? wfi_check_has_start(args->op, args->init, "an exclusive scan") : WF_OK;
}

static wf_status lower_encode(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_run_length_encode_args *args = raw;
    *job = (wfi_job){.item = WF_I64,
                     .in = wf_constant(scope, WF_I64, &(int64_t){1}),
                     .out = args->out_lengths,
                     .op = wf_builtin(WF_PLUS),
                     .truncates = args->truncate,
                     .options.by_key.counts_items = true};
    WFI_TRY(wf_check(job->in));
    WFI_TRY(wfi_check_writable("out_lengths", args->out_lengths, WF_I64));
    WFI_TRY(add_keys(job, args->in, args->equal));
    return add_run_outputs(scope, job, "out", args->out, args->out_count);
}

static wf_status check_encode(const void *raw, const wfi_count *count) {
    const wf_run_length_encode_args *args = raw;
    WFI_TRY(wfi_check_holds("out_lengths", args->out_lengths, count->capacity));
    return wfi_check_holds("out_count", args->out_count, count->capacity);
}

/* The keys come after the output, which may therefore not be written over them. */
#define FOLDING(args, out_role)                                                                                       \
    WFI_REQUIRED(args, in, WFI_SEQUENCE_IN), WFI_REQUIRED(args, out, out_role), WFI_REQUIRED(args, op, WFI_OPERATOR), \
        WFI_OPTIONAL(args, init, WFI_VALUE_IN), WFI_OPTIONAL(args, accumulator, WFI_TYPE_CHOICE),                     \
        WFI_REQUIRED(args, keys, WFI_SEQUENCE_IN), WFI_OPTIONAL(args, equal, WFI_OPERATOR)

static const wfi_algorithm reduce_by_key_algorithm = {
    .id = WF_ALGORITHM_REDUCE_BY_KEY,
    .name = "reduce_by_key",
    .args_bytes = sizeof(wf_reduce_by_key_args),
    .parameters = {FOLDING(wf_reduce_by_key_args, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_reduce_by_key_args, out_keys, WFI_ROOM_OUT),
                   WFI_REQUIRED(wf_reduce_by_key_args, out_count, WFI_VALUE_OUT),
                   WFI_OPTIONAL(wf_reduce_by_key_args, truncate, WFI_LAUNCH_NUMBER),
                   WFI_OPTIONAL(wf_reduce_by_key_args, row_length, WFI_ROW_LENGTH)},
    .engines = WFI_ENGINES(by_key),
    .lower = lower_reduce,
    .check_count = check_reduce,
    .rows = &wfi_reduce_rows_by_key,
};
WFI_REGISTER(reduce_by_key_algorithm)

#define SCAN_BY_KEY(id_, name_)                                                                              \
    {                                                                                                        \
        .id = (id_), .name = (name_), .args_bytes = sizeof(wf_scan_by_key_args),                             \
        .parameters = {FOLDING(wf_scan_by_key_args, WFI_SEQUENCE_OUT),                                       \
                       WFI_OPTIONAL(wf_scan_by_key_args, row_length, WFI_ROW_LENGTH)},                       \
        .in_place = true, .engines = WFI_ENGINES(by_key), .lower = lower_scan, .rows = &wfi_scan_rows_by_key \
    }

static const wfi_algorithm inclusive_scan_by_key_algorithm =
    SCAN_BY_KEY(WF_ALGORITHM_INCLUSIVE_SCAN_BY_KEY, "inclusive_scan_by_key");
WFI_REGISTER(inclusive_scan_by_key_algorithm)
static const wfi_algorithm exclusive_scan_by_key_algorithm =
    SCAN_BY_KEY(WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY, "exclusive_scan_by_key");
WFI_REGISTER(exclusive_scan_by_key_algorithm)

static const wfi_algorithm run_length_encode_algorithm = {
    .id = WF_ALGORITHM_RUN_LENGTH_ENCODE,
    .name = "run_length_encode",
    .args_bytes = sizeof(wf_run_length_encode_args),
    .parameters = {WFI_REQUIRED(wf_run_length_encode_args, in, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_run_length_encode_args, out, WFI_ROOM_OUT),
                   WFI_REQUIRED(wf_run_length_encode_args, out_count, WFI_VALUE_OUT),
                   WFI_REQUIRED(wf_run_length_encode_args, out_lengths, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_run_length_encode_args, equal, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_run_length_encode_args, truncate, WFI_LAUNCH_NUMBER)},
    .engines = WFI_ENGINES(by_key),
    .lower = lower_encode,
    .check_count = check_encode,
};
WFI_REGISTER(run_length_encode_algorithm)

wf_status wf_reduce_by_key(wf_context *context, const wf_reduce_by_key_args *args) {
    return wfi_call(&reduce_by_key_algorithm, context, args);
}

wf_status wf_inclusive_scan_by_key(wf_context *context, const wf_scan_by_key_args *args) {
    return wfi_call(&inclusive_scan_by_key_algorithm, context, args);
}

wf_status wf_exclusive_scan_by_key(wf_context *context, const wf_scan_by_key_args *args) {
    return wfi_call(&exclusive_scan_by_key_algorithm, context, args);
}

wf_status wf_run_length_encode(wf_context *context, const wf_run_length_encode_args *args) {
    return wfi_call(&run_length_encode_algorithm, context, args);
}
