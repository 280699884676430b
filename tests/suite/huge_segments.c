/* Segments past 2^32 items, and more than 2^32 segments, on a real card. Inputs and results follow from formulas, and
 * the card counts the items that differ. Leave these out with the filter -huge. */
#include "on_card.h"
#include "segmented.h"

/* Four million segments of 3 items, and then one of more than 2^32. */
enum { SHORT = 1 << 22 };
#define LONG ((int64_t)33 << 27)
#define COUNT (3 * SHORT + LONG)

/* Keys fall within each segment; the long one has 2^25 of each. */
static const char *const formulas =
    "#define SHORT (1 << 22)\n"
    "#define LONG ((int64_t)33 << 27)\n"
    "int64_t offset(int64_t s) { return s <= SHORT ? 3 * s : 3 * SHORT + LONG; }\n"
    "int64_t length(int64_t s) { return s < SHORT ? 3 : LONG; }\n"
    "int64_t place(int64_t i) { return i < 3 * SHORT ? i % 3 : i - 3 * SHORT; }\n"
    "int64_t left(int64_t i) { return (i < 3 * SHORT ? 3 : LONG) - place(i); }\n"
    "int64_t key(int64_t i) { return (left(i) - 1) >> (i < 3 * SHORT ? 0 : 25); }\n"
    "int64_t sorted_key(int64_t i) { return place(i) >> (i < 3 * SHORT ? 0 : 25); }\n"
    "int64_t least_at(int64_t s) { return s < SHORT ? 2 : LONG - (1 << 25); }\n"
    "int64_t two_least_at(int64_t j) { return least_at(j / 2) + (j / 2 < SHORT ? -(j % 2) : j % 2); }\n"
    "int64_t source(int64_t i) {\n"
    "    return i < 3 * SHORT ? 2 - place(i) : LONG - (sorted_key(i) + 1) * (1 << 25) + place(i) % (1 << 25);\n"
    "}\n"
    "int64_t digest(int64_t position) { return position % 251; }\n"
    "int64_t low_byte(int64_t i) { return i & 255; }\n"
    "int64_t parity(int64_t i) { return i & 1; }\n"
    "int64_t half(int64_t i) { return i / 2; }";

static const wf_iter *apply(const char *name, const wf_iter *in) {
    return wf_map(test_scope(), in, wf_unary(test_scope(), WF_I64, name, WF_I64, formulas));
}

static const wf_segments *lopsided(void) {
    return wf_offset_segments(test_scope(), stored(WF_I64, apply("offset", indices(SHORT + 2))));
}

static const wf_iter *keys(void) {
    return stored(WF_U8, apply("key", indices(COUNT)));
}

static const wf_iter *ones(int64_t count) {
    return stored(WF_U8, wf_take(test_scope(), CONSTANT(WF_U8, uint8_t, 1), count));
}

TEST(a_reduce) {
    const wf_iter *sums = card_room(WF_I64, SHORT + 1);
    run_if_it_fits(
        SEGMENTED_REDUCE(.in = ones(COUNT), .segments = lopsided(), .out = sums, .op = PLUS, .accumulator = WF_I64));
    check_same(sums, apply("length", indices(SHORT + 1)));
}

TEST(both_extremes_and_a_top_k) {
    const wf_iter *x = keys(), *one = card_room(WF_I64, SHORT + 1), *two = card_room(WF_I64, 2 * (SHORT + 1));
    run_if_it_fits(SEGMENTED_ARG_MIN(.in = x, .segments = lopsided(), .out_index = one));
    check_same(one, apply("least_at", indices(SHORT + 1)));
    run_if_it_fits(SEGMENTED_ARG_MAX(.in = wf_map(test_scope(), x, wf_builtin(WF_BIT_NOT)), .segments = lopsided(),
                                     .out_index = two));
    check_same(one, wf_take(test_scope(), two, SHORT + 1));
    run_if_it_fits(SEGMENTED_TOP_K(.in = x, .segments = lopsided(), .out_index = two, .k = 2, .smallest = 1));
    check_same(two, apply("two_least_at", indices(2 * (SHORT + 1))));
}

static void check_scan(bool reverse) {
    const wf_iter *x = ones(COUNT);
    wf_segmented_scan_args args = {WF_SEGMENTED_EXCLUSIVE_SCAN, .in = x, .segments = lopsided(), .out = x, .op = PLUS};
    if (reverse)
        args.algorithm = WF_ALGORITHM_SEGMENTED_INCLUSIVE_SCAN, args.reverse = 1;
    run_if_it_fits(&args);
    check_same(x, apply("low_byte", apply(reverse ? "left" : "place", indices(COUNT))));
}

CASE(a_scan, check_scan(false))
CASE(a_reverse_scan, check_scan(true))

TEST(a_sort) {
    const wf_iter *x = keys();
    run_if_it_fits(SEGMENTED_SORT(.in = x, .segments = lopsided(), .out = x));
    check_same(x, apply("sorted_key", indices(COUNT)));
}

TEST(an_arg_sort) {
    const wf_iter *digests = card_room(WF_U8, COUNT);
    const wf_iter *index =
        wf_output_map(test_scope(), digests, wf_unary(test_scope(), WF_I64, "digest", WF_I64, formulas));
    run_if_it_fits(SEGMENTED_ARG_SORT(.in = keys(), .segments = lopsided(), .out_index = index));
    check_same(digests, apply("digest", apply("source", indices(COUNT))));
}

TEST(a_sort_of_one_short_segment_far_in) {
    wf_scope *s = test_scope();
    const wf_iter *x = card_room(WF_U8, COUNT), *last = wf_offset(s, x, COUNT - 6);
    RUN_ONCE(TRANSFORM(.in = input(WF_U8, VALUES(uint8_t, 9, 8, 5, 3, 4, 1))->iter, .out = last));
    const wf_segments *one = wf_offset_segments(s, input(WF_I64, VALUES(int64_t, COUNT - 4, COUNT - 1))->iter);
    run_if_it_fits(SEGMENTED_SORT(.in = x, .segments = one, .out = x));
    CHECK_HOLDS(collect(last), VALUES(uint8_t, 9, 8, 3, 4, 5, 1));
}

/* Every other segment is empty. */
TEST(more_segments_than_32_bits_count) {
    const wf_iter *sums = card_room(WF_U8, LONG);
    run_if_it_fits(SEGMENTED_REDUCE(.in = ones(LONG / 2), .out = sums, .op = PLUS,
                                    .segments = wf_offset_segments(test_scope(), apply("half", indices(LONG + 1)))));
    check_same(sums, apply("parity", indices(LONG)));
}

TEST(two_tall_columns) {
    const wf_iter *x = ones(2 * LONG);
    const wf_segments *columns = wf_column_segments(test_scope(), 1, LONG, 2);
    const array *sums = output(WF_I64, 2);
    RUN_ONCE(SEGMENTED_REDUCE(.in = x, .segments = columns, .out = sums->iter, .op = PLUS, .accumulator = WF_I64));
    CHECK_HOLDS(sums, VALUES(int64_t, LONG, LONG));
    run_if_it_fits(SEGMENTED_EXCLUSIVE_SCAN(.in = x, .segments = columns, .out = x, .op = PLUS));
    check_same(x, apply("low_byte", apply("half", indices(2 * LONG))));
}

TEST(rows_of_two) {
    const wf_iter *x = ones(2 * LONG);
    run_if_it_fits(
        SEGMENTED_EXCLUSIVE_SCAN(.in = x, .segments = wf_row_segments(test_scope(), LONG, 2), .out = x, .op = PLUS));
    check_same(x, apply("parity", indices(2 * LONG)));
}

TEST(three_segments_of_2_to_the_26) {
    const array *sums = output(WF_I64, 3);
    RUN(SEGMENTED_REDUCE(.in = ones(3 << 26), .segments = OFFSETS(0, 1 << 26, 2 << 26, 3 << 26), .out = sums->iter,
                         .op = PLUS, .accumulator = WF_I64));
    CHECK_HOLDS(sums, VALUES(int64_t, 1 << 26, 1 << 26, 1 << 26));
}

/* Each extent fits 32 bits, and their product does not. */
TEST(a_scan_of_65537_rows_of_65536) {
    enum { ROWS = 65537, COLUMNS = 65536 };
    char *memory = gigabytes((size_t)ROWS * COLUMNS);
    const wf_iter *x = wf_array(test_scope(), memory, WF_U8, (int64_t)ROWS * COLUMNS);
    CHECK_OK(wf_fill(test_context(), FILL(.out = x, .value = CONSTANT(WF_U8, uint8_t, 1))));
    RUN_ONCE(SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = wf_row_segments(test_scope(), ROWS, COLUMNS), .out = x,
                                      .op = PLUS));
    for (int64_t row = 0; row < ROWS; row += (ROWS - 1) / 2) {
        const uint8_t *results = download(memory + row * COLUMNS, COLUMNS);
        for (int column = 0; column < COLUMNS; column++)
            CHECK_INT(results[column], (column + 1) % 256);
    }
}
