/* A slow and plain model of the primitive types. */
#pragma once
#include "suite.h"

typedef struct number {
    wf_kind kind;
    wf_u128 bits; /* of a bool or an integer, sign-extended */
    double re, im;
} number;

bool is_signed_kind(wf_kind kind);
/* Real or complex. */
bool is_floating_kind(wf_kind kind);
/* Of a real, or of each part of a complex number. */
int fraction_bits(wf_kind kind);

number number_at(const array *items, int64_t index);
/* Integers wrap, reals round to nearest with ties to even, and reals saturate as integers. */
number converted(number x, wf_kind kind);
/* An input of the values where arithmetic and conversions change behaviour. */
array *edge_values(wf_kind kind);
array *number_input(wf_kind kind, const number *values, int64_t count);

/* Any NaN matches any other. */
#define CHECK_NUMBER(actual, expected) check_number(HERE, actual, expected)
void check_number(test_place place, number actual, number expected);
/* For notes. */
const char *number_text(number x);
