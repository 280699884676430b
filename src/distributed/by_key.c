/* Reduce by key. Each rank reduces its own runs, without `init`. If its first run continues one from a lower rank, it
 * gives up that total, which joins the last run of the rank where it began. A pass over the totals adds `init`. */
#include "distributed/fold.h"

/* What a rank tells the others. */
typedef struct head {
    int64_t runs;
    int64_t continues; /* 1 if its first run continues one of a lower rank, else 0 */
    char total[];      /* of the first run */
} head;

enum { PREVIOUS_KEY, FIRST_KEY, LAST_KEY, EDGE_KEYS };

typedef struct by_key {
    wfi_collective *call;
    wf_reduce_by_key_args args; /* with the accumulator filled in */
    wfi_column totals, names;   /* of the runs; the totals have room for one from each higher rank */
    wfi_column edges, tally;
    char *last_keys, *heads;
    int64_t head_bytes;
} by_key;

static head *head_of(const by_key *b, int rank) {
    return (head *)(b->heads + rank * b->head_bytes);
}

static wf_status prepare(by_key *b) {
    wfi_collective *call = b->call;
    const wf_reduce_by_key_args args = b->args;
    WFI_TRY(wf_check_args(&args));
    WFI_TRY(wfi_fold_terms(call, &args, args.op, args.init, &b->args.accumulator));
    const wf_type *key = wf_iter_type(args.keys);
    wfi_term_type(call, "the type of 'keys'", key);
    wfi_term_op(call, "'equal'", args.equal);
    WFI_TRY(wfi_new_column(call, key, EDGE_KEYS, &b->edges));
    WFI_TRY(wfi_new_column(call, WF_I64, 1, &b->tally));
    const wf_type *partial = wf_partial_type(call->scope, args.op, b->args.accumulator);
    WFI_TRY(wf_check(partial));
    WFI_TRY(wfi_new_column(call, partial, call->count + call->size, &b->totals));
    WFI_TRY(wfi_new_column(call, args.out_keys ? key : NULL, call->count, &b->names));
    b->head_bytes = (int64_t)sizeof(head) + wfi_round_up(b->totals.item_bytes, _Alignof(head));
    WFI_TRY(wfi_new_host(call, call->size * b->head_bytes, &b->heads));
    return wfi_new_host(call, call->size * b->edges.item_bytes, &b->last_keys);
}

static wf_status copy_edge(by_key *b, int64_t position, int edge) {
    wf_scope *scope = b->call->scope;
    return wfi_copy_items(b->call, wf_take(scope, wf_offset(scope, b->args.keys, position), 1),
                          wfi_slice(b->call, b->edges, edge, 1));
}

static wf_status reduce_own_runs(by_key *b) {
    wfi_collective *call = b->call;
    wf_reduce_by_key_args own = b->args;
    own.init = NULL;
    own.out = wfi_slice(call, b->totals, 0, call->count);
    own.out_keys = wfi_slice(call, b->names, 0, call->count);
    own.out_count = wfi_slice(call, b->tally, 0, 1);
    WFI_TRY(wf_reduce_by_key(call->context, &own));
    WFI_TRY(copy_edge(b, 0, FIRST_KEY));
    WFI_TRY(copy_edge(b, call->count - 1, LAST_KEY));
    WFI_TRY(wfi_download(call, &head_of(b, call->rank)->runs, b->tally, 0, 1));
    WFI_TRY(wfi_download(call, head_of(b, call->rank)->total, b->totals, 0, 1));
    return wfi_download(call, b->last_keys + call->rank * b->edges.item_bytes, b->edges, LAST_KEY, 1);
}

static wf_status compare_with_previous(by_key *b) {
    wfi_collective *call = b->call;
    int previous = call->rank - 1;
    while (!wfi_count_of(call, previous))
        previous--;
    WFI_TRY(wfi_upload(call, b->edges, PREVIOUS_KEY, b->last_keys + previous * b->edges.item_bytes, 1));
    WFI_TRY(wf_unique(call->context,
                      &(wf_unique_args){WF_UNIQUE, call->stream, .in = wfi_slice(call, b->edges, PREVIOUS_KEY, 2),
                                        .out_count = wfi_slice(call, b->tally, 0, 1), .equal = b->args.equal}));
    int64_t runs;
    WFI_TRY(wfi_download(call, &runs, b->tally, 0, 1));
    head_of(b, call->rank)->continues = runs == 1;
    return WF_OK;
}

/* Appends the totals that continue this rank's last run. */
static wf_status append_continuations(by_key *b, int64_t *end) {
    for (int rank = b->call->rank + 1; rank < b->call->size; rank++) {
        const head *next = head_of(b, rank);
        if (next->continues)
            WFI_TRY(wfi_upload(b->call, b->totals, (*end)++, next->total, 1));
        if (next->runs > next->continues) /* a run begins on that rank */
            break;
    }
    return WF_OK;
}

static wf_status deliver(by_key *b) {
    wfi_collective *call = b->call;
    const head *own = head_of(b, call->rank);
    const int64_t first = own->continues, runs = own->runs - first;
    int64_t end = own->runs;
    if (runs)
        WFI_TRY(append_continuations(b, &end));
    wf_reduce_by_key_args joined = b->args;
    joined.in = wfi_slice(call, b->totals, first, end - first);
    /* The keys 0, 1, ..., runs - 1, runs - 1, ... join the continuations to the last run. */
    const wf_iter *numbers = wf_counting(call->scope, WF_I64, NULL, NULL);
    const wf_iter *last = wf_constant(call->scope, WF_I64, &(int64_t){runs - 1});
    joined.keys = wf_map(call->scope, wf_zip2(call->scope, numbers, last), wf_builtin(WF_MINIMUM));
    joined.equal = NULL;
    joined.out_keys = NULL;
    WFI_TRY(wf_reduce_by_key(call->context, &joined));
    const wf_iter *out_keys = b->args.out_keys;
    if (!out_keys)
        return WF_OK;
    if (runs > wf_iter_length(out_keys) && !b->args.truncate) {
        wf_set_last_failure((wf_failure){WF_FAULT_NO_ROOM, WF_ALGORITHM_REDUCE_BY_KEY, .value = runs});
        return wfi_pass_on(WF_ERROR_DATA, "reduce_by_key: {'out_keys'} is too short: the result has %ld items", runs);
    }
    return wfi_copy_items(call, wfi_slice(call, b->names, first, wfi_min(runs, wf_iter_length(out_keys))), out_keys);
}

wf_status wfi_reduce_by_key_across(wfi_collective *call, const void *raw) {
    by_key b = {call, .args = *(const wf_reduce_by_key_args *)raw};
    WFI_TRY(wfi_meet(call, prepare(&b)));
    WFI_TRY(wfi_settle(call, call->count ? reduce_own_runs(&b) : WF_OK));
    WFI_TRY(wfi_gather(call, b.last_keys, b.edges.item_bytes));
    WFI_TRY(wfi_settle(call, call->count && call->before ? compare_with_previous(&b) : WF_OK));
    WFI_TRY(wfi_gather(call, b.heads, b.head_bytes));
    return wfi_settle(call, deliver(&b));
}
