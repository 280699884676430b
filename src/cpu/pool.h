/* The process's worker threads. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { WFI_MAX_THREADS = 1024, WFI_CACHE_LINE = 128 };

/* Calls `work` on this thread and on at most `threads - 1` idle workers, in this thread's floating-point environment,
 * and returns when all of those calls have. Workers may come late or never, so `work` draws tasks from a supply until
 * none is left. It may itself use the pool. */
void wfi_pool_share(int threads, void (*work)(void *argument), void *argument);

/* Calls `task` once for each index below `tasks`, through wfi_pool_share. Each thread starts on a share of its own, the
 * same as in its last call if it can, so that it finds that part of an array in its cache. */
void wfi_pool_for(int threads, int64_t tasks, void (*task)(void *argument, int64_t index), void *argument);

/* The first of `count` things in one of so many even `shares`. */
static inline int64_t wfi_share_begins(int64_t count, int64_t shares, int64_t share) {
    return count / shares * share + count % shares * share / shares;
}

/* A short busy wait. Start from a zeroed one. */
typedef struct wfi_spin {
    unsigned polls;
    double deadline;
} wfi_spin;

/* Pauses between two polls; false once the wait has lasted long enough to be worth a sleep. */
bool wfi_keep_spinning(wfi_spin *spin);
