/* What WARPFOLD_DEBUG=check finds, and what it lets pass. segmented_refusals.c has bad offsets. */
#include "cuts.h"
#include "folds.h"
#include "sorts.h"

static const wf_iter *floats(const float *items, int64_t count) {
    test_set(WF_SETTING_DEBUG, "check");
    return input(WF_F32, items, count)->iter;
}

static const wf_op *real_op(const char *body) {
    return wf_binary(test_scope(), WF_F32, "step", test_format("float step(float h, float x) { return %s; }", body));
}

static const wf_op *real_less(const char *body) {
    return wf_comparator(test_scope(), WF_F32, "first",
                         test_format("bool first(float a, float b) { return %s; }", body));
}

/* A refusal comes before the call's own kernel is compiled, which a plan would do. */
#define CHECK_FOUND(args, part) CHECK_FAILS(wf_run(test_context(), args), WF_ERROR_ARGUMENT, part)
#define CHECK_PASSES(args) CHECK_OK(wf_run(test_context(), args))

/* ---- Folds ---- */

TEST(a_discounted_sum_is_not_associative) {
    const wf_iter *x = floats(VALUES(float, 4, 4, 4));
    CHECK_REFUSED(INCLUSIVE_SCAN(.in = x, .out = output(WF_F32, 3)->iter, .op = real_op("0.5f * h + x")),
                  "'step', which is not associative: for items 0, 1 and 2 as a, b and c, (a op b) op c gives 7 but "
                  "a op (b op c) gives 8");
}

TEST(every_fold_is_checked) {
    wf_scope *s = test_scope();
    const wf_iter *x = floats(VALUES(float, 4, 4, 4, 4, 4, 4)), *out = output(WF_F32, 6)->iter;
    const wf_iter *zeros = CONSTANT(WF_I32, int32_t, 0), *count = output(WF_I64, 1)->iter;
    const wf_op *op = real_op("0.5f * h + x");
    const void *calls[] = {
        REDUCE(.in = x, .out = out, .op = op),
        EXCLUSIVE_SCAN(.in = x, .out = out, .op = op, .init = zeros),
        &(wf_reduce_by_key_args){WF_REDUCE_BY_KEY, .keys = zeros, .in = x, .out = out, .out_count = count, .op = op},
        &(wf_scan_by_key_args){WF_INCLUSIVE_SCAN_BY_KEY, .keys = zeros, .in = x, .out = out, .op = op},
        &(wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, .indices = zeros, .in = x, .out = out, .op = op},
        SEGMENTED_REDUCE(.in = x, .segments = OFFSETS(0, 1, 5), .out = out, .op = op, .init = zeros),
        SEGMENTED_REDUCE(.in = x, .segments = wf_column_segments(s, 1, 3, 2), .out = out, .op = op),
        SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = wf_row_segments(s, 2, 3), .out = out, .op = op, .reverse = 1)};
    for (int i = 0; i < COUNT_OF(calls); i++) {
        test_note("call %d", i);
        CHECK_FOUND(calls[i], "not associative");
    }
}

TEST(without_the_switch_nothing_is_sampled) {
    const wf_iter *x = floats(VALUES(float, 4, 4, 4));
    test_set(WF_SETTING_DEBUG, NULL);
    CHECK_PASSES(INCLUSIVE_SCAN(.in = x, .out = output(WF_F32, 3)->iter, .op = real_op("0.5f * h + x")));
}

TEST(a_slight_discount_is_found_among_many_items) {
    const wf_iter *x = floats(rounding_values(MANY), MANY);
    CHECK_FOUND(REDUCE(.in = x, .out = output(WF_F32, 1)->iter, .op = real_op("0.999f * h + x")), "not associative");
}

TEST(rounding_cancelling_and_overflow_are_no_mistakes) {
    const wf_iter *out = output(WF_F32, 1)->iter;
    const wf_op *sum = wf_commutative(test_scope(), real_op("h + x"));
    CHECK_PASSES(REDUCE(.in = floats(rounding_values(MANY), MANY), .out = out, .op = sum));
    const wf_iter *awkward = floats(VALUES(float, 1, 1e20F, -1e20F, 3e38F, 3e38F, -3e38F, NAN, 1, -INFINITY, 1e-45F));
    CHECK_PASSES(REDUCE(.in = awkward, .out = out, .op = sum));
}

TEST(half_precision_may_round_more) {
    skip_on_standin();
    const wf_iter *x = floats(rounding_values(999), 999), *out = output(WF_F32, 1)->iter;
    const wf_type *pair = STRUCT("pair", {"short_", WF_F16, 0}, {"brain", WF_BF16, 0});
    const char *source = "pair add(pair a, pair b) {\n"
                         "    pair y = {wf_f32_to_f16(wf_f16_to_f32(a.short_) + wf_f16_to_f32(b.short_)),\n"
                         "              wf_f32_to_bf16(wf_bf16_to_f32(a.brain) %c wf_bf16_to_f32(b.brain))};\n"
                         "    return y;\n"
                         "}";
    wf_reduce_args *args = REDUCE(.in = ZIP(x, x), .out = ZIP(out, wf_discard(test_scope())));
    args->op = wf_binary(test_scope(), pair, "add", test_format(source, '+'));
    CHECK_PASSES(args);
    args->in = wf_take(test_scope(), ZIP(CONSTANT(WF_F32, float, 1), CONSTANT(WF_F32, float, 1.5F)), 3);
    args->op = wf_binary(test_scope(), pair, "add", test_format(source, '-'));
    CHECK_FOUND(args, "gives -1.5 but a op (b op c) gives 1.5, in field brain");
}

TEST(a_minimum_that_depends_on_where_a_nan_lies) {
    const wf_iter *x = floats(VALUES(float, 0, NAN, 1)), *out = output(WF_F32, 1)->iter;
    CHECK_FOUND(REDUCE(.in = x, .out = out, .op = real_op("h < x ? h : x")), "not associative");
}

TEST(integers_must_agree_exactly) {
    test_set(WF_SETTING_DEBUG, "check");
    const wf_op *mean =
        wf_binary(test_scope(), WF_I64, "mean", "int64_t mean(int64_t a, int64_t b) { return (a + b) / 2; }");
    const int64_t big = -(1L << 60);
    CHECK_FOUND(REDUCE(.in = input(WF_I64, VALUES(int64_t, big, big, big + 4))->iter, .out = output(WF_I64, 1)->iter,
                       .op = mean),
                "gives -1152921504606846974 but a op (b op c) gives -1152921504606846975");
}

TEST(an_operator_need_commute_only_if_it_says_so) {
    test_set(WF_SETTING_DEBUG, "check");
    const fold f = affine_fold(WF_U32, 2);
    wf_reduce_args *args = REDUCE(.in = fold_input(&f, 99)->iter, .out = output(f.type, 1)->iter, .op = f.op);
    CHECK_PASSES(args);
    args->op = wf_commutative(test_scope(), f.op);
    CHECK_FOUND(args, "not commutative");
}

/* It is a sum, except for operands that the call never joins. */
TEST(samples_stay_within_the_count_and_the_segments) {
    wf_scope *s = test_scope();
    const wf_op *op = real_op("h < 0 || x < 0 ? 2 * h + 3 * x : h + x");
    const wf_iter *x = floats(VALUES(float, -1, 1, 2, 3, 4, -1, -1, -1)), *out = output(WF_F32, 8)->iter;
    const wf_iter *zero = CONSTANT(WF_F32, float, 0);
    CHECK_FOUND(REDUCE(.in = x, .out = out, .op = op, .init = zero), "not associative");
    CHECK_PASSES(REDUCE(.in = first_of(wf_offset(s, x, 1), 4), .out = out, .op = op, .init = zero));
    CHECK_PASSES(SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = OFFSETS(1, 5), .out = out, .op = op, .reverse = 1));
    CHECK_PASSES(SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = OFFSETS(0, 2), .out = out, .op = op, .reverse = 1));
    CHECK_FOUND(SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = OFFSETS(4, 8), .out = out, .op = op, .reverse = 1),
                "not associative");
}

TEST(samples_stay_within_runs_and_bins) {
    const wf_op *op = real_op("h < 0 || x < 0 ? 2 * h + 3 * x : h + x");
    const wf_iter *x = floats(VALUES(float, -1, 1, 2, 3, -1, -1, -1, 4)), *out = output(WF_F32, 8)->iter;
    wf_scan_by_key_args *by_key = &(wf_scan_by_key_args){WF_INCLUSIVE_SCAN_BY_KEY, .in = x, .out = out, .op = op};
    by_key->keys = input(WF_I32, VALUES(int32_t, 0, 1, 1, 1, 0, 0, 1, 1))->iter;
    CHECK_PASSES(by_key);
    by_key->keys = input(WF_I32, VALUES(int32_t, 0, 1, 1, 1, 0, 0, 0, 1))->iter;
    CHECK_FOUND(by_key, "items 4, 5 and 6");

    wf_reduce_by_index_args *by_index = &(wf_reduce_by_index_args){
        WF_REDUCE_BY_INDEX, .in = x, .out = out, .op = op, .init = CONSTANT(WF_F32, float, 0), .drop = 1};
    by_index->indices = input(WF_I32, VALUES(int32_t, 0, 1, 1, 1, 8, 8, 8, 1))->iter;
    CHECK_PASSES(by_index);
    by_index->indices = input(WF_I32, VALUES(int32_t, -1, 1, 1, 1, -1, -1, 2, 1))->iter;
    CHECK_PASSES(by_index);
    by_index->indices = input(WF_I32, VALUES(int32_t, 7, 1, 1, 1, 7, 2, 7, 1))->iter;
    CHECK_FOUND(by_index, "items 0, 4 and 6");
}

/* ---- Orders ---- */

TEST(each_law_of_an_order_is_checked) {
    const wf_iter *x = floats(VALUES(float, 0, 1, 2));
    const char *const cases[][2] = {
        {"a <= b", "'first', which is not a strict order: in 'in', item 0 comes before itself"},
        {"a != b", "items 0 and 1 each come before the other"},
        {"a + 1.5f < b", "item 0 comes before item 2, but item 1 comes neither"},
        {"b == a + 1 || a == b + 2", "item 0 comes before item 1, but item 2 comes neither"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FOUND(SORT(.in = x, .out = output(WF_F32, 3)->iter, .less = real_less(cases[i][0])), cases[i][1]);
}

TEST(less_than_is_an_order_until_a_nan_comes) {
    const wf_iter *good = floats(VALUES(float, 0, 1, 1, 2)), *bad = floats(VALUES(float, 0, NAN, 1, 2));
    const wf_iter *out = output(WF_F32, 8)->iter, *index = output(WF_I64, 4)->iter;
    const wf_op *less = real_less("a < b");
    CHECK_PASSES(LOWER_BOUND(.in = good, .sorted = good, .out_index = index, .less = less));
    CHECK_FOUND(LOWER_BOUND(.in = good, .sorted = bad, .out_index = index, .less = less),
                "in the second input, item 0");
    CHECK_FOUND(SORT(.in = bad, .out = out, .less = less), "as with a NaN");
    CHECK_FOUND(ARG_SORT(.in = bad, .out_index = index, .less = less), "as with a NaN");
    CHECK_FOUND(SEGMENTED_SORT(.in = bad, .segments = OFFSETS(0, 4), .out = out, .less = less), "as with a NaN");
}

TEST(keys_that_never_meet_are_not_compared) {
    const wf_iter *x = floats(VALUES(float, 3, 1, 2, -1, -3, -2)), *out = output(WF_F32, 6)->iter;
    const wf_op *within_a_sign = real_less("a * b < 0 || a < b");
    CHECK_PASSES(SEGMENTED_SORT(.in = x, .segments = OFFSETS(0, 3, 6), .out = out, .less = within_a_sign));
    CHECK_FOUND(SEGMENTED_SORT(.in = x, .segments = OFFSETS(0, 2, 6), .out = out, .less = within_a_sign), "each come");
    CHECK_PASSES(LOWER_BOUND(.in = floats(VALUES(float, 0, 1, 2)), .sorted = floats(VALUES(float, 0, 2, 4)),
                             .out_index = output(WF_I64, 3)->iter, .less = real_less("a + 1.5f < b")));
}

/* ---- Addresses ---- */

TEST(a_host_pointer_is_named_wherever_it_hides) {
    if (test_device_is("cpu"))
        test_skip("the CPU reaches the host's memory");
    wf_scope *s = test_scope();
    test_set(WF_SETTING_DEBUG, "check");
    int64_t *memory = test_alloc(4096);
    const wf_iter *host = wf_array(s, memory, WF_I64, 2), *x = input(WF_I64, VALUES(int64_t, 1, 0))->iter;
    const array *out = output(WF_I64, 2);
    const wf_op *peek =
        wf_unary(s, WF_I64, "peek", WF_I64, "int64_t peek(int64_t *const *end, int64_t i) { return (*end)[~i]; }");
    CHECK_FOUND(TRANSFORM(.in = x, .out = host), "'out' points at");
    CHECK_FOUND(TRANSFORM(.in = wf_permutation(s, host, x), .out = out->iter), "'in' points at");
    CHECK_FOUND(TRANSFORM(.in = wf_nd_array(s, memory, WF_I64, 2, (int64_t[]){2, 1}, NULL), .out = out->iter),
                "'in' points at");
    CHECK_FOUND(TRANSFORM(.in = wf_take_counted(s, x, host), .out = out->iter), "host memory");
    CHECK_FOUND(TRANSFORM(.in = x, .out = out->iter,
                          .op = wf_with_state(s, peek, wf_pointer(s, WF_I64), (const void *)&memory)),
                "'op' points at");
    CHECK_FOUND(REDUCE(.scratch = memory, .scratch_bytes = 4096, .in = x, .out = out->iter, .op = PLUS), "'scratch'");
    CHECK_FOUND(SEGMENTED_REDUCE(.in = x, .segments = wf_offset_segments(s, host), .out = out->iter, .op = PLUS),
                "'segments'");

    const char *end = input(WF_I64, VALUES(int64_t, 7, 8))->data + 2 * sizeof(int64_t);
    RUN(TRANSFORM(.in = x, .out = out->iter, .op = wf_with_state(s, peek, wf_pointer(s, WF_I64), (const void *)&end)));
    CHECK_HOLDS(out, VALUES(int64_t, 7, 8));
}
