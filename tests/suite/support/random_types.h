/* Types drawn at random, and operators on them, each with a twin on the host. All results are exact. */
#pragma once
#include "folds.h"
#include "orders.h"

/* A number within an item. */
typedef struct leaf {
    wf_kind kind;
    size_t offset, bytes;
    const char *path; /* follows the item's name in operator text */
} leaf;

enum { MAX_FIELDS = 4 };

/* At least one of its leaves is an integer. */
typedef struct model {
    const wf_type *type;
    const char *name; /* in operator text */
    size_t bytes;
    leaf leaves[MAX_KEY_PARTS];
    int leaf_count;
    wf_field fields[MAX_FIELDS];
    int field_count; /* 0 for a number */
} model;

const model *integer_model(wf_kind kind);
/* An integer, or a struct of numbers, structs and arrays of both, sometimes over-aligned. */
const model *random_model(void);

/* Of a distribution chosen at random, from test_alloc. */
char *items_of(const model *m, int64_t count);
/* The same, each repeated a few times or many. */
char *runs_of(const model *m, int64_t count);
/* A copy with zeros for padding, which no algorithm need keep. */
char *without_padding(const model *m, const void *items, int64_t count);

/* An integer leaf, extended by its sign. */
wf_u128 leaf_value(const leaf *l, const char *item);
void set_leaf(const leaf *l, char *item, wf_u128 value);

/* Adds `step` to every integer leaf. */
const wf_op *shifter(const model *m, uint32_t step);
void shift_item(const model *m, char *item, int64_t step);
/* Subtracts the second operand's integer leaves from the first's. */
const wf_op *subtracter(const model *m);
void add_item(const model *m, char *item, const char *other, int sign);

/* A built-in, or an operator that folds each leaf in its own way. */
fold random_fold(const model *m);
/* The built-in order, a key function or a comparator, in either direction. */
order random_order(const model *m);
/* One that top-k takes. */
order random_radix_order(const model *m);

typedef struct condition {
    const wf_op *op;
    const leaf *tested;
    uint32_t threshold;
} condition;

condition random_condition(const model *m);
bool passes(condition c, const char *item);

typedef struct equality {
    const wf_op *op; /* NULL for the built-in one */
    const leaf *leaves;
    int leaf_count;
} equality;

equality random_equality(const model *m);
bool are_equal(equality e, const char *a, const char *b);
