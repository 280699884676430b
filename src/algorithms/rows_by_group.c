/* Group reduce of rows: the keys are numbered, and a stable sort of the numbers makes each group a run. */
#include "algorithms/grouping.h"
#include "algorithms/row_steps.h"
#include "algorithms/rows.h"
#include "support/numbers.h"

/* NULL if no row is dropped. */
static const wf_iter *passes_of(wfi_composer *composer, const wf_group_reduce_args *args) {
    wf_scope *scope = composer->scope;
    wfi_grouping groups = {
        .composer = composer, .keys = args->keys, .least_key = args->least_key, .greatest_key = args->greatest_key};
    if (args->flags)
        groups.passes = wf_map(scope, args->cond ? wf_map(scope, args->flags, args->cond) : args->flags,
                               wf_builtin_on(scope, WF_IDENTITY, WF_BOOL));
    return args->least_key ? wfi_passes_within_range(&groups) : groups.passes;
}

static wf_status reduce_groups(wfi_composer *composer, const void *raw, wfi_row_route route) {
    const wf_group_reduce_args *args = raw;
    const wf_type *type = route.position;
    wf_scope *scope = composer->scope;
    wfi_count count = composer->count;
    const wf_iter *kept = wfi_with_count(scope, wf_counting(scope, type, NULL, NULL), count), *keys = args->keys;
    const wf_iter *passes = passes_of(composer, args), *tally = wfi_temporary(composer, WF_I64, 1);
    WFI_TRY(wf_check(tally));
    if (passes) {
        const wf_iter *passed = wfi_temporary(composer, type, count.capacity);
        WFI_TRY(wfi_step(composer, &(wf_select_args){WF_SELECT, .in = kept, .out = passed, .out_count = tally,
                                                     .flags = wfi_with_count(scope, passes, count)}));
        count = wfi_count_at(wf_iter_data(tally), count.capacity);
        kept = wfi_with_count(scope, passed, count);
        keys = wf_permutation(scope, wfi_without_length(scope, keys), kept);
    }

    const wf_iter *numbers = wfi_with_count(scope, wfi_temporary(composer, type, count.capacity), count);
    WFI_TRY(wfi_step(composer, &(wf_distinct_args){WF_DISTINCT, .in = keys, .out = args->out_keys,
                                                   .out_inverse = numbers, .out_lengths = args->out_lengths,
                                                   .out_count = args->out_count, .truncate = args->truncate}));
    const wf_iter *positions = wfi_temporary(composer, type, count.capacity);
    WFI_TRY(wfi_step(
        composer, &(wf_sort_args){WF_SORT, .in = numbers, .out = numbers, .in_values = kept, .out_values = positions}));

    return wfi_reduce_runs_of_rows(composer, wfi_rows_at(scope, route.rows, positions), count, type,
                                   &(wf_reduce_by_key_args){.out = args->out,
                                                            .op = args->op,
                                                            .init = args->init,
                                                            .accumulator = args->accumulator,
                                                            .keys = numbers,
                                                            .truncate = args->truncate,
                                                            .row_length = args->row_length});
}

static wf_status reduce_rows(wfi_composer *composer, const void *raw) {
    const wf_group_reduce_args *args = raw;
    if (!args->in)
        return wfi_refuse("{'row_length'} is that of the values, but {'in'} is {NULL}");
    WFI_TRY(wfi_check_tests_rows(args->cond, args->flags));
    const wf_iter *in = wfi_with_row_positions(composer->scope, args->op, args->in, args->row_length);
    return wfi_on_row_route(composer, args, in, args->row_length, composer->count.capacity, reduce_groups);
}

const wfi_rows_form wfi_reduce_rows_by_group = {
    reduce_rows, {offsetof(wf_group_reduce_args, in), offsetof(wf_group_reduce_args, out)}};
