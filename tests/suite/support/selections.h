/* Selects and partitions, held against a serial loop. */
#pragma once
#include "marked_items.h"

typedef struct selection {
    const wf_type *type;  /* an integer, or from record_of */
    const wf_type *flags; /* an integer; NULL to test the items */
    int parts;            /* 1 for a select */
    int in_place;         /* the part that is written over the input, from 1; 0 for none */
} selection;

#define SELECTION(...) (&(selection){__VA_ARGS__})
trial_check check_selection;

/* Whether an integer, or a record's tag, has any bit of `mask`. */
const wf_op *has_bits(const wf_type *type, int mask);
/* On i64: whether it is odd. It adds 1 to calls[x], an i64 too. */
const wf_op *odd_and_counted(const array *calls);
