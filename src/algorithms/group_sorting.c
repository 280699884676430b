/* Groups as the runs of a stable sort, which carries the values or the positions. */
#include "algorithms/grouping.h"

typedef struct entries {
    const wf_iter *keys, *carried; /* the second may be NULL */
} entries;

static entries counted(wf_scope *scope, entries all, wfi_count count) {
    return (entries){wfi_with_count(scope, all.keys, count),
                     all.carried ? wfi_with_count(scope, all.carried, count) : NULL};
}

static entries temporaries_like(wfi_composer *composer, entries given, int64_t length) {
    const wf_iter *keys = wfi_temporary(composer, given.keys->type, length);
    return (entries){keys, given.carried ? wfi_temporary(composer, given.carried->type, length) : NULL};
}

static const wf_iter *zipped(wf_scope *scope, entries all) {
    return all.carried ? wf_zip2(scope, all.keys, all.carried) : all.keys;
}

/* An array in the room that is left of `*lent` bytes at `*at`, or else a temporary. */
static const wf_iter *borrowed(wfi_composer *composer, const wf_type *type, char **at, int64_t *lent) {
    const int64_t count = composer->count.capacity, bytes = count * (int64_t)type->size;
    if (!*at || bytes > *lent || (uintptr_t)*at % type->alignment)
        return wfi_temporary(composer, type, count);
    const wf_iter *array = wf_array(composer->scope, *at, type, count);
    *at += bytes;
    *lent = composer->count.address ? 0 : *lent - bytes; /* a second would lie past the items that are written */
    return array;
}

/* The inverse is written only after the sort, so its array can be the sort's spare. */
static entries spare_in_inverse(const wfi_grouping *groups, entries given) {
    wfi_composer *composer = groups->composer;
    char *at = wf_iter_data(groups->out_inverse);
    int64_t lent = at ? composer->count.capacity * (int64_t)groups->out_inverse->type->size : 0;
    const wf_iter *keys = borrowed(composer, given.keys->type, &at, &lent);
    return (entries){keys, borrowed(composer, wf_iter_type(given.carried), &at, &lent)};
}

/* What passes is copied, and the copy is then the sort's spare. `count` becomes the number of those items. */
static wf_status sort_entries(const wfi_grouping *groups, entries given, entries sorted, wfi_count *count) {
    wfi_composer *composer = groups->composer;
    wf_scope *scope = composer->scope;
    const wf_iter *passed = groups->passes ? wfi_temporary(composer, WF_I64, 1) : NULL;
    const size_t mark = wfi_mark_temporaries(composer);
    const bool has_complex = wfi_key_holds(groups->keys->type, WFI_COMPLEX); /* a sort by a `key` takes no spare */
    entries spare = groups->out_inverse && !has_complex ? spare_in_inverse(groups, given) : (entries){0};
    if (passed) {
        WFI_TRY(wf_check(passed));
        spare = temporaries_like(composer, given, count->capacity);
        WFI_TRY(wfi_step(composer, &(wf_select_args){WF_SELECT, .in = zipped(scope, counted(scope, given, *count)),
                                                     .flags = wfi_with_count(scope, groups->passes, *count),
                                                     .out = zipped(scope, spare), .out_count = passed}));
        *count = wfi_count_at(wfi_array_data(passed), count->capacity);
        given = spare;
    }
    given = counted(scope, given, *count);
    const wf_op *key = has_complex ? wfi_group_operator(groups, WFI_WITH_ONE_NAN) : NULL;
    WFI_TRY(wfi_step(composer, &(wf_sort_args){WF_SORT, .in = given.keys, .out = sorted.keys, .key = key,
                                               .in_values = given.carried, .out_values = sorted.carried,
                                               .spare = spare.keys, .spare_values = spare.carried}));
    wfi_drop_temporaries(composer, mark);
    return WF_OK;
}

/* The number of runs that have begun since the first goes to each item's position. */
static wf_status scatter_ranks(const wfi_grouping *groups, entries sorted) {
    wf_scope *scope = groups->composer->scope;
    const wf_iter *before =
        wf_map(scope, wf_counting(scope, WF_I64, NULL, NULL), wfi_group_operator(groups, WFI_POSITION_BEFORE));
    const wf_iter *earlier = wf_permutation(scope, wfi_without_length(scope, sorted.keys), before);
    const wf_iter *heads =
        wf_map(scope, wf_zip2(scope, earlier, sorted.keys), wfi_group_operator(groups, WFI_KEY_DIFFERS));
    const wf_iter *out = wf_permutation(scope, wfi_without_length(scope, wfi_inverse_sink(groups)), sorted.carried);
    return wfi_step(groups->composer,
                    &(wf_scan_args){WF_INCLUSIVE_SCAN, .in = heads, .out = out, .op = wf_builtin(WF_PLUS),
                                    .accumulator = wf_iter_type(sorted.carried)});
}

/* Each kind of result takes a pass, and the first pass also gives the keys and their number. */
static wf_status read_runs(const wfi_grouping *groups, entries sorted) {
    wfi_composer *composer = groups->composer;
    wf_scope *scope = composer->scope;
    const bool has_reals = wfi_key_holds(groups->keys->type, WFI_REAL | WFI_COMPLEX);
    const wf_op *equal = has_reals ? wfi_group_operator(groups, WFI_KEY_TIES) : NULL;
    const wf_iter *out_keys = groups->out_keys, *out_count = groups->out_count;
    if (groups->in) {
        WFI_TRY(wfi_step(composer, &(wf_reduce_by_key_args){WF_REDUCE_BY_KEY, .in = sorted.carried, .keys = sorted.keys,
                                                            .op = groups->op, .init = groups->init, .equal = equal,
                                                            .accumulator = groups->accumulator, .out = groups->out,
                                                            .out_keys = out_keys, .out_count = out_count,
                                                            .truncate = groups->truncates}));
    } else if (groups->out_index || !groups->out_lengths) {
        const wf_iter *out_index = groups->out_index ? wfi_converting(scope, groups->out_index, WF_I64) : NULL;
        WFI_TRY(wfi_step(composer,
                         &(wf_unique_args){WF_UNIQUE, .in = sorted.keys, .out = out_keys, .equal = equal,
                                           .in_values = out_index ? sorted.carried : NULL, .out_values = out_index,
                                           .out_count = out_count, .truncate = groups->truncates}));
    }
    if (!groups->out_lengths)
        return WF_OK;
    if (groups->in || groups->out_index) {
        out_keys = NULL;
        out_count = wf_discard(scope);
    }
    return wfi_step(composer, &(wf_run_length_encode_args){WF_RUN_LENGTH_ENCODE, .in = sorted.keys, .out = out_keys,
                                                           .out_lengths = groups->out_lengths, .out_count = out_count,
                                                           .equal = equal, .truncate = groups->truncates});
}

static wf_status sort_carrying(const wfi_grouping *groups, const wf_iter *carried, wfi_count count) {
    wfi_composer *composer = groups->composer;
    const size_t mark = wfi_mark_temporaries(composer);
    const entries given = {groups->keys, carried};
    entries sorted = temporaries_like(composer, given, count.capacity);
    WFI_TRY(sort_entries(groups, given, sorted, &count));
    sorted = counted(composer->scope, sorted, count);
    if (groups->out_inverse)
        WFI_TRY(scatter_ranks(groups, sorted));
    WFI_TRY(read_runs(groups, sorted));
    wfi_drop_temporaries(composer, mark);
    return WF_OK;
}

wf_status wfi_group_by_sorting(const wfi_grouping *groups, wfi_count count) {
    if (!groups->out_index && !groups->out_inverse)
        return sort_carrying(groups, groups->in, count);
    for (int wide = 0; wide <= 1; wide++) {
        if (!wfi_takes_route(groups->composer, wide == (count.capacity > UINT32_MAX)))
            continue;
        const wf_iter *positions = wf_counting(groups->composer->scope, wide ? WF_I64 : WF_U32, NULL, NULL);
        WFI_TRY(wf_check(positions));
        WFI_TRY(sort_carrying(groups, positions, count));
    }
    return WF_OK;
}
