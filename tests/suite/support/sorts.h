/* Calls that put items in order, held against the reference. */
#pragma once
#include "orders.h"

#define SORT(...) (&(wf_sort_args){WF_SORT, __VA_ARGS__})
#define ARG_SORT(...) (&(wf_arg_sort_args){WF_ARG_SORT, __VA_ARGS__})
#define MERGE(...) (&(wf_merge_args){WF_MERGE, __VA_ARGS__})
#define LOWER_BOUND(...) (&(wf_bound_args){WF_LOWER_BOUND, __VA_ARGS__})
#define UPPER_BOUND(...) (&(wf_bound_args){WF_UPPER_BOUND, __VA_ARGS__})
#define SET_UNION(...) (&(wf_set_args){WF_SET_UNION, __VA_ARGS__})
#define SET_INTERSECTION(...) (&(wf_set_args){WF_SET_INTERSECTION, __VA_ARGS__})
#define TOP_K(...) (&(wf_top_k_args){WF_TOP_K, __VA_ARGS__})

/* The fields of a sort, arg-sort or merge that give the order `o`, but for `bits`. */
#define ORDERED_BY(o) .less = (o)->less, .key = (o)->key, .descending = (o)->descending

typedef enum placement {
    COPYING,
    IN_PLACE,
    WITH_SPARES,
    IN_PLACE_WITH_SPARES,
    SPARES_ARE_INPUTS,
    PLACEMENTS
} placement;

/* Sorts the items, with random values if the order has any. */
void check_sort_placed(const order *o, const void *items, int64_t count, placement where);
/* Placed at random. */
order_check check_sort;
order_check check_sort_in_every_placement;

/* An output for `count` items of the order, and one more that should stay poison. */
array *output_for(const order *o, int64_t count);
/* The u32 numbers 0 to count - 1, from test_alloc. */
uint32_t *counted_words(int64_t count);
/* Each of the ledger's first `count` cells was written once, with that position, and none was read. */
void check_ledger(const array *cells, const int64_t *positions, int64_t count);
/* `actual` holds each of the `expected` items once, in any order. */
void check_permutation(const void *actual, const void *expected, int64_t count, size_t item_bytes);

/* Comparators of u32 that are not strict orders. All are one kernel, whose state chooses among them. */
enum { BROKEN_COMPARATORS = 6 };
const wf_op *broken_comparator(int which);
/* `<` on u32, which adds to the u32 strays[0] whenever an operand is none of the marked words. */
const wf_op *watchful_comparator(const array *strays);
/* Random, but unlike zeros, poison, extremes and nearly all garbage. */
uint32_t *marked_words(int64_t count);
