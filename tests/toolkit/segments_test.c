/* The segmented engines compile for every architecture, and their kernels in bench/gpu keep to registers on sm_90. */
#include "toolkit.h"

static const wf_segments *offsets(void) {
    return wf_offset_segments(test_scope(), some_array(WF_I32));
}

static const wf_segments *rows(void) {
    return wf_row_segments(test_scope(), 0, 0);
}

static const wf_segments *columns(void) {
    return wf_column_segments(test_scope(), 0, 0, 0);
}

/* These give the greatest stack among their kernels. */
static int sum(wf_context *card, const wf_type *type, const wf_segments *segments) {
    const wf_iter *x = some_array(type);
    return stack_bytes(card, &(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = x, .segments = segments, .out = x,
                                                         .op = wf_builtin(WF_PLUS)});
}

static int scan(wf_context *card, const wf_type *type, const wf_segments *segments) {
    wf_segmented_scan_args args = {WF_SEGMENTED_INCLUSIVE_SCAN, .in = some_array(type), .segments = segments,
                                   .out = some_array(type), .op = wf_builtin(WF_PLUS)};
    if (type == WF_U32) /* as in the benchmark */
        args.algorithm = WF_ALGORITHM_SEGMENTED_EXCLUSIVE_SCAN;
    return stack_bytes(card, &args);
}

static int sort(wf_context *card) {
    const wf_iter *x = some_array(WF_U32);
    return stack_bytes(card, &(wf_segmented_sort_args){WF_SEGMENTED_SORT, .in = x, .segments = offsets(), .out = x});
}

static int top_k(wf_context *card) {
    const wf_iter *x = some_array(WF_F32);
    return stack_bytes(card, &(wf_segmented_top_k_args){WF_SEGMENTED_TOP_K, .in = x, .segments = rows(), .out = x,
                                                        .out_index = some_array(WF_I64), .k = 50});
}

TEST(sums_keep_to_registers) {
    wf_context *card = pretend_card(90);
    CHECK_INT(sum(card, WF_U32, offsets()), 0);
    CHECK_INT(sum(card, WF_F32, rows()), 0);
    CHECK_INT(sum(card, WF_F32, columns()), 0);
}

TEST(scans_keep_to_registers) {
    wf_context *card = pretend_card(90);
    CHECK_INT(scan(card, WF_U32, offsets()), 0);
    CHECK_INT(scan(card, WF_F32, rows()), 0);
    CHECK_INT(scan(card, WF_F32, columns()), 0);
}

TEST(recurrences_keep_to_registers) {
    wf_context *card = pretend_card(90);
    const wf_iter *x = some_array(WF_BF16);
    CHECK_INT(stack_bytes(card, &(wf_linear_recurrence_args){WF_LINEAR_RECURRENCE, .a = x, .b = x, .out = x,
                                                             .segments = columns()}),
              0);
}

TEST(a_sort_and_a_top_k_keep_to_registers) {
    wf_context *card = pretend_card(90);
    CHECK(sort(card) <= sort_stack_bytes());
    CHECK(top_k(card) <= sort_stack_bytes());
}

static void check_engines_compile(int arch) {
    wf_context *card = pretend_card(arch);
    log_capture();
    sum(card, WF_U32, offsets());
    sum(card, WF_F32, rows());
    sum(card, WF_BF16, columns());
    scan(card, WF_U32, offsets());
    scan(card, WF_F32, columns());
    sort(card);
    top_k(card);
    CHECK_INT(log_count(LOG_COMPILE), 7);
}

TEST(sm_75) {
    check_engines_compile(75);
}

TEST(sm_80) {
    check_engines_compile(80);
}

TEST(sm_100) {
    check_engines_compile(100);
}

TEST(sm_120) {
    check_engines_compile(120);
}

static void free_plan(void *plan) {
    wf_plan_free(plan);
}

/* The suite checks this limit too, but for the GPU's tiles only on a real card. */
TEST(a_sort_takes_one_copy_of_scratch) {
    wf_context *card = pretend_card(90);
    wf_scope *s = test_scope();
    const wf_iter *none = some_array(WF_U32);
    wf_segmented_sort_args args = {WF_SEGMENTED_SORT, .in = none, .segments = offsets(), .out = none};
    wf_plan *plan = NULL;
    CHECK_OK(wf_plan_create(card, &args, &plan));
    test_defer(free_plan, plan);
    for (int64_t items = 1; items < 1L << 35; items *= 2)
        for (int64_t segments = 1; segments <= items; segments *= 4) {
            args.in = args.out = wf_array(s, (const void *)(1UL << 42), WF_U32, items);
            args.segments = wf_offset_segments(s, wf_array(s, (const void *)(1UL << 43), WF_I32, segments + 1));
            size_t bytes = SIZE_MAX;
            CHECK_OK(wf_plan_scratch_bytes(plan, &args, &bytes));
            test_note("%zu bytes for %ld items in %ld segments", bytes, items, segments);
            CHECK(bytes <= items * sizeof(uint32_t) * 120 / 100 + 16 * segments + 1000000);
        }
}
