#include "folds.h"

TEST(the_initial_value_enters_once) {
    const int32_t count = 100000;
    const array *out = output(WF_I32, count);
    RUN(INCLUSIVE_SCAN(.in = wf_take(test_scope(), CONSTANT(WF_I32, int32_t, 1), count), .out = out->iter, .op = PLUS,
                       .init = CONSTANT(WF_I32, int32_t, 10)));
    for (int32_t i = 0; i < count; i++)
        CHECK_INT(ITEMS(int32_t, out)[i], 11 + i);
}

TEST(the_initial_value_may_be_in_device_memory) {
    fold f = affine_fold(WF_U32, 2);
    const array *x = fold_input(&f, MANY), *init = fold_input(&f, 1), *out = output(f.type, MANY);
    const char *prefixes = fold_prefixes(&f, init->host, x->host, MANY);
    RUN(EXCLUSIVE_SCAN(.in = x->iter, .out = out->iter, .op = f.op, .init = init->iter));
    CHECK_HOLDS(out, prefixes, MANY);
    RUN(INCLUSIVE_SCAN(.in = x->iter, .out = out->iter, .op = f.op, .init = init->iter));
    CHECK_HOLDS(out, prefixes + f.item_bytes, MANY);
}

TEST(exclusive_without_an_initial_value_starts_from_the_identity) {
    const int64_t count = 30001;
    int64_t *items = test_alloc(count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = i % 3;
    const array *out = output(WF_I64, count);
    RUN(EXCLUSIVE_SCAN(.in = input(WF_I64, items, count)->iter, .out = out->iter, .op = PLUS));
    for (int64_t i = 0; i < count; i++)
        CHECK_INT(ITEMS(int64_t, out)[i], i - i % 3 + (i % 3 == 2));

    const array *wide = output(WF_I64, 3), *least = output(WF_F32, 3);
    RUN(EXCLUSIVE_SCAN(.in = input(WF_I64, VALUES(int64_t, 5000000000, 1, 2))->iter, .out = wide->iter, .op = PLUS));
    CHECK_HOLDS(wide, VALUES(int64_t, 0, 5000000000, 5000000001));
    RUN(EXCLUSIVE_SCAN(.in = input(WF_F32, VALUES(float, 3, 5, 1))->iter, .out = least->iter,
                       .op = wf_builtin(WF_MINIMUM)));
    CHECK_HOLDS(least, VALUES(float, INFINITY, 3, 3));
}

TEST(a_narrow_initial_value_is_widened_to_the_accumulator) {
    const array *out = output(WF_I64, 3);
    RUN(EXCLUSIVE_SCAN(.in = input(WF_I64, VALUES(int64_t, 5000000000, 1, 2))->iter, .out = out->iter, .op = PLUS,
                       .init = CONSTANT(WF_I32, int32_t, -1), .accumulator = WF_I64));
    CHECK_HOLDS(out, VALUES(int64_t, -1, 4999999999, 5000000000));
}

TEST(no_items_write_nothing) {
    fold f = packed_affine_fold(WF_U32);
    const wf_iter *none = wf_array(test_scope(), NULL, f.type, 0);
    const array *out = output(f.type, 1);
    RUN(INCLUSIVE_SCAN(.in = none, .out = none, .op = f.op));
    RUN(INCLUSIVE_SCAN(.in = none, .out = out->iter, .op = f.op));
    CHECK_HOLDS(out, NULL, 0);
}

TEST(input_accumulator_and_output_may_all_differ) {
    const array *x = random_input(WF_I8, MANY), *out = output(WF_F64, MANY);
    RUN(INCLUSIVE_SCAN(.in = x->iter, .out = out->iter, .op = PLUS, .accumulator = WF_I16));
    int16_t sum = 0;
    for (int64_t i = 0; i < MANY; i++) {
        sum = (int16_t)(sum + ITEMS(int8_t, x)[i]);
        CHECK_REAL(ITEMS(double, out)[i], sum);
    }
}

TEST(a_wide_input_may_give_a_narrow_output) {
    const array *x = random_input(WF_U64, MANY), *out = output(WF_U8, MANY);
    RUN(EXCLUSIVE_SCAN(.in = x->iter, .out = out->iter, .op = PLUS));
    uint64_t sum = 0;
    for (int64_t i = 0; i < MANY; sum += ITEMS(uint64_t, x)[i++])
        CHECK_INT(ITEMS(uint8_t, out)[i], sum % 256);
}

TEST(half_precision_accumulates_in_f32) {
    enum { ONE = 0x3c00, F16_2048 = 0x6800, F16_2050, F16_2052 };
    const array *x = input(WF_F16, VALUES(uint16_t, F16_2048, ONE, ONE, ONE, ONE)), *out = output(WF_F16, 5);
    const wf_type *accumulators[] = {WF_F32, NULL};
    for (int i = 0; i < COUNT_OF(accumulators); i++) {
        RUN(INCLUSIVE_SCAN(.in = x->iter, .out = out->iter, .op = PLUS, .accumulator = accumulators[i]));
        CHECK_HOLDS(out, VALUES(uint16_t, F16_2048, F16_2048, F16_2050, F16_2052, F16_2052));
    }
}

TEST(half_precision_rows_of_odd_width) {
    enum { ROWS = 3, WIDTH = 5, ONE = 0x3c00 };
    const uint16_t sums[WIDTH] = {ONE, 0x4000, 0x4200, 0x4400, 0x4500};
    uint16_t ones[ROWS * WIDTH];
    for (int i = 0; i < COUNT_OF(ones); i++)
        ones[i] = ONE;
    const array *x = input(WF_F16, ones, COUNT_OF(ones)), *out = output(WF_F16, COUNT_OF(ones));
    for (int64_t first = 0; first < x->length; first += WIDTH)
        RUN(INCLUSIVE_SCAN(.in = slice(x, first, WIDTH), .out = slice(out, first, WIDTH), .op = PLUS));
    for (int i = 0; i < COUNT_OF(ones); i++)
        CHECK_INT(ITEMS(uint16_t, out)[i], sums[i % WIDTH]);
}

TEST(a_sum_stays_at_infinity) {
    double *items = test_alloc(MANY * sizeof *items);
    for (int64_t i = 0; i < MANY; i++)
        items[i] = i < 2 ? 1e308 : 5;
    const array *out = output(WF_F64, MANY);
    RUN(INCLUSIVE_SCAN(.in = input(WF_F64, items, MANY)->iter, .out = out->iter, .op = PLUS));
    for (int64_t i = 0; i < MANY; i++)
        CHECK_REAL(ITEMS(double, out)[i], i == 0 ? 1e308 : INFINITY);
}

/* An exclusive result found by subtracting the item from the inclusive one would fail here. */
TEST(an_item_never_affects_earlier_results) {
    const int64_t at = MANY / 2;
    float *items = test_alloc(MANY * sizeof *items);
    for (int64_t i = 0; i < MANY; i++)
        items[i] = i == at ? NAN : 1;
    const array *x = input(WF_F32, items, MANY), *sums = output(WF_F32, MANY), *greatest = output(WF_F32, MANY);
    RUN(EXCLUSIVE_SCAN(.in = x->iter, .out = sums->iter, .op = PLUS));
    RUN(INCLUSIVE_SCAN(.in = x->iter, .out = greatest->iter, .op = wf_builtin(WF_MAXIMUM)));
    for (int64_t i = 0; i < MANY; i++) {
        CHECK_REAL(ITEMS(float, sums)[i], i <= at ? (double)i : NAN);
        CHECK_REAL(ITEMS(float, greatest)[i], i < at ? 1 : NAN);
    }
}

TEST(negative_zeros_keep_their_sign) {
    const array *out = output(WF_F32, MANY);
    float *items = test_alloc(MANY * sizeof *items);
    for (int64_t i = 0; i < MANY; i++)
        items[i] = -0.0F;
    RUN(INCLUSIVE_SCAN(.in = input(WF_F32, items, MANY)->iter, .out = out->iter, .op = PLUS));
    CHECK_HOLDS(out, items, MANY);
}

TEST(running_maximum_of_booleans) {
    const array *out = output(WF_BOOL, 4);
    RUN(INCLUSIVE_SCAN(.in = input(WF_BOOL, VALUES(bool, false, false, true, false))->iter, .out = out->iter,
                       .op = wf_builtin(WF_MAXIMUM)));
    CHECK_HOLDS(out, VALUES(bool, false, false, true, true));
}

TEST(running_xor) {
    const array *x = random_input(WF_U16, MANY), *out = output(WF_U16, MANY);
    RUN(INCLUSIVE_SCAN(.in = x->iter, .out = out->iter, .op = wf_builtin(WF_BIT_XOR)));
    uint16_t expected = 0;
    for (int64_t i = 0; i < MANY; i++) {
        expected ^= ITEMS(uint16_t, x)[i];
        CHECK_INT(ITEMS(uint16_t, out)[i], expected);
    }
}

TEST(running_product_of_complex_numbers) {
    static const double powers_of_i[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    const array *out = output(WF_C128, MANY);
    const wf_iter *i = wf_take(test_scope(), wf_constant(test_scope(), WF_C128, powers_of_i[1]), MANY);
    RUN(EXCLUSIVE_SCAN(.in = i, .out = out->iter, .op = wf_builtin(WF_MULTIPLIES)));
    for (int64_t part = 0; part < 2 * MANY; part++)
        CHECK(ITEMS(double, out)[part] == powers_of_i[part / 2 % 4][part % 2]);
}

/* h = a h + b, with a and b in separate arrays. */
TEST(linear_recurrences_keep_operand_order) {
    wf_scope *s = test_scope();
    const wf_type *step = STRUCT("step", {"a", WF_F64, 0}, {"b", WF_F64, 0});
    const wf_op *then = wf_binary(s, step, "then", SOURCE(step then(step f, step g) {
                                      step both = {f.a * g.a, f.b * g.a + g.b};
                                      return both;
                                  }));
    const array *a = output(WF_F64, 4), *h = output(WF_F64, 4);
    const wf_iter *out = ZIP(a->iter, h->iter);
    RUN(INCLUSIVE_SCAN(.in = ZIP(input(WF_F32, VALUES(float, 2, 3, 5))->iter,
                                 input(WF_F32, VALUES(float, 1, 4, 6))->iter),
                       .out = out, .op = then));
    CHECK_HOLDS(a, VALUES(double, 2, 6, 30));
    CHECK_HOLDS(h, VALUES(double, 1, 7, 41));
    RUN(INCLUSIVE_SCAN(.in = ZIP(input(WF_F32, VALUES(float, 0.5F, 0.5F, 0.5F, 0.5F))->iter,
                                 input(WF_F32, VALUES(float, 4, 4, 4, 4))->iter),
                       .out = out, .op = then));
    CHECK_HOLDS(h, VALUES(double, 4, 6, 7, 7.5));
}

TEST(a_reverse_scan_is_flip_scan_flip) {
    wf_scope *s = test_scope();
    fold f = packed_affine_fold(WF_U32);
    const array *x = fold_input(&f, MANY), *out = output(f.type, MANY);
    uint32_t *flipped = test_alloc(MANY * sizeof *flipped);
    for (int64_t i = 0; i < MANY; i++)
        flipped[i] = ITEMS(uint32_t, x)[MANY - 1 - i];
    const uint32_t *prefixes = (const uint32_t *)fold_prefixes(&f, NULL, flipped, MANY);
    RUN(INCLUSIVE_SCAN(.in = wf_reverse(s, x->iter), .out = wf_reverse(s, out->iter), .op = f.op));
    for (int64_t i = 0; i < MANY; i++)
        CHECK_INT(ITEMS(uint32_t, out)[i], prefixes[MANY - i]);
}

/* Item i is the interval [i + 1, i + 2), and the operator counts the pairs that do not meet, whether or not its result
 * is used. */
TEST(the_operator_sees_only_neighbouring_runs_of_real_items) {
    wf_scope *s = test_scope();
    const wf_type *span = STRUCT("span", {"start", WF_I32, 0}, {"end", WF_I32, 0});
    const array *faults = updated(WF_I32, NULL, 1);
    const wf_op *join =
        with_pointer(wf_binary(s, span, "join", SOURCE(span join(int32_t *const *faults, span a, span b) {
                                   if (a.start >= a.end || a.end != b.start || b.start >= b.end)
                                       wf_atomic_add_i32(*faults, 1);
                                   a.end = b.end;
                                   return a;
                               })),
                     faults);
    int32_t(*spans)[2] = test_alloc((MANY + 1) * sizeof *spans);
    for (int32_t i = 0; i <= MANY; i++)
        spans[i][0] = i, spans[i][1] = i + 1;
    const array *x = input(span, spans, MANY + 1);
    const int64_t counts[] = {1, 2, 33, 1001, 4097, MANY};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        int64_t n = counts[i];
        test_note("%ld items", n);
        int mark = test_mark();
        const array *out = output(span, n);
        RUN(REDUCE(.in = slice(x, 1, n), .out = out->iter, .op = join));
        CHECK_HOLDS(out, ((int32_t[]){1, n + 1}), 1);
        RUN(INCLUSIVE_SCAN(.in = slice(x, 1, n), .out = out->iter, .op = join));
        CHECK_INT(ITEMS(int32_t, out)[2 * n - 1], n + 1);
        RUN(EXCLUSIVE_SCAN(.in = slice(x, 1, n), .out = out->iter, .op = join, .init = slice(x, 0, 1)));
        CHECK_INT(ITEMS(int32_t, out)[2 * n - 1], n);
        CHECK_HOLDS(faults, VALUES(int32_t, 0));
        test_unwind(mark);
    }
}
