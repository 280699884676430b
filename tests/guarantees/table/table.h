/* One row for each algorithm, and for each further engine of one. A row describes a call over a fixed set of arrays,
 * and does the same serially. Every test of this program runs over the table, so a new row inherits them all. */
#pragma once
#include "arrays.h"

#include <warpfold.h>

/* What a row calls an item is a float of the arrays, unless a disguise maps it to something else and back. */
typedef struct disguise {
    const wf_iter *(*put_on)(const struct disguise *self, wf_scope *scope, const wf_iter *floats);
    const wf_op *take_off, *plus, *less; /* NULL where items stay floats */
    const wf_op *op;                     /* these two are for `put_on` */
    int depth;
} disguise;

typedef struct call {
    arrays data; /* on the device */
    disguise items;
    wf_scope *scope;
    union {
        struct {
            WF_ARGS_HEADER;
        };
        char bytes[256];
    } args;
} call;

typedef struct row {
    const char *name;
    void (*describe)(call *c); /* fills `args`, but for the algorithm, the stream and the scratch */
    void (*reference)(arrays host);
    wf_algorithm algorithm;
    int widest_item; /* in bytes; 0 if it takes only numbers */
    bool is_slow;    /* on the stand-in, whatever the count */
} row;

/* Ends with a NULL name. */
extern const row table[];

const row *row_named(const char *name);
