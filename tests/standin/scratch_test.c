#include "support/job.h"

enum { KEPT_BYTES = 1 << 20, LANES = 32, BIG_SCAN_ITEMS = 2000 };

TEST(the_callers_scratch_may_hold_anything_at_any_address) {
    job *work = new_job(test_context(), JOB_ITEMS, NULL);
    for (size_t offset = 0; offset < 4; offset++) {
        job_give_scratch(work, offset);
        job_run(work, NULL);
        job_run(work, NULL); /* on what the first run left */
    }
}

/* A scan that needs more scratch than the library keeps, but little time: it has room for many wide items, of which a
 * count on the device takes few. */
typedef struct big_scan {
    wf_context *context;
    wf_scan_args args;
    uint32_t *out;
} big_scan;

static big_scan new_big_scan(void) {
    enter_device(0);
    test_setenv("STANDIN_SHARED_BYTES", "49152");
    wf_scope *s = test_scope();
    const wf_type *wide = wf_struct(s, "wide", &(wf_field){"lane", WF_U32, LANES}, 1);
    const wf_op *add = wf_binary(s, wide, "add",
                                 "wide add(wide a, wide b) {\n"
                                 "    for (unsigned i = 0; i < sizeof a / 4; i++) a.lane[i] += b.lane[i];\n"
                                 "    return a;\n"
                                 "}");
    const wf_op *pick = wf_unary(s, WF_U32, "pick", wide, "uint32_t pick(wide w) { return w.lane[sizeof w / 4 - 1]; }");
    const void *item = device_copy((uint32_t[LANES]){[LANES - 1] = 3}, wf_type_size(wide));
    big_scan big = {open_context("cuda"), {WF_INCLUSIVE_SCAN, .op = add, .stream = test_stream()}, NULL};
    big.out = device_buffer(sizeof *big.out);
    const wf_iter *count = wf_array(s, device_copy(&(int32_t){BIG_SCAN_ITEMS}, sizeof(int32_t)), WF_I32, 1);
    int64_t capacity = BIG_SCAN_ITEMS;
    do {
        capacity += capacity / 4;
        CHECK(capacity < INT32_MAX);
        big.args.in = wf_take_counted(s, wf_strided(s, item, wide, capacity, 0), count);
        big.args.out = wf_output_map(s, wf_array(s, big.out, WF_U32, capacity), pick);
    } while (scratch_needed(big.context, &big.args) <= KEPT_BYTES + KEPT_BYTES / 16);
    big.out = device_buffer((size_t)capacity * sizeof *big.out);
    big.args.out = wf_output_map(s, wf_array(s, big.out, WF_U32, capacity), pick);
    return big;
}

static void check_big_scan(const big_scan *big) {
    CHECK_OK(wf_wait(big->context, big->args.stream));
    const uint32_t *out = download(big->out, BIG_SCAN_ITEMS * sizeof *out);
    for (int64_t i = 0; i < BIG_SCAN_ITEMS; i++)
        CHECK_INT(out[i], 3 * (i + 1));
}

/* Lends one buffer, or nothing if that is NULL. */
typedef struct lender {
    void *memory, *stream;
    size_t capacity, lent;
    int requests, returns;
} lender;

static void *lend(void *user, size_t bytes, void *stream) {
    lender *self = user;
    self->requests++;
    self->lent = bytes;
    self->stream = stream;
    return bytes <= self->capacity ? self->memory : NULL;
}

static void take_back(void *user, void *memory, size_t bytes, void *stream) {
    lender *self = user;
    self->returns += memory == self->memory && bytes == self->lent && stream == self->stream;
}

static lender *install_lender(wf_context *context, size_t capacity) {
    lender *made = test_alloc(sizeof *made);
    *made = (lender){.memory = capacity ? device_buffer(capacity) : NULL, .capacity = capacity};
    CHECK_OK(wf_context_set_allocator(context, lend, take_back, made));
    return made;
}

TEST(large_scratch_comes_from_the_allocator_in_stream_order) {
    const big_scan big = new_big_scan();
    const lender *used = install_lender(big.context, scratch_needed(big.context, &big.args));
    CHECK_OK(wf_inclusive_scan(big.context, &big.args));
    CHECK_INT(used->requests, 1);
    CHECK_INT(used->returns, 1);
    CHECK(used->lent > KEPT_BYTES && used->stream == big.args.stream);
    check_big_scan(&big);
}

TEST(a_failing_allocator_is_reported_and_can_be_removed) {
    const big_scan big = new_big_scan();
    const lender *empty = install_lender(big.context, 0);
    CHECK_FAILS(wf_inclusive_scan(big.context, &big.args), WF_ERROR_MEMORY, "allocat");
    CHECK_OK(wf_wait(big.context, big.args.stream));
    CHECK_INT(*(const unsigned char *)download(big.out, 1), POISON);

    CHECK_OK(wf_context_set_allocator(big.context, NULL, NULL, NULL));
    CHECK_OK(wf_inclusive_scan(big.context, &big.args));
    check_big_scan(&big);
    CHECK_INT(empty->requests, 1);
    CHECK_INT(empty->returns, 0);
}

TEST(a_capture_does_not_use_the_allocator) {
    const big_scan big = new_big_scan();
    const lender *empty = install_lender(big.context, 0);
    begin_capture(big.args.stream);
    CHECK_OK(wf_inclusive_scan(big.context, &big.args));
    CHECK_CU(cuGraphLaunch, end_capture(big.args.stream), big.args.stream);
    check_big_scan(&big);
    CHECK_INT(empty->requests, 0);
}

TEST(small_scratch_does_not_use_the_allocator) {
    wf_context *context = open_context("cuda");
    const lender *empty = install_lender(context, 0);
    job_run(new_job(context, JOB_ITEMS, NULL), NULL);
    CHECK_INT(empty->requests, 0);
}

/* Whether a warm call makes no more calls of the driver than its launches and three questions. */
static bool takes_at_most(int launches, const void *args) {
    CHECK_OK(wf_run(test_context(), args));
    controls()->fail_call(NULL, 3 + launches + 1, CUDA_ERROR_UNKNOWN);
    const wf_status status = wf_run(test_context(), args);
    return !controls()->stop_failing() && status == WF_OK;
}

TEST(small_calls_queue_only_a_launch_or_two) {
    enum { FEW = 1000, BINS = 100 };
    controls();
    enter_device(0);
    wf_scope *s = test_scope();
    void *stream = test_stream();
    const void *zeros = device_copy(test_alloc(JOB_ITEMS * sizeof(uint32_t)), JOB_ITEMS * sizeof(uint32_t));
    const wf_iter *many = wf_array(s, zeros, WF_U32, JOB_ITEMS), *few = wf_take(s, many, FEW);
    const wf_iter *out = wf_array(s, device_buffer(BINS * sizeof(uint32_t)), WF_U32, BINS);
    const wf_iter *lower = wf_constant(s, WF_U32, &(uint32_t){0}), *upper = wf_constant(s, WF_U32, &(uint32_t){BINS});
    CHECK(takes_at_most(
        1, &(wf_histogram_args){WF_HISTOGRAM, stream, .in = many, .out = out, .lower = lower, .upper = upper}));
    CHECK(takes_at_most(1, &(wf_top_k_args){WF_TOP_K, stream, .in = few, .out = out, .k = BINS}));
    CHECK(takes_at_most(
        2, &(wf_repeat_args){WF_REPEAT, stream, .in = few, .out = out, .lengths = few, .out_count = wf_discard(s)}));
}

TEST(large_scratch_goes_back_when_the_launch_fails) {
    const standin_controls *standin = controls();
    const big_scan big = new_big_scan();
    const int allocations = standin->count_live(STANDIN_ALLOCATION);
    standin->fail_call("cuLaunchKernel", 1, CUDA_ERROR_UNKNOWN);
    CHECK_FAILS(wf_inclusive_scan(big.context, &big.args), WF_ERROR_DEVICE, "CUDA_ERROR_UNKNOWN");
    CHECK_INT(standin->count_live(STANDIN_ALLOCATION), allocations);

    const lender *used = install_lender(big.context, scratch_needed(big.context, &big.args));
    standin->fail_call("cuLaunchKernel", 1, CUDA_ERROR_UNKNOWN);
    CHECK_FAILS(wf_inclusive_scan(big.context, &big.args), WF_ERROR_DEVICE, "CUDA_ERROR_UNKNOWN");
    CHECK_INT(used->returns, 1);
}

static big_scan new_big_scan_without_pools(void) {
    controls();
    test_setenv("STANDIN_NO_POOLS", "1");
    return new_big_scan();
}

TEST(without_pools_a_block_is_shared_only_once_that_is_safe) {
    big_scan big = new_big_scan_without_pools();
    void *first = big.args.stream, *second = test_stream();
    const int before = controls()->count_live(STANDIN_ALLOCATION);
    controls()->stall(first);
    CHECK_OK(wf_inclusive_scan(big.context, &big.args));
    CHECK_OK(wf_inclusive_scan(big.context, &big.args));
    CHECK_INT(controls()->count_live(STANDIN_ALLOCATION), before + 1);
    big.args.stream = second;
    CHECK_OK(wf_inclusive_scan(big.context, &big.args));
    CHECK_INT(controls()->count_live(STANDIN_ALLOCATION), before + 2);
    CHECK(controls()->is_stalled(first) && !controls()->is_stalled(second));
    big.args.stream = test_stream();
    CHECK_OK(wf_inclusive_scan(big.context, &big.args));
    CHECK_INT(controls()->count_live(STANDIN_ALLOCATION), before + 2);
    CHECK_OK(wf_wait(big.context, first));
    check_big_scan(&big);
}

TEST(without_pools_a_graph_has_its_block_until_it_is_destroyed) {
    const big_scan big = new_big_scan_without_pools();
    const int before = controls()->count_live(STANDIN_ALLOCATION);
    for (int round = 0; round < 2; round++) {
        const int mark = test_mark();
        begin_capture(big.args.stream);
        CHECK_OK(wf_inclusive_scan(big.context, &big.args));
        CHECK_CU(cuGraphLaunch, end_capture(big.args.stream), big.args.stream);
        check_big_scan(&big);
        CHECK_OK(wf_inclusive_scan(big.context, &big.args));
        CHECK_INT(controls()->count_live(STANDIN_ALLOCATION), before + 2);
        test_unwind(mark);
    }
}
