/* Counts in device memory. */
#include "folds.h"

TEST(folds_stop_at_the_count) {
    fold f = affine_fold(WF_U32, 2);
    const array *x = fold_input(&f, MANY);
    const void *init = random_bytes(f.item_bytes);
    const int64_t counts[] = {0, 1, 31, 1024, 4097, MANY / 2, MANY - 1, MANY};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        test_note("%ld items", counts[i]);
        check_reduce_and_scans(&f, first_of(x->iter, counts[i]), x->host, counts[i], init);
    }
}

TEST(transform_and_fill_stop_at_the_count) {
    const array *x = random_input(WF_U8, MANY + 1);
    const uint8_t *sevens = memset(test_alloc(MANY), 7, MANY);
    const int64_t counts[] = {0, 1, 15, 4097, MANY - 1, MANY};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        int mark = test_mark();
        const array *out = output(WF_U8, MANY);
        RUN(TRANSFORM(.in = first_of(slice(x, i % 2, MANY), counts[i]), .out = out->iter));
        CHECK_HOLDS(out, x->host + i % 2, counts[i]);
        RUN(FILL(.out = first_of(out->iter, counts[i]), .value = CONSTANT(WF_U8, uint8_t, 7)));
        CHECK_HOLDS(out, sevens, counts[i]);
        test_unwind(mark);
    }
}

TEST(for_each_stops_at_the_count) {
    const array *sum = updated(WF_I64, NULL, 1);
    const wf_op *add = wf_unary(test_scope(), NULL, "add", WF_I64,
                                "void add(int64_t *const *sum, int64_t x) { wf_atomic_add_i64(*sum, x); }");
    RUN(FOR_EACH(.in = first_of(indices(MANY), 1001), .op = with_pointer(add, sum)));
    CHECK_HOLDS(sum, VALUES(int64_t, 500500));
}

TEST(arg_max_stops_at_the_count) {
    const array *index = output(WF_I64, 1), *value = output(WF_I64, 1);
    for (int64_t count = 0; count < MANY; count = 9 * count + 2) {
        RUN(ARG_MAX(.in = first_of(indices(MANY), count), .out_index = index->iter, .out = value->iter));
        CHECK_HOLDS(index, VALUES(int64_t, count - 1));
        CHECK_HOLDS(value, VALUES(int64_t, count ? count - 1 : 0));
    }
}

static void check_length(const wf_iter *counted, int64_t expected) {
    const array *length = output(WF_I64, 1);
    const wf_iter *ones = wf_map(test_scope(), ZIP(counted, counted), wf_builtin(WF_EQUAL_TO));
    RUN(REDUCE(.in = ones, .out = length->iter, .op = PLUS, .accumulator = WF_I64));
    CHECK_HOLDS(length, &expected, 1);
}

TEST(counts_of_any_width_are_clamped) {
    const struct {
        const array *count;
        int64_t expected;
    } cases[] = {{input(WF_I32, VALUES(int32_t, 7, -1)), 7},
                 {input(WF_I32, VALUES(int32_t, -1)), 0},
                 {input(WF_I32, VALUES(int32_t, 101)), 100},
                 {input(WF_U32, VALUES(uint32_t, 7, 1)), 7},
                 {input(WF_U32, VALUES(uint32_t, UINT32_MAX)), 100},
                 {input(WF_I64, VALUES(int64_t, INT64_MIN)), 0},
                 {input(WF_I64, VALUES(int64_t, (1L << 32) + 5)), 100},
                 {input(WF_U64, VALUES(uint64_t, UINT64_MAX)), 100}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        test_note("case %d", i);
        check_length(wf_take_counted(test_scope(), indices(100), cases[i].count->iter), cases[i].expected);
    }
}

TEST(offset_and_take_apply_to_a_counted_iterator) {
    wf_scope *s = test_scope();
    const wf_iter *forty = first_of(indices(100), 40);
    check_length(wf_offset(s, forty, 15), 25);
    check_length(wf_offset(s, wf_offset(s, forty, 15), 30), 0);
    check_length(wf_take(s, forty, 30), 30);
    check_length(wf_take(s, wf_offset(s, forty, 15), 50), 25);
    check_length(wf_offset(s, first_of(indices(100), 500), 15), 85);
    check_length(wf_offset(s, first_of(indices(100), INT64_MIN), 15), 0);
}

TEST(one_counted_member_bounds_a_zip_or_a_permutation) {
    wf_scope *s = test_scope();
    const wf_iter *x = input(WF_I64, VALUES(int64_t, 10, 20, 30, 40))->iter;
    const wf_iter *gathered = wf_permutation(s, wf_reverse(s, x), first_of(indices(4), 3));
    CHECK_HOLDS(collect(wf_map(s, ZIP(x, gathered), wf_builtin(WF_MINUS))), VALUES(int64_t, -30, -10, 10));
}

TEST(a_counted_array_is_scanned_in_place) {
    const array *x = updated(WF_I64, VALUES(int64_t, 1, 2, 3, 4));
    const wf_iter *both = first_of(x->iter, 3);
    RUN(INCLUSIVE_SCAN(.in = both, .out = both, .op = PLUS));
    CHECK_HOLDS(x, VALUES(int64_t, 1, 3, 6, 4));
    CHECK_REFUSED(INCLUSIVE_SCAN(.in = x->iter, .out = both, .op = PLUS), "'out'");
}

TEST(a_count_from_one_call_feeds_the_next_without_a_wait) {
    wf_scope *s = test_scope();
    const array *count = output(WF_I64, 1), *out = output(WF_I64, MANY);
    CHECK_OK(wf_reduce(test_context(), REDUCE(.in = indices(4), .out = count->iter, .op = PLUS)));
    CHECK_OK(wf_inclusive_scan(test_context(), INCLUSIVE_SCAN(.in = wf_take_counted(s, indices(MANY), count->iter),
                                                              .out = out->iter, .op = PLUS)));
    fetch_outputs();
    CHECK_HOLDS(out, VALUES(int64_t, 0, 1, 3, 6, 10, 15));
}

/* The host cannot see that there will be no items. */
TEST(a_count_of_zero_gives_the_identity) {
    const array *least = output(WF_I64, 1);
    RUN(REDUCE(.in = first_of(indices(MANY), 0), .out = least->iter, .op = wf_builtin(WF_MINIMUM)));
    CHECK_HOLDS(least, VALUES(int64_t, INT64_MAX));
}
