/* Select within segments: one select of all that the segments span, which marks the items that pass. The new offsets
 * are the running sum of each segment's marks. */
#include "algorithms/rows.h"
#include "algorithms/segments.h"
#include "algorithms/select.h"
#include "calls/composer.h"
#include "engines/select.h"
#include "support/numbers.h"

/* ---- The select that marks ---- */

typedef struct marking_args {
    wf_select_args select;
    const wf_iter *marking; /* as in engines/select.h */
} marking_args;

static wf_status lower_marking(wf_scope *scope, const void *raw, wfi_job *job) {
    const marking_args *args = raw;
    WFI_TRY(wfi_lower_select(scope, &args->select, job));
    job->extras[WFI_MARKING] = (wfi_extra){"marking", WFI_READS, args->marking, args->marking->type};
    return WF_OK;
}

static const wfi_algorithm marking_algorithm = {
    .id = (wf_algorithm)WFI_SELECT_AND_MARK,
    .name = "select_and_mark",
    .args_bytes = sizeof(marking_args),
    .parameters = {WFI_SELECTING(wf_select_args), WFI_REQUIRED(marking_args, marking, WFI_VALUE_IN)},
    .in_place = true,
    .engines = WFI_ENGINES(select),
    .lower = lower_marking,
};

static const wf_iter *marking_of(wf_scope *scope, const wf_iter *span, const wf_iter *marks) {
    const wf_field fields[] = {{"span", wf_pointer(scope, WF_I64), 0}, {"marks", wf_pointer(scope, WF_U8), 0}};
    const void *const addresses[] = {wf_iter_data(span), wf_iter_data(marks)};
    return wf_constant(scope, wf_struct(scope, "marking", fields, WFI_COUNT(fields)), (const void *)addresses);
}

/* ---- The composite ---- */

static wf_select_args as_flat(const wf_segmented_select_args *args) {
    return (wf_select_args){
        WF_SELECT,          .in = args->in,       .out = args->out,          .out_count = args->out_count,
        .cond = args->cond, .flags = args->flags, .truncate = args->truncate};
}

static wf_status choose_type(wf_scope *scope, const void *raw, const wf_type **accumulator) {
    (void)accumulator;
    const wf_segmented_select_args *args = raw;
    const wf_select_args flat = as_flat(args);
    WFI_TRY(wfi_lower_select(scope, &flat, &(wfi_job){0}));
    return wfi_check_writable("out_offsets", args->out_offsets, WF_I64);
}

/* Of both outputs. */
static int64_t out_length(const void *raw) {
    const wf_segmented_select_args *args = raw;
    return wfi_max(args->in->count.capacity, args->segments->count.capacity + 1);
}

static wf_status check_count(const void *raw, const wfi_count *count) {
    const wf_segmented_select_args *args = raw;
    const wf_segments *segments = args->segments;
    if (segments->kind != WFI_ROWS && !segments->must_rise)
        return wfi_refuse("{'segments'} must follow each other, as those of one list of offsets do");
    if (args->out_offsets->count.capacity <= segments->count.capacity)
        return wfi_refuse("{'out_offsets'} has length %ld, but %ld segments need one more",
                          args->out_offsets->count.capacity, segments->count.capacity);
    WFI_TRY(wfi_check_holds("out_offsets", args->out_offsets, count->capacity));
    return wfi_check_holds("out_count", args->out_count, count->capacity);
}

/* The greatest complement of a begin is that of the least. Without segments, the span is empty. */
static wf_status find_span(wfi_composer *composer, const wf_segments *segments, const wf_iter *span) {
    wf_scope *scope = composer->scope;
    const wf_op *complement = wf_builtin_on(scope, WF_BIT_NOT, WF_I64),
                *same = wf_builtin_on(scope, WF_IDENTITY, WF_I64);
    const wf_iter *begins = wfi_with_count(scope, wfi_segment_side(segments, WFI_BEGINS), composer->other_count);
    const wf_iter *ends = wfi_with_count(scope, wfi_segment_side(segments, WFI_ENDS), composer->other_count);
    const wf_iter *sides = wf_zip2(scope, wf_map(scope, begins, complement), wf_map(scope, ends, same));
    const wf_iter *first = wf_output_map(scope, wf_take(scope, span, 1), complement);
    const wf_iter *out = wf_zip2(scope, first, wf_offset(scope, span, 1));
    const wf_op *greatest = wf_builtin_on(scope, WF_MAXIMUM, wf_iter_type(sides));
    return wfi_step(composer, &(wf_reduce_args){WF_REDUCE, .in = sides, .out = out, .op = greatest});
}

static wf_status compose(wfi_composer *composer, const void *raw) {
    const wf_segmented_select_args *args = raw;
    wf_scope *scope = composer->scope;
    const wf_iter *span = wfi_temporary(composer, WF_I64, 2);
    const wf_iter *marks = wfi_temporary(composer, WF_U8, composer->count.capacity);
    WFI_TRY(find_span(composer, args->segments, span));
    marking_args select = {as_flat(args), marking_of(scope, span, marks)};
    select.select.in = wfi_with_count(scope, args->in, composer->count); /* rows may take only a part */
    select.select.flags = args->flags ? wfi_with_count(scope, args->flags, composer->count) : NULL;
    select.select.size = sizeof select;
    select.select.algorithm = marking_algorithm.id;
    WFI_TRY(wfi_inner_step(composer, &marking_algorithm, &select));

    const wfi_count segments = composer->other_count;
    const wf_iter *lengths = wfi_temporary(composer, WF_I64, segments.capacity);
    WFI_TRY(wfi_step(
        composer, &(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = wfi_with_count(scope, marks, composer->count),
                                              .segments = args->segments, .out = lengths, .op = wf_builtin(WF_PLUS)}));
    const wf_iter *offsets =
        wf_output_map(scope, wfi_without_length(scope, args->out_offsets), wf_builtin_on(scope, WF_IDENTITY, WF_I64));
    WFI_TRY(wfi_step(composer, &(wf_fill_args){WF_FILL, .out = wf_take(scope, offsets, 1),
                                               .value = wf_constant(scope, WF_I64, &(int64_t){0})}));
    return wfi_step(composer, &(wf_scan_args){WF_INCLUSIVE_SCAN, .in = wfi_with_count(scope, lengths, segments),
                                              .out = wf_offset(scope, offsets, 1), .op = wf_builtin(WF_PLUS)});
}

static const wfi_algorithm segmented_select_algorithm = {
    .id = WF_ALGORITHM_SEGMENTED_SELECT,
    .name = "segmented_select",
    .args_bytes = sizeof(wf_segmented_select_args),
    .parameters = {WFI_SELECTING(wf_segmented_select_args),
                   WFI_REQUIRED(wf_segmented_select_args, segments, WFI_SEGMENTATION),
                   WFI_REQUIRED(wf_segmented_select_args, out_offsets, WFI_ROOM_OUT),
                   WFI_OPTIONAL(wf_segmented_select_args, row_length, WFI_ROW_LENGTH)},
    .in_place = true,
    .choose_type = choose_type,
    .compose = compose,
    .out_length = out_length,
    .check_count = check_count,
    .rows = &wfi_select_rows_in_segments,
};
WFI_REGISTER(segmented_select_algorithm)

wf_status wf_segmented_select(wf_context *context, const wf_segmented_select_args *args) {
    return wfi_call(&segmented_select_algorithm, context, args);
}
