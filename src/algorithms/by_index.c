#include "algorithms/extras.h"
#include "algorithms/fold.h"
#include "algorithms/rows.h"
#include "engines/groups.h"

static bool converts_to_bools(const wf_iter *out) {
    if (out->traits.kind != WFI_OUTPUT_MAP)
        return false;
    const wfi_builtin *builtin = wfi_child_op(out, 1)->builtin;
    const wf_iter *array = wfi_child_iter(out, 0);
    return builtin && builtin->kind == WF_IDENTITY && wfi_is_array(array) && array->type->kind == WF_KIND_BOOL &&
           wfi_same_type(wfi_op_result(wfi_child_op(out, 1), WF_I64), WF_I64);
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_reduce_by_index_args *args = raw;
    *job = (wfi_job){.in = args->in, .out = args->out, .op = args->op, .init = args->init, .moves_given = true};
    WFI_TRY(wfi_choose_accumulator(scope, job, args->accumulator));
    job->options.by_index.drops = args->drop;
    job->options.by_index.negative_from_end = args->negative_from_end;
    job->options.by_index.only_marks = args->out_lengths && converts_to_bools(args->out_lengths);
    WFI_TRY(wfi_add_integers(&job->extras[WFI_BIN], "bin", "indices", args->indices));
    return wfi_add_output(&job->extras[WFI_BIN_LENGTH], "length", "out_lengths", args->out_lengths, WF_I64);
}

static int64_t out_length(const void *raw) {
    return ((const wf_reduce_by_index_args *)raw)->out->count.capacity;
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_reduce_by_index_args *args = raw;
    if (!out_length(args) && count->capacity && !count->address && !args->drop) { /* no kernel would run */
        wf_set_last_failure((wf_failure){.cause = WF_FAULT_RESULT_INDEX, .algorithm = WF_ALGORITHM_REDUCE_BY_INDEX});
        return wfi_pass_on(WF_ERROR_DATA, "all of {'indices'} are out of range, since there are no results");
    }
    return wfi_check_holds("out_lengths", args->out_lengths, count->capacity);
}

static const wfi_algorithm reduce_by_index_algorithm = {
    .id = WF_ALGORITHM_REDUCE_BY_INDEX,
    .name = "reduce_by_index",
    .args_bytes = sizeof(wf_reduce_by_index_args),
    .parameters = {WFI_REQUIRED(wf_reduce_by_index_args, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_reduce_by_index_args, indices, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_reduce_by_index_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_reduce_by_index_args, out_lengths, WFI_SEQUENCE_OUT),
                   WFI_REQUIRED(wf_reduce_by_index_args, op, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_reduce_by_index_args, init, WFI_VALUE_IN),
                   WFI_OPTIONAL(wf_reduce_by_index_args, accumulator, WFI_TYPE_CHOICE),
                   WFI_OPTIONAL(wf_reduce_by_index_args, drop, WFI_FLAG),
                   WFI_OPTIONAL(wf_reduce_by_index_args, negative_from_end, WFI_FLAG),
                   WFI_OPTIONAL(wf_reduce_by_index_args, row_length, WFI_ROW_LENGTH)},
    .counts_results = true,
    .engines = WFI_ENGINES(by_index),
    .lower = lower,
    .out_length = out_length,
    .check_count = check_count,
    .rows = &wfi_reduce_rows_by_index,
};
WFI_REGISTER(reduce_by_index_algorithm)

wf_status wf_reduce_by_index(wf_context *context, const wf_reduce_by_index_args *args) {
    return wfi_call(&reduce_by_index_algorithm, context, args);
}
