/* Each allocation, and each call of the driver, NVRTC and the system, fails in turn. */
#include "support/faults.h"

#include "access.h"
#include "files.h"

enum { FEW = 5 };

static const scenario loaded_call = {describe_and_run, .retries = true}, loading_call = {.attempt = describe_and_run};

/* ---- Every row, with its kernel in memory ---- */

static void fail_allocations_of_a_call(trial *t) {
    plan_of(t);
    CHECK(fail_each_in_turn(&allocations, loaded_call, t) >= 3);
}

TEST(allocations_of_a_call) {
    for_each_row(test_device_is("standin") ? FEW : usual_count(), fail_allocations_of_a_call);
}

static void fail_driver_calls_of_a_call(trial *t) {
    plan_of(t);
    CHECK(fail_each_in_turn(&driver_calls, loaded_call, t) >= 4);
}

TEST(driver_calls_of_a_call) {
    controls();
    for_each_row(usual_count(), fail_driver_calls_of_a_call);
}

/* ---- Every row, with its kernel on disk ---- */

/* An allocation whose failure went unnoticed would leave a hole in the kernel's text, and so another dump. */
static void fail_allocations_of_loading(trial *t) {
    trial_run(t);
    const char *dumps = test_directory();
    test_set(WF_SETTING_DUMP_DIR, dumps);
    bar_compilers();
    wf_cache_unload();
    trial_run(t);
    const size_t kernels = list_files(dumps, "*")->gl_pathc;
    CHECK(kernels >= 1);
    CHECK(fail_each_in_turn(&allocations, loading_call, t) >= 20);
    CHECK_INT(list_files(dumps, "*")->gl_pathc, kernels);
}

TEST(allocations_of_loading) {
    if (test_device_is("cuda")) /* the real NVRTC cannot be barred, so each row costs several compiles */
        fail_allocations_of_loading(new_trial(row_named("exclusive_scan"), test_context(), NULL, FEW));
    else
        for_each_row(FEW, fail_allocations_of_loading);
}

static void fail_device_calls_of_loading(trial *t) {
    trial_run(t);
    bar_compilers();
    CHECK(fail_each_in_turn(test_device_is("cpu") ? &system_calls : &driver_calls, loading_call, t) >= 10);
}

TEST(system_or_driver_calls_of_loading) {
    if (!test_device_is("cpu"))
        controls();
    for_each_row(FEW, fail_device_calls_of_loading);
}

/* ---- Every row, through plans ---- */

static wf_status save_and_load(const trial *t, const wf_plan *plan, wf_plan **loaded) {
    static char saved[8 << 20];
    size_t bytes = 0;
    WFI_TRY(wf_plan_scratch_bytes(plan, &t->call.args, &bytes));
    WFI_TRY(wf_plan_save(plan, saved, sizeof saved, &bytes));
    WFI_TRY(wf_plan_verify(saved, bytes));
    return wf_plan_load(t->context, saved, bytes, loaded);
}

static wf_status plan_save_load_and_run(trial *t) {
    wf_plan *plan = NULL, *loaded = NULL;
    wf_status status = wf_plan_create(t->context, &t->call.args, &plan);
    if (status == WF_OK)
        status = save_and_load(t, plan, &loaded);
    if (status == WF_OK)
        status = wf_plan_run(loaded, &t->call.args);
    wf_plan_free(plan);
    wf_plan_free(loaded);
    return status;
}

static void fail_allocations_of_plans(trial *t) {
    plan_of(t);
    CHECK(fail_each_in_turn(&allocations, (scenario){.attempt = plan_save_load_and_run}, t) >= 10);
}

TEST(allocations_of_plans) {
    for_each_row(FEW, fail_allocations_of_plans);
}
