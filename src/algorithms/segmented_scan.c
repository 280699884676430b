#include "algorithms/aggregates.h"
#include "algorithms/rows.h"
#include "algorithms/segments.h"
#include "algorithms/skipping.h"

/* The first `n` items, backwards. An iterator that has fewer is refused later. */
static wf_status flip(wf_scope *scope, const wf_iter **iter, int64_t n) {
    *iter = wf_reverse(scope, wfi_with_count(scope, *iter, (wfi_count){.capacity = n}));
    return wf_check(*iter);
}

/* Flipping everything also reverses the order of rows and of columns, and so that of their initial values. */
static wf_status reverse(wf_scope *scope, const wf_segments *segments, wfi_job *job) {
    if (job->in->count.address)
        return wfi_refuse("{'reverse'} needs the length of {'in'}, which is in device memory");
    job->segmenting.mirrored = segments->kind == WFI_RAGGED;
    if (job->segmenting.own_inits && !job->segmenting.mirrored)
        WFI_TRY(flip(scope, &job->init, segments->count.capacity));
    const int64_t count =
        job->segmenting.mirrored ? job->in->count.capacity : segments->count.capacity * segments->length;
    WFI_TRY(flip(scope, &job->in, count == WF_ENDLESS ? 0 : count));
    return flip(scope, &job->out, job->in->count.capacity);
}

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_segmented_scan_args *args = raw;
    const wf_algorithm namesake = args->algorithm == WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN
                                      ? WF_ALGORITHM_EXCLUSIVE_SCAN
                                      : WF_ALGORITHM_INCLUSIVE_SCAN;
    wf_scan_args flat = {sizeof flat,        namesake,
                         .in = args->in,     .out = args->out,
                         .op = args->op,     .accumulator = args->accumulator,
                         .cond = args->cond, .flags = args->flags};
    WFI_TRY(wfi_choose_init(args->init, args->inits, &flat.init));
    WFI_TRY(wfi_lower_segmented(scope, &flat, args->segments, NULL, job));
    job->segmenting.own_inits = args->inits;
    WFI_TRY(wfi_count_positions_in_segments(args->in, job));
    return args->reverse ? reverse(scope, args->segments, job) : WF_OK;
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    (void)count;
    const wf_segmented_scan_args *args = raw;
    if (args->inits && args->segments->kind == WFI_RAGGED && args->segments->count.capacity > UINT32_MAX)
        return wfi_refuse("{'inits'} is for %ld segments with offsets, past the limit of 2^32 - 1",
                          args->segments->count.capacity);
    return WF_OK;
}

#define SCAN(id_, name_)                                                                                      \
    {                                                                                                         \
        .id = (id_), .name = (name_), .args_bytes = sizeof(wf_segmented_scan_args),                           \
        .parameters = {WFI_SEGMENTED_INPUT(wf_segmented_scan_args),                                           \
                       WFI_CONDITION(wf_segmented_scan_args),                                                 \
                       WFI_REQUIRED(wf_segmented_scan_args, out, WFI_SEQUENCE_OUT),                           \
                       WFI_REQUIRED(wf_segmented_scan_args, op, WFI_OPERATOR),                                \
                       WFI_OPTIONAL(wf_segmented_scan_args, init, WFI_VALUE_IN),                              \
                       WFI_OPTIONAL(wf_segmented_scan_args, accumulator, WFI_TYPE_CHOICE),                    \
                       WFI_OPTIONAL(wf_segmented_scan_args, inits, WFI_OTHER_IN),                             \
                       WFI_OPTIONAL(wf_segmented_scan_args, reverse, WFI_FLAG),                               \
                       WFI_OPTIONAL(wf_segmented_scan_args, row_length, WFI_ROW_LENGTH)},                     \
        .in_place = true, .engines = WFI_ENGINES(segmented_scan), .lower = lower, .check_count = check_count, \
        .rows = &wfi_scan_rows_in_segments                                                                    \
    }

static const wfi_algorithm segmented_inclusive_scan_algorithm =
    SCAN(WF_ALGORITHM_SEGMENTED_INCLUSIVE_SCAN, "segmented_inclusive_scan");
WFI_REGISTER(segmented_inclusive_scan_algorithm)
static const wfi_algorithm segmented_exclusive_scan_algorithm =
    SCAN(WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN, "segmented_exclusive_scan");
WFI_REGISTER(segmented_exclusive_scan_algorithm)

wf_status wf_segmented_inclusive_scan(wf_context *context, const wf_segmented_scan_args *args) {
    return wfi_call(&segmented_inclusive_scan_algorithm, context, args);
}

wf_status wf_segmented_exclusive_scan(wf_context *context, const wf_segmented_scan_args *args) {
    return wfi_call(&segmented_exclusive_scan_algorithm, context, args);
}
