/* Sorts, selections and permutations of rows. The algorithm moves the rows' positions, and one gather the rows. */
#include "algorithms/row_steps.h"
#include "algorithms/rows.h"
#include "support/numbers.h"

/* In place, the rows are first copied. A plan is ready for both. */
static wf_status gather(wfi_composer *composer, wfi_placed_rows from, const wf_iter *positions, const wf_iter *out,
                        int64_t row_length) {
    wf_scope *scope = composer->scope;
    WFI_TRY(wf_check(positions));
    WFI_TRY(wf_check(from.items));
    const wfi_placed_rows to = wfi_rows_in_order(scope, out);
    if (wfi_takes_route(composer, !composer->rows_in_place))
        WFI_TRY(wfi_move_rows(composer, wfi_rows_at(scope, from, positions), to, positions->count, row_length));
    if (!wfi_takes_route(composer, composer->rows_in_place))
        return WF_OK;
    const wf_iter *spare = wfi_temporary(composer, from.items->type, composer->count.capacity * row_length);
    const wfi_placed_rows copy = wfi_rows_in_order(scope, spare);
    WFI_TRY(wfi_move_rows(composer, from, copy, composer->count, row_length));
    return wfi_move_rows(composer, wfi_rows_at(scope, copy, positions), to, positions->count, row_length);
}

static wf_status check_has_values(const wf_iter *in_values) {
    return in_values ? WF_OK : wfi_refuse("{'row_length'} is that of the values, but {'in_values'} is {NULL}");
}

static const wf_iter *position_for_each(wfi_composer *composer, const wf_type *type) {
    return wfi_with_count(composer->scope, wfi_temporary(composer, type, composer->count.capacity), composer->count);
}

static wf_status sort_positions(wfi_composer *composer, const void *raw, wfi_row_route route) {
    const wf_sort_args *args = raw;
    const wf_type *type = route.position;
    const wf_iter *positions = position_for_each(composer, type);
    WFI_TRY(
        wfi_step(composer, &(wf_sort_args){WF_SORT, .in = args->in, .out = args->out,
                                           .in_values = wf_counting(composer->scope, type, NULL, NULL),
                                           .out_values = positions, .less = args->less, .key = args->key,
                                           .descending = args->descending, .bits = args->bits, .spare = args->spare}));
    return gather(composer, route.rows, positions, args->out_values, args->row_length);
}

static wf_status sort(wfi_composer *composer, const void *raw) {
    const wf_sort_args *args = raw;
    WFI_TRY(check_has_values(args->in_values));
    if (args->spare_values)
        return wfi_refuse("{'spare_values'} is of no use with {'row_length'}, since rows move only once");
    return wfi_on_row_route(composer, args, args->in_values, args->row_length, composer->count.capacity,
                            sort_positions);
}

const wfi_rows_form wfi_sort_rows = {sort, {offsetof(wf_sort_args, in_values), offsetof(wf_sort_args, out_values)}};

/* A place outside every segment keeps the position -1, and so is left alone. */
static wf_status sort_in_segments(wfi_composer *composer, const void *raw) {
    const wf_segmented_sort_args *args = raw;
    wf_scope *scope = composer->scope;
    WFI_TRY(check_has_values(args->in_values));
    const wf_iter *positions = position_for_each(composer, WF_I64);
    if (args->segments->kind == WFI_RAGGED)
        WFI_TRY(wfi_step(
            composer, &(wf_fill_args){WF_FILL, .out = positions, .value = wf_constant(scope, WF_I64, &(int64_t){-1})}));
    WFI_TRY(wfi_step(composer, &(wf_segmented_sort_args){
                                   WF_SEGMENTED_SORT, .in = args->in, .segments = args->segments, .out = args->out,
                                   .in_values = wf_counting(scope, WF_I64, NULL, NULL), .out_values = positions,
                                   .less = args->less, .key = args->key, .descending = args->descending}));
    /* A permutation has no row -1 to look up, so it stays whole. */
    return gather(composer, wfi_rows_in_order(scope, args->in_values), positions, args->out_values, args->row_length);
}

const wfi_rows_form wfi_sort_rows_in_segments = {
    sort_in_segments, {offsetof(wf_segmented_sort_args, in_values), offsetof(wf_segmented_sort_args, out_values)}};

/* A plain select has no `segments`. */
static wf_status select_positions(wfi_composer *composer, const void *raw, wfi_row_route route) {
    const wf_segmented_select_args *args = raw;
    wf_scope *scope = composer->scope;
    const int64_t room = wfi_min(composer->count.capacity, args->out->count.capacity / args->row_length);
    const wf_iter *positions = wfi_temporary(composer, route.position, room),
                  *tally = wfi_temporary(composer, WF_I64, 1);
    const wf_iter *every_row = wfi_with_count(scope, wf_counting(scope, route.position, NULL, NULL), composer->count);
    if (args->segments)
        WFI_TRY(wfi_step(composer, &(wf_segmented_select_args){
                                       WF_SEGMENTED_SELECT, .in = every_row, .segments = args->segments,
                                       .out = positions, .out_offsets = args->out_offsets, .out_count = tally,
                                       .cond = args->cond, .flags = args->flags, .truncate = args->truncate}));
    else
        WFI_TRY(wfi_step(composer,
                         &(wf_select_args){WF_SELECT, .in = every_row, .out = positions, .out_count = tally,
                                           .cond = args->cond, .flags = args->flags, .truncate = args->truncate}));
    WFI_TRY(gather(composer, route.rows, wf_take_counted(scope, positions, tally), args->out, args->row_length));
    return wfi_step(composer, &(wf_transform_args){WF_TRANSFORM, .in = tally, .out = args->out_count});
}

static wf_status select_in_segments(wfi_composer *composer, const void *raw) {
    const wf_segmented_select_args *args = raw;
    if (!args->flags)
        return wfi_refuse("{'row_length'} needs {'flags'}, one for each row, since {'cond'} takes a single item");
    return wfi_on_row_route(composer, args, args->in, args->row_length, composer->count.capacity, select_positions);
}

static wf_status select_rows(wfi_composer *composer, const void *raw) {
    const wf_select_args *args = raw;
    return select_in_segments(composer, &(wf_segmented_select_args){.in = args->in,
                                                                    .out = args->out,
                                                                    .out_count = args->out_count,
                                                                    .cond = args->cond,
                                                                    .flags = args->flags,
                                                                    .truncate = args->truncate,
                                                                    .row_length = args->row_length});
}

const wfi_rows_form wfi_select_rows = {select_rows, {offsetof(wf_select_args, in), offsetof(wf_select_args, out)}};
const wfi_rows_form wfi_select_rows_in_segments = {
    select_in_segments, {offsetof(wf_segmented_select_args, in), offsetof(wf_segmented_select_args, out)}};

/* Of the input, or else of the output; 0 if neither is a permutation of rows. */
static int64_t transformed_row_length(const wf_transform_args *args) {
    if (wfi_is_row_permutation(args->in))
        return wfi_permuted_row_length(args->in);
    return wfi_is_row_permutation(args->out) ? wfi_permuted_row_length(args->out) : 0;
}

bool wfi_permutes_rows(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count) {
    (void)job, (void)target;
    const wf_transform_args *args = raw;
    const int64_t row_length = transformed_row_length(args);
    if (!row_length || count % row_length || args->in->count.address)
        return false;
    return !wfi_is_row_permutation(args->out) || wfi_permuted_row_length(args->out) == row_length;
}

static wfi_placed_rows taken_apart(wf_scope *scope, const wf_iter *iter) {
    return (wfi_is_row_permutation(iter) ? wfi_unpermuted_rows : wfi_rows_in_order)(scope, iter);
}

wf_status wfi_transform_rows(wfi_composer *composer, const void *raw) {
    const wf_transform_args *args = raw;
    wf_scope *scope = composer->scope;
    const int64_t row_length = wfi_max(transformed_row_length(args), 1); /* a saved plan has no lengths */
    wfi_placed_rows from = taken_apart(scope, args->in);
    if (args->op && !wfi_changes_nothing(args->op, args->in->type))
        from.items = wf_map(scope, from.items, args->op);
    return wfi_move_rows(composer, from, taken_apart(scope, args->out),
                         (wfi_count){.capacity = composer->count.capacity / row_length}, row_length);
}
