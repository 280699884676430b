/* Segmented sums that round give the same bits, whatever else changes. */
#include "segmented.h"

typedef struct results {
    arranged totals, running;
} results;

static results fold_floats(const wf_op *op, const cut *c, const float *items) {
    const wf_iter *in = counted_if_ragged(c, arranged_input(by_item(c), WF_F32, items));
    const wf_iter *init = op == PLUS ? NULL : CONSTANT(WF_F32, float, 1);
    const results r = {arranged_output(by_segment(c, 1), WF_F32), arranged_output(by_item(c), WF_F32)};
    RUN_ONCE(SEGMENTED_REDUCE(.in = in, .segments = segments_of(c), .out = r.totals.iter, .op = op, .init = init));
    RUN_ONCE(SEGMENTED_INCLUSIVE_SCAN(.in = in, .segments = segments_of(c), .out = r.running.iter, .op = op));
    return r;
}

static void check_variations(const void *op, const cut *c) {
    static const char *const thread_counts[] = {"1", "2", "3", "7"};
    const float *items = rounding_values(c->items);
    const results first = fold_floats(op, c, items);
    cut varied = *c;
    for (varied.how = by_device(SHIFTED, DENSE, DENSE); varied.how <= COUNTED; varied.how++) {
        const int mark = test_mark();
        test_set(WF_SETTING_THREADS, thread_counts[varied.how]);
        const results again = fold_floats(op, &varied, items);
        check_received(HERE, test_format("the totals in arrangement %d", varied.how), again.totals,
                       first.totals.cells->host, c->segments, true);
        check_received(HERE, test_format("the scan in arrangement %d", varied.how), again.running,
                       first.running.cells->host, c->items, true);
        test_unwind(mark);
    }
}

static void check_ragged(const wf_op *op) {
    const cut_test test = {check_variations, op, .offset_type = WF_I32};
    try_cut(test, ragged_cut(BY_OFFSETS, A_FEW_HUGE, 2 * MANY_TO_CUT));
    try_cut(test, ragged_cut(BY_RANGES, AROUND_POWERS, MANY_TO_CUT / 2));
}

static void check_matrices(const wf_op *op) {
    const cut_test test = {.check = check_variations, .subject = op};
    try_cut(test, row_cut(3, MANY_TO_CUT / 2));
    try_cut(test, row_cut(MANY_TO_CUT / 200, 100));
    try_cut(test, column_cut(1, MANY_TO_CUT / 2, 3));
    try_cut(test, column_cut(2, MANY_TO_CUT / 128, 64));
    try_cut(test, column_cut(1, 20, MANY_TO_CUT / 20));
}

CASE(layout_and_threads_do_not_matter_to_ragged_sums, check_ragged(PLUS))
CASE(nor_to_sums_of_rows_and_columns, check_matrices(PLUS))
EXTRA_CASE(nor_to_any_grouping, check_ragged(fingerprint()), check_matrices(fingerprint()))

static const float *totals_of(const wf_op *op, cut c, const float *items) {
    c.offset_type = WF_I32;
    const array *totals = output(WF_F32, c.segments);
    RUN_ONCE(SEGMENTED_REDUCE(.in = input(WF_F32, items, c.items)->iter, .segments = segments_of(&c),
                              .out = totals->iter, .op = op, .init = op == PLUS ? NULL : CONSTANT(WF_F32, float, 1)));
    return ITEMS(float, totals);
}

/* The same items come alone, as each of many rows, and as ranges between others of any length. The ranges overlap, more
 * than a list of work has room for. */
static void check_places(const wf_op *op, int64_t length) {
    const int64_t copies = 2 + MANY_TO_CUT / 4 / (length + 30), count = copies * length;
    const float *once = rounding_values(length);
    float *repeated = test_alloc(count * sizeof *repeated);
    for (int64_t i = 0; i < count; i++)
        repeated[i] = once[i % length];
    const int64_t ranges = 3 * copies;
    int64_t *begins = test_alloc(ranges * sizeof *begins), *ends = test_alloc(ranges * sizeof *ends);
    for (int64_t i = 0; i < ranges; i++) {
        begins[i] = random_below(copies) * length;
        ends[i] = begins[i] + (i % 3 == 1 ? random_below(3 * length + 50) : length);
        ends[i] = ends[i] < count ? ends[i] : count;
    }
    const float row_alone = *totals_of(op, row_cut(1, length), once);
    const int64_t offsets[] = {0, length};
    const float alone = *totals_of(op, (cut){BY_OFFSETS, length, 1, .begins = offsets, .ends = offsets + 1}, once);
    const float *of_rows = totals_of(op, row_cut(copies, length), repeated);
    const float *of_ranges = totals_of(op, (cut){BY_RANGES, count, ranges, .begins = begins, .ends = ends}, repeated);
    for (int64_t i = 0; i < ranges; i++) {
        CHECK_REAL(of_rows[i % copies], row_alone);
        if (i % 3 != 1)
            CHECK_REAL(of_ranges[i], alone);
    }
}

static void check_places_at_many_lengths(const wf_op *op) {
    for (int64_t length = 3; length < by_device(300000, 600000, 6000000); length = by_device(4, 3, 2) * length + 1) {
        const int mark = test_mark();
        test_note("segments of %ld", length);
        check_places(op, length);
        test_unwind(mark);
    }
}

CASE(a_sum_is_the_same_wherever_its_segment_lies, check_places_at_many_lengths(PLUS))
EXTRA_CASE(and_so_is_any_grouping, check_places_at_many_lengths(fingerprint()))

static void check_permuted_rows(const array *x, const wf_type *type) {
    const int64_t rows = 9;
    const wf_iter *permuted = wf_permutation(test_scope(), x->iter, indices(x->length));
    for (int64_t length = 1; rows * length <= x->length; length += 1 + length / 10 * 10) {
        test_note("rows of %ld", length);
        const wf_segments *segments = wf_row_segments(test_scope(), rows, length);
        const array *expected = output(type, rows), *actual = output(type, rows);
        RUN_ONCE(SEGMENTED_REDUCE(.in = x->iter, .segments = segments, .out = expected->iter, .op = PLUS));
        RUN_ONCE(SEGMENTED_REDUCE(.in = permuted, .segments = segments, .out = actual->iter, .op = PLUS));
        CHECK_ITEMS(ITEMS(char, actual), ITEMS(char, expected), rows, wf_type_size(type));
    }
}

TEST(the_iterator_does_not_matter_to_sums_of_rows) {
    const int64_t count = 15000;
    const float *items = rounding_values(count);
    check_permuted_rows(input(WF_F32, items, count), WF_F32);
    if (test_device_is("standin"))
        return;
    double *thirds = test_alloc(count * sizeof *thirds);
    for (int64_t i = 0; i < count; i++)
        thirds[i] = items[i] / 3.0;
    check_permuted_rows(input(WF_F64, thirds, count), WF_F64);
}

/* A row of these has few items, but bytes enough for threads to share. */
TEST(the_batch_does_not_matter_to_a_scan_of_wide_records) {
    if (!test_device_is("cpu"))
        test_skip("only on the CPU does a scan's grouping ignore the batch");
    enum { FIELDS = 1024, LENGTH = 200, ROWS = 8 };
    const wf_type *record = STRUCT("record", {"fields", WF_F32, FIELDS});
    const wf_op *first =
        wf_unary(test_scope(), WF_F32, "first", record, "float first(record r) { return r.fields[0]; }");
    const wf_iter *in =
        wf_map(test_scope(),
               input(record, rounding_values((int64_t)ROWS * LENGTH * FIELDS), (int64_t)ROWS * LENGTH)->iter, first);
    const array *alone = output(WF_F32, LENGTH), *batched = output(WF_F32, (int64_t)ROWS * LENGTH);
    test_set(WF_SETTING_THREADS, "2");
    RUN_ONCE(SEGMENTED_INCLUSIVE_SCAN(.in = in, .segments = wf_row_segments(test_scope(), 1, LENGTH),
                                      .out = alone->iter, .op = PLUS));
    RUN_ONCE(SEGMENTED_INCLUSIVE_SCAN(.in = in, .segments = wf_row_segments(test_scope(), ROWS, LENGTH),
                                      .out = batched->iter, .op = PLUS));
    CHECK_ITEMS(ITEMS(float, batched), ITEMS(float, alone), LENGTH, sizeof(float));
}

TEST(long_segments_are_accurate) {
    skip_on_standin();
    const int64_t length = 1000003;
    float *items = test_alloc(2 * length * sizeof *items);
    for (int64_t i = 0; i < 2 * length; i++)
        items[i] = 1 / (float)(1 + i % 97);
    const cut cuts[] = {row_cut(2, length), column_cut(1, length, 2)};
    for (int i = 0; i < COUNT_OF(cuts); i++) {
        const results r = fold_floats(PLUS, &cuts[i], items);
        const span s = span_of(&cuts[i], 1);
        double exact = 0;
        for (int64_t at = s.first; at < 2 * length; at += s.step) {
            exact += items[at];
            CHECK(fabs(ITEMS(float, r.running.cells)[at] - exact) <= 1e-4 * exact);
        }
        CHECK_NEAR(ITEMS(float, r.totals.cells)[1], exact, 1e-4);
    }
}
