/* What is missing is named. A process opens the driver and NVRTC once, so each test has a child of its own, and this
 * program itself never opens a context. */
#include "cuda/toolkit.h"
#include "fixture.h"
#include "support/access.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void in_child(void (*body)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_INT(status, 0);
}

static void check_auto_gives(const char *device) {
    wf_context *context = NULL;
    CHECK_OK(wf_set(WF_SETTING_DEVICE, NULL));
    CHECK_OK(wf_context_open("auto", &context));
    CHECK_STRING(wf_context_device(context), device);
    wf_context_close(context);
}

static void check_missing(wf_cause cause, const char *named) {
    wf_context *context = NULL;
    CHECK_FAILS(wf_context_open("cuda", &context), WF_ERROR_UNAVAILABLE, named);
    CHECK_INT(wf_last_failure().cause, cause);
    CHECK(context == NULL);
    check_auto_gives("cpu");
}

static void without_driver(void) {
    check_missing(WF_MISSING_DRIVER, "driver");
}

TEST(the_driver) {
    if (dlopen("libcuda.so.1", RTLD_LAZY))
        test_skip("a CUDA driver is present");
    in_child(without_driver);
}

static void without_device(void) {
    test_setenv("STANDIN_NO_DEVICE", "1");
    check_missing(WF_MISSING_GPU, "device");
    test_setenv("STANDIN_NO_DEVICE", "0");
    check_auto_gives("cuda:0");
}

TEST(the_device_until_it_comes) {
    controls();
    in_child(without_device);
}

static const char *plan_path;

static wf_reduce_args counting_fold(wf_scope *scope, wf_builtin_kind op, void *out) {
    return (wf_reduce_args){WF_REDUCE, .in = wf_take(scope, wf_counting(scope, WF_I32, NULL, NULL), 100),
                            .out = wf_array(scope, out, WF_I32, out != NULL), .op = wf_builtin(op)};
}

static void compile_without_device(void) {
    static char saved[1 << 22];
    test_setenv("STANDIN_NO_DEVICE", "1");
    const wf_reduce_args sum = counting_fold(wf_scope_new(), WF_PLUS, NULL);
    wf_plan *plan = NULL;
    size_t bytes = 0;
    CHECK_OK(wf_plan_compile(&sum, (const int[]){80, 90}, 2, &plan));
    CHECK_OK(wf_plan_save(plan, saved, sizeof saved, &bytes));
    FILE *file = fopen(plan_path, "w");
    CHECK(file && fwrite(saved, 1, bytes, file) == bytes && fclose(file) == 0);
}

/* A driver of CUDA 12 cannot use the stand-in, which is NVRTC 13. */
static wf_status load_without_nvrtc(const char *arch, wf_context **context, wf_plan **plan) {
    static char saved[1 << 22];
    test_setenv("STANDIN_DRIVER_VERSION", "12040");
    test_setenv("STANDIN_ARCH", arch);
    test_setenv("STANDIN_SHARED_BYTES", "232448");
    check_auto_gives("cpu");
    CHECK_OK(wf_context_open("cuda", context));
    CHECK_CONTAINS(wf_context_description(*context), "no NVRTC");
    CHECK_INT(wf_context_nvrtc_version(*context), 0);
    FILE *file = fopen(plan_path, "r");
    CHECK(file);
    const size_t bytes = fread(saved, 1, sizeof saved, file);
    fclose(file);
    return wf_plan_load(*context, saved, bytes, plan);
}

static void run_without_nvrtc(void) {
    wf_context *context = NULL;
    wf_plan *plan = NULL;
    CHECK_OK(load_without_nvrtc("90", &context, &plan));
    void *out = NULL;
    int32_t total = 0;
    CHECK_OK(wf_alloc(context, sizeof total, &out));
    wf_scope *scope = wf_scope_new();
    const wf_reduce_args sum = counting_fold(scope, WF_PLUS, out), greatest = counting_fold(scope, WF_MAXIMUM, out);
    CHECK_FAILS(wf_reduce(context, &greatest), WF_ERROR_UNAVAILABLE, "NVRTC");
    CHECK_OK(wf_plan_run(plan, &sum));
    CHECK_OK(wf_copy(context, &total, out, sizeof total, NULL));
    CHECK_OK(wf_wait(context, NULL));
    CHECK_INT(total, 4950);
}

static void load_on_another_card(void) {
    wf_context *context = NULL;
    wf_plan *plan = NULL;
    CHECK_FAILS(load_without_nvrtc("100", &context, &plan), WF_ERROR_UNAVAILABLE, "for sm_80, sm_90");
    CHECK_CONTAINS(wf_last_error(), "sm_100");
    CHECK_CONTAINS(wf_last_error(), "NVRTC (libnvrtc.so.12");
    CHECK_INT(wf_last_failure().cause, WF_MISSING_NVRTC);
    CHECK_INT(wf_last_failure().value, 12);
}

TEST(nvrtc_which_a_saved_plan_does_not_need) {
    controls();
    void *installed = wfi_toolkit_open("libnvrtc.so.12");
    if (installed) {
        dlclose(installed);
        test_skip("NVRTC 12 is installed");
    }
    plan_path = test_format("%s/sum.wfplan", test_directory());
    in_child(compile_without_device);
    in_child(run_without_nvrtc);
    in_child(load_on_another_card);
}

static void with_old_card(void) {
    test_setenv("STANDIN_ARCH", "61");
    check_missing(WF_MISSING_GPU, "sm_61");
}

TEST(a_card_that_is_new_enough) {
    controls();
    in_child(with_old_card);
}
