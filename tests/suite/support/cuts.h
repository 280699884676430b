/* Ways to cut an input into segments, as the library is told them and as the serial references see them. */
#pragma once
#include "marked_items.h"

#define SEGMENTED_REDUCE(...) (&(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, __VA_ARGS__})
#define SEGMENTED_ARG_MIN(...) (&(wf_segmented_arg_extreme_args){WF_SEGMENTED_ARG_MIN, __VA_ARGS__})
#define SEGMENTED_ARG_MAX(...) (&(wf_segmented_arg_extreme_args){WF_SEGMENTED_ARG_MAX, __VA_ARGS__})
#define SEGMENTED_INCLUSIVE_SCAN(...) (&(wf_segmented_scan_args){WF_SEGMENTED_INCLUSIVE_SCAN, __VA_ARGS__})
#define SEGMENTED_EXCLUSIVE_SCAN(...) (&(wf_segmented_scan_args){WF_SEGMENTED_EXCLUSIVE_SCAN, __VA_ARGS__})
#define SEGMENTED_SORT(...) (&(wf_segmented_sort_args){WF_SEGMENTED_SORT, __VA_ARGS__})
#define SEGMENTED_ARG_SORT(...) (&(wf_segmented_arg_sort_args){WF_SEGMENTED_ARG_SORT, __VA_ARGS__})
#define SEGMENTED_TOP_K(...) (&(wf_segmented_top_k_args){WF_SEGMENTED_TOP_K, __VA_ARGS__})

/* From i32 offsets. */
#define OFFSETS(...) wf_offset_segments(test_scope(), input(WF_I32, VALUES(int32_t, __VA_ARGS__))->iter)

/* Enough items for segments of several tiles, and for the CPU's threads. */
#define MANY_TO_CUT by_device(20011, 200003, 1000003)

typedef enum cut_kind { BY_OFFSETS, BY_RANGES, BY_ROWS, BY_COLUMNS } cut_kind;

typedef struct cut {
    cut_kind kind;
    int64_t items, segments;
    arrangement how;              /* COUNTED puts both of those numbers in device memory, if the segments are ragged */
    const int64_t *begins, *ends; /* of ragged segments */
    const wf_type *offset_type;   /* they saturate to it; NULL for an iterator that is no array */
    int64_t rows, columns;
    bool overlaps, is_faulty; /* the sweeps work these out */
    bool may_plan;            /* see RUN_ORDERING */
} cut;

/* Item j of a segment lies at first + j * step. */
typedef struct span {
    int64_t first, length, step;
} span;

/* A faulty segment is empty. */
span span_of(const cut *c, int64_t segment);
/* Sets `overlaps` and `is_faulty`. */
void find_faults(cut *c);
/* For each item, a segment that holds it, or -1. From test_alloc. */
const int64_t *owners_of(const cut *c);
const wf_segments *segments_of(const cut *c);

/* RUN_ONCE on a card and in try_every_shape, and else the one-call form, since the plan of a sort or a top-k also
 * compiles a kernel for counts past 32 bits. */
#define RUN_ORDERING(c, args) run_ordering(HERE, c, args)
void run_ordering(test_place place, const cut *c, const void *args);

/* ---- Arrays for a cut ---- */

/* For arranged_input and its like: one place for each item, or `each` for each segment. */
trial by_item(const cut *c);
trial by_segment(const cut *c, int64_t each);
const wf_iter *counted_if_ragged(const cut *c, arranged in);

/* An input and an output of a scan or a sort: one array for about half of the calls. */
typedef struct passage {
    arranged in, out;
    char *expected; /* starts as what `out` holds */
} passage;

passage passage_for(const cut *c, const wf_type *type, const void *items);
/* The same with no input. */
passage arrival_for(const cut *c, const wf_type *type);
/* After a fault, the output's items may be anything. */
#define CHECK_ARRIVED(c, p) check_arrived(HERE, #p, c, p)
void check_arrived(test_place place, const char *what, const cut *c, passage p);

/* ---- Cuts ---- */

typedef enum lengths {
    ALL_TINY,
    MOSTLY_EMPTY,
    MIDDLING,
    AROUND_POWERS, /* on both sides of each power of two, which makes up to three times the items asked for */
    A_FEW_HUGE,
    PARETO,
    ONES_AND_ONE_HUGE,
    SHAPES
} lengths;

/* Of about that many items. Offsets leave some out at both ends; ranges are shuffled, and leave gaps. */
cut ragged_cut(cut_kind kind, lengths shape, int64_t items);
cut row_cut(int64_t rows, int64_t columns);
cut column_cut(int64_t matrices, int64_t rows, int64_t columns);

/* ---- Sweeps. They take the arrangements in turn, and release what each check allocates. ---- */

typedef struct cut_test {
    void (*check)(const void *subject, const cut *c);
    const void *subject;
    const wf_type *offset_type;
    bool may_plan;
} cut_test;

void try_cut(cut_test test, cut c);
/* As offsets and as ranges, also without items or segments. */
void try_every_shape(cut_test test);
/* Ragged, of all lengths from none to about half of `items`. */
void try_mixed_lengths(cut_test test, int64_t items);
void try_rows(cut_test test, int64_t items);
void try_columns(cut_test test, int64_t items);
/* Ragged ones and columns, whose partial results are too many to combine in one step. */
void try_very_long_segments(cut_test test);
/* Negative, reversed and past the end; some of these overlap. */
void try_bad_offsets(cut_test test);
/* They hold many times the items that there are, which overflows any list of work that is sized by those. */
void try_overlapping_ranges(cut_test test);
/* Every shape, with enough items for several tiles on each block of a card. */
void try_millions_of_items(cut_test test);
