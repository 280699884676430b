/* Repeat, and the copy of many ranges. */
#include "algorithms/extras.h"
#include "engines/map.h"

static wf_status lower_ranges(const wf_scope *scope, wfi_job *job, const wf_iter *in, const wf_iter *out,
                              const wf_iter *lengths) {
    *job = (wfi_job){.item = in->type, .in = in, .out = out};
    WFI_TRY(wfi_add_integers(&job->extras[WFI_RANGE_LENGTH], "length", "lengths", lengths));
    return wfi_check_keeps(scope, "out", out, in, in->count.capacity);
}

static wf_status lower_repeat(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_repeat_args *args = raw;
    WFI_TRY(lower_ranges(scope, job, args->in, args->out, args->lengths));
    job->truncates = args->truncate;
    const wf_type *type = wfi_is_array(args->out_count) ? args->out_count->type : WF_I64;
    const bool narrow = type->family & WFI_INTEGER && type->size < sizeof(int64_t);
    const size_t sign_bits = type->family == WFI_SIGNED;
    job->options.expand.total_bits = (uint8_t)(narrow ? 8 * type->size - sign_bits : 63);
    return wfi_add_output(&job->extras[WFI_RANGE_TOTAL], "needed", "out_count", args->out_count, WF_I64);
}

static wf_status check_repeat(const void *raw, const wfi_count *count) {
    (void)count;
    const wf_repeat_args *args = raw;
    const int64_t room = args->out->count.capacity;
    return wfi_check_holds("out_count", args->out_count,
                           room == WF_ENDLESS ? 0 : room + 1); /* to tell that it is too short */
}

static wf_status lower_copy(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_copy_ranges_args *args = raw;
    WFI_TRY(lower_ranges(scope, job, args->in, args->out, args->lengths));
    job->allows_overlaps = args->allow_overlaps;
    WFI_TRY(wfi_add_integers(&job->extras[WFI_RANGE_FROM], "from", "in_offsets", args->in_offsets));
    return wfi_add_integers(&job->extras[WFI_RANGE_TO], "to", "out_offsets", args->out_offsets);
}

static int64_t most_results(const void *args) {
    (void)args;
    return WF_MAX_COUNT;
}

static const wfi_algorithm repeat_algorithm = {
    .id = WF_ALGORITHM_REPEAT,
    .name = "repeat",
    .args_bytes = sizeof(wf_repeat_args),
    .parameters = {WFI_REQUIRED(wf_repeat_args, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_repeat_args, lengths, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_repeat_args, out, WFI_ROOM_OUT),
                   WFI_REQUIRED(wf_repeat_args, out_count, WFI_VALUE_OUT),
                   WFI_OPTIONAL(wf_repeat_args, truncate, WFI_LAUNCH_NUMBER)},
    .engines = WFI_ENGINES(expand),
    .lower = lower_repeat,
    .out_length = most_results,
    .check_count = check_repeat,
};
WFI_REGISTER(repeat_algorithm)

static const wfi_algorithm copy_ranges_algorithm = {
    .id = WF_ALGORITHM_COPY_RANGES,
    .name = "copy_ranges",
    .args_bytes = sizeof(wf_copy_ranges_args),
    .parameters = {WFI_REQUIRED(wf_copy_ranges_args, lengths, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_copy_ranges_args, in_offsets, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_copy_ranges_args, out_offsets, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(wf_copy_ranges_args, in, WFI_OTHER_IN),
                   WFI_REQUIRED(wf_copy_ranges_args, out, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_copy_ranges_args, allow_overlaps, WFI_FLAG)},
    .engines = WFI_ENGINES(expand),
    .lower = lower_copy,
    .out_length = most_results,
};
WFI_REGISTER(copy_ranges_algorithm)

wf_status wf_repeat(wf_context *context, const wf_repeat_args *args) {
    return wfi_call(&repeat_algorithm, context, args);
}

wf_status wf_copy_ranges(wf_context *context, const wf_copy_ranges_args *args) {
    return wfi_call(&copy_ranges_algorithm, context, args);
}
