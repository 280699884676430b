/* The two steps that touch the items of rows. Every algorithm on rows works out positions, and then takes these. */
#pragma once
#include "calls/composer.h"
#include "describe/rows.h"

/* Row i of `iter`, whatever that is. */
wfi_placed_rows wfi_rows_in_order(wf_scope *scope, const wf_iter *iter);
/* The position that an arg-min or arg-max in `op` gives is that of the row. */
const wf_iter *wfi_with_row_positions(wf_scope *scope, const wf_op *op, const wf_iter *in, int64_t row_length);
/* Row i of the result is row positions[i] of `rows`. */
wfi_placed_rows wfi_rows_at(wf_scope *scope, wfi_placed_rows rows, const wf_iter *positions);

/* Copies `count` rows, but for those whose position in `from` is negative. The two share no memory. */
wf_status wfi_move_rows(wfi_composer *composer, wfi_placed_rows from, wfi_placed_rows to, wfi_count count,
                        int64_t row_length);

/* `algorithm` is WFI_REDUCE_ROWS or WFI_SCAN_ROWS. The fields are as for the segmented reduce and scans, but `flags`
 * and `inits` are of single items. */
typedef struct wfi_row_fold {
    WF_ARGS_HEADER;
    const wf_iter *positions; /* of the rows that the segments cut, in `in` and `flags`; its length is the count */
    const wf_segments *segments;
    const wf_iter *in, *flags;
    const wf_op *cond;
    const wf_iter *out;
    const wf_op *op;
    const wf_iter *init, *inits;
    const wf_type *accumulator;
    int64_t exclusive, reverse;
    int64_t is_disjoint;       /* the segments need no search for overlaps */
    int64_t counts_from_begin; /* positions that are found count from their segment's */
    int64_t is_narrow;
    int64_t row_length;
} wfi_row_fold;

/* Folds `count` of `rows`, which give `in` and `positions`. `size` and `is_narrow` are left zero too. */
wf_status wfi_fold_rows(wfi_composer *composer, wfi_placed_rows rows, wfi_count count, wfi_row_fold fold);

/* Reduces `count` of `rows` as `args` say, whose `in` is not used and whose `out_count` may be NULL. `type` holds the
 * count. */
wf_status wfi_reduce_runs_of_rows(wfi_composer *composer, wfi_placed_rows rows, wfi_count count, const wf_type *type,
                                  const wf_reduce_by_key_args *args);

static inline wf_status wfi_check_tests_rows(const wf_op *cond, const wf_iter *flags) {
    return cond && !flags ? wfi_refuse("{'cond'} takes one item, so rows need {'flags'}, one for each") : WF_OK;
}

/* What a call's lengths choose. */
typedef struct wfi_row_route {
    const wf_type *position; /* the narrowest that holds any */
    wfi_placed_rows rows;    /* a permutation of such rows is taken apart, so that the engines can load them whole */
} wfi_row_route;

/* Calls `compose` with the route for the rows of `in` and for positions up to `greatest`, or for a plan with each. */
wf_status wfi_on_row_route(wfi_composer *composer, const void *args, const wf_iter *in, int64_t row_length,
                           int64_t greatest,
                           wf_status (*compose)(wfi_composer *composer, const void *args, wfi_row_route route));
