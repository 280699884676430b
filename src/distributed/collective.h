/* One call of a distributed algorithm, on one rank.
 *
 * No rank may leave while others go on. So an algorithm alternates local steps, which may fail on one rank alone, with
 * collective ones, which fail on all or none. It passes the status of each local step to wfi_meet or wfi_settle, and
 * returns early only with the status of a collective step. */
#pragma once
#include "distributed/distributed.h"
#include "support/error.h"
#include "support/numbers.h"

enum { WFI_MAX_TERMS = 10 };

/* Something that every rank must give alike. */
typedef struct wfi_term {
    int64_t value;  /* a number, or a hash; for an operator, that of its name */
    int64_t source; /* the hash of an operator's source, or 0 where there is none to compare */
} wfi_term;

/* What a rank tells the others as a call begins. */
typedef struct wfi_greeting {
    int64_t failed, count;
    int64_t algorithm; /* 0 for wfi_group_meet */
    wfi_term terms[WFI_MAX_TERMS];
} wfi_greeting;

typedef struct wfi_collective {
    wfi_group *group;
    wfi_group_options options;
    int rank, size;
    wf_context *context;
    void *stream;
    wf_scope *scope;
    int64_t count;         /* of this rank's items */
    int64_t before, total; /* those of the lower ranks and of all, after wfi_meet */

    wfi_greeting greeting;
    int term_count;
    struct {
        const char *name;
        bool is_number; /* rather than a hash, so a message may show it */
    } term_labels[WFI_MAX_TERMS];

    size_t small_bytes_used;
    int large_buffer_count, host_buffer_count;
    void *host_buffers[WFI_MAX_BUFFERS];
} wfi_collective;

/* ---- The algorithms. `opened` is the status of the first local step, which copied the arguments. ---- */

wf_status wfi_reduce_across(wfi_collective *call, const void *raw, wf_status opened);
wf_status wfi_scan_across(wfi_collective *call, const void *raw, wf_status opened);
wf_status wfi_sort_across(wfi_collective *call, const void *raw, wf_status opened);
wf_status wfi_histogram_across(wfi_collective *call, const void *raw, wf_status opened);
wf_status wfi_top_k_across(wfi_collective *call, const void *raw, wf_status opened);
wf_status wfi_reduce_by_key_across(wfi_collective *call, const void *raw, wf_status opened);

/* ---- agreement.c: collective ---- */

wf_status wfi_greet(wfi_collective *call, wf_status status);

/* `shared` is a failure whenever `own` is, which this lets static analysis see. */
static inline wf_status wfi_either(wf_status shared, wf_status own) {
    return shared != WF_OK ? shared : own;
}

/* The first collective step: agrees on the status and the terms, and learns the counts. */
static inline wf_status wfi_meet(wfi_collective *call, wf_status status) {
    return wfi_either(wfi_greet(call, status), status);
}

/* Waits for the stream, and agrees on the status. */
static inline wf_status wfi_settle(wfi_collective *call, wf_status status) {
    const wf_status own = status == WF_OK ? wf_wait(call->context, call->stream) : status;
    return wfi_either(wfi_agree(&call->group->transport, own), own);
}

static inline int64_t wfi_count_of(const wfi_collective *call, int rank) {
    return call->group->greetings[rank].count;
}

/* ---- terms.c: local. Each adds a term; `name` is for the message. ---- */

void wfi_term_number(wfi_collective *call, const char *name, int64_t number);
void wfi_term_hash(wfi_collective *call, const char *name, uint64_t hash);
/* These three take NULL for an argument that is absent. */
void wfi_term_type(wfi_collective *call, const char *name, const wf_type *type);
void wfi_term_op(wfi_collective *call, const char *name, const wf_op *op);
/* The first `count` items, as `type`. Waits. */
wf_status wfi_term_values(wfi_collective *call, const char *name, const wf_iter *values, const wf_type *type,
                          int64_t count);
/* Whether the bytes of one type are the same values as the other, whatever their names. */
bool wfi_same_layout(const wf_type *a, const wf_type *b);

/* ---- buffers.c: local. Memory lasts until the call ends. ---- */

/* A dense array on the device. */
typedef struct wfi_column {
    char *data;
    const wf_type *type; /* NULL for a column that is absent */
    int64_t item_bytes;
} wfi_column;

static inline char *wfi_item_at(wfi_column column, int64_t position) {
    return position ? column.data + position * column.item_bytes : column.data;
}

wf_status wfi_new_column(wfi_collective *call, const wf_type *type, int64_t length, wfi_column *column);
/* Zeroed, and rounded up to whole words. `pointer` is the address of any pointer. */
wf_status wfi_new_host(wfi_collective *call, int64_t bytes, void *pointer);
/* NULL for an absent column. */
const wf_iter *wfi_slice(wfi_collective *call, wfi_column column, int64_t first, int64_t length);
/* Stands for the items of other ranks in wf_check_args, and must not be read. */
const wf_iter *wfi_placeholder(wfi_collective *call, const wf_type *type, int64_t length);
/* Both wait, so the host's memory is free to use afterwards. */
wf_status wfi_upload(wfi_collective *call, wfi_column to, int64_t first, const void *from, int64_t length);
wf_status wfi_download(wfi_collective *call, void *to, wfi_column from, int64_t first, int64_t length);
wf_status wfi_copy_items(wfi_collective *call, const wf_iter *in, const wf_iter *out);
/* Needed before wfi_exchange. */
wf_status wfi_prepare_exchange(wfi_collective *call);
void wfi_release_buffers(wfi_collective *call);
void wfi_release_kept(wfi_group *group);

/* ---- messages.c: collective ---- */

wf_status wfi_gather(wfi_collective *call, void *records, int64_t bytes);
wf_status wfi_sum(wfi_collective *call, wfi_sum_kind kind, void *words, int64_t count);
/* Gives every rank each byte from the one rank where it is not zero. `data` has room for whole words. */
wf_status wfi_pool_bytes(wfi_collective *call, void *data, int64_t bytes);

typedef struct wfi_span {
    int64_t first, length;
} wfi_span;

/* Sets the length of each of `received` to that of the span which that rank sends here. */
wf_status wfi_announce(wfi_collective *call, const wfi_span *sent, wfi_span *received);
/* Sends each rank a span of one column, and receives a span of the other from each, this rank too. A transport knows
 * no streams, so the call must be settled before; it is again afterwards. */
wf_status wfi_exchange(wfi_collective *call, wfi_column from, const wfi_span *sent, wfi_column to,
                       const wfi_span *received);

/* Whether messages go through two pieces of pinned memory in each direction. */
static inline bool wfi_is_staged(const wfi_collective *call) {
    return wf_context_architecture(call->context) && !call->group->transport.takes_device_memory;
}
