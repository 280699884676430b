/* Calls that meet each other. On a GPU each thread has a stream of its own, and no current context. */
#include "support/trial.h"

#include <pthread.h>

enum { THREADS = 4 };

typedef struct worker {
    pthread_t thread;
    pthread_barrier_t *start;
    trial *own;
    const wf_plan *plan; /* or NULL, for the one-call form */
    bool unloads;
} worker;

static void *work(void *argument) {
    const worker *self = argument;
    trial *t = self->own;
    pthread_barrier_wait(self->start);
    for (int round = 0; round < (test_device_is("standin") ? 1 : 4); round++) {
        trial_reset(t);
        CHECK_OK(self->plan ? wf_plan_run(self->plan, &t->call.args) : wf_run(t->context, &t->call.args));
        if (self->unloads)
            wf_cache_unload();
        trial_check(t);
    }
    return NULL;
}

static void run_together(const trial *model, const wf_plan *plan, bool unloading) {
    worker workers[THREADS];
    pthread_barrier_t start;
    CHECK_INT(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (int i = 0; i < THREADS; i++) {
        trial *own = new_trial(model->row, model->context, stream_if_any(), model->call.data.count - i);
        workers[i] = (worker){.start = &start, .own = own, .plan = plan, .unloads = unloading};
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_INT(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&start);
}

static void share_a_plan(trial *t) {
    run_together(t, plan_of(t), false);
}

TEST(share_a_plan) {
    for_each_row(usual_count(), share_a_plan);
}

static void start_cold_and_unload(trial *t) {
    wf_cache_unload();
    run_together(t, NULL, true);
}

TEST(start_cold_together_and_unload_each_others_kernels) {
    for_each_row(usual_count() / 4, start_cold_and_unload);
}

TEST(every_row_is_in_flight_at_once) {
    enum { MOST_ROWS = 256 };
    if (!test_device_is("cuda"))
        test_skip("only a card has work in flight");
    trial *trials[MOST_ROWS];
    int count = 0;
    for (; table[count].name; count++) {
        trials[count] = new_trial(&table[count], test_context(), stream_if_any(), usual_count());
        plan_of(trials[count]);
    }
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < count; i++)
            trial_reset(trials[i]);
        for (int i = 0; i < count; i++)
            CHECK_OK(wf_run(test_context(), &trials[i]->call.args));
        for (int i = 0; i < count; i++)
            trial_check(trials[i]);
    }
}
