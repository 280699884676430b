/* Reduces and scans of rows in segments. Runs of keys become segments first. */
#include "algorithms/row_steps.h"
#include "algorithms/rows.h"
#include "support/numbers.h"

static wf_status fold_on_route(wfi_composer *composer, const void *fold, wfi_row_route route) {
    return wfi_fold_rows(composer, route.rows, composer->count, *(const wfi_row_fold *)fold);
}

static wf_status fold_as_given(wfi_composer *composer, const wf_iter *in, wfi_row_fold fold) {
    wf_scope *scope = composer->scope;
    if (fold.segments->kind != WFI_RAGGED)
        return wfi_refuse("{'row_length'} needs segments with offsets: those of one length are wf_column_segments");
    if (fold.reverse && composer->count.address)
        return wfi_refuse("{'reverse'} needs the length of {'in'}, which is in device memory");
    const wf_iter *items = wfi_with_row_positions(scope, fold.op, in, fold.row_length);
    fold.counts_from_begin = items != in;
    if (fold.flags) /* they lie as the items do, and not as the rows under a permutation */
        return wfi_fold_rows(composer, wfi_rows_in_order(scope, items), composer->count, fold);
    return wfi_on_row_route(composer, &fold, items, fold.row_length, 0, fold_on_route);
}

static wf_status reduce_in_segments(wfi_composer *composer, const void *raw) {
    const wf_segmented_reduce_args *args = raw;
    return fold_as_given(composer, args->in,
                         (wfi_row_fold){.algorithm = WFI_REDUCE_ROWS,
                                        .segments = args->segments,
                                        .flags = args->flags,
                                        .cond = args->cond,
                                        .out = args->out,
                                        .op = args->op,
                                        .init = args->init,
                                        .inits = args->inits,
                                        .accumulator = args->accumulator,
                                        .row_length = args->row_length});
}

static wf_status scan_in_segments(wfi_composer *composer, const void *raw) {
    const wf_segmented_scan_args *args = raw;
    return fold_as_given(composer, args->in,
                         (wfi_row_fold){.algorithm = WFI_SCAN_ROWS,
                                        .segments = args->segments,
                                        .flags = args->flags,
                                        .cond = args->cond,
                                        .out = args->out,
                                        .op = args->op,
                                        .init = args->init,
                                        .inits = args->inits,
                                        .accumulator = args->accumulator,
                                        .exclusive = args->algorithm == WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN,
                                        .reverse = args->reverse,
                                        .row_length = args->row_length});
}

#define SEGMENTED_ROWS(args) \
    { offsetof(args, in), offsetof(args, flags), offsetof(args, out), offsetof(args, inits) }

const wfi_rows_form wfi_reduce_rows_in_segments = {reduce_in_segments, SEGMENTED_ROWS(wf_segmented_reduce_args)};
const wfi_rows_form wfi_scan_rows_in_segments = {scan_in_segments, SEGMENTED_ROWS(wf_segmented_scan_args)};

/* `runs` has the keys, their equality, and what to do with runs past the first `room`. It is given the rest. */
static wf_status cut_at_runs(wfi_composer *composer, wf_reduce_by_key_args *runs, wfi_count count, int64_t room,
                             const wf_type *type, const wf_segments **segments) {
    wf_scope *scope = composer->scope;
    const wf_iter *offsets = wfi_temporary(composer, type, room + 1), *ends = wf_offset(scope, offsets, 1);
    const int64_t zero = 0;
    WFI_TRY(wfi_step(composer, &(wf_fill_args){WF_FILL, .out = wf_take(scope, offsets, 1),
                                               .value = wf_constant(scope, type, &zero)}));
    runs->in = wfi_with_count(scope, wf_offset(scope, wf_counting(scope, type, NULL, NULL), 1), count);
    runs->op = wf_builtin(WF_MAXIMUM);
    runs->out = ends;
    runs->out_count = wfi_temporary(composer, WF_I64, 1);
    WFI_TRY(wfi_step(composer, runs));
    *segments = wf_range_segments(scope, wf_take(scope, offsets, room), wf_take_counted(scope, ends, runs->out_count));
    return WF_OK;
}

wf_status wfi_reduce_runs_of_rows(wfi_composer *composer, wfi_placed_rows rows, wfi_count count, const wf_type *type,
                                  const wf_reduce_by_key_args *args) {
    wf_reduce_by_key_args runs = {WF_REDUCE_BY_KEY, .keys = args->keys, .equal = args->equal,
                                  .out_keys = args->out_keys, .truncate = args->truncate};
    wfi_row_fold fold = {.algorithm = WFI_REDUCE_ROWS,
                         .out = args->out,
                         .op = args->op,
                         .init = args->init,
                         .accumulator = args->accumulator,
                         .row_length = args->row_length};
    const int64_t room = wfi_min(count.capacity, args->out->count.capacity / args->row_length);
    WFI_TRY(cut_at_runs(composer, &runs, count, room, type, &fold.segments));
    WFI_TRY(wfi_fold_rows(composer, rows, count, fold));
    if (!args->out_count)
        return WF_OK;
    return wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = runs.out_count, .out = args->out_count});
}

static wf_status reduce_runs(wfi_composer *composer, const void *raw, wfi_row_route route) {
    const wf_reduce_by_key_args *args = raw;
    const wf_type *type = route.position;
    return wfi_reduce_runs_of_rows(composer, route.rows, composer->count, type, args);
}

static wf_status scan_runs(wfi_composer *composer, const void *raw, wfi_row_route route) {
    const wf_scan_by_key_args *args = raw;
    const wf_type *type = route.position;
    wf_reduce_by_key_args runs = {WF_REDUCE_BY_KEY, .keys = args->keys, .equal = args->equal};
    wfi_row_fold fold = {.algorithm = WFI_SCAN_ROWS,
                         .out = args->out,
                         .op = args->op,
                         .init = args->init,
                         .accumulator = args->accumulator,
                         .exclusive = args->algorithm == WF_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY,
                         .is_disjoint = true,
                         .row_length = args->row_length};
    WFI_TRY(cut_at_runs(composer, &runs, composer->count, composer->count.capacity, type, &fold.segments));
    return wfi_fold_rows(composer, route.rows, composer->count, fold);
}

static wf_status reduce_by_key(wfi_composer *composer, const void *raw) {
    const wf_reduce_by_key_args *args = raw;
    const wf_iter *in = wfi_with_row_positions(composer->scope, args->op, args->in, args->row_length);
    return wfi_on_row_route(composer, args, in, args->row_length, composer->count.capacity, reduce_runs);
}

static wf_status scan_by_key(wfi_composer *composer, const void *raw) {
    const wf_scan_by_key_args *args = raw;
    const wf_iter *in = wfi_with_row_positions(composer->scope, args->op, args->in, args->row_length);
    return wfi_on_row_route(composer, args, in, args->row_length, composer->count.capacity, scan_runs);
}

const wfi_rows_form wfi_reduce_rows_by_key = {
    reduce_by_key, {offsetof(wf_reduce_by_key_args, in), offsetof(wf_reduce_by_key_args, out)}};
const wfi_rows_form wfi_scan_rows_by_key = {scan_by_key,
                                            {offsetof(wf_scan_by_key_args, in), offsetof(wf_scan_by_key_args, out)}};
