#include "algorithms/row_steps.h"

#include "algorithms/segments.h"
#include "algorithms/skipping.h"
#include "calls/request.h"
#include "describe/aggregates.h"
#include "engines/rows.h"

_Static_assert(sizeof(wfi_row_fold) <= sizeof(wfi_args), "a request has room for the fields");

enum { LEAST_BROAD_ROW = 16 };

wfi_placed_rows wfi_rows_in_order(wf_scope *scope, const wf_iter *iter) {
    return (wfi_placed_rows){wfi_without_length(scope, iter), wf_counting(scope, WF_I64, NULL, NULL)};
}

const wf_iter *wfi_with_row_positions(wf_scope *scope, const wf_op *op, const wf_iter *in, int64_t row_length) {
    return wfi_positions_sought(op) ? wfi_with_positions(scope, op, in, wfi_rows_of_items(scope, row_length)) : in;
}

wfi_placed_rows wfi_rows_at(wf_scope *scope, wfi_placed_rows rows, const wf_iter *positions) {
    const bool are_in_order = wf_check(rows.positions) == WF_OK && rows.positions->traits.kind == WFI_COUNTING;
    rows.positions = are_in_order ? positions : wf_permutation(scope, rows.positions, positions);
    return rows;
}

typedef struct row_move {
    WF_ARGS_HEADER;
    const wf_iter *from, *to, *in, *out;
    int64_t row_length;
} row_move;

static wf_status lower_move(wf_scope *scope, const void *raw, wfi_job *job) {
    (void)scope;
    const row_move *args = raw;
    *job = (wfi_job){.item = args->in->type, .in = args->in, .out = args->out, .row_length = args->row_length};
    job->extras[WFI_ROW_FROM] = (wfi_extra){"from", WFI_READS, args->from, WF_I64};
    job->extras[WFI_ROW_TO] = (wfi_extra){"to", WFI_READS, args->to, WF_I64};
    return wfi_check_writable("out", job->out, job->item);
}

static const wfi_algorithm move_algorithm = {
    .id = (wf_algorithm)WFI_MOVE_ROWS,
    .name = "move_rows",
    .args_bytes = sizeof(row_move),
    .parameters = {WFI_REQUIRED(row_move, from, WFI_SEQUENCE_IN), WFI_REQUIRED(row_move, to, WFI_SEQUENCE_IN),
                   WFI_REQUIRED(row_move, in, WFI_SEQUENCE_IN), WFI_REQUIRED(row_move, out, WFI_SEQUENCE_OUT),
                   WFI_OPTIONAL(row_move, row_length, WFI_LAUNCH_NUMBER)},
    .engines = WFI_ENGINES(row_move),
    .lower = lower_move,
};

wf_status wfi_move_rows(wfi_composer *composer, wfi_placed_rows from, wfi_placed_rows to, wfi_count count,
                        int64_t row_length) {
    const row_move move = {sizeof move,
                           WFI_MOVE_ROWS,
                           .from = wfi_with_count(composer->scope, from.positions, count),
                           .to = to.positions,
                           .in = from.items,
                           .out = to.items,
                           .row_length = row_length};
    return wfi_unchecked_step(composer, &move_algorithm, &move);
}

/* A scan is typed as a reduce is, since the engine stages no items. */
static wf_status lower_fold(wf_scope *scope, const void *raw, wfi_job *job) {
    const wfi_row_fold *args = raw;
    const wf_reduce_args flat = {WF_REDUCE,
                                 .in = args->in,
                                 .out = args->out,
                                 .op = args->op,
                                 .init = args->inits ? args->inits : args->init,
                                 .accumulator = args->accumulator,
                                 .cond = args->cond,
                                 .flags = args->flags};
    WFI_TRY(wfi_lower_segmented(scope, &flat, args->segments, NULL, job));
    job->extras[WFI_ROW_POSITION] = (wfi_extra){"position", WFI_READS, args->positions, WF_I64};
    job->segmenting.own_inits = args->inits;
    job->segmenting.mirrored = args->reverse;
    job->segmenting.has_own_positions = args->counts_from_begin;
    job->exclusive = args->exclusive;
    job->allows_overlaps = args->is_disjoint || args->algorithm == WFI_REDUCE_ROWS;
    job->options.rows.scans = args->algorithm == WFI_SCAN_ROWS;
    job->options.rows.is_narrow = args->is_narrow;
    job->options.rows.gathers = args->positions->traits.kind != WFI_COUNTING;
    job->row_length = args->row_length;
    return WF_OK;
}

#define FOLDING                                                                                                     \
    WFI_REQUIRED(wfi_row_fold, positions, WFI_SEQUENCE_IN), WFI_REQUIRED(wfi_row_fold, segments, WFI_SEGMENTATION), \
        WFI_REQUIRED(wfi_row_fold, in, WFI_SEQUENCE_IN), WFI_CONDITION(wfi_row_fold),                               \
        WFI_REQUIRED(wfi_row_fold, out, WFI_SEQUENCE_OUT), WFI_REQUIRED(wfi_row_fold, op, WFI_OPERATOR),            \
        WFI_OPTIONAL(wfi_row_fold, init, WFI_VALUE_IN), WFI_OPTIONAL(wfi_row_fold, inits, WFI_OTHER_IN),            \
        WFI_OPTIONAL(wfi_row_fold, accumulator, WFI_TYPE_CHOICE), WFI_OPTIONAL(wfi_row_fold, is_narrow, WFI_FLAG),  \
        WFI_OPTIONAL(wfi_row_fold, row_length, WFI_LAUNCH_NUMBER)

static const wfi_algorithm reduce_algorithm = {
    .id = (wf_algorithm)WFI_REDUCE_ROWS,
    .name = "reduce_rows",
    .args_bytes = sizeof(wfi_row_fold),
    .parameters = {FOLDING, WFI_OPTIONAL(wfi_row_fold, counts_from_begin, WFI_FLAG)},
    .engines = WFI_ENGINES(row_fold),
    .lower = lower_fold,
};

static const wfi_algorithm scan_algorithm = {
    .id = (wf_algorithm)WFI_SCAN_ROWS,
    .name = "scan_rows",
    .args_bytes = sizeof(wfi_row_fold),
    .parameters = {FOLDING, WFI_OPTIONAL(wfi_row_fold, exclusive, WFI_FLAG),
                   WFI_OPTIONAL(wfi_row_fold, reverse, WFI_FLAG), WFI_OPTIONAL(wfi_row_fold, is_disjoint, WFI_FLAG)},
    .engines = WFI_ENGINES(row_fold),
    .lower = lower_fold,
};

/* Whether a GPU's rows are too short for several columns a thread, unless one load can bring those. */
static bool is_narrow(const wfi_row_fold *fold) {
    const int64_t item_bytes = (int64_t)wfi_without_position(fold->in->type)->size;
    return fold->row_length < LEAST_BROAD_ROW && fold->row_length * item_bytes % 16 != 0;
}

wf_status wfi_fold_rows(wfi_composer *composer, wfi_placed_rows rows, wfi_count count, wfi_row_fold fold) {
    wf_scope *scope = composer->scope;
    const wfi_algorithm *algorithm = fold.algorithm == WFI_SCAN_ROWS ? &scan_algorithm : &reduce_algorithm;
    WFI_TRY(wf_check(rows.items));
    fold.size = sizeof fold;
    fold.positions = wfi_with_count(scope, rows.positions, count);
    fold.in = rows.items;
    fold.flags = fold.flags ? wfi_without_length(scope, fold.flags) : NULL;
    const bool on_gpu = composer->target->kind == WFI_CUDA, narrow = on_gpu && is_narrow(&fold);
    for (fold.is_narrow = 0; fold.is_narrow <= on_gpu; fold.is_narrow++)
        if (wfi_takes_route(composer, fold.is_narrow == narrow))
            WFI_TRY(wfi_unchecked_step(composer, algorithm, &fold));
    return WF_OK;
}

wf_status wfi_on_row_route(wfi_composer *composer, const void *args, const wf_iter *in, int64_t row_length,
                           int64_t greatest,
                           wf_status (*compose)(wfi_composer *composer, const void *args, wfi_row_route route)) {
    WFI_TRY(wf_check(in));
    const bool is_permuted = wfi_is_row_permutation(in);
    const bool comes_apart = is_permuted && wfi_permuted_row_length(in) == row_length, is_wide = greatest > UINT32_MAX;
    for (int apart = 0; apart <= is_permuted; apart++) {
        for (int wide = 0; wide <= 1; wide++) {
            if (!wfi_takes_route(composer, apart == comes_apart && wide == is_wide))
                continue;
            const wfi_placed_rows rows = (apart ? wfi_unpermuted_rows : wfi_rows_in_order)(composer->scope, in);
            WFI_TRY(compose(composer, args, (wfi_row_route){wide ? WF_I64 : WF_U32, rows}));
        }
    }
    return WF_OK;
}
