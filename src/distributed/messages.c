/* Moving data between ranks, in pieces that any transport can count. */
#include "distributed/collective.h"

#include <string.h>

wf_status wfi_gather(wfi_collective *call, void *records, int64_t bytes) {
    const wfi_transport *transport = &call->group->transport;
    return transport->gather(transport->user, records, (int)bytes);
}

wf_status wfi_sum(wfi_collective *call, wfi_sum_kind kind, void *words, int64_t count) {
    const wfi_transport *transport = &call->group->transport;
    const int64_t piece = call->group->piece_bytes / (int64_t)sizeof(int64_t);
    for (int64_t done = 0; done < count; done += piece)
        WFI_TRY(transport->sum(transport->user, kind, (int64_t *)words + done, (int)wfi_min(piece, count - done)));
    if (kind == WFI_SUM_LOWER_RANKS && call->rank == 0)
        memset(words, 0, (size_t)count * sizeof(int64_t));
    return WF_OK;
}

wf_status wfi_pool_bytes(wfi_collective *call, void *data, int64_t bytes) {
    const int64_t words = wfi_divide_up(bytes, sizeof(int64_t));
    memset((char *)data + bytes, 0, (size_t)words * sizeof(int64_t) - (size_t)bytes);
    return wfi_sum(call, WFI_SUM_INTEGERS, data, words);
}

/* In step s every rank sends to the one s above it, so each has one peer in each direction at a time. */
static int rank_above(const wfi_collective *call, int step) {
    return (call->rank + step + call->size) % call->size;
}

wf_status wfi_announce(wfi_collective *call, const wfi_span *sent, wfi_span *received) {
    const wfi_transport *transport = &call->group->transport;
    received[call->rank].length = sent[call->rank].length;
    for (int step = 1; step < call->size; step++) {
        const int to = rank_above(call, step), from = rank_above(call, -step);
        int64_t length = sent[to].length;
        WFI_TRY(transport->send_receive(transport->user, (wfi_message){to, &length, sizeof length},
                                        (wfi_message){from, &received[from].length, sizeof length}));
    }
    return WF_OK;
}

/* One direction of a step. */
typedef struct flow {
    int peer;
    char *data;
    int64_t bytes, piece_bytes;
    char *pinned; /* two pieces, used in turn; NULL unless it is staged */
} flow;

typedef enum direction { OUTGOING, INCOMING } direction;

static flow flow_of(const wfi_collective *call, direction way, int peer, wfi_column column, const wfi_span *spans) {
    flow made = {.peer = peer,
                 .data = wfi_item_at(column, spans[peer].first),
                 .bytes = spans[peer].length * column.item_bytes,
                 .piece_bytes = call->group->piece_bytes};
    if (wfi_is_staged(call))
        made.pinned = call->group->pinned;
    if (made.pinned && way == INCOMING)
        made.pinned += 2 * made.piece_bytes;
    return made;
}

static wfi_message on_device(const flow *f, int64_t piece) {
    const int64_t first = piece * f->piece_bytes;
    if (piece < 0 || first >= f->bytes)
        return (wfi_message){.peer = WFI_NOBODY};
    return (wfi_message){f->peer, f->data + first, (int)wfi_min(f->piece_bytes, f->bytes - first)};
}

static wfi_message on_wire(const flow *f, int64_t piece) {
    wfi_message message = on_device(f, piece);
    if (f->pinned && message.bytes)
        message.data = f->pinned + piece % 2 * f->piece_bytes;
    return message;
}

static wf_status copy_message(wfi_collective *call, wfi_message to, wfi_message from) {
    return wf_copy(call->context, to.data, from.data, (size_t)from.bytes, call->stream);
}

/* While a piece travels, the next one to send is copied from the GPU, and the one received before is copied to it. */
static wf_status stage_around(wfi_collective *call, const flow *out, const flow *in, int64_t piece) {
    WFI_TRY(wf_wait(call->context, call->stream));
    WFI_TRY(copy_message(call, on_wire(out, piece + 1), on_device(out, piece + 1)));
    return copy_message(call, on_device(in, piece - 1), on_wire(in, piece - 1));
}

/* After a `local` failure the messages still go, since the peers wait for them. */
static wf_status run_step(wfi_collective *call, flow out, flow in, wf_status *local) {
    const wfi_transport *transport = &call->group->transport;
    const int64_t pieces = wfi_divide_up(wfi_max(out.bytes, in.bytes), out.piece_bytes);
    if (!pieces)
        return WF_OK;
    for (int64_t piece = -1; piece <= pieces; piece++) { /* staging begins a turn early, and ends a turn late */
        if (out.pinned && *local == WF_OK)
            *local = stage_around(call, &out, &in, piece);
        if (piece >= 0 && piece < pieces)
            WFI_TRY(transport->send_receive(transport->user, on_wire(&out, piece), on_wire(&in, piece)));
    }
    return WF_OK;
}

wf_status wfi_exchange(wfi_collective *call, wfi_column from, const wfi_span *sent, wfi_column to,
                       const wfi_span *received) {
    wf_status local = WF_OK;
    char *own = wfi_item_at(from, sent[call->rank].first), *place = wfi_item_at(to, received[call->rank].first);
    if (own != place)
        local = wf_copy(call->context, place, own, (size_t)(sent[call->rank].length * from.item_bytes), call->stream);
    for (int step = 1; step < call->size; step++) {
        const flow out = flow_of(call, OUTGOING, rank_above(call, step), from, sent);
        const flow in = flow_of(call, INCOMING, rank_above(call, -step), to, received);
        WFI_TRY(run_step(call, out, in, &local));
    }
    return wfi_settle(call, local);
}
