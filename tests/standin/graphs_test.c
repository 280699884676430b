#include "support/job.h"

#include <pthread.h>

/* Each launch sees new data. */
static void check_replays(job *work, void *graph, void *stream) {
    for (int round = 0; round < 3; round++) {
        job_refill(work, stream);
        CHECK_CU(cuGraphLaunch, graph, stream);
        job_check(work, stream);
    }
}

static void *capture_job(job *work, void *stream) {
    begin_capture(stream);
    job_queue(work, stream);
    return end_capture(stream);
}

TEST(a_cold_call_is_captured) {
    enter_device(0);
    void *stream = test_stream();
    job *work = new_job(open_context("cuda"), JOB_ITEMS, fresh_addition());
    check_replays(work, capture_job(work, stream), stream);
}

TEST(a_warm_call_is_captured_and_mixes_with_plain_ones) {
    enter_device(0);
    void *stream = test_stream();
    job *work = new_job(open_context("cuda"), JOB_ITEMS, NULL);
    job_run(work, stream);
    void *graph = capture_job(work, stream);
    check_replays(work, graph, stream);
    job_run(work, stream);
    check_replays(work, graph, test_stream());
}

TEST(capturing_runs_nothing) {
    enter_device(0);
    void *stream = test_stream();
    job *work = new_job(test_context(), JOB_ITEMS, NULL);
    job_refill(work, stream);
    capture_job(work, stream);
    const size_t bytes = (JOB_ITEMS + 1) * sizeof(uint32_t);
    CHECK_ITEMS(download(work->device + JOB_ITEMS, bytes), work->host + JOB_ITEMS, JOB_ITEMS + 1, sizeof(uint32_t));
}

TEST(a_graph_outlives_its_plans_and_their_context) {
    enter_device(0);
    void *stream = test_stream();
    job *work = new_job(test_context(), JOB_ITEMS, fresh_addition());
    job captured = *work;
    CHECK_OK(wf_context_open("cuda", &captured.context));
    begin_capture(stream);
    job_queue_through_plans(&captured, stream);
    void *graph = end_capture(stream);
    wf_context_close(captured.context);
    wf_cache_unload();
    check_replays(work, graph, stream);
}

TEST(a_graph_uses_the_callers_scratch) {
    enter_device(0);
    void *stream = test_stream();
    job *work = new_job(test_context(), JOB_ITEMS, NULL);
    job_give_scratch(work, 0);
    check_replays(work, capture_job(work, stream), stream);
}

TEST(two_graphs_are_in_flight_at_once) {
    enter_device(0);
    void *streams[] = {test_stream(), test_stream()}, *graphs[2];
    job *jobs[2];
    for (int i = 0; i < 2; i++) {
        jobs[i] = new_job(test_context(), JOB_ITEMS, NULL);
        graphs[i] = capture_job(jobs[i], streams[0]);
        job_refill(jobs[i], streams[i]);
    }
    for (int round = 0; round < 8; round++)
        CHECK_CU(cuGraphLaunch, graphs[round % 2], streams[round % 2]);
    for (int i = 0; i < 2; i++)
        job_check(jobs[i], streams[i]);
}

TEST(sync_leaves_a_capture_alone) {
    enter_device(0);
    test_set(WF_SETTING_DEBUG, "sync");
    void *stream = test_stream();
    job *work = new_job(test_context(), JOB_ITEMS, NULL);
    check_replays(work, capture_job(work, stream), stream);
}

static void *run_on_its_stream(void *argument) {
    job *work = argument;
    job_run(work, work->scan.stream);
    return NULL;
}

TEST(another_thread_compiles_and_works_during_a_capture) {
    enter_device(0);
    void *stream = test_stream();
    wf_context *context = open_context("cuda");
    job *captured = new_job(context, JOB_ITEMS, NULL), *other = new_job(context, JOB_ITEMS, fresh_addition());
    other->scan.stream = test_stream();
    begin_capture(stream);
    job_queue(captured, stream);
    pthread_t thread;
    CHECK_INT(pthread_create(&thread, NULL, run_on_its_stream, other), 0);
    CHECK_INT(pthread_join(thread, NULL), 0);
    check_replays(captured, end_capture(stream), stream);
}

TEST(the_threads_capture_mode_is_left_as_it_was) {
    enter_device(0);
    job_run(new_job(open_context("cuda"), JOB_ITEMS, NULL), test_stream());
    int mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    CHECK_CU(cuThreadExchangeStreamCaptureMode, &mode);
    CHECK_INT(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/* What makes the tests above mean something on the stand-in, and shows on a card that it is right. */
TEST(the_driver_forbids_allocating_during_a_capture) {
    enter_device(0);
    void *stream = test_stream(), *memory = NULL, *graph = NULL;
    begin_capture(stream);
    CHECK_INT(driver()->cuMemAlloc(&memory, 1), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    CHECK_INT(driver()->cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

/* The totals of few bins are in the scratch, and those of many in the output. Neither may carry over. */
TEST(a_histogram_starts_anew_at_each_replay) {
    enter_device(0);
    void *stream = test_stream();
    wf_scope *s = test_scope();
    for (int64_t bins = 7; bins <= 70000; bins *= 10000) {
        int64_t *counts = device_buffer(bins * sizeof *counts), items = 140000;
        const wf_histogram_args args = {WF_HISTOGRAM,
                                        .stream = stream,
                                        .in = wf_take(s, wf_counting(s, WF_I64, NULL, NULL), items),
                                        .out = wf_array(s, counts, WF_I64, bins),
                                        .lower = wf_constant(s, WF_I64, &(int64_t){0}),
                                        .upper = wf_constant(s, WF_I64, &items)};
        begin_capture(stream);
        CHECK_OK(wf_histogram(test_context(), &args));
        void *graph = end_capture(stream);
        for (int round = 0; round < 2; round++)
            CHECK_CU(cuGraphLaunch, graph, stream);
        CHECK_OK(wf_wait(test_context(), stream));
        const int64_t *found = download(counts, bins * sizeof *counts);
        for (int64_t b = 0; b < bins; b++)
            CHECK_INT(found[b], items / bins);
    }
}
