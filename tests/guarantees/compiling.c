/* Faults on the way from a kernel's text to its loaded code. That way is the same for every algorithm, and most faults
 * on it cost a real compile, so these tests use one small kernel. */
#include "access.h"
#include "cuda/compiler.h"
#include "files.h"
#include "support/census.h"
#include "support/faults.h"

static const char *litter[2];

static void check_no_litter_and_clear_cache(void) {
    for (int i = 0; i < COUNT_OF(litter); i++) {
        glob_t found;
        if (glob(litter[i], 0, NULL, &found) != GLOB_NOMATCH)
            FAIL("%s was left behind", found.gl_pathv[0]);
    }
    CHECK_OK(wf_cache_clear());
}

/* With empty directories for the cache and for temporary files. */
static trial *cold_trial(void) {
    const char *cache = test_format("%s/cache", test_directory()), *temporaries = test_directory();
    test_set(WF_SETTING_CACHE_DIR, cache);
    test_setenv("TMPDIR", temporaries);
    litter[0] = test_format("%s/*.wftemp", cache);
    litter[1] = test_format("%s/*", temporaries);
    return new_trial(row_named("fill"), test_context(), NULL, 5);
}

static const scenario cold_call = {describe_and_run, check_no_litter_and_clear_cache, false};

TEST(allocations) {
    CHECK(fail_each_in_turn(&allocations, cold_call, cold_trial()) >= 30);
}

TEST(system_calls) {
    if (!test_device_is("cpu"))
        test_skip("only the CPU runs a compiler, and the disk cache is the same everywhere");
    CHECK(fail_each_in_turn(&system_calls, cold_call, cold_trial()) >= 15);
}

TEST(nvrtc_calls) {
    nvrtc_controls();
    CHECK(fail_each_in_turn(&nvrtc_calls, cold_call, cold_trial()) >= 6);
}

TEST(a_compiler_that_goes_wrong) {
    static const struct {
        const char *script, *message;
        wf_status status;
    } compilers[] = {{"kill -INT $$", "was ended by signal 2", WF_ERROR_SYSTEM},
                     {"echo half >\"$2\"; kill -KILL $$", "was ended by signal 9", WF_ERROR_SYSTEM},
                     {"exit 1", "neither a kernel nor a message", WF_ERROR_UNAVAILABLE},
                     {"exit 0", "neither a kernel nor a message", WF_ERROR_UNAVAILABLE},
                     {"echo No space left on device >&2; exit 1", "No space left", WF_ERROR_COMPILE},
                     {"echo nonsense >\"$2\"", "cannot load a kernel", WF_ERROR_SYSTEM}};
    if (!test_device_is("cpu"))
        test_skip("WARPFOLD_CC concerns the CPU");
    const char *path = test_format("%s/cc", test_directory());
    trial *t = cold_trial();
    wf_cache_unload();
    for (int i = 0; i < COUNT_OF(compilers); i++) {
        const int mark = test_mark();
        test_note("%s", compilers[i].script);
        write_script(path, compilers[i].script);
        test_set(WF_SETTING_CC, path);
        const census before = take_census();
        CHECK_FAILS(describe_and_run(t), compilers[i].status, compilers[i].message);
        CHECK_NOTHING_LEAKED(before);
        int64_t stored = -1;
        CHECK_OK(wf_cache_info(NULL, 0, &stored, NULL));
        CHECK_INT(stored, 0);
        check_no_litter_and_clear_cache();
        trial_check_untouched(t);
        test_unwind(mark);
    }
    CHECK_OK(describe_and_run(t));
    trial_check(t);
}

/* ---- Ahead of time ---- */

static char saved[1 << 20];
static size_t saved_bytes;

static wf_status load_and_run(trial *t) {
    wf_plan *plan = NULL;
    WFI_TRY(wf_plan_load(t->context, saved, saved_bytes, &plan));
    const wf_status status = wf_plan_run(plan, &t->call.args);
    wf_plan_free(plan);
    return status;
}

static wf_status save_and_free(wf_plan *plan) {
    const wf_status status = wf_plan_save(plan, saved, sizeof saved, &saved_bytes);
    wf_plan_free(plan);
    return status;
}

TEST(loading_a_saved_plan) {
    trial *t = new_trial(row_named("for_each"), test_context(), NULL, 5);
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_create(t->context, &t->call.args, &plan));
    CHECK_OK(save_and_free(plan));
    use_fresh_cache();
    bar_compilers();
    const scenario loading = {load_and_run, .retries = true};
    CHECK(fail_each_in_turn(&allocations, loading, t) >= 30);
    if (!test_device_is("cuda"))
        CHECK(fail_each_in_turn(test_device_is("cpu") ? &system_calls : &driver_calls, loading, t) >= 5);
}

TEST(saved_code_that_a_lazy_driver_refuses_is_replaced) {
    controls();
    trial *t = new_trial(row_named("fill"), test_context(), NULL, 5);
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_create(t->context, &t->call.args, &plan));
    CHECK_OK(save_and_free(plan));
    wf_cache_unload();
    controls()->fail_call("cuKernelGetFunction", 1, CUDA_ERROR_INVALID_IMAGE);
    CHECK_OK(load_and_run(t));
    CHECK(controls()->stop_failing());
    trial_check(t);
}

static wf_status compile_save_load_and_run(trial *t) {
    wf_plan *plan = NULL;
    WFI_TRY(wf_plan_compile(&t->call.args, &(int){wf_context_architecture(t->context)}, 1, &plan));
    WFI_TRY(save_and_free(plan));
    return load_and_run(t);
}

TEST(compiling_for_a_named_architecture) {
    skip_on_cpu();
    trial *t = new_trial(row_named("fill"), test_context(), NULL, 5);
    CHECK_OK(compile_save_load_and_run(t));
    bar_compilers();
    CHECK(fail_each_in_turn(&allocations, (scenario){.attempt = compile_save_load_and_run}, t) >= 30);
}

/* ---- A source in several parts, which threads compile ---- */

static wf_status compile_in_parts(trial *t) {
    static char text[] = "int part = WF_PART;";
    const wfi_source source = {
        "parts", {.data = text, .size = sizeof text - 1}, .further_parts = WFI_MAX_SOURCE_PARTS - 1};
    wfi_text binary = {0};
    wf_status status = wfi_cuda_compile(t->context, &source, &binary);
    int images = 0;
    for (size_t at = 0; status == WF_OK && at < binary.size; images++)
        at += sizeof(wfi_image_header) + ((const wfi_image_header *)(binary.data + at))->bytes;
    wfi_text_free(&binary);
    WFI_TRY(status);
    CHECK_INT(images, WFI_MAX_SOURCE_PARTS);
    return describe_and_run(t);
}

TEST(parts_of_a_source) {
    skip_on_cpu();
    trial *t = new_trial(row_named("fill"), test_context(), NULL, 5);
    plan_of(t);
    const scenario parts = {.attempt = compile_in_parts};
    CHECK_INT(fail_each_in_turn(&thread_starts, parts, t), 0);
    CHECK(fail_each_in_turn(&allocations, parts, t) >= 3 * WFI_MAX_SOURCE_PARTS);
    if (test_device_is("standin"))
        CHECK(fail_each_in_turn(&nvrtc_calls, parts, t) >= 4 * WFI_MAX_SOURCE_PARTS);
}
