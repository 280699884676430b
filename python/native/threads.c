/* Leaving the GIL, and waiting at exit for the daemon threads that have left it.
 *
 * NVRTC crashes if the process's destructors run under it, and an abandoned C compiler leaves its files behind. */
#include "native.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum { MOST_MILLISECONDS_AT_EXIT = 10000 }; /* an operator may never end */

static atomic_int busy_threads;

void count_busy(int change) {
    atomic_fetch_add(&busy_threads, change);
}

PyThreadState *leave_python(void) {
    count_busy(1);
    return PyEval_SaveThread();
}

/* During finalisation a thread never gets the GIL back, so it stops counting first. */
void return_to_python(PyThreadState *saved) {
    count_busy(-1);
    PyEval_RestoreThread(saved);
}

static void wait_for_busy_threads(void) {
    for (int waited = 0; atomic_load(&busy_threads) > 0 && waited < MOST_MILLISECONDS_AT_EXIT; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void forget_busy_threads(void) {
    atomic_store(&busy_threads, 0);
}

/* Either can fail only for lack of room, which is no reason to refuse the import. */
void threads_start(void) {
    Py_AtExit(wait_for_busy_threads);
    pthread_atfork(NULL, NULL, forget_busy_threads);
}
