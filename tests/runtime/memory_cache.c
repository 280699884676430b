/* The memory cache on its own, holding counters in place of kernels. */
#include "cache/memory.h"
#include "fixture.h"
#include "support/process.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

enum { CAPACITY = 512, THREADS = 8 };

typedef struct item {
    atomic_int builds, destructions;
    atomic_int failures_left;
    sem_t *started, *may_finish; /* if set, a build posts the first and waits for the second */
} item;

static wf_status build_item(void *request, void **value) {
    item *wanted = request;
    wanted->builds++;
    if (wanted->started) {
        sem_post(wanted->started);
        sem_wait(wanted->may_finish);
    }
    *value = wanted;
    return wanted->failures_left-- > 0 ? wfi_fail(WF_ERROR_COMPILE, "as planned") : WF_OK;
}

static void destroy_item(void *value) {
    ((item *)value)->destructions++;
}

static wf_status try_acquire(item *wanted, wfi_cached **entry, bool *built) {
    static const wfi_builder builder = {build_item, destroy_item};
    const uintptr_t address = (uintptr_t)wanted;
    return wfi_cache_acquire(wfi_hash((wfi_digest){0}, &address, sizeof address), &builder, wanted, entry, built);
}

static wfi_cached *acquire(item *wanted) {
    wfi_cached *entry;
    bool built;
    CHECK_OK(try_acquire(wanted, &entry, &built));
    CHECK(wfi_cached_value(entry) == wanted);
    return entry;
}

static void *use(void *wanted) {
    wfi_cache_release(acquire(wanted));
    return NULL;
}

static void unload(void *unused) {
    (void)unused;
    wf_cache_unload();
}

/* The cache starts empty, and forgets the items before they are freed. */
static item *new_items(int count) {
    item *items = test_alloc((size_t)count * sizeof *items);
    wf_cache_unload();
    test_defer(unload, NULL);
    return items;
}

/* Returns once another thread is in the middle of building `slow`. */
static pthread_t start_slow_build(item *slow) {
    pthread_t thread;
    slow->started = test_alloc(sizeof(sem_t));
    slow->may_finish = test_alloc(sizeof(sem_t));
    sem_init(slow->started, 0, 0);
    sem_init(slow->may_finish, 0, 0);
    CHECK_INT(pthread_create(&thread, NULL, use, slow), 0);
    sem_wait(slow->started);
    return thread;
}

TEST(says_who_built) {
    item *one = new_items(1);
    for (int round = 0; round < 2; round++) {
        wfi_cached *entry;
        bool built;
        CHECK_OK(try_acquire(one, &entry, &built));
        wfi_cache_release(entry);
        CHECK_INT(built, round == 0);
    }
    CHECK_INT(one->builds, 1);
}

TEST(forgets_a_failure) {
    item *one = new_items(1);
    one->failures_left = 1;
    wfi_cached *entry;
    bool built;
    CHECK_FAILS(try_acquire(one, &entry, &built), WF_ERROR_COMPILE, "as planned");
    use(one);
    wf_cache_unload();
    CHECK_INT(one->builds, 2);
    CHECK_INT(one->destructions, 1);
}

TEST(a_build_holds_up_only_those_who_want_it) {
    item *items = new_items(2), *slow = &items[0], *other = &items[1];
    pthread_t threads[THREADS] = {start_slow_build(slow)};
    for (int i = 1; i < THREADS; i++)
        CHECK_INT(pthread_create(&threads[i], NULL, use, slow), 0);
    use(other);
    wf_cache_unload();
    for (int i = 0; i < THREADS; i++)
        sem_post(slow->may_finish);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK_INT(slow->builds, 1);
    CHECK_INT(slow->destructions, 0);
    CHECK_INT(other->destructions, 1);
}

TEST(evicts_the_least_recently_used) {
    const int extra = 10;
    item *items = new_items(CAPACITY + 1 + extra);
    for (int i = 0; i < CAPACITY + 1 + extra; i++) {
        use(&items[i]);
        use(&items[0]);
    }
    for (int i = 0; i < CAPACITY + 1 + extra; i++) {
        test_note("item %d", i);
        CHECK_INT(items[i].builds, 1);
        CHECK_INT(items[i].destructions, i >= 1 && i <= extra);
    }
}

TEST(keeps_held_and_pinned_entries) {
    static item pinned;
    item *items = new_items(2 * CAPACITY);
    wfi_cached *held = acquire(&items[0]), *entry = acquire(&pinned);
    wfi_cache_pin(entry);
    wfi_cache_release(entry);
    for (int i = 1; i < 2 * CAPACITY; i++)
        use(&items[i]);
    wf_cache_unload();
    wfi_cache_release(held);
    CHECK_INT(items[0].destructions, 0);
    wf_cache_unload();
    for (int i = 0; i < 2 * CAPACITY; i++)
        CHECK_INT(items[i].destructions, 1);
    CHECK_INT(pinned.destructions, 0);
}

enum { CHURNED_ITEMS = 5 };

static void *churn(void *items) {
    for (int round = 0; round < 2000; round++) {
        item *wanted = (item *)items + round % CHURNED_ITEMS;
        wfi_cached *entry = acquire(wanted);
        if (round % 16 == 0)
            wf_cache_unload();
        const int destructions = wanted->destructions;
        CHECK(wanted->builds > destructions);
        wfi_cache_release(entry);
    }
    return NULL;
}

TEST(unloading_races_with_use) {
    item *items = new_items(CHURNED_ITEMS);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_INT(pthread_create(&threads[i], NULL, churn, items), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    wf_cache_unload();
    for (int i = 0; i < CHURNED_ITEMS; i++)
        CHECK_INT(items[i].destructions, items[i].builds);
}

TEST(a_forked_child_does_not_wait_for_its_parents_build) {
    item *items = new_items(2), *slow = &items[0], *ready = &items[1];
    use(ready);
    const pthread_t builder = start_slow_build(slow);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60); /* turns a hang into a failure */
        slow->started = NULL;
        use(slow);
        use(ready);
        _exit(slow->builds == 2 && ready->builds == 1 ? 0 : 1);
    }
    sem_post(slow->may_finish);
    pthread_join(builder, NULL);
    CHECK_INT(wait_for(child), 0);
    CHECK_INT(slow->builds, 1);
}
