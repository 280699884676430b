/* Each rank's own top k are candidates, and every rank picks the top k of those. Candidates lie in rank order, and
 * a rank's equal candidates in their input order, so the lower position still wins a tie. */
#include "distributed/collective.h"

typedef struct top_k {
    wfi_collective *call;
    const wf_top_k_args *args;
    int64_t candidates;
    wfi_column items, positions; /* of the candidates */
    wfi_column picks;            /* positions in the input of a local top k */
    wfi_span *sent, *received;
} top_k;

static wf_status prepare(top_k *t) {
    wfi_collective *call = t->call;
    wf_top_k_args own = *t->args;
    own.k = wfi_min(own.k, call->count);
    WFI_TRY(wf_check_args(&own));
    wfi_term_number(call, "'k'", t->args->k);
    wfi_term_number(call, "'smallest'", own.smallest != 0);
    wfi_term_type(call, "the type of 'in'", wf_iter_type(own.in));
    wfi_term_op(call, "'key'", own.key);
    return WF_OK;
}

static wf_status allocate(top_k *t) {
    wfi_collective *call = t->call;
    WFI_TRY(wfi_new_host(call, call->size * (int64_t)sizeof(wfi_span), &t->sent));
    WFI_TRY(wfi_new_host(call, call->size * (int64_t)sizeof(wfi_span), &t->received));
    for (int rank = 0; rank < call->size; rank++) {
        t->received[rank] = (wfi_span){t->candidates, wfi_min(t->args->k, wfi_count_of(call, rank))};
        t->candidates += t->received[rank].length;
    }
    for (int rank = 0; rank < call->size; rank++)
        t->sent[rank] = t->received[call->rank];
    WFI_TRY(wfi_new_column(call, wf_iter_type(t->args->in), t->candidates, &t->items));
    WFI_TRY(wfi_new_column(call, WF_I64, t->candidates, &t->positions));
    WFI_TRY(wfi_new_column(call, WF_I64, t->args->k, &t->picks));
    return wfi_prepare_exchange(call);
}

/* Items, and their positions in the whole sequence. */
typedef struct placed_items {
    const wf_iter *items, *positions;
} placed_items;

static placed_items candidates_in(top_k *t, wfi_span span) {
    return (placed_items){wfi_slice(t->call, t->items, span.first, span.length),
                          wfi_slice(t->call, t->positions, span.first, span.length)};
}

/* A local top `k`. Either member of `to` may be NULL. */
static wf_status pick(top_k *t, int64_t k, placed_items from, placed_items to) {
    wf_top_k_args local = *t->args;
    local.k = k;
    local.in = from.items;
    local.out = to.items;
    local.out_index = wfi_slice(t->call, t->picks, 0, k);
    WFI_TRY(wf_top_k(t->call->context, &local));
    if (!to.positions)
        return WF_OK;
    return wfi_copy_items(t->call, wf_permutation(t->call->scope, from.positions, local.out_index), to.positions);
}

static wf_status nominate(top_k *t) {
    wfi_collective *call = t->call;
    wf_top_k_args whole = *t->args;
    whole.in = wfi_placeholder(call, wf_iter_type(whole.in), call->total);
    WFI_TRY(wf_check_args(&whole));
    WFI_TRY(allocate(t));
    const wfi_span own = t->received[call->rank];
    const placed_items input = {t->args->in, wf_counting(call->scope, WF_I64, &call->before, NULL)};
    return pick(t, own.length, input, candidates_in(t, own));
}

wf_status wfi_top_k_across(wfi_collective *call, const void *raw) {
    top_k t = {call, .args = raw};
    WFI_TRY(wfi_meet(call, prepare(&t)));
    WFI_TRY(wfi_settle(call, nominate(&t)));
    WFI_TRY(wfi_exchange(call, t.items, t.sent, t.items, t.received));
    WFI_TRY(wfi_exchange(call, t.positions, t.sent, t.positions, t.received));
    const placed_items all = candidates_in(&t, (wfi_span){0, t.candidates}), out = {t.args->out, t.args->out_index};
    return wfi_settle(call, pick(&t, t.args->k, all, out));
}
