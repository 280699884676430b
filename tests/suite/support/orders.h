/* An order as the library is told it and as the serial reference models it, and items to put in that order. */
#pragma once
#include "suite.h"

enum { MAX_KEY_PARTS = 32 };

/* A number within an item. */
typedef struct key_part {
    wf_kind kind;
    size_t offset;
} key_part;

typedef struct order {
    const wf_type *type;
    size_t item_bytes;
    size_t padding_start, padding_end;
    const wf_type *value; /* of what travels with each item; may be NULL */

    const wf_op *less, *key;
    const wf_bit_range *bits;
    bool descending;

    /* What `less` and `key` amount to: these numbers, most significant first, without the lowest `ignored_bits`. */
    key_part parts[MAX_KEY_PARTS];
    int part_count, ignored_bits;
} order;

/* ---- Orders ---- */

order number_order(wf_kind kind);
/* Of numbers and arrays of numbers. */
#define STRUCT_ORDER(name, ...) struct_order(name, VALUES(wf_field, __VA_ARGS__))
order struct_order(const char *name, const wf_field *fields, int field_count);
/* Integers under a comparator that drops `shift` bits, its state, so that equal keys can be told apart. */
order shifted_order(wf_kind integer, int shift);
/* A `record` of that many bytes, a multiple of 8, under a comparator of its u64 field `key`. */
order record_order(size_t bytes);
/* The same, in the built-in order of a key function. */
order keyed_record_order(size_t bytes);
order descending(order o);
order with_values(order o, const wf_type *value);
/* A struct of that many bytes, aligned to 1. */
const wf_type *blob(size_t bytes);

/* Orders that several files use, so that they share kernels. */
order radix_pairs(void);    /* u32 with u32 */
order compared_pairs(void); /* i32 with u32, descending */
order padded_struct(void);  /* i16, then f64 */
order struct_of_20_bytes(void);

/* ---- The reference. Results are from test_alloc. ---- */

/* Position j holds the index of the item that a stable sort puts there. */
int64_t *sorted_positions(const order *o, const void *items, int64_t count);
void *gathered(const void *items, size_t item_bytes, const int64_t *positions, int64_t count);
void *sorted_items(const order *o, const void *items, int64_t count);
/* For each of `sought`, how many of `sorted` come before it or, if `upper`, not after it. */
int64_t *ranks_among(const order *o, const void *sorted, int64_t sorted_count, const void *sought, int64_t count,
                     bool upper);

/* ---- Items ---- */

typedef enum distribution {
    UNIFORM, /* random bits; reals also get zeros, infinities and NaNs of both signs */
    SORTED,
    REVERSED,
    ALL_EQUAL,
    ONE_OUTLIER, /* all equal but one, which a sample would miss */
    FEW_DISTINCT,
    ZIPF,
    NARROW, /* only the low 12 bits of each number vary */
    DISTRIBUTIONS
} distribution;

/* At random. Half are uniform, since that leaves no pass to skip and no run to spare a merge. */
distribution next_distribution(void);
/* Bits outside the key are random. The second also notes the count and the distribution, for a failure to show. */
void *drawn_items(const order *o, distribution shape, int64_t count);
void *distributed_items(const order *o, distribution shape, int64_t count);

/* A test of one order, at one count and distribution. What it allocates is released after each call. */
typedef void order_check(const order *o, const void *items, int64_t count);
/* At counts on both sides of every tile and path, taking the distributions in turn. */
void at_every_count(order o, order_check *check);
/* Once, with enough items that every block of a card has several tiles of the greatest size. */
void at_millions(order o, order_check *check);
/* At a few counts from none to `most`. */
void at_some_counts(order o, order_check *check, int64_t most);
/* At a count within one tile, and at `most`. */
void in_every_distribution(order o, order_check *check, int64_t most);

/* Enough items for several tiles and merge passes, and for the CPU's threads. */
#define SEVERAL_TILES by_device(9001, 150001, 300007)
