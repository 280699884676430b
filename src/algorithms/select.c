/* Select and partition. */
#include "algorithms/select.h"

#include "algorithms/extras.h"
#include "algorithms/rows.h"
#include "engines/select.h"

static const wf_type *tested_type(const wf_iter *in, const wf_iter *flags) {
    return (flags ? flags : in)->type;
}

wf_status wfi_lower_select(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_select_args *args = raw;
    job->in = args->in;
    job->out = args->out;
    job->item = args->in->type;
    job->truncates = args->truncate;
    job->never_in_place = job->item->size > WFI_MAX_COMPACTED_BYTES;
    wfi_add_in_step(&job->extras[WFI_KEY], "key", args->flags);
    WFI_TRY(wfi_add_test(&job->extras[WFI_PASSES], "passes", "cond", args->cond, tested_type(args->in, args->flags)));
    WFI_TRY(wfi_add_output(&job->extras[WFI_TALLY], "tally", "out_count", args->out_count, WF_I64));
    return wfi_check_keeps(scope, "out", job->out, args->in, args->in->count.capacity);
}

static wf_status check_select(const void *raw, const wfi_count *count) {
    return wfi_check_holds("out_count", ((const wf_select_args *)raw)->out_count, count->capacity);
}

static wf_select_args first_part(const wf_partition_args *args) {
    return (wf_select_args){.in = args->in,
                            .out = args->out,
                            .out_count = args->out_count,
                            .cond = args->cond,
                            .flags = args->flags,
                            .truncate = args->truncate};
}

static wf_status lower_partition(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_partition_args *args = raw;
    const wf_select_args first = first_part(args);
    wfi_extra *extras = job->extras;
    WFI_TRY(wfi_lower_select(scope, &first, job));
    WFI_TRY(wfi_add_moved_output(scope, &extras[WFI_REST], "rest", "out_rest", args->out_rest, args->in,
                                 args->in->count.capacity));
    WFI_TRY(wfi_check_paired("second_cond", args->second_cond, "out_second", args->out_second));
    WFI_TRY(wfi_check_paired("second_cond", args->second_cond, "out_second_count", args->out_second_count));
    if (!args->second_cond)
        return WF_OK;
    WFI_TRY(wfi_add_test(&extras[WFI_PASSES_SECOND], "passes_second", "second_cond", args->second_cond,
                         tested_type(args->in, args->flags)));
    WFI_TRY(wfi_add_moved_output(scope, &extras[WFI_SECOND], "second", "out_second", args->out_second, args->in,
                                 args->in->count.capacity));
    return wfi_add_output(&extras[WFI_SECOND_TALLY], "second_tally", "out_second_count", args->out_second_count,
                          WF_I64);
}

static wf_status check_partition(const void *raw, const wfi_count *count) {
    const wf_partition_args *args = raw;
    WFI_TRY(wfi_check_holds("out_count", args->out_count, count->capacity));
    return wfi_check_holds("out_second_count", args->out_second_count, count->capacity);
}

static const wfi_algorithm select_algorithm = {
    .id = WF_ALGORITHM_SELECT,
    .name = "select",
    .args_bytes = sizeof(wf_select_args),
    .parameters = {WFI_SELECTING(wf_select_args), WFI_OPTIONAL(wf_select_args, row_length, WFI_ROW_LENGTH)},
    .in_place = true,
    .engines = WFI_ENGINES(select),
    .lower = wfi_lower_select,
    .check_count = check_select,
    .rows = &wfi_select_rows,
};
WFI_REGISTER(select_algorithm)

static const wfi_algorithm partition_algorithm = {
    .id = WF_ALGORITHM_PARTITION,
    .name = "partition",
    .args_bytes = sizeof(wf_partition_args),
    .parameters = {WFI_SELECTING(wf_partition_args), WFI_REQUIRED(wf_partition_args, out_rest, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_partition_args, second_cond, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_partition_args, out_second, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_partition_args, out_second_count, WFI_VALUE_OUT)},
    .in_place = true,
    .engines = WFI_ENGINES(select),
    .lower = lower_partition,
    .check_count = check_partition,
};
WFI_REGISTER(partition_algorithm)

wf_status wf_select(wf_context *context, const wf_select_args *args) {
    return wfi_call(&select_algorithm, context, args);
}

wf_status wf_partition(wf_context *context, const wf_partition_args *args) {
    return wfi_call(&partition_algorithm, context, args);
}
