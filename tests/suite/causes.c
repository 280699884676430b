/* wf_last_failure. The causes of faults are in data_faults.c, and those of a missing GPU or NVRTC in tests/standin. */
#include "suite.h"

#include <pthread.h>

static void check_cause(wf_cause cause, const char *argument, int64_t value) {
    const wf_failure failure = wf_last_failure();
    CHECK_INT(failure.cause, cause);
    CHECK_STRING(failure.argument, argument);
    CHECK_INT(failure.value, value);
}

TEST(a_bad_argument_is_named) {
    wf_scope *s = test_scope();
    const wf_iter *out = output(WF_I64, 4)->iter;
    CHECK_REFUSED(TRANSFORM(.out = out), "");
    check_cause(WF_ARGUMENT_INVALID, "in", 0);
    CHECK_REFUSED(TRANSFORM(.in = indices(4), .out = wf_take(s, out, -1)), "");
    check_cause(WF_ARGUMENT_INVALID, "out", 0);
    CHECK_REFUSED(TRANSFORM(.in = indices(9), .out = out), "");
    check_cause(WF_ARGUMENT_TOO_SHORT, "out", 9);
    CHECK_REFUSED(TRANSFORM(.in = wf_take(s, out, 3), .out = wf_offset(s, out, 1)), "");
    check_cause(WF_ARGUMENT_OVERLAPS, "out", 0);
}

TEST(a_later_failure_does_not_inherit_a_cause) {
    CHECK_REFUSED(TRANSFORM(.in = indices(9), .out = output(WF_I64, 4)->iter), "");
    CHECK_FAILS(wf_run(test_context(), NULL), WF_ERROR_ARGUMENT, "");
    check_cause(WF_OTHER_CAUSE, "", 0);
}

TEST(a_missing_compiler) {
    wf_context *cpu = open_context("cpu");
    const wf_op *op = wf_unary(test_scope(), WF_I64, "unseen", WF_I64, "int64_t unseen(int64_t x) { return x; }");
    test_set(WF_SETTING_CC, "no-such-compiler");
    CHECK_FAILS(wf_run(cpu, FOR_EACH(.in = indices(1), .op = op)), WF_ERROR_UNAVAILABLE, "");
    check_cause(WF_MISSING_CC, "", 0);
}

TEST(another_library_may_set_one) {
    wf_failure own = {.cause = WF_ARGUMENT_TOO_SHORT, .value = 3};
    memset(own.argument, 'x', sizeof own.argument);
    wf_set_last_error("mine");
    wf_set_last_failure(own);
    CHECK_STRING(wf_last_error(), "mine");
    check_cause(WF_ARGUMENT_TOO_SHORT, test_format("%.31s", own.argument), 3);
    wf_set_last_error("another");
    check_cause(WF_OTHER_CAUSE, "", 0);
}

static void *fail_elsewhere(void *seen) {
    *(wf_failure *)seen = wf_last_failure();
    (void)wf_check(NULL);
    return NULL;
}

TEST(each_thread_has_its_own) {
    CHECK_REFUSED(TRANSFORM(.in = indices(9), .out = output(WF_I64, 4)->iter), "");
    wf_failure seen;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fail_elsewhere, &seen) == 0 && pthread_join(thread, NULL) == 0);
    CHECK_INT(seen.cause, WF_OTHER_CAUSE);
    check_cause(WF_ARGUMENT_TOO_SHORT, "out", 9);
}
