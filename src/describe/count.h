#pragma once
#include "warpfold.h"

#include <stdbool.h>

/* How many items there are: `capacity`, or clamp(*address - skipped, 0, capacity) if there is an address. */
typedef struct wfi_count {
    int64_t capacity;
    const void *address; /* in device memory */
    int64_t skipped;
    wf_kind kind; /* of *address */
} wfi_count;

static inline bool wfi_same_counter(const wfi_count *a, const wfi_count *b) {
    return a->address == b->address && a->skipped == b->skipped && a->kind == b->kind;
}

/* The count itself, where the host can read `address`. */
int64_t wfi_read_count(const wfi_count *count);
