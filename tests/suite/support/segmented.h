/* Calls of the segmented algorithms, held against serial references. */
#pragma once
#include "cuts.h"
#include "folds.h"
#include "sorts.h"

/* ---- Reduce and scan ---- */

typedef enum starting { NO_INIT, ONE_INIT, OWN_INITS } starting;

typedef struct folding {
    fold f;
    starting from;
    bool exclusive, reverse;
    const array *strays; /* of a watchful fold */
} folding;

/* Composes affine maps in u64, and counts each operand that is made of anything but initial values and items within
 * segments. The checks expect none. */
folding watchful(folding how);

#define REDUCES(offsets, ...) ((cut_test){check_segmented_reduce, (folding[]){__VA_ARGS__}, .offset_type = (offsets)})
#define SCANS(offsets, ...) ((cut_test){check_segmented_scan, (folding[]){__VA_ARGS__}, .offset_type = (offsets)})
void check_segmented_reduce(const void *subject, const cut *c);
void check_segmented_scan(const void *subject, const cut *c);

/* The references. `inits` has one item, one for each segment, or is NULL, as `how` says. The first gives a result for
 * each segment, from test_alloc; the second writes over those places in `scanned` that lie in a segment. */
char *reduced_segments(const folding *how, const cut *c, const void *items, const void *inits);
void scan_segments(const folding *how, const cut *c, const void *items, const void *inits, void *scanned);

/* ---- Sort, arg-sort and top-k ---- */

/* In each segment's places, the positions within it of its items in order. Elsewhere -1. From test_alloc. */
int64_t *positions_in_segments(const order *o, const cut *c, const void *items);
/* Writes over those places in `to` that lie in a segment. */
void gather_in_segments(const cut *c, const int64_t *positions, const void *items, size_t item_bytes, void *to);
/* The first k of each segment's positions, laid out and padded as a top-k does. From test_alloc. */
int64_t *first_positions(const cut *c, const int64_t *positions, int64_t k);
/* Of a distribution chosen at random. */
void *items_to_cut(const order *o, const cut *c);

#define SORTS(offsets, ...) ((cut_test){check_segmented_sort, (order[]){__VA_ARGS__}, .offset_type = (offsets)})
void check_segmented_sort(const void *subject, const cut *c);
