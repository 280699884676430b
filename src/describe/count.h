#pragma once
#include "warpfold.h"

/* How many items there are: `capacity`, or clamp(*address - skipped, 0, capacity) if there is an address. */
typedef struct wfi_count {
    int64_t capacity;
    const void *address; /* in device memory */
    int64_t skipped;
    wf_kind kind; /* of *address */
} wfi_count;
