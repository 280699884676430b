/* Folds that skip items, by flags or by a condition. */
#include "suite.h"

enum { COLUMNS = 7 };

static const wf_op *is_odd(void) {
    return wf_unary(test_scope(), WF_BOOL, "is_odd", WF_I8, "bool is_odd(int8_t x) { return x & 1; }");
}

/* It does not commute, has no identity, and must see no skipped item. */
static const wf_op *latest_odd(void) {
    return wf_binary(test_scope(), WF_I8, "latest", SOURCE(int8_t latest(const wf_faults *faults, int8_t a, int8_t b) {
                         wf_fault_if(!(a & b & 1), faults, WF_FAULT_VALUE, 0, b);
                         return b;
                     }));
}

static const array *odd_flags(const array *x) {
    uint8_t *flags = test_alloc((size_t)x->length);
    for (int64_t i = 0; i < x->length; i++)
        flags[i] = ITEMS(int8_t, x)[i] & 1 ? 255 : 0;
    return input(WF_BOOL, flags, x->length);
}

/* The place of the first greatest odd item among `length` that lie `step` apart. */
static int64_t greatest_odd(const int8_t *items, int64_t length, int64_t step) {
    int64_t found = -1;
    for (int64_t i = 0; i < length; i++)
        if (items[i * step] & 1 && (found < 0 || items[i * step] > items[found * step]))
            found = i;
    return found;
}

TEST(a_built_in_by_flags_or_a_condition) {
    const array *x = random_input(WF_I8, MANY), *total = output(WF_I64, 1), *sums = output(WF_I64, MANY);
    int64_t *expected = test_alloc(MANY * sizeof *expected), sum = 0;
    for (int64_t i = 0; i < MANY; i++)
        expected[i] = sum += ITEMS(int8_t, x)[i] & 1 ? ITEMS(int8_t, x)[i] : 0;
    RUN(REDUCE(.in = x->iter, .out = total->iter, .op = PLUS, .flags = odd_flags(x)->iter));
    CHECK_HOLDS(total, &sum, 1);
    RUN(INCLUSIVE_SCAN(.in = x->iter, .out = sums->iter, .op = PLUS, .cond = is_odd()));
    CHECK_HOLDS(sums, expected, MANY);
}

TEST(an_operator_without_an_identity_down_columns) {
    const int64_t rows = MANY / COLUMNS, count = rows * COLUMNS;
    const array *x = random_input(WF_I8, count), *out = output(WF_I8, count), *last = output(WF_I8, COLUMNS);
    int8_t *expected = test_alloc((size_t)count);
    for (int64_t i = 0; i < count; i++)
        expected[i] = (int8_t)(ITEMS(int8_t, x)[i] & 1 ? ITEMS(int8_t, x)[i] : i < COLUMNS ? 1 : expected[i - COLUMNS]);
    const wf_segments *columns = wf_column_segments(test_scope(), 1, rows, COLUMNS);
    RUN_ONCE(
        (&(wf_segmented_scan_args){WF_SEGMENTED_INCLUSIVE_SCAN, .in = x->iter, .segments = columns, .out = out->iter,
                                   .op = latest_odd(), .init = CONSTANT(WF_I8, int8_t, 1), .cond = is_odd()}));
    CHECK_HOLDS(out, expected, count);
    RUN_ONCE((&(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = x->iter, .segments = columns, .out = last->iter,
                                          .op = latest_odd(), .cond = is_odd()}));
    CHECK_HOLDS(last, expected + count - COLUMNS, COLUMNS);
}

TEST(a_result_without_items_init_or_identity_is_a_fault) {
    const array *out = output(WF_I8, 3);
    wf_scan_args args = {WF_INCLUSIVE_SCAN, .in = input(WF_I8, VALUES(int8_t, 1, 2, 3))->iter, .out = out->iter,
                         .op = latest_odd(), .cond = is_odd()};
    RUN(&args);
    CHECK_HOLDS(out, VALUES(int8_t, 1, 1, 3));
    args.in = input(WF_I8, VALUES(int8_t, 2, 1, 3))->iter;
    CHECK_FAULT(&args, WF_FAULT_NO_ITEMS, "'init'");
}

static void check_positions(int64_t rows, int64_t columns) {
    const int64_t matrices = 40, segments = matrices * columns;
    const array *x = random_input(WF_I8, segments * rows);
    const array *places = output(WF_I64, segments), *values = output(WF_I8, segments);
    const wf_segments *cut = columns == 1 ? wf_row_segments(test_scope(), matrices, rows)
                                          : wf_column_segments(test_scope(), matrices, rows, columns);
    RUN_ONCE((&(wf_segmented_arg_extreme_args){WF_SEGMENTED_ARG_MAX, .in = x->iter, .segments = cut,
                                               .out_index = places->iter, .out = values->iter, .cond = is_odd()}));
    for (int64_t s = 0; s < segments; s++) {
        const int8_t *first = ITEMS(int8_t, x) + s / columns * rows * columns + s % columns;
        const int64_t place = greatest_odd(first, rows, columns);
        CHECK_INT(ITEMS(int64_t, places)[s], place);
        CHECK_INT(ITEMS(int8_t, values)[s], place < 0 ? 0 : first[place * columns]);
    }
}

CASE(positions_in_rows, check_positions(2, 1), check_positions(300, 1))
CASE(positions_in_columns, check_positions(2, COLUMNS), check_positions(70, COLUMNS))

TEST(a_skipped_item_loses_a_tie_with_the_worst_value) {
    const array *place = output(WF_I64, 1);
    const wf_iter *in = input(WF_I8, VALUES(int8_t, 0, INT8_MAX, 2))->iter;
    RUN(ARG_MIN(.in = in, .out_index = place->iter, .cond = is_odd()));
    CHECK_HOLDS(place, VALUES(int64_t, 1));
}

TEST(a_minimum_that_compares_in_a_wider_type) {
    const array *out = output(WF_I8, 1);
    RUN(REDUCE(.in = input(WF_I8, VALUES(int8_t, 2, 5, 7))->iter, .out = out->iter, .accumulator = WF_I8,
               .op = wf_builtin_on(test_scope(), WF_MINIMUM, WF_I32), .cond = is_odd()));
    CHECK_HOLDS(out, VALUES(int8_t, 5));
}

TEST(refusals) {
    const wf_iter *in = indices(5), *out = output(WF_I64, 1)->iter;
    CHECK_REFUSED(REDUCE(.in = in, .out = out, .op = PLUS, .flags = ZIP(in, in)), "neither true nor false");
    CHECK_REFUSED(REDUCE(.in = in, .out = out, .op = PLUS, .flags = indices(4)), "'flags' has length 4");
    CHECK_REFUSED(ARG_MAX(.in = in, .out_index = output(WF_U8, 1)->iter, .cond = is_odd()), "-1");
}
