#include "support/settings.h"
#include "fixture.h"
#include "support/process.h"

#include <limits.h>
#include <stdlib.h>

static const struct {
    wf_setting setting;
    const char *variable, *value;
} bad_values[] = {
    {WF_SETTING_THREADS, "WARPFOLD_THREADS", "0"},
    {WF_SETTING_THREADS, "WARPFOLD_THREADS", "-2"},
    {WF_SETTING_THREADS, "WARPFOLD_THREADS", "2x"},
    {WF_SETTING_THREADS, "WARPFOLD_THREADS", "many"},
    {WF_SETTING_CACHE_SIZE, "WARPFOLD_CACHE_SIZE", "-1"},
    {WF_SETTING_CACHE_SIZE, "WARPFOLD_CACHE_SIZE", "1.5"},
    {WF_SETTING_CACHE_SIZE, "WARPFOLD_CACHE_SIZE", "99999999999999999999"},
    {WF_SETTING_DEBUG, "WARPFOLD_DEBUG", "logs"},
    {WF_SETTING_DEBUG, "WARPFOLD_DEBUG", "log,loud"},
};

TEST(a_setting_can_be_read_back) {
    char value[5];
    test_set(WF_SETTING_DEBUG, "sync");
    CHECK_OK(wf_get(WF_SETTING_DEBUG, value, sizeof value));
    CHECK_STRING(value, "sync");
    CHECK_FAILS(wf_get(WF_SETTING_DEBUG, value, 4), WF_ERROR_ARGUMENT, "capacity");
    test_set(WF_SETTING_DEBUG, NULL);
    CHECK_OK(wf_get(WF_SETTING_DEBUG, value, sizeof value));
    CHECK_STRING(value, "");
}

TEST(a_bad_value_is_refused_and_changes_nothing) {
    test_set(WF_SETTING_THREADS, "3");
    test_set(WF_SETTING_CACHE_SIZE, "12345");
    test_set(WF_SETTING_DEBUG, "sync");
    for (int i = 0; i < COUNT_OF(bad_values); i++)
        CHECK_FAILS(wf_set(bad_values[i].setting, bad_values[i].value), WF_ERROR_ARGUMENT, bad_values[i].variable);
    CHECK_FAILS(wf_set((wf_setting)99, "1"), WF_ERROR_ARGUMENT, "setting");
    CHECK_INT(wfi_setting_number(WF_SETTING_THREADS, 0), 3);
    CHECK_INT(wfi_setting_number(WF_SETTING_CACHE_SIZE, 0), 12345);
    CHECK(wfi_debugging(WFI_DEBUG_SYNC) && !wfi_debugging(WFI_DEBUG_LOG));
}

TEST(a_bad_variable_is_named_when_a_context_opens) {
    for (int i = 0; i < COUNT_OF(bad_values); i++) {
        const char *assignment = test_format("%s=%s", bad_values[i].variable, bad_values[i].value);
        test_note("%s", assignment);
        const outcome result = RUN(assignment, SUM_PROGRAM);
        CHECK_INT(result.status, 1);
        CHECK_CONTAINS(result.err, bad_values[i].variable);
    }
}

TEST(an_unknown_device_or_compiler_is_named) {
    outcome result = RUN("WARPFOLD_DEVICE=abacus", SUM_PROGRAM);
    CHECK_INT(result.status, 1);
    CHECK_CONTAINS(result.err, "abacus");
    result = RUN("WARPFOLD_DEVICE=cpu", "WARPFOLD_CC=no-such-compiler", SUM_PROGRAM);
    CHECK_INT(result.status, 1);
    CHECK_CONTAINS(result.err, "no-such-compiler");
    result = RUN("WARPFOLD_DEVICE=cpu", "WARPFOLD_CC=cc -O2", SUM_PROGRAM);
    CHECK_INT(result.status, 1);
    CHECK_CONTAINS(result.err, "wrapper script");
}

TEST(auto_opens_the_device_that_is_set) {
    test_set(WF_SETTING_DEVICE, "cpu");
    wf_context *context;
    CHECK_OK(wf_context_open("auto", &context));
    const char *device = test_format("%s", wf_context_device(context));
    wf_context_close(context);
    CHECK_STRING(device, "cpu");
}

TEST(a_value_is_copied_and_nothing_restores_the_default) {
    const char *const nothing[] = {NULL, ""};
    for (int i = 0; i < COUNT_OF(nothing); i++) {
        char value[] = "/nonexistent/kernels", path[PATH_MAX];
        test_set(WF_SETTING_CACHE_DIR, value);
        value[1] = '?';
        CHECK_OK(wf_cache_info(path, sizeof path, NULL, NULL));
        CHECK_STRING(path, "/nonexistent/kernels");
        CHECK_OK(wf_set(WF_SETTING_CACHE_DIR, nothing[i]));
        CHECK_OK(wf_cache_info(path, sizeof path, NULL, NULL));
        CHECK_STRING(path, test_format("%s/warpfold", getenv("XDG_CACHE_HOME")));
    }
}
