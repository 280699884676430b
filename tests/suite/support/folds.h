/* Associative operators whose results are exact, each with a serial twin on the host. */
#pragma once
#include "suite.h"

typedef struct fold {
    const wf_type *type;
    const wf_op *op;
    size_t item_bytes, word_bytes;
    void (*combine)(const struct fold *self, char *left, const char *right);
    bool real;
    const void *recipe; /* for `combine` */
} fold;

/* WF_PLUS on a number of any width. */
fold sum_fold(const wf_type *type);
/* Composes maps x -> a x + b, with `a` made odd so that no item is ever forgotten. It does not commute. In a struct,
 * `a` is the first of the words, and each other is a `b`; in a packed integer they are its halves. */
fold affine_fold(const wf_type *word, int words);
fold packed_affine_fold(const wf_type *word);

/* Random; reals are small whole numbers, so that no grouping rounds. */
void *fold_items(const fold *f, int64_t length);
array *fold_input(const fold *f, int64_t length);
/* Floats whose sum depends on the grouping. */
float *rounding_values(int64_t count);
/* Two groupings of a sum may round alike by chance. This commutes but is nowhere near associative, so its result is a
 * fingerprint of the grouping. */
const wf_op *fingerprint(void);
/* Item i is the fold of `init` and items 0 to i - 1, for i up to `count`. Without `init`, item 0 is zeros. */
const char *fold_prefixes(const fold *f, const void *init, const void *items, int64_t count);

/* Runs a reduce and the scans of `in` (the exclusive one if there is an `init`), expecting what `items` would give. */
void check_reduce_and_scans(const fold *f, const wf_iter *in, const void *items, int64_t count, const void *init);
