/* Iterators over the items of rows, made of the other kinds. */
#pragma once
#include "describe/iter.h"

/* Endless. Item i is the i64 `i / row_length`. */
const wf_iter *wfi_rows_of_items(wf_scope *scope, int64_t row_length);
/* Endless. Item i is `rows[i / row_length] * row_length + i % row_length`, an i64. */
const wf_iter *wfi_items_of_rows(wf_scope *scope, const wf_iter *rows, int64_t row_length);

/* As wf_row_permutation. If `from_end`, a negative index counts from the end. */
const wf_iter *wfi_row_permutation(wf_scope *scope, const wf_iter *values, const wf_iter *indices, int64_t row_length,
                                   bool from_end);

/* Whether the iterator is a permutation of rows, perhaps under maps. */
bool wfi_is_row_permutation(const wf_iter *iter);
/* The row length of such an iterator, or 0 if an offset has moved it. That is launch state. */
int64_t wfi_permuted_row_length(const wf_iter *iter);

/* Row i of an iterator is row positions[i] of `items`. Both are endless. */
typedef struct wfi_placed_rows {
    const wf_iter *items, *positions;
} wfi_placed_rows;

/* Takes a permutation of rows apart. Its positions note those that are out of range. */
wfi_placed_rows wfi_unpermuted_rows(wf_scope *scope, const wf_iter *iter);
/* Whether `op` is the identity on such an item. Rows that go through no map can be copied as bytes. */
bool wfi_changes_nothing(const wf_op *op, const wf_type *item);
