/* The types in which aggregates and joins are folded. An item enters such a *partial type* by a conversion, and leaves
 * it by another, so that no engine knows of them. */
#pragma once
#include "describe/iter.h"

/* The partial type of an aggregate of `item`. */
const wf_type *wfi_aggregate_type(wf_scope *scope, int kind, const wf_type *item);
/* That of a join, from its members'. */
const wf_type *wfi_joined_type(wf_scope *scope, const wf_type *const *members, int count);
/* What an aggregate's partial type finishes as. */
const wf_type *wfi_aggregate_result(const wf_type *partial);
/* The same for any accumulator: a join's has no partial or scaled types left in it. */
const wf_type *wfi_finished_type(wf_scope *scope, const wf_type *accumulator);

/* How many of the operator's members are an arg-min or arg-max. One that is no join is its own only member. */
int wfi_positions_sought(const wf_op *op);
/* Items that keep their `positions`, by default their indices, wherever they are moved. It is `in` itself if `op` has
 * no use for them, or they are there already. */
const wf_iter *wfi_with_positions(wf_scope *scope, const wf_op *op, const wf_iter *in, const wf_iter *positions);

static inline const wf_type *wfi_without_position(const wf_type *item) {
    return item->is_positioned ? item->fields[0].type : item;
}

/* What a member of a join takes of an item without a position: its own field, or the whole of a number. */
static inline const wf_type *wfi_share_of(const wf_type *item, int member) {
    return item->field_count ? item->fields[member].type : item;
}

/* As wfi_check_conversion, to a partial type from another type. */
wf_status wfi_check_lift(const wf_type *from, const wf_type *partial);
