/* Faults in the functions that run no algorithm, and in what a process does only once. */
#include "access.h"
#include "support/again.h"
#include "support/faults.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static wf_context *opened;
static void *allocated;

/* Runs while nothing fails, since these two have no status to give. */
static void release_services(void) {
    wf_free(opened, allocated);
    wf_context_close(opened);
    opened = NULL;
    allocated = NULL;
}

static wf_status use_every_service(trial *t) {
    char path[4096];
    int word = 0;
    void *stream = (void *)CU_STREAM_PER_THREAD;
    release_services();
    WFI_TRY(wf_set(WF_SETTING_THREADS, "3"));
    WFI_TRY(wf_cache_info(path, sizeof path, NULL, NULL));
    WFI_TRY(wf_context_open(test_context_name(), &opened));
    WFI_TRY(wf_alloc(opened, sizeof word, &allocated));
    WFI_TRY(wf_copy(opened, allocated, &word, sizeof word, NULL));
    WFI_TRY(wf_order(opened, stream, NULL));
    WFI_TRY(wf_wait(opened, stream));
    return describe_and_run(t);
}

TEST(settings_contexts_memory_and_the_cache) {
    trial *t = new_trial(row_named("fill"), test_context(), NULL, 5);
    plan_of(t);
    test_set(WF_SETTING_THREADS, "3");
    const scenario services = {use_every_service, release_services, true};
    CHECK(fail_each_in_turn(&allocations, services, t) >= 5);
    if (!test_device_is("cuda"))
        CHECK(fail_each_in_turn(test_device_is("cpu") ? &system_calls : &driver_calls, services, t) >= 3);
}

enum { NO_SUCH_CALL = 3 };

/* Reads the environment, and opens the driver and NVRTC. */
static void fail_first_opening(const fault_source *source, int nth) {
    wf_context *context = NULL;
    source->fail(nth);
    const wf_status status = wf_context_open(test_context_name(), &context);
    const char *failed = source->stop();
    if (status != WF_OK) {
        CHECK(failed && !context && status != WF_ERROR_ARGUMENT && status != WF_ERROR_COMPILE && *wf_last_error());
        CHECK_OK(wf_context_open(test_context_name(), &context));
    }
    /* Without the stand-in for NVRTC a real one may be found, whose code the stand-in driver cannot run. */
    if (status == WF_OK && failed && strcmp(failed, "dlopen") == 0)
        return;
    char cache[4096];
    CHECK_OK(wf_get(WF_SETTING_CACHE_DIR, cache, sizeof cache));
    CHECK_STRING(cache, getenv("WARPFOLD_CACHE_DIR"));
    trial_run(new_trial(row_named("fill"), context, NULL, 5));
    if (!failed)
        _exit(NO_SUCH_CALL);
}

static void fail_each_first_opening(const fault_source *source, const char *test, int at_least) {
    if (test_device_is("cuda"))
        test_skip("with a card, the runner opens a context before any test");
    int nth = number_of_new_process();
    if (nth) {
        fail_first_opening(source, nth);
        _exit(0);
    }
    for (int status = 0; status != NO_SUCH_CALL;) {
        test_note("call %d failing", ++nth);
        status = run_in_new_process(test, nth);
        CHECK(status == 0 || status == NO_SUCH_CALL);
    }
    CHECK(nth > at_least);
}

TEST(allocations_of_the_first_opening) {
    fail_each_first_opening(&allocations, "allocations_of_the_first_opening", 2);
}

TEST(system_calls_of_the_first_opening) {
    fail_each_first_opening(&system_calls, "system_calls_of_the_first_opening", 2);
}

TEST(driver_calls_of_the_first_opening) {
    controls();
    fail_each_first_opening(&driver_calls, "driver_calls_of_the_first_opening", 40);
}
