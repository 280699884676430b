#include "support/job.h"

#include <pthread.h>

TEST(every_kind_of_stream_works) {
    enter_device(0);
    void *const streams[] = {NULL, (void *)CU_STREAM_LEGACY, (void *)CU_STREAM_PER_THREAD, test_stream()};
    job *work = new_job(open_context("cuda"), JOB_ITEMS, NULL);
    for (int i = 0; i < COUNT_OF(streams); i++)
        job_run(work, streams[i]);
}

TEST(one_stream_can_be_ordered_after_another) {
    enter_device(0);
    wf_context *context = open_context("cuda");
    void *producer = test_stream(), *consumer = test_stream();
    job *work = new_job(context, JOB_ITEMS, NULL);
    for (int round = 0; round < 4; round++) {
        job_refill(work, producer);
        CHECK_OK(wf_order(context, consumer, producer));
        job_queue(work, consumer);
        CHECK_OK(wf_order(context, producer, consumer));
        job_check(work, producer);
    }
}

TEST(memory_knows_its_device) {
    wf_context *context = open_context("cuda:0");
    void *memory = NULL;
    int ordinal = 7;
    CHECK_OK(wf_memory_device(NULL, &ordinal));
    CHECK_INT(ordinal, -1);
    CHECK_OK(wf_alloc(context, 1, &memory));
    CHECK_OK(wf_memory_device(memory, &ordinal));
    wf_free(context, memory);
    CHECK_INT(ordinal, 0);
    CHECK(wf_context_architecture(context) >= 75);
}

TEST(many_streams_are_in_flight_at_once) {
    enum { STREAMS = 80 };
    enter_device(0);
    wf_context *context = open_context("cuda");
    void *streams[STREAMS];
    job *jobs[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = test_stream();
        jobs[i] = new_job(context, JOB_ITEMS / 2 + i, NULL);
    }
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < STREAMS; i++)
            job_refill(jobs[i], streams[i]);
        for (int i = 0; i < STREAMS; i++)
            job_queue(jobs[i], streams[i]);
        for (int i = 0; i < STREAMS; i++)
            job_check(jobs[i], streams[i]);
    }
}

TEST(streams_may_be_destroyed_before_the_context) {
    enter_device(0);
    job *work = new_job(open_context("cuda"), JOB_ITEMS / 2, NULL);
    for (int i = 0; i < 100; i++) {
        const int mark = test_mark();
        job_run(work, test_stream());
        test_unwind(mark);
    }
}

typedef struct worker {
    pthread_t thread;
    job *work;
    void *stream;
} worker;

static void *run_rounds(void *argument) {
    const worker *self = argument;
    for (int round = 0; round < 4; round++)
        job_run(self->work, self->stream);
    return NULL;
}

/* The threads have no current context. */
static void run_threads_on(void *stream) {
    wf_context *context = open_context("cuda");
    worker workers[4];
    for (int i = 0; i < COUNT_OF(workers); i++)
        workers[i] = (worker){.work = new_job(context, JOB_ITEMS + i, NULL), .stream = stream};
    for (int i = 0; i < COUNT_OF(workers); i++)
        CHECK_INT(pthread_create(&workers[i].thread, NULL, run_rounds, &workers[i]), 0);
    for (int i = 0; i < COUNT_OF(workers); i++)
        CHECK_INT(pthread_join(workers[i].thread, NULL), 0);
}

TEST(threads_share_a_stream) {
    enter_device(0);
    run_threads_on(test_stream());
}

TEST(one_handle_means_each_threads_own_stream) {
    enter_device(0);
    run_threads_on((void *)CU_STREAM_PER_THREAD);
}

TEST(a_plan_may_be_freed_and_unloaded_with_work_queued) {
    enter_device(0);
    void *stream = test_stream();
    job *work = new_job(open_context("cuda"), JOB_ITEMS, fresh_addition());
    job_refill(work, stream);
    job_queue_through_plans(work, stream);
    wf_cache_unload();
    job_check(work, stream);
}
