/* What wf_group_reduce and wf_distinct share: items are grouped through a table of slots, or by sorting. */
#pragma once
#include "algorithms/group_keys.h"
#include "calls/composer.h"

/* All but `keys` and `out_count` may be NULL. Positions are only for groups without `passes`, a range or `in`. */
typedef struct wfi_grouping {
    wfi_composer *composer;
    const wf_iter *keys;
    const wf_iter *passes; /* bools; an item that fails is dropped with its key */
    const wf_iter *least_key, *greatest_key;

    const wf_iter *in, *init;
    const wf_op *op;
    const wf_type *accumulator, *result; /* the second is what `out` is given */

    const wf_iter *out_keys, *out, *out_lengths, *out_index, *out_inverse, *out_count;
    bool truncates;
} wfi_grouping;

/* Whether the sorting route would move nothing but the keys. */
static inline bool wfi_sorts_keys_alone(const wfi_grouping *groups) {
    return !groups->in && !groups->out_index && !groups->out_inverse;
}

/* What it moves for each item. */
static inline size_t wfi_entry_bytes(const wfi_grouping *groups) {
    const size_t position_bytes = wfi_sorts_keys_alone(groups) ? 0 : sizeof(uint32_t);
    return groups->keys->type->size + (groups->in ? groups->in->type->size : position_bytes);
}

/* Refuses keys without an order, and outputs that do not suit them. The names are those of the two arguments. */
wf_status wfi_check_group_keys(const wf_scope *scope, const char *name, const wf_iter *keys, const char *out_name,
                               const wf_iter *out);
/* For groups with a range: bools, which are false where the key is outside it or `passes` is. */
const wf_iter *wfi_passes_within_range(const wfi_grouping *groups);
/* Lists the steps of the routes that may be needed. */
wf_status wfi_compose_groups(wfi_grouping groups);

/* ---- The routes. Each takes the first `count` items, and has `passes` for the range too. ---- */

wf_status wfi_group_by_sorting(const wfi_grouping *groups, wfi_count count);
/* All items, with a slot for each of the `codes` of `box`. */
wf_status wfi_group_in_box(const wfi_grouping *groups, const wf_key_box *box, int64_t codes);
/* All items, by the route that numbering chooses on the device. */
wf_status wfi_group_by_numbering(const wfi_grouping *groups);
/* How many partitions of a reduce by index that has the scratch for, from 0 to 2. It needs one. */
int wfi_affordable_passes(const wfi_grouping *groups);

static inline const wf_op *wfi_group_operator(const wfi_grouping *groups, wfi_key_operator which) {
    return wfi_operator_for_keys(groups->composer->scope, groups->keys->type, which);
}

/* An output that takes a `type`, even if it stores a narrower one. */
static inline const wf_iter *wfi_converting(wf_scope *scope, const wf_iter *out, const wf_type *type) {
    return wf_output_map(scope, out, wf_builtin_on(scope, WF_IDENTITY, type));
}

static inline const wf_iter *wfi_inverse_sink(const wfi_grouping *groups) {
    return wfi_converting(groups->composer->scope, groups->out_inverse, WF_I64);
}

/* The length that a temporary i64 holds. */
static inline wfi_count wfi_count_at(const void *address, int64_t capacity) {
    return (wfi_count){capacity, address, 0, WF_KIND_I64};
}

/* For an output of positions or counts, which may be NULL. */
static inline wf_status wfi_check_takes_numbers(const char *argument, const wf_iter *out) {
    return out ? wfi_check_writable(argument, out, WF_I64) : WF_OK;
}
