/* Quantiles against a sort. tests/python/test_quantiles.py holds the methods and the types to NumPy's. */
#include "cuts.h"
#include "misleading.h"

#include <stdlib.h>

#define QUANTILE(...) (&(wf_quantile_args){WF_QUANTILE, __VA_ARGS__})

static const double some[] = {0.5, 0, 0.015625, 0.75, 1}; /* with which the references are exact */

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The linear ones, of the items that are not below `least`. */
static void find_by_sorting(const uint32_t *items, span where, uint32_t least, int count, double *results,
                            int64_t step) {
    double *sorted = malloc((where.length + 1) * sizeof *sorted);
    int64_t n = 0;
    for (int64_t i = 0; i < where.length; i++)
        if (items[where.first + i * where.step] >= least)
            sorted[n++] = items[where.first + i * where.step];
    qsort(sorted, n, sizeof *sorted, compare);
    for (int j = 0; j < count; j++) {
        const double at = some[j] * (double)(n - 1), part = at - floor(at);
        results[j * step] = n ? sorted[(int64_t)at] * (1 - part) + sorted[(int64_t)ceil(at)] * part : NAN;
    }
    free(sorted);
}

static void check_results(const array *out, const double *expected) {
    for (int64_t i = 0; i < out->length; i++)
        CHECK_REAL(ITEMS(double, out)[i], expected[i]);
}

static uint32_t *random_words(int64_t count, int64_t below) {
    uint32_t *items = test_alloc(count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = random_below(below);
    return items;
}

static void check_cut(const void *subject, const cut *given) {
    (void)subject;
    cut known = *given; /* a count of segments in device memory leaves gaps in the output */
    known.how = known.how == COUNTED ? DENSE : known.how;
    const cut *c = &known;
    const int count = 1 + random_below(2);
    const uint32_t *items = random_words(c->items, 1L << (1 + random_below(32)));
    const array *out = output(WF_F64, count * c->segments);
    RUN_ORDERING(c, QUANTILE(.in = counted_if_ragged(c, arranged_input(by_item(c), WF_U32, items)),
                             .segments = segments_of(c), .out = out->iter, .q = some, .q_count = count));
    double *expected = test_alloc(out->length * sizeof *expected);
    for (int64_t r = 0; r < c->segments; r++)
        find_by_sorting(items, span_of(c, r), 0, count, expected + r, c->segments);
    check_results(out, expected);
}

#define OF_SEGMENTS ((cut_test){check_cut, .offset_type = WF_I32})

CASE(of_mixed_lengths, try_mixed_lengths(OF_SEGMENTS, MANY_TO_CUT))
CASE(with_bad_offsets, try_bad_offsets(OF_SEGMENTS))
CASE(of_overlapping_ranges, try_overlapping_ranges(OF_SEGMENTS))
CASE(of_very_long_segments,
     try_cut(OF_SEGMENTS, ragged_cut(BY_OFFSETS, ONES_AND_ONE_HUGE, by_device(9000, 2500000, 9000000))))
CARD_CASE(in_every_shape, try_every_shape(OF_SEGMENTS))
CARD_CASE(of_rows, try_rows(OF_SEGMENTS, MANY_TO_CUT))
CARD_CASE(of_columns, try_columns(OF_SEGMENTS, MANY_TO_CUT / 4))

/* Items below 100 are skipped. */
static void check_skipping(const uint32_t *items, int64_t count) {
    const wf_op *cond =
        wf_unary(test_scope(), WF_BOOL, "passes", WF_U32, "bool passes(uint32_t x) { return x >= 100; }");
    const array *out = output(WF_F64, COUNT_OF(some));
    double expected[COUNT_OF(some)];
    test_note("%ld items", count);
    CHECK_OK(wf_quantile(test_context(), QUANTILE(.in = input(WF_U32, items, count)->iter, .out = out->iter, .q = some,
                                                  .q_count = COUNT_OF(some), .cond = cond)));
    fetch_outputs();
    find_by_sorting(items, (span){0, count, 1}, 100, COUNT_OF(some), expected, 1);
    check_results(out, expected);
}

TEST(of_the_items_that_pass) {
    for (int64_t count = 0; count < 400000; count = count * 7 + 1) {
        check_skipping(random_words(count, 102), count);
        check_skipping(random_words(count, 1000), count);
    }
    uint32_t *items = random_words(5000, 200);
    for (int i = 0; i < 5000; i += 3)
        items[i] = UINT32_MAX;
    check_skipping(items, 5000);
}

TEST(a_misleading_sample_costs_only_time) {
    const int64_t count = by_device(40001, 270001, 270001);
    uint32_t *items = random_words(count, 1 << 30);
    check_skipping(items, count);
    set_sampled(items, count, 32, 1U << 31);
    check_skipping(items, count);
    set_sampled(items, count, 32, 0);
    set_sampled(items, count / 2, 32, 1U << 31);
    check_skipping(items, count);
}

TEST(the_median_and_a_nan) {
    const array *out = output(WF_F32, 3);
    RUN(QUANTILE(.in = input(WF_F32, VALUES(float, 7, 1, 4, 2, 5, NAN, 6))->iter, .segments = OFFSETS(0, 4, 7, 7),
                 .out = out->iter));
    CHECK_REAL(ITEMS(float, out)[0], 3);
    CHECK_REAL(ITEMS(float, out)[1], NAN);
    CHECK_REAL(ITEMS(float, out)[2], NAN);
}

TEST(many_quantiles_come_from_a_sort) {
    enum { MANY_Q = 33, COUNT = 32 * 2049 + 1 };
    double q[MANY_Q], expected[2 * MANY_Q];
    uint32_t *items = test_alloc(COUNT * sizeof *items);
    for (int i = 0; i < COUNT; i++)
        items[i] = COUNT - 1 - i;
    for (int j = 0; j < MANY_Q; j++) {
        q[j] = j / 32.0;
        expected[2 * j] = NAN;
        expected[2 * j + 1] = j * 2049;
    }
    const array *out = output(WF_F64, 2 * MANY_Q);
    CHECK_OK(
        wf_quantile(test_context(), QUANTILE(.in = input(WF_U32, items, COUNT)->iter, .segments = OFFSETS(0, 0, COUNT),
                                             .out = out->iter, .q = q, .q_count = MANY_Q)));
    fetch_outputs();
    check_results(out, expected);
}

TEST(a_capacity_past_32_bits) {
    skip_without_real_card();
    const wf_op *item = wf_unary(test_scope(), WF_U8, "item", WF_I64, "uint8_t item(int64_t i) { return i % 200; }");
    const array *out = output(WF_F64, 1);
    CHECK_OK(
        wf_quantile(test_context(), QUANTILE(.in = first_of(wf_map(test_scope(), indices(5000000000), item), 300000),
                                             .out = out->iter)));
    fetch_outputs();
    CHECK_REAL(ITEMS(double, out)[0], 99.5);
}

TEST(a_count_of_segments_in_device_memory_leaves_the_results_in_their_places) {
    const wf_iter *offsets = first_of(input(WF_I32, VALUES(int32_t, 0, 3, 4))->iter, 2);
    const array *out = updated(WF_F64, NULL, 4);
    RUN_ONCE(QUANTILE(.in = input(WF_U32, VALUES(uint32_t, 7, 1, 4, 2))->iter, .out = out->iter, .q = some,
                      .q_count = 2, .segments = wf_offset_segments(test_scope(), offsets)));
    CHECK_HOLDS(out, VALUES(double, 4, 0, 1, 0));
}

TEST(an_integer_item_keeps_every_bit_and_cannot_be_nan) {
    skip_on_standin();
    const array *x = input(WF_I64, VALUES(int64_t, INT64_MAX, INT64_MAX - 2, INT64_MIN)), *out = output(WF_I64, 2);
    wf_quantile_args args = {WF_QUANTILE, .in = x->iter, .out = out->iter,
                             .q = some,   .q_count = 2,  .method = WF_QUANTILE_HIGHER};
    RUN(&args);
    CHECK_HOLDS(out, VALUES(int64_t, INT64_MAX - 2, INT64_MIN));
    args.in = slice(x, 0, 0);
    CHECK_FAULT(&args, WF_FAULT_NO_ITEMS, "segment 0 has no items");
}

TEST(refusals) {
    const wf_iter *x = random_input(WF_U32, 4)->iter, *out = output(WF_F64, 2)->iter, *whole = output(WF_I8, 2)->iter;
    CHECK_FAILS(wf_check_args(QUANTILE(.in = x, .out = out, .q = (double[]){0, 1.5}, .q_count = 2)), WF_ERROR_ARGUMENT,
                "'q' holds 1.5");
    CHECK_FAILS(wf_check_args(QUANTILE(.in = x, .out = out, .q = some, .q_count = 3)), WF_ERROR_ARGUMENT, "needs 3");
    CHECK_FAILS(wf_check_args(QUANTILE(.in = x, .out = out, .q_count = 1)), WF_ERROR_ARGUMENT, "'q' is NULL");
    CHECK_FAILS(wf_check_args(QUANTILE(.in = x, .out = out, .q = some, .method = 5)), WF_ERROR_ARGUMENT,
                "'method' is 5");
    CHECK_FAILS(wf_check_args(QUANTILE(.in = x, .out = whole)), WF_ERROR_ARGUMENT, "needs a real type");
    CHECK_FAILS(wf_check_args(QUANTILE(.in = x, .out = whole, .q = some, .method = WF_QUANTILE_LOWER)),
                WF_ERROR_ARGUMENT, "cannot hold every");
    CHECK_FAILS(wf_check_args(QUANTILE(.in = no_items(WF_C64), .out = out)), WF_ERROR_ARGUMENT, "not a bool, a real");
}

static void check_scratch(const wf_type *type) {
    const wf_plan *plan = plan_for(QUANTILE(.in = no_items(type), .out = no_items(WF_F64)));
    size_t for_fewer = 0;
    for (int64_t count = 1; count < 1L << 32; count += 1 + count / 5) {
        const void *args =
            QUANTILE(.in = imaginary(1, type, count), .out = imaginary(2, WF_F64, 5), .q = some, .q_count = 5);
        const size_t bytes = scratch_bytes(plan, args);
        test_note("%zu bytes for %ld items", bytes, count);
        CHECK(bytes >= for_fewer);
        CHECK(count < 10000000 || bytes < count * wf_type_size(type) / 10);
        for_fewer = bytes;
    }
}

CASE(scratch_is_under_a_tenth_of_a_long_input, check_scratch(WF_U32))
CARD_CASE(and_of_other_widths, skip_on_standin(), check_scratch(WF_U8), check_scratch(WF_F16), check_scratch(WF_F64))
