/* What one call may assume, and must leave alone. */
#include "access.h"
#include "files.h"
#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

static void check_dirty_scratch(trial *t) {
    const size_t bytes = scratch_needed_by(t);
    t->call.args.scratch_bytes = bytes;
    t->call.args.scratch = device_buffer_at(bytes, 1 + random_below(255));
    upload(t->call.args.scratch, random_bytes(bytes), bytes);
    trial_run(t);
    /* What a call on other data left is the garbage most likely to be believed. */
    trial_seed(t, random_bits());
    trial_run(t);
}

TEST(scratch_may_hold_anything_at_any_address) {
    for_each_row(usual_count(), check_dirty_scratch);
}

static int rows_with_scratch;

static void check_short_scratch(trial *t) {
    const size_t bytes = scratch_needed_by(t);
    if (!bytes)
        return;
    rows_with_scratch++;
    t->call.args.scratch = device_buffer(bytes - 1);
    t->call.args.scratch_bytes = bytes - 1;
    CHECK_FAILS(wf_run(t->context, &t->call.args), WF_ERROR_ARGUMENT, test_format("scratch needs %zu", bytes));
    CHECK_FAILS(wf_plan_run(plan_of(t), &t->call.args), WF_ERROR_ARGUMENT, "'scratch_bytes'");
    trial_check_untouched(t);
}

TEST(too_little_scratch_is_refused) {
    for_each_row(usual_count(), check_short_scratch);
    CHECK(rows_with_scratch > 10);
}

/* On a card, other work holds the stream meanwhile. */
static void check_early_release(trial *t) {
    t->stream = stream_if_any();
    trial *earlier = new_trial(row_named("comparator_sort"), t->context, t->stream, t->call.data.count);
    wf_plan *plan = NULL;
    wf_scope *scope = wf_scope_new();
    CHECK_OK(wf_plan_create(t->context, trial_describe(t, scope), &plan));
    for (int i = 0; i < 20 && test_device_is("cuda"); i++)
        CHECK_OK(wf_run(t->context, &earlier->call.args));
    CHECK_OK(wf_plan_run(plan, &t->call.args));
    wf_scope_free(scope);
    memset(&t->call.args, POISON, sizeof t->call.args);
    wf_plan_free(plan);
    wf_cache_unload();
    trial_check(t);
}

TEST(descriptions_plan_and_kernel_may_go_with_work_queued) {
    for_each_row(usual_count(), check_early_release);
}

static void check_saved_code_is_used(trial *t) {
    size_t bytes = 0;
    const int with_plan = test_mark();
    const wf_plan *plan = plan_of(t);
    CHECK_OK(wf_plan_save(plan, NULL, 0, &bytes));
    char *saved = malloc(bytes);
    CHECK_OK(wf_plan_save(plan, saved, bytes, &bytes));
    test_unwind(with_plan);
    test_defer(free, saved);

    wf_cache_unload();
    use_fresh_cache();
    log_capture();
    wf_plan *loaded = NULL;
    CHECK_OK(wf_plan_load(t->context, saved, bytes, &loaded));
    CHECK_OK(wf_plan_run(loaded, &t->call.args));
    wf_plan_free(loaded);
    trial_check(t);
    CHECK_CONTAINS(log_latest(LOG_CACHE_HIT), "saved plan");
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

TEST(a_saved_plan_loads_and_runs_without_compiling) {
    for_each_row(100, check_saved_code_is_used);
}

static void check_thread_is_left_alone(trial *t) {
    void *before = NULL, *after = NULL;
    int mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    CHECK_CU(cuCtxGetCurrent, &before);
    wf_cache_unload();
    trial_run(t);
    CHECK_CU(cuCtxGetCurrent, &after);
    CHECK(after == before);
    CHECK_CU(cuThreadExchangeStreamCaptureMode, &mode);
    CHECK_INT(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

TEST(another_cuda_context_stays_current) {
    skip_on_cpu();
    test_context();
    enter_own_context();
    for_each_row(usual_count(), check_thread_is_left_alone);
}
