/* Reduce by index: in tables where those are short, and otherwise by sorting. */
#include "algorithms/extras.h"
#include "algorithms/fold.h"
#include "calls/composer.h"
#include "describe/aggregates.h"
#include "describe/scaled.h"
#include "engines/groups.h"
#include "generate/include.h"

static wf_status lower(wf_scope *scope, const void *raw, wfi_job *job) {
    const wf_reduce_by_index_args *args = raw;
    *job = (wfi_job){.in = args->in, .out = args->out, .op = args->op, .init = args->init};
    WFI_TRY(wfi_choose_accumulator(scope, job, args->accumulator));
    job->options.by_index.drops = args->drop;
    job->options.by_index.negative_from_end = args->negative_from_end;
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

static bool outgrows_table(const wfi_job *job) {
    const int64_t bins = job->out->count.capacity;
    const int64_t bin_bytes = (int64_t)(wfi_unscaled_type(job->item)->size + sizeof(uint32_t));
    return bins != WF_ENDLESS && !job->out->count.address && bins > WF_MAX_TABLE_BYTES / bin_bytes;
}

/* The result that each index names, or `bins` if it names none. */
static wf_status describe_keys(wf_scope *scope, const wf_reduce_by_index_args *args, int64_t bins,
                               const wf_iter **keys) {
    const wf_field fields[] = {{"bins", WF_I64, 0}, {"negative_from_end", WF_I64, 0}, {"drops", WF_I64, 0}};
    const int64_t rules[] = {bins, args->negative_from_end && args->indices->type->family == WFI_SIGNED, args->drop};
    wfi_text source = {0};
    wf_status status = wfi_add_file(&source, "kernels/common/sort_key_of_index.h");
    if (status == WF_OK)
        status = wfi_text_status(&source);
    if (status == WF_OK) {
        const wf_op *op = wf_unary(scope, WF_U64, "sort_key", WF_I64, source.data);
        const wf_type *rules_type = wf_struct(scope, "index_rules", fields, WFI_COUNT(fields));
        *keys = wf_map(scope, args->indices, wf_with_state(scope, op, rules_type, rules));
    }
    wfi_text_free(&source);
    return status;
}

/* A stable sort makes the positions of each result's items a segment. Dropped items come last, outside every segment.
 */
static wf_status reduce_by_sorting(wfi_composer *composer, const void *raw) {
    const wf_reduce_by_index_args *args = raw;
    wf_scope *scope = composer->scope;
    const wfi_count count = composer->count;
    const int64_t bins = composer->out_length;

    const wf_iter *keys = NULL;
    WFI_TRY(describe_keys(scope, args, bins, &keys));
    const wf_iter *sorted = wfi_with_count(scope, wfi_temporary(composer, WF_U64, count.capacity), count);
    const wf_iter *positions = wfi_with_count(scope, wfi_temporary(composer, WF_I64, count.capacity), count);
    const wf_bit_range bits = {0, 64 - __builtin_clzl((uint64_t)bins | 1)};
    WFI_TRY(wfi_step(composer, &(wf_sort_args){WF_SORT, .in = wfi_with_count(scope, keys, count), .out = sorted,
                                               .in_values = wf_counting(scope, WF_I64, NULL, NULL),
                                               .out_values = positions, .bits = &bits}));

    const wf_iter *offsets = wfi_temporary(composer, WF_I64, bins + 1);
    const wf_iter *every_key = wf_take(scope, wf_counting(scope, WF_U64, NULL, NULL), bins + 1);
    WFI_TRY(
        wfi_step(composer, &(wf_bound_args){WF_LOWER_BOUND, .in = every_key, .sorted = sorted, .out_index = offsets}));

    const wf_iter *items = wf_permutation(
        scope, wfi_without_length(scope, wfi_with_positions(scope, args->op, args->in, NULL)), positions);
    const wf_segments *segments = wfi_needing_no_init(scope, wf_offset_segments(scope, offsets));
    WFI_TRY(wfi_step(composer, &(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = items, .segments = segments,
                                                           .out = args->out, .op = args->op, .init = args->init,
                                                           .accumulator = args->accumulator}));
    if (!args->out_lengths)
        return WF_OK;
    const wf_iter *ends_and_begins = wf_zip2(scope, wf_offset(scope, offsets, 1), wf_take(scope, offsets, bins));
    return wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = ends_and_begins, .out = args->out_lengths,
                                                   .op = wf_builtin(WF_MINUS)});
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
                   WFI_OPTIONAL(wf_reduce_by_index_args, negative_from_end, WFI_FLAG)},
    .counts_results = true,
    .engines = WFI_ENGINES(by_index),
    .lower = lower,
    .compose = reduce_by_sorting,
    .outgrows_engines = outgrows_table,
    .outgrown_by = "an 'out' too long for a table of WF_MAX_TABLE_BYTES",
    .out_length = out_length,
    .check_count = check_count,
};
WFI_REGISTER(reduce_by_index_algorithm)

wf_status wf_reduce_by_index(wf_context *context, const wf_reduce_by_index_args *args) {
    return wfi_call(&reduce_by_index_algorithm, context, args);
}
