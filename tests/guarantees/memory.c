/* Memory stays bounded, however many calls and plans there are, and grows no faster than the job. */
#include "access.h"
#include "files.h"
#include "support/census.h"
#include "support/faults.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { KEPT_KERNELS = 512, DRIVER_SLACK_BYTES = 256 << 20 };

static void skip_on_standin(void) {
    if (test_device_is("standin"))
        test_skip("the stand-in would take hours");
}

/* Others may use a card too, so only the large tests ask. */
static int64_t free_device_bytes(void) {
    size_t available = 0, total = 0;
    if (test_device_is("cuda")) {
        enter_device(0);
        CHECK_CU(cuMemGetInfo, &available, &total);
    }
    return (int64_t)available;
}

/* ---- Many calls ---- */

static int calls_of_each_row;

static void check_calls_keep_nothing(trial *t) {
    trial_run(t);
    const census before = take_census();
    for (int i = 0; i < calls_of_each_row; i++)
        CHECK_OK(describe_and_run(t));
    CHECK_NOTHING_LEAKED(before);
    CHECK_INT(take_census().host_bytes, before.host_bytes);
    trial_reset(t);
    CHECK_OK(describe_and_run(t));
    trial_check(t);
}

TEST(calls_keep_nothing) {
    calls_of_each_row = test_device_is("standin") ? 2 : 300;
    for_each_row(100, check_calls_keep_nothing);
}

TEST(huge_a_million_calls_keep_nothing) {
    skip_on_standin();
    const int64_t count = test_device_is("cpu") ? 1000 : 30000;
    for_each_row(count, trial_run);
    const int64_t available = free_device_bytes();
    int rows = 1;
    while (table[rows].name)
        rows++;
    calls_of_each_row = 1000000 / rows + 1;
    for_each_row(count, check_calls_keep_nothing);
    CHECK(free_device_bytes() >= available - DRIVER_SLACK_BYTES);
}

/* ---- Many plans ---- */

/* The library drops the line that includes a header, so operators that differ only there share a binary on disk. */
#define ONE_BINARY "#include /* %d */ <math.h>\nfloat same(float x) { return x; }"
#define OWN_BINARY "float same(float x) { return x; } /* %d */"

typedef struct planner {
    pthread_t thread;
    trial *own;
    bool compiles;
    int last;
} planner;

static atomic_int plans_made;

static void *make_plans(void *argument) {
    const planner *self = argument;
    trial *t = self->own;
    for (int number; (number = ++plans_made) <= self->last;) {
        char source[128];
        snprintf(source, sizeof source, self->compiles ? OWN_BINARY : ONE_BINARY, number);
        wf_scope *scope = wf_scope_new();
        wf_transform_args args = *(const wf_transform_args *)trial_describe(t, scope);
        args.op = wf_unary(scope, WF_F32, "same", WF_F32, source);
        wf_plan *plan = NULL;
        trial_reset(t);
        CHECK_OK(wf_plan_create(t->context, &args, &plan));
        CHECK_OK(wf_plan_run(plan, &args));
        trial_check(t);
        wf_plan_free(plan);
        wf_scope_free(scope);
    }
    return NULL;
}

static void make_plans_up_to(int last, planner *planners, int count) {
    const int before = plans_made;
    for (planner *each = planners; each < planners + count; each++) {
        each->last = last;
        CHECK_INT(pthread_create(&each->thread, NULL, make_plans, each), 0);
    }
    for (planner *each = planners; each < planners + count; each++)
        pthread_join(each->thread, NULL);
    CHECK(plans_made > before);
    plans_made = last;
}

/* Once the cache is full, all that may vary is one kernel for each thread. */
static void check_plans_are_bounded(int plans, int threads, bool compiles) {
    planner *planners = test_alloc(threads * sizeof *planners);
    for (int i = 0; i < threads; i++)
        planners[i] =
            (planner){.own = new_trial(row_named("transform"), test_context(), NULL, 5), .compiles = compiles};
    plans_made = 0;
    make_plans_up_to(1, planners, 1);
    wf_cache_unload();
    const census empty = take_census();
    make_plans_up_to(2 + KEPT_KERNELS, planners, threads);
    const census full = take_census();
    CHECK(full.host_blocks > empty.host_blocks + KEPT_KERNELS);
    make_plans_up_to(plans, planners, threads);
    const census later = take_census();
    CHECK(later.host_bytes - full.host_bytes <= (full.host_bytes - empty.host_bytes) / KEPT_KERNELS * threads);
    CHECK(later.shared_objects <= empty.shared_objects + KEPT_KERNELS + threads);
    CHECK(later.modules <= empty.modules + KEPT_KERNELS + threads);
    wf_cache_unload();
    CHECK_NOTHING_LEAKED(empty);
}

TEST(distinct_plans_stay_bounded) {
    check_plans_are_bounded(KEPT_KERNELS + (test_device_is("standin") ? 20 : 500), 1, false);
}

TEST(huge_ten_thousand_plans_stay_bounded) {
    skip_on_standin();
    const int64_t available = free_device_bytes();
    check_plans_are_bounded(10000, 4, false);
    CHECK(free_device_bytes() >= available - DRIVER_SLACK_BYTES);
}

TEST(huge_ten_thousand_compiles_stay_bounded) {
    enum { DISK_BYTES = 8 << 20 };
    skip_on_standin();
    use_fresh_cache();
    test_set(WF_SETTING_CACHE_SIZE, test_format("%d", DISK_BYTES));
    log_capture();
    const int64_t available = free_device_bytes();
    check_plans_are_bounded(10000, 8, true);
    CHECK_INT(log_count(LOG_COMPILE), 10000);
    CHECK(free_device_bytes() >= available - DRIVER_SLACK_BYTES);
    int64_t stored = 0;
    CHECK_OK(wf_cache_info(NULL, 0, NULL, &stored));
    CHECK(stored <= DISK_BYTES + DISK_BYTES / 8); /* stores may overtake a sweep */
}

/* ---- Larger jobs ---- */

/* The arrays are made up. Small jobs may do without scratch, so growth counts from a few megabytes on. */
static void check_scratch_is_linear(trial *t) {
    enum { SMALL_BYTES = 4 << 20, GROWTH = 10 };
    const wf_plan *plan = plan_of(t);
    trial larger = *t;
    size_t before = 0;
    for (int64_t count = 1000; count <= 100000000000; count *= GROWTH) {
        larger.call.data = arrays_at((uintptr_t)1 << 46, count);
        size_t bytes = 0;
        CHECK_OK(wf_plan_scratch_bytes(plan, trial_describe(&larger, test_scope()), &bytes));
        test_note("%s of %ld items: %zu bytes, after %zu", t->row->name, count, bytes, before);
        CHECK(bytes >= before);
        /* Once, positions widen to 64 bits. */
        const size_t widening = count > UINT32_MAX && count / GROWTH <= UINT32_MAX ? 2 : 1;
        CHECK(bytes <= widening * GROWTH * before + before + SMALL_BYTES);
        before = bytes;
    }
}

TEST(scratch_grows_no_faster_than_the_job) {
    for_each_row(0, check_scratch_is_linear);
}
