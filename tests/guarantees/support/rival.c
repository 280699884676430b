#include "rival.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { CALLS_IN_FLIGHT = 64, POLL_MICROSECONDS = 100 };

struct rival {
    pthread_t thread;
    trial *own;
    atomic_int calls, awaited;
    atomic_bool stopping, ended;
};

static void note_end(void *self) {
    ((rival *)self)->ended = true;
}

static void call_until_stopped(rival *self) {
    trial *t = self->own;
    while (!self->stopping) {
        if (test_device_is("standin") && self->calls >= self->awaited) {
            usleep(POLL_MICROSECONDS);
            continue;
        }
        CHECK_OK(wf_run(t->context, &t->call.args));
        if (++self->calls % CALLS_IN_FLIGHT == 0)
            CHECK_OK(wf_wait(t->context, t->stream));
    }
    if (self->calls)
        trial_check(t);
}

/* A failed check ends the thread, and must not leave the test waiting. */
static void *run_rival(void *self) {
    pthread_cleanup_push(note_end, self);
    call_until_stopped(self);
    pthread_cleanup_pop(true);
    return NULL;
}

static void stop_rival(void *argument) {
    rival *other = argument;
    other->stopping = true;
    pthread_join(other->thread, NULL);
}

rival *start_rival(wf_context *context, const row *of, int64_t count) {
    rival *other = test_alloc(sizeof *other);
    other->own = new_trial(of, context, stream_if_any(), count);
    CHECK_INT(pthread_create(&other->thread, NULL, run_rival, other), 0);
    test_defer(stop_rival, other);
    return other;
}

void await_rival(rival *other) {
    other->awaited = other->calls + 1;
    while (other->calls < other->awaited && !other->ended)
        usleep(POLL_MICROSECONDS);
}
