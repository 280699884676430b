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

/* Something that every rank must give alike. It is one word, so that a greeting stays a small message. */
typedef union wfi_term {
    int64_t value; /* a number or a hash */
    struct {
        uint32_t name, source; /* hashes; the second is 0 where there is no source to compare */
    } op;
} wfi_term;

typedef enum wfi_term_kind { WFI_NUMBER_TERM, WFI_HASH_TERM, WFI_OPERATOR_TERM } wfi_term_kind;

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
    int64_t before, total; /* the items of the lower ranks, and of all ranks; set by wfi_meet */

    wfi_greeting greeting;
    int term_count;
    struct {
        const char *name;
        wfi_term_kind kind;
    } term_labels[WFI_MAX_TERMS];

    size_t small_bytes_used;
    int large_buffer_count, host_buffer_count;
    void *host_buffers[WFI_MAX_BUFFERS];
} wfi_collective;

/* ---- The algorithms. `raw` is a copy of the arguments, with all the fields of this version's struct. ---- */

wf_status wfi_reduce_across(wfi_collective *call, const void *raw);
wf_status wfi_scan_across(wfi_collective *call, const void *raw);
wf_status wfi_sort_across(wfi_collective *call, const void *raw);
wf_status wfi_histogram_across(wfi_collective *call, const void *raw);
wf_status wfi_top_k_across(wfi_collective *call, const void *raw);
wf_status wfi_reduce_by_key_across(wfi_collective *call, const void *raw);

/* ---- agreement.c: collective ---- */

wf_status wfi_greet(wfi_collective *call, wf_status status);

/* Always gives `shared`, which is a failure whenever `own` is. Written so that static analysis sees that too. */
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
/* Merges the ranks' `data` by adding it, so each byte must be zero on all ranks but one. It has room for whole words.
 */
wf_status wfi_pool_bytes(wfi_collective *call, void *data, int64_t bytes);

typedef struct wfi_span {
    int64_t first, length;
} wfi_span;

/* Tells each rank r the length of sent[r]. What rank r tells this one goes to received[r].length. */
wf_status wfi_announce(wfi_collective *call, const wfi_span *sent, wfi_span *received);
/* For each rank r, this one too: sends r the span sent[r] of `from`, and receives the span received[r] of `to` from it.
 * A transport knows no streams, so call wfi_settle first. This ends with one. */
wf_status wfi_exchange(wfi_collective *call, wfi_column from, const wfi_span *sent, wfi_column to,
                       const wfi_span *received);

static inline bool wfi_is_on_cpu(const wfi_collective *call) {
    return wf_context_ordinal(call->context) < 0;
}

/* Whether messages pass through pinned memory, because the transport cannot take the GPU's. */
static inline bool wfi_is_staged(const wfi_collective *call) {
    return !wfi_is_on_cpu(call) && !call->group->transport.takes_device_memory;
}
