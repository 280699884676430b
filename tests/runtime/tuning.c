/* wf_tune, and what its choices may and may not change. */
#include "engines/cuda/shared/tunables.h"
#include "fixture.h"
#include "support/process.h"

#include <stdio.h>
#include <string.h>

enum { COUNT = 30011 };

static void start(void) {
    if (test_device_is("cpu"))
        test_skip("only a GPU has shapes to tune");
    test_set(WF_SETTING_CACHE_DIR, test_directory());
}

typedef struct tally {
    int lines, kept, most_lines;
} tally;

static int count_progress(void *user, const char *line) {
    tally *seen = user;
    seen->kept += strstr(line, ": keeping ") != NULL;
    return ++seen->lines == seen->most_lines;
}

/* The search fails if any shape gives other results than the default. */
static void check_search(const char *only, int tunables, size_t bytes) {
    start();
    tally seen = {0};
    CHECK_OK(wf_tune(NULL, only, bytes, count_progress, &seen));
    CHECK_INT(seen.kept, tunables);
}

TEST(a_search_tries_and_keeps) {
    check_search("reduce.8", 1, 16 << 10);
}

TEST(huge_every_shape_gives_the_same_results) {
    if (!test_device_is("cuda"))
        test_skip("a hundred kernels take too long without a card");
    check_search(NULL, 13, 64 << 20);
}

TEST(a_search_can_be_ended) {
    start();
    tally seen = {.most_lines = 1};
    CHECK_OK(wf_tune(NULL, NULL, 1024, count_progress, &seen));
    CHECK_INT(seen.lines, 1);
    CHECK_INT(seen.kept, 0);
}

static wf_context *tuned_for_scans(void) {
    const wfi_tunable *scan = wfi_tunables;
    while (strcmp(scan->name, "scan.4") != 0)
        scan++;
    CHECK_INT(scan->candidates[7].threads, 512);
    CHECK_OK(wfi_store_choices(test_context(), wfi_with_choice(0, scan, 8)));
    return open_context("cuda");
}

static wf_scan_args scan_of_zeros(const wf_type *type) {
    const wf_iter *items = wf_array(test_scope(), device_copy(test_alloc(4L * COUNT), 4L * COUNT), type, COUNT);
    return (wf_scan_args){WF_INCLUSIVE_SCAN, .in = items, .out = items, .op = wf_builtin(WF_PLUS)};
}

static bool has_tuned_shape(wf_context *context, wf_scan_args args) {
    log_capture();
    CHECK_OK(wf_run(context, &args));
    CHECK_OK(wf_wait(context, NULL));
    return strstr(log_latest(LOG_LAUNCH), "block 512,");
}

TEST(choices_reach_later_contexts_but_never_a_sum_of_floats) {
    start();
    wf_context *earlier = open_context("cuda"), *tuned = tuned_for_scans();
    CHECK(has_tuned_shape(tuned, scan_of_zeros(WF_I32)));
    CHECK(!has_tuned_shape(tuned, scan_of_zeros(WF_F32)));
    CHECK(!has_tuned_shape(earlier, scan_of_zeros(WF_I32)));
    CHECK_OK(wf_cache_clear());
    CHECK(!has_tuned_shape(open_context("cuda"), scan_of_zeros(WF_I32)));
}

TEST(choices_belong_to_the_card_whatever_the_nvrtc) {
    start();
    const wf_context *tuned = tuned_for_scans();
    wf_context other = {.target = tuned->target, .processors = tuned->processors, .nvrtc_version = 1201};
    memcpy(other.model, tuned->model, sizeof other.model);
    CHECK(tuned->target.choices && wfi_load_choices(&other) == tuned->target.choices);
    other.model[0]++;
    CHECK(!wfi_load_choices(&other));
    other.model[0]--;
    other.nvrtc_version = 0;
    CHECK(!wfi_load_choices(&other));
}

static void check_loads_without_compiling(wf_context *context, const char *saved, size_t bytes) {
    wf_plan *plan = NULL;
    wf_cache_unload();
    log_capture();
    CHECK_OK(wf_plan_load(context, saved, bytes, &plan));
    wf_plan_free(plan);
    CHECK_CONTAINS(log_latest(LOG_CACHE_HIT), "saved plan");
}

TEST(a_saved_plan_serves_cards_that_are_tuned_otherwise) {
    start();
    wf_context *untuned = open_context("cuda"), *tuned = tuned_for_scans();
    const wf_scan_args args = scan_of_zeros(WF_I32);
    wf_plan *plan = NULL;
    size_t bytes = 0;
    CHECK_OK(wf_plan_create(tuned, &args, &plan));
    CHECK_OK(wf_plan_save(plan, NULL, 0, &bytes));
    char *saved = test_alloc(bytes);
    CHECK_OK(wf_plan_save(plan, saved, bytes, &bytes));
    wf_plan_free(plan);
    check_loads_without_compiling(untuned, saved, bytes);
    check_loads_without_compiling(tuned, saved, bytes);
}

TEST(what_cannot_be_tuned_is_refused) {
    CHECK_FAILS(wf_tune("cpu", NULL, 0, NULL, NULL), WF_ERROR_ARGUMENT, "only a GPU");
    CHECK_FAILS(wf_tune(NULL, "shuffle", 0, NULL, NULL), WF_ERROR_ARGUMENT, "names: transform.4");
    CHECK_FAILS(wf_tune(NULL, NULL, 100, NULL, NULL), WF_ERROR_ARGUMENT, "'bytes'");
    if (test_device_is("cpu"))
        return;
    test_set(WF_SETTING_CACHE_SIZE, "0");
    CHECK_FAILS(wf_tune(NULL, NULL, 0, NULL, NULL), WF_ERROR_SYSTEM, "could not be kept");
}

TEST(the_command_checks_its_options) {
    const char *warpfold = built("warpfold");
    CHECK_INT(RUN(warpfold, "tune", "--megabytes", "1.5").status, 2);
    CHECK_INT(RUN(warpfold, "tune", "--quickly").status, 2);
    CHECK_INT(RUN(warpfold, "tune", "sort").status, 2);
    const outcome refused = RUN(warpfold, "tune", "--device", "cpu", "--only=sort", "--megabytes", "1");
    CHECK_INT(refused.status, 1);
    CHECK_CONTAINS(refused.err, "only a GPU");
}
