#include "faults.h"

#include "access.h"
#include "census.h"
#include "wrappers.h"

#include <errno.h>
#include <string.h>

static const char barred_directory[] = "/dev/null/compilers-are-barred";

void bar_compilers(void) {
    test_setenv("TMPDIR", barred_directory);
}

bool compiler_was_barred(void) {
    return strstr(wf_last_error(), barred_directory) != NULL;
}

static void fail_allocation(int nth) {
    fail_host_call(ALLOCATIONS, nth);
}

static void check_allocation(const char *function, wf_status status) {
    (void)function;
    CHECK_FAILS(status, WF_ERROR_MEMORY, "out of host memory");
}

const fault_source allocations = {fail_allocation, stop_failing_host_calls, check_allocation, false};

static void fail_system_call(int nth) {
    fail_host_call(SYSTEM_CALLS, nth);
}

static void check_system_call(const char *function, wf_status status) {
    if (strstr("stat access realpath", function))
        CHECK_FAILS(status, WF_ERROR_UNAVAILABLE, "C compiler \"cc\" was not found");
    else if (strcmp(function, "dlopen") == 0)
        CHECK_FAILS(status, WF_ERROR_SYSTEM, "cannot load a kernel: /dev/null");
    else if (strcmp(function, "dlsym") == 0)
        CHECK_FAILS(status, WF_ERROR_SYSTEM, "kernel lacks wf_");
    else
        CHECK_FAILS(status, WF_ERROR_SYSTEM, strerror(EIO));
}

const fault_source system_calls = {fail_system_call, stop_failing_host_calls, check_system_call, false};

static void refuse_threads(int nth) {
    fail_host_call(THREAD_STARTS, nth);
}

static void check_thread_start(const char *function, wf_status status) {
    (void)function;
    CHECK_OK(status);
}

const fault_source thread_starts = {refuse_threads, stop_failing_host_calls, check_thread_start, false};

static const char *stop_failing_driver(void) {
    return controls()->stop_failing() ? controls()->failed_function() : NULL;
}

static void fail_driver_call(int nth) {
    controls()->fail_call(NULL, nth, CUDA_ERROR_UNKNOWN);
}

static void check_driver_call(const char *function, wf_status status) {
    CHECK_FAILS(status, WF_ERROR_DEVICE, "failed: CUDA_ERROR_UNKNOWN");
    CHECK_CONTAINS(wf_last_error(), function);
}

const fault_source driver_calls = {fail_driver_call, stop_failing_driver, check_driver_call, true};

static void fail_nvrtc_call(int nth) {
    nvrtc_controls()->fail_call(nth);
}

static const char *stop_failing_nvrtc(void) {
    return nvrtc_controls()->stop_failing();
}

static void check_nvrtc_call(const char *function, wf_status status) {
    (void)function;
    CHECK_FAILS(status, WF_ERROR_MEMORY, "NVRTC_ERROR_OUT_OF_MEMORY");
}

const fault_source nvrtc_calls = {fail_nvrtc_call, stop_failing_nvrtc, check_nvrtc_call, false};

wf_status describe_and_run(trial *t) {
    wf_scope *scope = wf_scope_new();
    const wf_status status = wf_run(t->context, trial_describe(t, scope));
    wf_scope_free(scope);
    return status == WF_OK ? wf_wait(t->context, t->stream) : status;
}

static void *current_cuda_context(void) {
    void *context = NULL;
    if (!test_device_is("cpu"))
        CHECK_CU(cuCtxGetCurrent, &context);
    return context;
}

static void check_outcome(const fault_source *source, scenario work, trial *t, const char *failed, wf_status status) {
    if (status != WF_OK && failed) {
        if (!compiler_was_barred())
            source->check_report(failed, status);
        if (!source->may_touch_outputs)
            trial_check_untouched(t);
        if (!work.retries)
            return;
        trial_reset(t);
        status = work.attempt(t);
    }
    CHECK_OK(status);
    trial_check(t);
}

int fail_each_in_turn(const fault_source *source, scenario work, trial *t) {
    wf_cache_unload();
    const census before = take_census();
    void *const current = current_cuda_context();
    int reported = 0;
    const char *failed = "";
    for (int nth = 1; failed; nth++) {
        trial round = *t;
        CHECK_OK(wf_context_open(test_context_name(), &round.context));
        trial_reset(&round);
        source->fail(nth);
        const wf_status status = work.attempt(&round);
        failed = source->stop();
        test_note("%s, with call %d failing: %s", t->row->name, nth, failed ? failed : "there is none");
        reported += status != WF_OK;
        check_outcome(source, work, &round, failed, status);
        wf_context_close(round.context);
        wf_cache_unload();
        if (work.tidy)
            work.tidy();
        CHECK_NOTHING_LEAKED(before);
        CHECK(current_cuda_context() == current);
    }
    return reported;
}
