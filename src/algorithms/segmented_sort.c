/* Sort, arg-sort and top-k of each segment. Columns become rows, through permutations. */
#include "algorithms/column_sort.h"
#include "algorithms/rows.h"
#include "algorithms/segments.h"
#include "algorithms/top_k_by_sort.h"

static wf_status lower_rows(wf_scope *scope, const void *flat, const wf_segments *segments, const char *position,
                            wfi_job *job) {
    const wf_segments *rows = wfi_as_rows(scope, segments);
    WFI_TRY(wf_check(rows));
    return wfi_lower_segmented(scope, flat, rows, position, job);
}

static wf_status lower_sort(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_segmented_sort_args *args = raw;
    wf_sort_args flat = {WF_SORT,
                         .in = args->in,
                         .out = args->out,
                         .in_values = args->in_values,
                         .out_values = args->out_values,
                         .less = args->less,
                         .key = args->key,
                         .descending = args->descending};
    const wf_iter **const sequences[] = {&flat.in, &flat.out, &flat.in_values, &flat.out_values};
    for (int i = 0; i < WFI_COUNT(sequences); i++)
        WFI_TRY(wfi_by_columns(scope, args->segments, args->segments->length, sequences[i]));
    return lower_rows(scope, &flat, args->segments, NULL, job);
}

static const wfi_algorithm segmented_sort_algorithm = {
    .id = WF_ALGORITHM_SEGMENTED_SORT,
    .name = "segmented_sort",
    .args_bytes = sizeof(wf_segmented_sort_args),
    .parameters = {WFI_SEGMENTED_INPUT(wf_segmented_sort_args),
                   WFI_OPTIONAL(wf_segmented_sort_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_segmented_sort_args, in_values, WFI_SEQUENCE_IN),
                   WFI_OPTIONAL(wf_segmented_sort_args, out_values, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_segmented_sort_args, less, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_segmented_sort_args, key, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_segmented_sort_args, descending, WFI_FLAG),
                   WFI_OPTIONAL(wf_segmented_sort_args, row_length, WFI_ROW_LENGTH)},
    .in_place = true,
    .engines = WFI_ENGINES(segmented_sort),
    .lower = lower_sort,
    .compose = wfi_sort_transposed,
    .prefers_steps = wfi_transposing_pays,
    .rows = &wfi_sort_rows_in_segments,
};
WFI_REGISTER(segmented_sort_algorithm)

static wf_status lower_arg_sort(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_segmented_arg_sort_args *args = raw;
    wf_arg_sort_args flat = {WF_ARG_SORT,        .in = args->in,   .out_index = args->out_index,  .out = args->out,
                             .less = args->less, .key = args->key, .descending = args->descending};
    const wf_iter **const sequences[] = {&flat.in, &flat.out_index, &flat.out};
    for (int i = 0; i < WFI_COUNT(sequences); i++)
        WFI_TRY(wfi_by_columns(scope, args->segments, args->segments->length, sequences[i]));
    /* With a key, items that are wanted travel in a zip with the positions. */
    return lower_rows(scope, &flat, args->segments, args->key && args->out ? ".field_1" : "", job);
}

static wf_status check_arg_sort(const void *raw, const wfi_count *count) {
    const wf_segmented_arg_sort_args *args = raw;
    return wfi_check_holds_positions(args->out_index, args->segments, count);
}

static const wfi_algorithm segmented_arg_sort_algorithm = {
    .id = WF_ALGORITHM_SEGMENTED_ARG_SORT,
    .name = "segmented_arg_sort",
    .args_bytes = sizeof(wf_segmented_arg_sort_args),
    .parameters = {WFI_SEGMENTED_INPUT(wf_segmented_arg_sort_args),
                   WFI_REQUIRED(wf_segmented_arg_sort_args, out_index, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_segmented_arg_sort_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_segmented_arg_sort_args, less, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_segmented_arg_sort_args, key, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_segmented_arg_sort_args, descending, WFI_FLAG)},
    .in_place = true,
    .engines = WFI_ENGINES(segmented_sort),
    .lower = lower_arg_sort,
    .compose = wfi_sort_transposed,
    .prefers_steps = wfi_transposing_pays,
    .check_count = check_arg_sort,
};
WFI_REGISTER(segmented_arg_sort_algorithm)

static wf_status lower_top_k(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_segmented_top_k_args *args = raw;
    wf_top_k_args flat = {WF_TOP_K,     .in = args->in,   .out_index = args->out_index, .out = args->out,
                          .k = args->k, .key = args->key, .smallest = args->smallest};
    WFI_TRY(wfi_by_columns(scope, args->segments, args->segments->length, &flat.in));
    WFI_TRY(wfi_by_columns(scope, args->segments, args->k, &flat.out_index));
    WFI_TRY(wfi_by_columns(scope, args->segments, args->k, &flat.out));
    return lower_rows(scope, &flat, args->segments, ".field_0", job);
}

static int64_t top_k_results(const void *raw) {
    return wfi_one_for_each_segment(raw) * ((const wf_segmented_top_k_args *)raw)->k;
}

static wf_status check_top_k(const void *raw, const wfi_count *count) {
    const wf_segmented_top_k_args *args = raw;
    const int64_t segments = args->segments->count.capacity, most = WF_MAX_COUNT / (segments ? segments : 1);
    if (args->k < 0 || args->k > most)
        return wfi_refuse("{'k'} is %ld, but must be from 0 to %ld, for at most 2^48 results", args->k, most);
    if (args->segments->kind == WFI_RAGGED || args->k > args->segments->length)
        WFI_TRY(wfi_check_holds_absence("out_index", args->out_index));
    return wfi_check_holds_positions(args->out_index, args->segments, count);
}

static bool top_k_prefers_steps(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count) {
    const wf_segmented_top_k_args *args = raw;
    return args->segments->kind == WFI_COLUMNS ? wfi_top_k_transposing_pays(args, target, count)
                                               : wfi_top_k_sorting_pays(args, job, target, count);
}

static wf_status compose_top_k(wfi_composer *composer, const void *raw) {
    const wf_segmented_top_k_args *args = raw;
    return args->segments->kind == WFI_COLUMNS ? wfi_top_k_transposed(composer, args)
                                               : wfi_top_k_by_sort(composer, args);
}

static const wfi_algorithm segmented_top_k_algorithm = {
    .id = WF_ALGORITHM_SEGMENTED_TOP_K,
    .name = "segmented_top_k",
    .args_bytes = sizeof(wf_segmented_top_k_args),
    .parameters = {WFI_SEGMENTED_INPUT(wf_segmented_top_k_args),
                   WFI_OPTIONAL(wf_segmented_top_k_args, out_index, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_segmented_top_k_args, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(wf_segmented_top_k_args, k, WFI_LAUNCH_NUMBER),
                   WFI_OPTIONAL(wf_segmented_top_k_args, key, WFI_OPERATOR),
                   WFI_OPTIONAL(wf_segmented_top_k_args, smallest, WFI_FLAG)},
    .engines = WFI_ENGINES(segmented_top_k),
    .lower = lower_top_k,
    .compose = compose_top_k,
    .prefers_steps = top_k_prefers_steps,
    .out_length = top_k_results,
    .check_count = check_top_k,
};
WFI_REGISTER(segmented_top_k_algorithm)

wf_status wf_segmented_sort(wf_context *context, const wf_segmented_sort_args *args) {
    return wfi_call(&segmented_sort_algorithm, context, args);
}

wf_status wf_segmented_arg_sort(wf_context *context, const wf_segmented_arg_sort_args *args) {
    return wfi_call(&segmented_arg_sort_algorithm, context, args);
}

wf_status wf_segmented_top_k(wf_context *context, const wf_segmented_top_k_args *args) {
    return wfi_call(&segmented_top_k_algorithm, context, args);
}
