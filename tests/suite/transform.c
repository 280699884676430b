/* Transform, fill and for-each. */
#include "suite.h"

TEST(several_inputs_of_different_types) {
    const array *a = random_input(WF_I8, MANY), *b = random_input(WF_U16, MANY), *c = random_input(WF_I32, MANY);
    const array *out = output(WF_I64, MANY + 3);
    const wf_op *blend =
        FUNCTION(WF_I64, "blend", "int64_t blend(int64_t a, int64_t b, int64_t c) { return a * b - c; }", WF_I64,
                 WF_I64, WF_I64);
    RUN(TRANSFORM(.in = ZIP(a->iter, b->iter, c->iter), .out = out->iter, .op = blend));
    int64_t *expected = test_alloc(MANY * sizeof *expected);
    for (int64_t i = 0; i < MANY; i++)
        expected[i] = (int64_t)ITEMS(int8_t, a)[i] * ITEMS(uint16_t, b)[i] - ITEMS(int32_t, c)[i];
    CHECK_HOLDS(out, expected, MANY);
}

TEST(several_outputs_from_a_struct) {
    wf_scope *s = test_scope();
    const wf_type *parts = STRUCT("parts", {"quotient", WF_U32, 0}, {"unused", WF_F32, 0}, {"remainder", WF_U32, 0});
    const wf_op *divide = wf_unary(s, parts, "divide", WF_U32, SOURCE(parts divide(uint32_t x) {
                                       parts result = {x / 7, 0, x % 7};
                                       return result;
                                   }));
    const array *x = random_input(WF_U32, MANY), *quotients = output(WF_U64, MANY), *remainders = output(WF_U8, MANY);
    RUN(TRANSFORM(.in = x->iter, .out = ZIP(quotients->iter, wf_discard(s), remainders->iter), .op = divide));
    for (int64_t i = 0; i < MANY; i++) {
        CHECK_INT(ITEMS(uint64_t, quotients)[i], ITEMS(uint32_t, x)[i] / 7);
        CHECK_INT(ITEMS(uint8_t, remainders)[i], ITEMS(uint32_t, x)[i] % 7);
    }
}

TEST(an_operator_may_take_the_fields_of_a_struct) {
    const wf_type *record = STRUCT("record", {"a", WF_I32, 0}, {"b", WF_I32, 0}, {"c", WF_I32, 0});
    const wf_op *f =
        FUNCTION(WF_I32, "f", "int f(int a, int b, int c) { return 100 * a + 10 * b + c; }", WF_I32, WF_I32, WF_I32);
    const array *out = output(WF_I32, 2);
    RUN(TRANSFORM(.in = input(record, (int32_t[]){1, 2, 3, 4, 5, 6}, 2)->iter, .out = out->iter, .op = f));
    CHECK_HOLDS(out, VALUES(int32_t, 123, 456));
}

TEST(a_builtin_may_be_the_operator) {
    const array *a = input(WF_I32, VALUES(int32_t, 7, -7, 1)), *b = input(WF_U8, VALUES(uint8_t, 2, 2, 0));
    const array *out = output(WF_F32, 3);
    RUN(TRANSFORM(.in = ZIP(a->iter, b->iter), .out = out->iter,
                  .op = wf_builtin_on(test_scope(), WF_DIVIDES, WF_F64)));
    CHECK_HOLDS(out, VALUES(float, 3.5F, -3.5F, INFINITY));
}

static void check_visits(const array *visits, int64_t count, int32_t times) {
    for (int64_t i = 0; i < visits->length; i++)
        if (ITEMS(int32_t, visits)[i] != (i < count ? times : 0))
            FAIL("item %ld of %ld was visited %d times, not %d", i, count, ITEMS(int32_t, visits)[i], times);
}

TEST(the_operator_is_called_once_an_item) {
    wf_scope *s = test_scope();
    const wf_type *pair = STRUCT("pair", {"a", WF_I32, 0}, {"b", WF_I32, 0});
    const wf_op *visit = wf_unary(s, pair, "visit", WF_I64, SOURCE(pair visit(int32_t *const *visits, int64_t i) {
                                      pair result = {wf_atomic_add_i32(*visits + i, 1), 0};
                                      return result;
                                  }));
    const int64_t counts[] = {0, 1, 31, 1025, MANY};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        int64_t n = counts[i];
        int mark = test_mark();
        const array *visits = updated(WF_I32, NULL, n + 4096), *a = output(WF_I32, n), *b = output(WF_I32, n);
        RUN(TRANSFORM(.in = indices(n), .out = ZIP(a->iter, b->iter), .op = with_pointer(visit, visits)));
        check_visits(visits, n, 1);
        RUN(TRANSFORM(.in = indices(n), .out = wf_discard(s), .op = with_pointer(visit, visits)));
        check_visits(visits, n, 2);
        RUN(FOR_EACH(.in = indices(n), .op = with_pointer(visit, visits)));
        check_visits(visits, n, 3);
        test_unwind(mark);
    }
}

TEST(for_each_takes_the_members_of_a_zip) {
    const array *bins = random_input(WF_U8, MANY), *weights = random_input(WF_I16, MANY);
    const array *totals = updated(WF_I64, NULL, 256);
    const wf_op *tally =
        FUNCTION(NULL, "tally", SOURCE(void tally(int64_t *const *totals, uint8_t bin, int16_t weight) {
                     wf_atomic_add_i64(*totals + bin, weight);
                 }),
                 WF_U8, WF_I16);
    RUN(FOR_EACH(.in = ZIP(bins->iter, weights->iter), .op = with_pointer(tally, totals)));
    int64_t expected[256] = {0};
    for (int64_t i = 0; i < MANY; i++)
        expected[ITEMS(uint8_t, bins)[i]] += ITEMS(int16_t, weights)[i];
    CHECK_HOLDS(totals, expected, 256);
}

TEST(for_each_writes_through_pointer_items) {
    wf_scope *s = test_scope();
    const array *targets = updated(WF_I32, VALUES(int32_t, 1, 2, 3));
    const wf_type *pointer = wf_pointer(s, WF_I32);
    const array *pointers = input(pointer, VALUES(char *const, targets->data + 2 * sizeof(int32_t), targets->data));
    RUN(FOR_EACH(.in = pointers->iter,
                 .op = wf_unary(s, NULL, "grow", pointer, "void grow(int32_t *x) { *x *= 10; }")));
    CHECK_HOLDS(targets, VALUES(int32_t, 10, 2, 30));
}

TEST(fill_writes_its_whole_output_and_no_more) {
    const array *whole = output(WF_U8, MANY + 16);
    uint8_t *expected = memset(test_alloc(whole->length), POISON, whole->length);
    const int64_t counts[] = {MANY, 4096, 17, 1, 0};
    for (int round = 0; round < 16; round++) {
        int64_t count = counts[round % COUNT_OF(counts)];
        RUN(FILL(.out = slice(whole, round, count), .value = CONSTANT(WF_U8, uint8_t, round)));
        memset(expected + round, round, count);
        CHECK_HOLDS(whole, expected, whole->length);
    }
}

TEST(fill_converts_the_first_item_of_a_device_array) {
    const array *out = output(WF_F64, MANY);
    RUN(FILL(.out = out->iter, .value = input(WF_I16, VALUES(int16_t, -7, 8, 9))->iter));
    for (int64_t i = 0; i < MANY; i++)
        CHECK_REAL(ITEMS(double, out)[i], -7);
}

TEST(fill_spreads_a_struct_over_a_zip) {
    wf_scope *s = test_scope();
    const array *a = output(WF_I32, 3), *b = updated(WF_I16, NULL, 5);
    const wf_type *pair = STRUCT("pair", {"a", WF_F32, 0}, {"b", WF_F32, 0});
    RUN(FILL(.out = ZIP(a->iter, wf_strided(s, b->data, WF_I16, 3, 4)),
             .value = wf_constant(s, pair, (float[]){4, 5})));
    CHECK_HOLDS(a, VALUES(int32_t, 4, 4, 4));
    CHECK_HOLDS(b, VALUES(int16_t, 5, 0, 5, 0, 5));
}

TEST(fill_takes_only_the_first_item_of_a_counting_iterator) {
    const array *out = output(WF_I64, 3);
    RUN(FILL(.out = out->iter, .value = wf_offset(test_scope(), indices(9), 6)));
    CHECK_HOLDS(out, VALUES(int64_t, 6, 6, 6));
}
