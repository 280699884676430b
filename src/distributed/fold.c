/* Reduce and scan. Each rank reduces its items, and the totals are gathered and reduced in rank order. A rank without
 * items has no total, so the operator needs no identity. */
#include "distributed/fold.h"

#include <string.h>

typedef struct fold {
    wfi_collective *call;
    wf_reduce_args args; /* with the accumulator filled in */
    wfi_column totals;   /* one for each rank, then a result */
    char *host_totals;   /* one for each rank, then as many again in the order of the fold */
    bool backwards;
} fold;

wf_status wfi_fold_terms(wfi_collective *call, const void *args, const wf_op *op, const wf_iter *init,
                         const wf_type **accumulator) {
    WFI_TRY(wf_accumulator_type(args, accumulator));
    wfi_term_type(call, "the type of the accumulator", *accumulator);
    wfi_term_op(call, "'op'", op);
    return wfi_term_values(call, "'init'", init, *accumulator, 1);
}

/* A rank whose items all fail has a total all the same, which takes an identity. */
static wf_status agree_on_condition(fold *f) {
    const wf_reduce_args *args = &f->args;
    const bool skips = args->cond || args->flags;
    if (skips && strncmp(wf_op_name(args->op), "WF_", 3) != 0)
        return wfi_refuse("across ranks only a built-in can skip items, but {'op'} is '{%s}'", wf_op_name(args->op));
    wfi_term_op(f->call, "'cond'", args->cond);
    return WF_OK;
}

static const wf_type *partial_type(const fold *f) {
    return wf_partial_type(f->call->scope, f->args.op, f->args.accumulator);
}

static wf_status allocate_totals(fold *f, const wf_type *type) {
    WFI_TRY(wf_check(type));
    WFI_TRY(wfi_new_column(f->call, type, f->call->size + 1, &f->totals));
    return wfi_new_host(f->call, 2 * f->call->size * f->totals.item_bytes, &f->host_totals);
}

static char *host_total(const fold *f, int rank) {
    return f->host_totals + rank * f->totals.item_bytes;
}

static const wf_iter *result_of(fold *f) {
    return wfi_slice(f->call, f->totals, f->call->size, 1);
}

static wf_status reduce_own_items(fold *f) {
    wfi_collective *call = f->call;
    wf_reduce_args own = f->args;
    own.out = result_of(f);
    own.init = NULL;
    WFI_TRY(wf_reduce(call->context, &own));
    return wfi_download(call, host_total(f, call->rank), f->totals, call->size, 1);
}

static wf_status gather_totals(fold *f, bool total_is_needed) {
    WFI_TRY(wfi_settle(f->call, total_is_needed && f->call->count ? reduce_own_items(f) : WF_OK));
    return wfi_gather(f->call, f->host_totals, f->totals.item_bytes);
}

/* The rank that comes at `turn` in the order of the fold. */
static int rank_at(const fold *f, int turn) {
    return f->backwards ? f->call->size - 1 - turn : turn;
}

static int ranks_before_this(const fold *f) {
    return rank_at(f, f->call->rank); /* the mapping is its own inverse */
}

/* Reduces `init` and the totals of the first `ranks` ranks. */
static wf_status reduce_totals(fold *f, int ranks, const wf_iter *out) {
    wfi_collective *call = f->call;
    const int64_t bytes = f->totals.item_bytes;
    char *ordered = host_total(f, call->size);
    int64_t present = 0;
    for (int turn = 0; turn < ranks; turn++) {
        const int rank = rank_at(f, turn);
        if (wfi_count_of(call, rank))
            memcpy(ordered + present++ * bytes, host_total(f, rank), (size_t)bytes);
    }
    WFI_TRY(wfi_upload(call, f->totals, 0, ordered, present));
    wf_reduce_args across = f->args;
    across.in = wfi_slice(call, f->totals, 0, present);
    across.out = out;
    across.cond = NULL;
    across.flags = NULL;
    return wf_reduce(call->context, &across);
}

/* ---- Reduce ---- */

static bool sums_exactly(const fold *f) {
    const wf_kind kind = wf_type_kind(f->args.accumulator);
    return f->args.reproducible && (kind == WF_KIND_F32 || kind == WF_KIND_F64);
}

static wf_status prepare_reduce(fold *f, const wf_reduce_args *args) {
    wf_reduce_args checked = *args;
    /* An empty input would need `init`, but other ranks may have items. */
    if (!f->call->count && wf_iter_type(args->in) && !args->flags)
        checked.in = wfi_placeholder(f->call, wf_iter_type(args->in), 1);
    WFI_TRY(wf_check_args(&checked));
    WFI_TRY(agree_on_condition(f));
    WFI_TRY(wfi_fold_terms(f->call, args, args->op, args->init, &f->args.accumulator));
    wfi_term_number(f->call, "'reproducible'", args->reproducible != 0);
    return allocate_totals(f, sums_exactly(f) ? wf_exact_sum_type(f->call->scope) : partial_type(f));
}

static wf_status reduce_for_all(fold *f) {
    WFI_TRY(reduce_totals(f, f->call->size, result_of(f)));
    return wfi_download(f->call, f->host_totals, f->totals, f->call->size, 1);
}

static wf_status deliver_result(fold *f) {
    WFI_TRY(wfi_upload(f->call, f->totals, f->call->size, f->host_totals, 1));
    const wf_iter *result = result_of(f);
    if (wf_iter_type(result) != f->args.accumulator) /* an operator in the output must be given a number */
        result = wf_map(f->call->scope, result, wf_builtin_on(f->call->scope, WF_IDENTITY, f->args.accumulator));
    return wfi_copy_items(f->call, result, f->args.out);
}

/* Devices may round differently, so one rank finishes the fold for all, unless it is exact. */
wf_status wfi_reduce_across(wfi_collective *call, const void *raw) {
    const wf_reduce_args *args = raw;
    fold f = {call, .args = *args};
    WFI_TRY(wfi_meet(call, prepare_reduce(&f, args)));
    WFI_TRY(gather_totals(&f, true));
    if (sums_exactly(&f))
        return wfi_settle(call, reduce_totals(&f, call->size, args->out));
    if (call->rank != 0)
        memset(f.host_totals, 0, (size_t)f.totals.item_bytes);
    WFI_TRY(wfi_settle(call, call->rank == 0 ? reduce_for_all(&f) : WF_OK));
    WFI_TRY(wfi_pool_bytes(call, f.host_totals, f.totals.item_bytes));
    return wfi_settle(call, deliver_result(&f));
}

/* ---- Scan ---- */

static wf_status prepare_scan(fold *f, const wf_scan_args *args) {
    WFI_TRY(wf_check_args(args));
    WFI_TRY(agree_on_condition(f));
    wfi_term_number(f->call, "'reverse'", f->backwards);
    WFI_TRY(wfi_fold_terms(f->call, args, args->op, args->init, &f->args.accumulator));
    return allocate_totals(f, partial_type(f));
}

static wf_status scan_own_items(fold *f, const wf_scan_args *args, bool has_carry) {
    wfi_collective *call = f->call;
    wf_scan_args own = *args;
    if (has_carry) {
        own.init = result_of(f);
        own.accumulator = f->args.accumulator;
        WFI_TRY(reduce_totals(f, ranks_before_this(f), own.init));
    }
    return wf_run(call->context, &own);
}

/* ---- A running sum of reals ----
 *
 * It must not fall from one rank to the next. So a rank's total is the last of its own running sums, the totals are
 * added strictly from the left, and each result is that carry plus the rank's own running sum. */

static bool sums_reals(const fold *f) {
    const wf_kind kind = wf_type_kind(f->args.accumulator);
    return (kind == WF_KIND_F32 || kind == WF_KIND_F64) && strcmp(wf_op_name(f->args.op), "WF_PLUS") == 0;
}

/* An output that keeps only the last of this rank's results, as the fold's result. */
static const wf_iter *last_result_only(fold *f) {
    wf_scope *s = f->call->scope;
    const wf_type *real = f->args.accumulator;
    const struct {
        void *to;
        int64_t left;
    } state = {wfi_item_at(f->totals, f->call->size), f->call->count - 1};
    const wf_type *type = wf_struct(s, "last", (wf_field[]){{"to", wf_pointer(s, real), 0}, {"left", WF_I64, 0}}, 2);
    const wf_op *advance = wf_unary(s, NULL, "advance", WF_I64, "void advance(last *p, int64_t n) { p->left -= n; }");
    const wf_op *write =
        wf_unary(s, NULL, "keep", WF_F64, "void keep(const last *p, double x) { if (!p->left) *p->to = x; }");
    return wf_custom(s, type, &state, advance, NULL, write);
}

static wf_status sum_own_items(fold *f, wf_scan_args own) {
    wfi_collective *call = f->call;
    own.out = last_result_only(f);
    WFI_TRY(wf_run(call->context, &own));
    int64_t total_at = call->size;
    if (own.algorithm == WF_ALGORITHM_EXCLUSIVE_SCAN) { /* which has yet to add the last item */
        wf_reduce_args last = f->args;
        total_at = 0;
        last.in = wf_offset(call->scope, own.in, call->count - 1);
        last.flags = own.flags ? wf_offset(call->scope, own.flags, call->count - 1) : NULL;
        last.init = result_of(f);
        last.out = wfi_slice(call, f->totals, total_at, 1);
        WFI_TRY(wf_reduce(call->context, &last));
    }
    return wfi_download(call, host_total(f, call->rank), f->totals, total_at, 1);
}

/* The sum of `init` and the totals of the ranks that come first, rounded to the accumulator at each step. */
static wf_status find_carry(fold *f, double *carry) {
    wfi_collective *call = f->call;
    const bool narrow = f->totals.item_bytes == sizeof(float);
    union {
        float narrow;
        double wide;
    } term;
    *carry = -0.0; /* +0.0 would change a sum of -0.0 */
    if (f->args.init) {
        WFI_TRY(reduce_totals(f, 0, result_of(f)));
        WFI_TRY(wfi_download(call, &term, f->totals, call->size, 1));
        *carry = narrow ? term.narrow : term.wide;
    }
    for (int turn = 0; turn < ranks_before_this(f); turn++) {
        const int rank = rank_at(f, turn);
        memcpy(&term, host_total(f, rank), (size_t)f->totals.item_bytes);
        if (wfi_count_of(call, rank))
            *carry = narrow ? (float)*carry + term.narrow : *carry + term.wide;
    }
    return WF_OK;
}

static wf_status add_carry(fold *f, wf_scan_args own) {
    wf_scope *s = f->call->scope;
    double carry;
    WFI_TRY(find_carry(f, &carry));
    const wf_op *add = wf_unary(s, f->args.accumulator, "add", f->args.accumulator,
                                f->totals.item_bytes == sizeof(float)
                                    ? "float add(const double *carry, float x) { return (float)*carry + x; }"
                                    : "double add(const double *carry, double x) { return *carry + x; }");
    own.out = wf_output_map(s, own.out, wf_with_state(s, add, WF_F64, &carry));
    return wf_run(f->call->context, &own);
}

static wf_status sum_across(fold *f, wf_scan_args own, bool total_is_needed) {
    wfi_collective *call = f->call;
    own.init = NULL;
    own.accumulator = f->args.accumulator;
    WFI_TRY(wfi_settle(call, total_is_needed && call->count ? sum_own_items(f, own) : WF_OK));
    WFI_TRY(wfi_gather(call, f->host_totals, f->totals.item_bytes));
    return wfi_settle(call, call->count ? add_carry(f, own) : WF_OK);
}

wf_status wfi_scan_across(wfi_collective *call, const void *raw) {
    const wf_scan_args *args = raw;
    fold f = {call,
              .args = {WF_REDUCE, call->stream, .in = args->in, .op = args->op, .init = args->init, .cond = args->cond,
                       .flags = args->flags},
              .backwards = call->options.scans_backwards};
    WFI_TRY(wfi_meet(call, prepare_scan(&f, args)));
    const bool items_below = call->before > 0, items_above = call->before + call->count < call->total;
    const bool has_carry = f.backwards ? items_above : items_below;
    const bool has_followers = f.backwards ? items_below : items_above;
    if (call->size > 1 && sums_reals(&f))
        return sum_across(&f, *args, has_followers);
    WFI_TRY(gather_totals(&f, has_followers));
    return wfi_settle(call, call->count ? scan_own_items(&f, args, has_carry) : WF_OK);
}
