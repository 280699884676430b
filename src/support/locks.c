#include "support/locks.h"

#include <pthread.h>
#include <time.h>

static pthread_rwlock_t locks[WFI_LOCKS] = {[0 ... WFI_LOCKS - 1] = PTHREAD_RWLOCK_INITIALIZER};

void wfi_lock(wfi_lock_name name) {
    pthread_rwlock_wrlock(&locks[name]);
}

void wfi_lock_shared(wfi_lock_name name) {
    pthread_rwlock_rdlock(&locks[name]);
}

void wfi_unlock(wfi_lock_name name) {
    pthread_rwlock_unlock(&locks[name]);
}

void wfi_outwait(wfi_lock_name name, int seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    if (pthread_rwlock_timedwrlock(&locks[name], &deadline) == 0)
        wfi_unlock(name);
}

static void before_fork(void) {
    wfi_lock(WFI_LOADER_LOCK);
    wfi_lock(WFI_SETTINGS_LOCK);
}

static void after_fork(void) {
    wfi_unlock(WFI_SETTINGS_LOCK);
    wfi_unlock(WFI_LOADER_LOCK);
}

/* Unlocking is not enough: glibc knows a writer by its thread's number, and other threads may have held the rest. */
static void after_fork_in_child(void) {
    after_fork();
    for (int i = 0; i < WFI_LOCKS; i++)
        pthread_rwlock_init(&locks[i], NULL);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
