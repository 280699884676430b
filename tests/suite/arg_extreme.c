#include "suite.h"

static void check_extreme(wf_algorithm algorithm, const array *x, int64_t expected) {
    int mark = test_mark();
    const array *index = output(WF_I64, 2), *value = output(x->type, 2);
    wf_arg_extreme_args args = {WF_ARG_MIN, .in = x->iter, .out_index = index->iter, .out = value->iter};
    args.algorithm = algorithm;
    RUN(&args);
    CHECK_HOLDS(index, &expected, 1);
    CHECK_HOLDS(value, expected < 0 ? test_alloc(x->item_bytes) : x->host + expected * x->item_bytes, 1);
    test_unwind(mark);
}

static void check_both(const array *x, int64_t least, int64_t greatest) {
    check_extreme(WF_ALGORITHM_ARG_MIN, x, least);
    check_extreme(WF_ALGORITHM_ARG_MAX, x, greatest);
}

/* With 256 values, most counts have ties, spread over lanes, warps and blocks. */
TEST(the_lower_index_wins_a_tie) {
    for (int64_t count = 1; count <= 8 * MANY; count = 2 * count + random_below(3)) {
        test_note("%ld items", count);
        int mark = test_mark();
        const array *x = random_input(WF_I8, count);
        int64_t least = 0, greatest = 0;
        for (int64_t i = 0; i < count; i++) {
            least = ITEMS(int8_t, x)[i] < ITEMS(int8_t, x)[least] ? i : least;
            greatest = ITEMS(int8_t, x)[i] > ITEMS(int8_t, x)[greatest] ? i : greatest;
        }
        check_both(x, least, greatest);
        test_unwind(mark);
    }
}

TEST(extremes_are_found_anywhere) {
    float *items = test_alloc(MANY * sizeof *items);
    for (int round = 0; round < 12; round++) {
        int64_t least = round < 2 ? round * (MANY - 1) : random_below(MANY / 2), greatest = MANY - 1 - least;
        for (int64_t i = 0; i < MANY; i++)
            items[i] = (float)random_below(1000);
        items[least] = -1, items[greatest] = 1000;
        check_both(input(WF_F32, items, MANY), least, greatest);
    }
}

TEST(the_first_nan_wins) {
    check_both(input(WF_F32, VALUES(float, -INFINITY, INFINITY, -NAN, NAN, 0)), 2, 2);
    check_both(input(WF_F32, VALUES(float, NAN, 1, -NAN)), 0, 0);
    float *items = test_alloc(MANY * sizeof *items);
    int64_t first = MANY / 3 + random_below(1000);
    for (int64_t i = 0; i < MANY; i++)
        items[i] = i == first || (i > first && random_below(9) == 0) ? NAN : (float)random_below(1000);
    check_both(input(WF_F32, items, MANY), first, first);
}

TEST(infinities_and_signed_zeros_tie) {
    check_both(input(WF_F32, VALUES(float, INFINITY, INFINITY, INFINITY)), 0, 0);
    check_both(input(WF_F32, VALUES(float, -INFINITY, -INFINITY)), 0, 0);
    check_both(input(WF_F32, VALUES(float, 0.0F, -0.0F)), 0, 0);
    check_both(input(WF_F32, VALUES(float, -0.0F, 0.0F)), 0, 0);
}

TEST(the_limits_of_a_type_are_ordinary_values) {
    check_both(input(WF_I8, VALUES(int8_t, INT8_MAX, INT8_MAX)), 0, 0);
    check_both(input(WF_I8, VALUES(int8_t, INT8_MIN, INT8_MIN)), 0, 0);
}

TEST(no_items_give_minus_one_and_zero) {
    check_both(input(WF_F32, NULL, 0), -1, -1);
    check_both(input(WF_I8, NULL, 0), -1, -1);
}

TEST(each_kind_of_number_has_its_own_order) {
    skip_on_standin();
    check_both(input(WF_BOOL, VALUES(bool, true, false, false, true)), 1, 0);
    check_both(input(WF_U32, VALUES(uint32_t, 5, UINT32_MAX, 0, 1U << 31)), 2, 1);
    check_both(input(WF_F32, VALUES(float, -1, 0x1p-149F, -2, 0)), 2, 1);
    check_both(input(WF_U64, VALUES(uint64_t, 5, UINT64_MAX, 4)), 2, 1);
    check_both(input(WF_I128, VALUES(wf_i128, -1, (wf_i128)1 << 64, -((wf_i128)1 << 64), UINT64_MAX)), 2, 1);
    check_both(input(WF_F16, VALUES(uint16_t, 0xbc00, 0x3c00, 0xc000, 0x0001)), 2, 1);
    check_both(input(WF_F16, VALUES(uint16_t, 0x7c00, 0xfc00, 0x7e00, 0x7e00)), 2, 2);
    check_both(input(WF_F64, VALUES(double, 1, 1 + 0x1p-52, 1 - 0x1p-53)), 2, 1);
}

TEST(either_output_may_be_left_out_or_converted) {
    wf_scope *s = test_scope();
    const wf_iter *x = wf_reverse(s, input(WF_I32, VALUES(int32_t, 4, -1, 7, 3))->iter);
    const array *index = output(WF_I16, 2), *value = output(WF_F64, 2);
    RUN(ARG_MIN(.in = x, .out_index = index->iter));
    CHECK_HOLDS(index, VALUES(int16_t, 2));
    RUN(ARG_MAX(.in = wf_map(s, x, wf_builtin(WF_NEGATE)), .out = value->iter));
    CHECK_HOLDS(value, VALUES(double, 1));
}
