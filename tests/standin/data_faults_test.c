/* Which call or wait reports a fault in the data. */
#include "support/job.h"

enum { ITEMS = 1 << 12 };

typedef struct gather {
    int64_t *indices;
    wf_transform_args args;
} gather;

static gather new_gather(void) {
    wf_scope *s = test_scope();
    int64_t *indices = device_buffer(ITEMS * sizeof *indices);
    const wf_iter *values = wf_take(s, wf_counting(s, WF_I64, NULL, NULL), 1);
    return (gather){
        indices,
        {WF_TRANSFORM, .in = wf_permutation(s, values, wf_array(s, indices, WF_I64, ITEMS)), .out = wf_discard(s)}};
}

/* Only 0 is in range. */
static void set_indices(const gather *work, int64_t index) {
    int64_t *host = test_alloc(ITEMS * sizeof *host);
    for (int i = 0; i < ITEMS; i++)
        host[i] = index;
    upload(work->indices, host, ITEMS * sizeof *host);
    CHECK_OK(wf_wait(test_context(), NULL));
}

static gather gather_of(int64_t index) {
    const gather work = new_gather();
    set_indices(&work, index);
    return work;
}

static wf_status run_on(wf_context *context, gather work, void *stream) {
    work.args.stream = stream;
    return wf_run(context, &work.args);
}

TEST(only_its_own_stream_reports_a_fault_and_only_once) {
    enter_device(0);
    wf_context *context = test_context();
    void *faulty = test_stream(), *sound = test_stream();
    const gather bad = gather_of(7), good = gather_of(0);
    CHECK_OK(run_on(context, bad, faulty));
    CHECK_CU(cuStreamSynchronize, faulty);
    CHECK_OK(run_on(context, good, sound));
    CHECK_OK(wf_wait(context, sound));
    CHECK_FAILS(wf_wait(context, faulty), WF_ERROR_DATA, "transform: index 7 is out of range");
    CHECK_OK(wf_wait(context, faulty));
    CHECK_OK(wf_wait_all(context));
}

TEST(a_later_call_on_another_of_our_contexts_reports_it_and_is_not_run) {
    enter_device(0);
    wf_context *context = test_context(), *other = open_context("cuda");
    void *stream = test_stream();
    const gather first = gather_of(7), second = gather_of(8);
    CHECK_OK(run_on(context, first, stream));
    CHECK_CU(cuStreamSynchronize, stream);
    CHECK_FAILS(run_on(other, second, stream), WF_ERROR_DATA, "not run, because of a fault in an earlier transform");
    CHECK_INT(wf_last_failure().value, 7);
    CHECK_OK(wf_wait(context, stream));
    CHECK_OK(run_on(other, second, stream));
    CHECK_FAILS(wf_wait(context, stream), WF_ERROR_DATA, "index 8");
}

TEST(waiting_for_the_device_reports_each_streams_fault) {
    enter_device(0);
    const gather bad = gather_of(7);
    CHECK_OK(run_on(test_context(), bad, test_stream()));
    CHECK_OK(run_on(test_context(), bad, (void *)WFI_CU_STREAM_PER_THREAD));
    CHECK_FAILS(wf_wait_all(test_context()), WF_ERROR_DATA, "index 7");
    CHECK_FAILS(wf_wait_all(test_context()), WF_ERROR_DATA, "index 7");
    CHECK_OK(wf_wait_all(test_context()));
}

TEST(a_graph_reports_on_the_stream_that_launches_it) {
    enter_device(0);
    void *captured = test_stream(), *launching = test_stream();
    const gather work = new_gather();
    begin_capture(captured);
    CHECK_OK(run_on(open_context("cuda"), work, captured));
    void *graph = end_capture(captured);
    for (int round = 0; round < 4; round++) {
        set_indices(&work, round % 2 * round);
        CHECK_CU(cuGraphLaunch, graph, launching);
        CHECK_INT(wf_wait(test_context(), launching), round % 2 ? WF_ERROR_DATA : WF_OK);
    }
    CHECK_INT(wf_last_failure().value, 3);
}

TEST(more_streams_than_records_take_no_more_memory) {
    enter_own_context(); /* so that other tests' streams get records of their own */
    wf_context *context = open_context("cuda");
    wf_scope *s = test_scope();
    const wf_iter *one = wf_take(s, wf_counting(s, WF_I64, &(int64_t){7}, NULL), 1);
    const gather bad = {.args = {WF_TRANSFORM, .in = wf_permutation(s, one, one), .out = wf_discard(s)}};
    const int pinned = test_device_is("standin") ? controls()->count_live(STANDIN_PINNED) : 0;
    for (int i = 0; i < 1100; i++) {
        void *stream = test_stream();
        CHECK_OK(run_on(context, bad, stream));
        CHECK_INT(wf_wait(context, stream), WF_ERROR_DATA);
    }
    if (test_device_is("standin"))
        CHECK_INT(controls()->count_live(STANDIN_PINNED), pinned);
}

TEST(sync_makes_the_call_itself_fail) {
    const gather bad = gather_of(7);
    test_set(WF_SETTING_DEBUG, "sync");
    CHECK_FAILS(run_on(test_context(), bad, NULL), WF_ERROR_DATA, "transform: index 7");
}

TEST(a_composite_reports_an_earlier_fault_and_its_steps_do_not_report_its_own) {
    enum { RESULTS = 6 };
    enter_device(0);
    wf_scope *s = test_scope();
    void *stream = test_stream();
    const wf_reduce_by_index_args stray = {
        WF_REDUCE_BY_INDEX,
        stream,
        .in = wf_array(s, device_buffer(2 * sizeof(int32_t)), WF_I32, 2),
        .row_length = 2,
        .out = wf_array(s, device_buffer(RESULTS * sizeof(int32_t)), WF_I32, RESULTS),
        .op = wf_builtin(WF_MINIMUM),
        .indices = wf_array(s, device_copy(&(int64_t){-7}, sizeof(int64_t)), WF_I64, 1)};
    CHECK_OK(wf_run(test_context(), &stray));
    CHECK_CU(cuStreamSynchronize, stream);
    CHECK_FAILS(wf_run(test_context(), &stray), WF_ERROR_DATA, "a fault in an earlier reduce_by_index: index -7");
    CHECK_OK(wf_wait(test_context(), stream));
}
