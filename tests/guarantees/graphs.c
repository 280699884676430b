/* A captured kernel stays loaded for good, so these tests have CUDA contexts of their own, where every kernel is cold.
 */
#include "access.h"
#include "support/rival.h"

static void *capture(trial *t, rival *other) {
    begin_capture(t->stream);
    await_rival(other);
    CHECK_OK(wf_run(t->context, &t->call.args));
    await_rival(other);
    return end_capture(t->stream);
}

static void check_replay(trial *t, void *graph) {
    trial_seed(t, random_bits());
    CHECK_CU(cuGraphLaunch, graph, t->stream);
    trial_check(t);
}

/* The first graph owns its scratch, and the second has the caller's. */
static void check_graphs(trial *t, rival *other) {
    void *cold = capture(t, other);
    trial_check_untouched(t);
    check_replay(t, cold);

    const size_t bytes = scratch_needed_by(t);
    void *scratch = NULL;
    CHECK_OK(wf_alloc(t->context, bytes, &scratch));
    trial_run(t);
    t->call.args.scratch = scratch;
    t->call.args.scratch_bytes = bytes;
    void *warm = capture(t, other);
    wf_cache_unload();
    check_replay(t, warm);
    check_replay(t, cold);
    check_replay(t, warm);
    wf_free(t->context, scratch);
}

/* The checks of WARPFOLD_DEBUG wait for the stream, which a capture forbids. */
static void check_debugged_graph(trial *t) {
    test_set(WF_SETTING_DEBUG, "sync,check");
    begin_capture(t->stream);
    CHECK_OK(wf_run(t->context, &t->call.args));
    check_replay(t, end_capture(t->stream));
}

TEST(every_row_is_captured_cold_and_warm_while_another_thread_works) {
    skip_on_cpu();
    enter_own_context();
    wf_context *context = open_context("cuda");
    for (const row *each = table; each->name; each++) {
        const int mark = test_mark();
        test_note("%s", each->name);
        trial *t = new_trial(each, context, test_stream(), usual_count());
        const int with_rival = test_mark();
        check_graphs(t, start_rival(context, row_named("reduce"), usual_count() / 8));
        test_unwind(with_rival);
        check_debugged_graph(new_trial(each, context, t->stream, usual_count() / 8));
        test_unwind(mark);
    }
}
