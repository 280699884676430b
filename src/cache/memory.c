/* A hash table under one lock. Holds are taken under the lock but dropped without it, so an entry that is seen unheld
 * under the lock stays unheld. */
#include "cache/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BUCKETS = 1024, MAX_UNHELD = 512 };

struct wfi_cached {
    wfi_digest key;
    wfi_cached *next; /* in its bucket, or among the entries being built */
    uint64_t last_use;
    atomic_long holds;
    void *value;
    void (*destroy)(void *value);
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t build_ended = PTHREAD_COND_INITIALIZER;
static wfi_cached *buckets[BUCKETS], *being_built;
static uint64_t uses;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void drop_lock(void) {
    pthread_mutex_unlock(&lock);
}

/* The threads that were building or waiting do not exist in the child. */
static void restart_in_child(void) {
    being_built = NULL;
    pthread_cond_init(&build_ended, NULL);
    drop_lock();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(take_lock, drop_lock, restart_in_child);
}

static wfi_cached **bucket_of(wfi_digest key) {
    return &buckets[key.low % BUCKETS];
}

/* The link that points at the entry for `key`, or else the NULL that ends the list. */
static wfi_cached **find(wfi_cached **link, wfi_digest key) {
    while (*link && !wfi_digest_equal((*link)->key, key))
        link = &(*link)->next;
    return link;
}

static void push(wfi_cached **list, wfi_cached *entry) {
    entry->next = *list;
    *list = entry;
}

/* Removes and returns the least recently used of the unheld entries, if there are more than `keep`. */
static wfi_cached *take_surplus(int keep) {
    wfi_cached **oldest = NULL;
    int unheld = 0;
    take_lock();
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        for (wfi_cached **link = &buckets[bucket]; *link; link = &(*link)->next) {
            /* Acquire: the last holder's use of the value precedes its destruction. */
            if (atomic_load_explicit(&(*link)->holds, memory_order_acquire))
                continue;
            unheld++;
            if (!oldest || (*link)->last_use < (*oldest)->last_use)
                oldest = link;
        }
    wfi_cached *surplus = oldest && unheld > keep ? *oldest : NULL;
    if (surplus)
        *oldest = surplus->next;
    drop_lock();
    return surplus;
}

static void evict(int keep) {
    for (wfi_cached *entry; (entry = take_surplus(keep));) {
        entry->destroy(entry->value);
        free(entry);
    }
}

/* Entered with the lock, which it drops. */
static wf_status build_entry(wfi_digest key, const wfi_builder *builder, void *request, wfi_cached **result) {
    wfi_cached *entry = malloc(sizeof *entry);
    if (!entry) {
        drop_lock();
        return wfi_out_of_memory();
    }
    *entry = (wfi_cached){.key = key, .holds = 1, .destroy = builder->destroy};
    push(&being_built, entry);
    drop_lock();

    const wf_status status = builder->build(request, &entry->value);

    take_lock();
    wfi_cached **link = find(&being_built, key);
    if (*link == entry) /* not so in a child that the build itself forked */
        *link = entry->next;
    if (status == WF_OK) {
        entry->last_use = ++uses;
        push(bucket_of(key), entry);
    }
    pthread_cond_broadcast(&build_ended);
    drop_lock();

    if (status != WF_OK) {
        free(entry);
        return status;
    }
    evict(MAX_UNHELD);
    *result = entry;
    return WF_OK;
}

wf_status wfi_cache_acquire(wfi_digest key, const wfi_builder *builder, void *request, wfi_cached **entry,
                            bool *built) {
    wfi_cached *found;
    take_lock();
    while (!(found = *find(bucket_of(key), key)) && *find(&being_built, key))
        pthread_cond_wait(&build_ended, &lock);
    *built = !found;
    if (!found)
        return build_entry(key, builder, request, entry);
    atomic_fetch_add_explicit(&found->holds, 1, memory_order_relaxed);
    found->last_use = ++uses;
    drop_lock();
    *entry = found;
    return WF_OK;
}

bool wfi_cache_has(wfi_digest key) {
    take_lock();
    const bool has = *find(bucket_of(key), key) != NULL;
    drop_lock();
    return has;
}

void *wfi_cached_value(const wfi_cached *entry) {
    return entry->value;
}

void wfi_cache_release(wfi_cached *entry) {
    atomic_fetch_sub_explicit(&entry->holds, 1, memory_order_release);
}

void wfi_cache_pin(wfi_cached *entry) {
    atomic_fetch_add_explicit(&entry->holds, 1, memory_order_relaxed);
}

void wf_cache_unload(void) {
    evict(0);
}
