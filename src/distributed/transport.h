/* All that the distributed algorithms need of a network. Each function blocks, and sets the last error if it fails. */
#pragma once
#include "warpfold.h"

#include <stdbool.h>

enum { WFI_NOBODY = -1 };

/* One side of a send and receive, which is left out if the peer is WFI_NOBODY. */
typedef struct wfi_message {
    int peer;
    void *data;
    int bytes;
} wfi_message;

/* Words have 64 bits. Integers wrap. */
typedef enum wfi_sum_kind {
    WFI_SUM_INTEGERS,
    WFI_SUM_REALS,
    WFI_SUM_LOWER_RANKS /* of integers; rank 0 may get anything */
} wfi_sum_kind;

typedef struct wfi_transport {
    int rank, size;
    bool takes_device_memory; /* in send_receive; everything else is in host memory */
    void *user;
    /* In place: `records` has `bytes` for each rank, and this rank's are filled in. */
    wf_status (*gather)(void *user, void *records, int bytes);
    /* In place, word by word, over the ranks. */
    wf_status (*sum)(void *user, wfi_sum_kind kind, void *words, int count);
    wf_status (*send_receive)(void *user, wfi_message sent, wfi_message received);
} wfi_transport;
