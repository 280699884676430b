/* Reduce by index of rows: by sorting their positions, unless they are short on a CPU, or few on a GPU. */
#include "algorithms/extras.h"
#include "algorithms/fold.h"
#include "algorithms/row_steps.h"
#include "algorithms/rows.h"
#include "engines/rows.h"
#include "support/numbers.h"

/* Past the first, a CPU's row leaves little to gain by tables. Up to the second, a GPU's time is that of its launches.
 */
enum { MOST_TABULATED_BYTES = 128, MOST_UNSORTED_ITEMS = 1 << 19 };

/* Reads an index as wf_bin_of does, and gives those that name no result the number after the last. */
static const char bin_source[] =
    "int64_t bin_of_row(const wf_faults *faults, const row_bins *rules, int64_t given) {\n"
    "    const uint64_t bins = rules->bins;\n"
    "    const uint64_t bin = (uint64_t)given + (rules->negative_from_end && given < 0 ? bins : 0);\n"
    "    wf_fault_if(bin >= bins && !rules->drops, faults, WF_FAULT_RESULT_INDEX, 0, given);\n"
    "    return (int64_t)(bin < bins ? bin : bins);\n}";

static const wf_iter *bins_of_rows(wfi_composer *composer, const wf_reduce_by_index_args *args) {
    wf_scope *scope = composer->scope;
    const wf_field fields[] = {{"bins", WF_I64, 0}, {"negative_from_end", WF_I64, 0}, {"drops", WF_I64, 0}};
    const int64_t rules[] = {composer->out_length, args->negative_from_end && args->indices->type->family == WFI_SIGNED,
                             args->drop};
    const wf_op *op = wf_with_state(scope, wf_unary(scope, WF_I64, "bin_of_row", WF_I64, bin_source),
                                    wf_struct(scope, "row_bins", fields, WFI_COUNT(fields)), rules);
    return wfi_with_count(scope, wf_map(scope, args->indices, op), composer->count);
}

typedef struct row_tables {
    WF_ARGS_HEADER;
    const wf_iter *bins, *positions, *in, *out, *out_lengths, *init;
    const wf_op *op;
    const wf_type *accumulator;
    int64_t row_length;
} row_tables;

static wf_status lower_tables(wf_scope *scope, const void *raw, wfi_job *job) {
    const row_tables *args = raw;
    *job =
        (wfi_job){.in = args->in, .out = args->out, .op = args->op, .init = args->init, .row_length = args->row_length};
    WFI_TRY(wfi_choose_accumulator(scope, job, args->accumulator));
    job->extras[WFI_ROW_BIN] = (wfi_extra){"bin", WFI_READS, args->bins, WF_I64};
    job->extras[WFI_ROW_POSITION] = (wfi_extra){"position", WFI_READS, args->positions, WF_I64};
    return wfi_add_output(&job->extras[WFI_ROW_BIN_LENGTH], "length", "out_lengths", args->out_lengths, WF_I64);
}

static const wfi_algorithm tables_algorithm = {
    .id = (wf_algorithm)WFI_TABULATE_ROWS,
    .name = "tabulate_rows",
    .args_bytes = sizeof(row_tables),
    .parameters = {WFI_REQUIRED(row_tables, bins, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(row_tables, positions, WFI_SEQUENCE_IN), WFI_REQUIRED(row_tables, in, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(row_tables, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(row_tables, out_lengths, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(row_tables, init, WFI_VALUE_IN), WFI_REQUIRED(row_tables, op, WFI_OPERATOR),
                   WFI_OPTIONAL(row_tables, accumulator, WFI_TYPE_CHOICE),
                   WFI_OPTIONAL(row_tables, row_length, WFI_LAUNCH_NUMBER)},
    .engines = {[WFI_CPU] = &wfi_row_tables_cpu},
    .lower = lower_tables,
};

static wf_status reduce_in_tables(wfi_composer *composer, const void *raw, wfi_row_route route) {
    const wf_reduce_by_index_args *args = raw;
    const wfi_count results = {.capacity = composer->out_length * args->row_length};
    const row_tables tables = {sizeof tables,
                               WFI_TABULATE_ROWS,
                               .bins = bins_of_rows(composer, args),
                               .positions = route.rows.positions,
                               .in = route.rows.items,
                               .out = wfi_with_count(composer->scope, args->out, results),
                               .out_lengths = args->out_lengths,
                               .init = args->init,
                               .op = args->op,
                               .accumulator = args->accumulator,
                               .row_length = args->row_length};
    return wfi_unchecked_step(composer, &tables_algorithm, &tables);
}

/* Each item of the first `rows` goes to a result of its own column. */
static wf_status reduce_items(wfi_composer *composer, const wf_reduce_by_index_args *args, const wf_iter *in,
                              int64_t rows) {
    wf_scope *scope = composer->scope;
    const wf_iter *bins = bins_of_rows(composer, args);
    const wfi_count items = {.capacity = rows * args->row_length};
    WFI_TRY(wfi_step(composer, &(wf_reduce_by_index_args){
                                   WF_REDUCE_BY_INDEX, .in = wfi_with_count(scope, in, items), .out = args->out,
                                   .op = args->op, .init = args->init, .accumulator = args->accumulator,
                                   .indices = wfi_items_of_rows(scope, bins, args->row_length), .drop = true}));
    if (!args->out_lengths)
        return WF_OK;
    const wf_iter *ones =
        wfi_with_count(scope, wf_constant(scope, WF_I64, &(int64_t){1}), (wfi_count){.capacity = rows});
    const wf_iter *lengths = wfi_with_count(scope, args->out_lengths, composer->other_count);
    return wfi_step(composer, &(wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, .in = ones, .out = lengths,
                                                         .op = wf_builtin(WF_PLUS), .accumulator = WF_I64,
                                                         .indices = wfi_without_length(scope, bins), .drop = true});
}

/* A stable sort makes the positions of each result's rows a segment. Dropped rows come last, outside every segment. */
static wf_status reduce_by_sorting(wfi_composer *composer, const void *raw, wfi_row_route route) {
    const wf_reduce_by_index_args *args = raw;
    const wf_type *type = route.position;
    wf_scope *scope = composer->scope;
    const wfi_count count = composer->count;
    const int64_t bins = composer->out_length;

    const wf_iter *keys = wf_map(scope, bins_of_rows(composer, args), wf_builtin_on(scope, WF_IDENTITY, type));
    const wf_iter *sorted = wfi_with_count(scope, wfi_temporary(composer, type, count.capacity), count);
    const wf_iter *positions = wfi_with_count(scope, wfi_temporary(composer, type, count.capacity), count);
    const wf_bit_range bits = {0, wfi_floor_log2(bins | 1) + 1};
    WFI_TRY(wfi_step(composer, &(wf_sort_args){WF_SORT, .in = keys, .out = sorted,
                                               .in_values = wf_counting(scope, type, NULL, NULL),
                                               .out_values = positions, .bits = &bits}));

    const wf_iter *offsets = wfi_temporary(composer, type, bins + 1);
    const wf_iter *every_key = wf_take(scope, wf_counting(scope, type, NULL, NULL), bins + 1);
    WFI_TRY(
        wfi_step(composer, &(wf_bound_args){WF_LOWER_BOUND, .in = every_key, .sorted = sorted, .out_index = offsets}));

    const wfi_placed_rows rows = wfi_rows_at(scope, route.rows, positions);
    WFI_TRY(wfi_fold_rows(composer, rows, count,
                          (wfi_row_fold){.algorithm = WFI_REDUCE_ROWS,
                                         .segments = wf_offset_segments(scope, offsets),
                                         .out = args->out,
                                         .op = args->op,
                                         .init = args->init,
                                         .accumulator = args->accumulator,
                                         .row_length = args->row_length}));
    if (!args->out_lengths)
        return WF_OK;
    const wf_iter *ends_and_begins = wf_zip2(scope, wf_offset(scope, offsets, 1), wf_take(scope, offsets, bins));
    return wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = ends_and_begins, .out = args->out_lengths,
                                                   .op = wf_builtin_on(scope, WF_MINUS, WF_I64)});
}

static wf_status reduce_rows(wfi_composer *composer, const void *raw) {
    const wf_reduce_by_index_args *args = raw;
    if (args->out->count.address)
        return wfi_refuse("the length of {'out'} is a count in device memory, which {'row_length'} does not allow");
    const wf_iter *in = wfi_with_row_positions(composer->scope, args->op, args->in, args->row_length);
    const wfi_count count = composer->count;
    bool sorts;
    if (composer->target->kind == WFI_CPU) {
        sorts = args->row_length * (int64_t)composer->accumulator->size > MOST_TABULATED_BYTES;
        if (wfi_takes_route(composer, !sorts))
            WFI_TRY(wfi_on_row_route(composer, args, in, args->row_length, 0, reduce_in_tables));
    } else {
        const int64_t few = wfi_min(count.capacity, MOST_UNSORTED_ITEMS / args->row_length);
        const bool measures = wfi_only_measures(composer);
        sorts = few < count.capacity || count.address;
        if (wfi_takes_route(composer, !sorts || measures))
            WFI_TRY(reduce_items(composer, args, in, few));
        sorts |= measures;
    }
    if (!wfi_takes_route(composer, sorts))
        return WF_OK;
    const int64_t greatest = wfi_max(count.capacity, composer->out_length);
    return wfi_on_row_route(composer, args, in, args->row_length, greatest, reduce_by_sorting);
}

const wfi_rows_form wfi_reduce_rows_by_index = {
    reduce_rows, {offsetof(wf_reduce_by_index_args, in), offsetof(wf_reduce_by_index_args, out)}};
