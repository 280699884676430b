#include "support/locks.h"

#include <pthread.h>

static pthread_mutex_t locks[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

void wfi_lock(wfi_lock_name name) {
    pthread_mutex_lock(&locks[name]);
}

void wfi_unlock(wfi_lock_name name) {
    pthread_mutex_unlock(&locks[name]);
}

static void before_fork(void) {
    wfi_lock(WFI_LOADER_LOCK);
    wfi_lock(WFI_SETTINGS_LOCK);
}

static void after_fork(void) {
    wfi_unlock(WFI_SETTINGS_LOCK);
    wfi_unlock(WFI_LOADER_LOCK);
}

static void after_fork_in_child(void) {
    pthread_mutex_init(&locks[WFI_OPENING_LOCK], NULL);
    after_fork();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
