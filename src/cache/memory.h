/* The process's loaded programs: each built once however many threads ask, and bounded in number. */
#pragma once
#include "support/error.h"
#include "support/hash.h"

typedef struct wfi_cached wfi_cached;

typedef struct wfi_builder {
    wf_status (*build)(void *request, void **value); /* runs without the cache's lock */
    void (*destroy)(void *value);                    /* likewise; may wait for the device */
} wfi_builder;

/* Holds the entry for `key`, building it if need be; `built` says whether this call did. Threads that ask meanwhile
 * wait. A failure is not remembered. Only after a build are old entries that nobody holds destroyed. */
wf_status wfi_cache_acquire(wfi_digest key, const wfi_builder *builder, void *request, wfi_cached **entry, bool *built);
/* Only a hint, since another thread may change the answer. */
bool wfi_cache_has(wfi_digest key);
void *wfi_cached_value(const wfi_cached *entry);
/* Never destroys, so never waits. */
void wfi_cache_release(wfi_cached *entry);
/* Keeps a held entry for the life of the process. */
void wfi_cache_pin(wfi_cached *entry);
