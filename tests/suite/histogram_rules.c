/* Which bin a sample belongs to. */
#include "histograms.h"

#include <float.h>

enum { SAMPLES = 600 };

static int64_t random_bins(void) {
    return 1 + (random_below(by_device(3000, 70000, 600000)) >> random_below(12));
}

/* ---- Integers ---- */

/* Next to edges, and a few anywhere. */
static const array *integers_near_edges(wf_kind kind, wf_i128 lower, wf_i128 upper, int64_t bins) {
    number *values = test_alloc(SAMPLES * sizeof *values);
    for (int i = 0; i < SAMPLES; i++) {
        const wf_i128 edge = i < 40 ? i % 2 * bins : random_below(bins + 1);
        const wf_i128 near = lower + (upper - lower) * edge / bins + random_below(4) - 1;
        values[i] = converted((number){WF_KIND_I128, .bits = i % 7 ? (wf_u128)near : random_bits()}, kind);
    }
    return number_input(kind, values, SAMPLES);
}

static void check_integers(wf_kind kind, bool closed) {
    const int bits = 8 * (int)wf_type_size(wf_primitive(kind));
    const wf_i128 values = (wf_i128)1 << bits, least = is_signed_kind(kind) ? -values / 2 : 0, far = (wf_i128)1 << 64;
    const wf_i128 ranges[][2] = {{least, least + values}, {least, least + values - 1}, {-far, far},
                                 {least - 1, least + 2},  {least + values - 3, far},   {-far, least},
                                 {-(1L << 32), 7},        {-(1L << 32) + 7, 7},        {3, 4}};
    for (int round = 0; round < by_device(16, 150, 150); round++) {
        const int mark = test_mark();
        wf_i128 lower = least + (wf_i128)(random_bits() >> (64 - bits)) - random_below(100);
        wf_i128 upper = lower + 1 + (wf_i128)(random_bits() >> (64 - bits) >> random_below(bits));
        if (round < COUNT_OF(ranges)) {
            lower = ranges[round][0];
            upper = ranges[round][1];
        }
        upper = upper < far ? upper : far;
        const int64_t bins = random_bins();
        check_integer_bins(integers_near_edges(kind, lower, upper, bins), lower, upper, bins, closed);
        test_unwind(mark);
    }
}

CASE(u32, check_integers(WF_KIND_U32, false))
CASE(i64_closed, check_integers(WF_KIND_I64, true))
CASE(i8_closed, check_integers(WF_KIND_I8, true))
EXTRA_CASE(u64, check_integers(WF_KIND_U64, false))
EXTRA_CASE(i16_closed, check_integers(WF_KIND_I16, true))
EXTRA_CASE(u8, check_integers(WF_KIND_U8, false))
CARD_CASE(i32, check_integers(WF_KIND_I32, false))
CARD_CASE(u16, check_integers(WF_KIND_U16, false))

TEST(narrow_integers_over_their_whole_range) {
    skip_on_standin();
    const array *out = output(WF_I32, 4);
    RUN(HISTOGRAM(.in = input(WF_I8, VALUES(int8_t, -120, -1, 0, 119))->iter, .out = out->iter,
                  .lower = CONSTANT(WF_I8, int8_t, -120), .upper = CONSTANT(WF_I8, int8_t, 120)));
    CHECK_HOLDS(out, VALUES(int32_t, 1, 1, 1, 1));
}

TEST(bins_of_a_fractional_width) {
    skip_on_standin();
    const array *out = output(WF_U8, 4);
    RUN(HISTOGRAM(.in = indices(10), .out = out->iter, .lower = CONSTANT(WF_I32, int32_t, 0),
                  .upper = CONSTANT(WF_I32, int32_t, 10)));
    CHECK_HOLDS(out, VALUES(uint8_t, 3, 2, 3, 2));
}

/* ---- Reals ---- */

/* The nearest to edges and their neighbours, some a little further, and those that are never in a bin. */
static const array *reals_near_edges(wf_kind kind, const double *edges, int64_t bins) {
    const double odd[] = {NAN, INFINITY, -INFINITY, -0.0, DBL_MAX, -FLT_MAX, FLT_TRUE_MIN};
    const double unit = is_floating_kind(kind) ? ldexp(1, -fraction_bits(kind)) : 0;
    /* In a group with a sample on an edge, the others take the exact path too. */
    const int distance = random_below(2) ? 0 : (int)random_below(24);
    number *values = test_alloc(SAMPLES * sizeof *values);
    for (int i = 0; i < SAMPLES; i++) {
        double x = edges[i < 40 ? i % 2 * bins : random_below(bins + 1)];
        x += distance ? ldexp(edges[bins] - edges[0], -distance) / (double)bins * (i % 3 ? 0.7 : -0.7)
                      : x * unit * (double)(random_below(5) - 2) / 2;
        values[i] = converted((number){WF_KIND_F64, .re = i < COUNT_OF(odd) ? odd[i] : x}, kind);
    }
    return number_input(kind, values, SAMPLES);
}

static double random_real(void) {
    return ldexp((double)(int64_t)random_bits(), (int)random_below(16) - 68);
}

static void check_reals(wf_kind kind, bool closed) {
    const double ranges[][2] = {{0, 1},      {0, 3},          {-0.1, 0.7},     {1e6, 1e6 + 1}, {1, 1 + 0x1p-45},
                                {0, 1e-310}, {-8e307, 8e307}, {-1e-44, 1e-40}, {-3e38, 3e38},  {-128, 127.5}};
    for (int round = 0; round < by_device(20, 200, 200); round++) {
        const int mark = test_mark();
        const double lower = round < COUNT_OF(ranges) ? ranges[round][0] : random_real();
        const double upper = round < COUNT_OF(ranges) ? ranges[round][1] : lower + fabs(random_real());
        const int64_t bins = random_bins();
        check_real_bins(reals_near_edges(kind, even_edges(lower, upper, bins), bins), lower, upper, bins, closed);
        test_unwind(mark);
    }
}

CASE(f32, check_reals(WF_KIND_F32, false))
CASE(f64_closed, check_reals(WF_KIND_F64, true))
EXTRA_CASE(f32_closed, check_reals(WF_KIND_F32, true))
EXTRA_CASE(i8_between_reals, check_reals(WF_KIND_I8, false))
CARD_CASE(i32_between_reals, check_reals(WF_KIND_I32, false))
CARD_CASE(f16, check_reals(WF_KIND_F16, false))

/* As numpy.linspace gives them for f32, from bounds of either type. */
static double *f32_edges(double lower, double upper, int64_t bins, bool f32_bounds) {
    double *edges = even_edges(lower, upper, bins);
    const float step = ((float)upper - (float)lower) / (float)bins;
    for (int64_t b = 0; b <= bins; b++)
        edges[b] = f32_bounds && b < bins ? (float)b * step + (float)lower : (float)edges[b];
    return edges;
}

static void check_f32_edges(bool f32_bounds) {
    const double ranges[][2] = {{0, 1},         {-4, 4},       {-0.1, 0.7}, {1e3, 1e3 + 1},
                                {1e6, 1e6 + 1}, {-1e38, 1e38}, {0, 1e-33}};
    for (int round = 0; round < by_device(20, 200, 200); round++) {
        const int mark = test_mark();
        const double lower = round < COUNT_OF(ranges) ? ranges[round][0] : random_real();
        const double upper = round < COUNT_OF(ranges) ? ranges[round][1] : lower + 0.01 + fabs(random_real());
        const int64_t bins = random_bins();
        const double *edges = f32_edges(lower, upper, bins, f32_bounds);
        const array *x = reals_near_edges(WF_KIND_F32, edges, bins), *out = output(WF_I64, bins);
        const array *bounds = f32_bounds ? input(WF_F32, VALUES(float, (float)lower, (float)upper))
                                         : input(WF_F64, VALUES(double, lower, upper));
        test_note("%ld bins from %a to %a", bins, lower, upper);
        RUN_ONCE(HISTOGRAM(.in = x->iter, .out = out->iter, .lower = bounds->iter, .upper = slice(bounds, 1, 1),
                           .closed = 1, .f32_edges = 1));
        CHECK_HOLDS(out, counts_among(x, edges, bins, true), bins);
        test_unwind(mark);
    }
}

CASE(edges_rounded_to_f32, check_f32_edges(false))
CASE(edges_computed_in_f32, check_f32_edges(true))

TEST(f32_edges_need_such_samples_and_bounds) {
    const wf_iter *out = output(WF_I64, 2)->iter, *x = input(WF_F32, VALUES(float, 1))->iter;
    const wf_iter *zero = CONSTANT(WF_F64, double, 0), *vast = CONSTANT(WF_F64, double, 1e39);
    CHECK_REFUSED(HISTOGRAM(.in = indices(3), .out = out, .lower = zero, .upper = vast, .f32_edges = 1), "32 bits");
    CHECK_REFUSED(HISTOGRAM(.in = x, .out = out, .lower = zero, .upper = vast, .f32_edges = 1), "too large");
}

TEST(more_bins_than_the_type_can_count) {
    skip_on_standin();
    const array *out = output(WF_I32, 1000);
    RUN(HISTOGRAM(.in = input(WF_BF16, VALUES(uint16_t, 0x3F80))->iter, .out = slice(out, 0, 999),
                  .lower = CONSTANT(WF_BF16, uint16_t, 0), .upper = CONSTANT(WF_BF16, uint16_t, 0x4040)));
    CHECK_HOLDS(out, ((const int32_t[999]){[333] = 1}), 999);
}

/* The counts are numpy.histogram's: its edges 3, 6 and 7 lie just past those tenths. */
TEST(tenths_fall_as_in_numpy) {
    const array *x = input(WF_F64, VALUES(double, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1));
    const array *out = output(WF_I64, 10), *bounds = input(WF_F64, VALUES(double, 0, 1));
    RUN(HISTOGRAM(.in = x->iter, .out = out->iter, .lower = bounds->iter, .upper = slice(bounds, 1, 1), .closed = 1));
    CHECK_HOLDS(out, VALUES(int64_t, 1, 1, 2, 0, 1, 2, 1, 0, 1, 2));
}

TEST(senseless_bounds_in_device_memory_are_a_fault) {
    const double reals[][2] = {{1, 0}, {1, 1}, {NAN, 1}, {0, NAN}, {0, INFINITY}, {-INFINITY, 2}, {-DBL_MAX, DBL_MAX}};
    const array *x = input(WF_F32, VALUES(float, 0, 0.5F, 1, NAN, INFINITY)), *out = output(WF_I64, 3);
    for (int i = 0; i < COUNT_OF(reals); i++) {
        const array *bounds = input(WF_F64, reals[i], 2);
        CHECK_FAULT(HISTOGRAM(.in = x->iter, .out = out->iter, .lower = bounds->iter, .upper = slice(bounds, 1, 1)),
                    WF_FAULT_BINS, "'lower'");
    }
    const wf_i128 vast = (wf_i128)1 << 126, integers[][2] = {{5, 0}, {0, 0}, {0, vast}, {-vast - vast, vast}};
    x = input(WF_I64, VALUES(int64_t, 0, 1, 5));
    for (int i = 0; i < COUNT_OF(integers); i++) {
        const array *bounds = input(WF_I128, integers[i], 2);
        CHECK_FAULT(HISTOGRAM(.in = x->iter, .out = out->iter, .lower = bounds->iter, .upper = slice(bounds, 1, 1),
                              .closed = 1),
                    WF_FAULT_BINS, "'lower'");
    }
}

/* ---- Edges ---- */

TEST(edges_that_ascend_repeat_or_are_unsorted) {
    for (int round = 0; round < by_device(6, 30, 30); round++) {
        const int mark = test_mark();
        const int64_t bins = round ? random_bins() : 1;
        double *edges = test_alloc((bins + 1) * sizeof *edges);
        for (int64_t b = 1; b <= bins; b++)
            edges[b] = edges[b - 1] + (random_below(4) ? fabs(random_real()) : 0);
        const array *x = reals_near_edges(WF_KIND_F32, edges, bins), *out = output(WF_I64, bins);
        if (round % 3 == 2)
            edges[bins] = INFINITY;
        array *given = updated(WF_F64, edges, bins + 1);
        const wf_histogram_args *args = HISTOGRAM(.in = x->iter, .out = out->iter, .edges = given->iter);
        RUN_ONCE(args);
        const int64_t *counts = counts_among(x, edges, bins, false);
        CHECK_HOLDS(out, counts, bins);

        const int64_t stray = round == 1 ? bins : 1 + random_below(bins);
        edges[stray] = round % 2 ? -1 : NAN;
        overwrite(given, edges, bins + 1);
        CHECK_FAULT(args, WF_FAULT_BINS, "must ascend");
        CHECK(wf_last_failure().value == stray || (isnan(edges[stray]) && wf_last_failure().value == stray + 1));
        test_unwind(mark);
    }
}

TEST(the_last_bin_may_be_closed) {
    skip_on_standin();
    const array *x = input(WF_I32, VALUES(int32_t, 0, 1, 2)), *out = output(WF_I32, 2);
    RUN(HISTOGRAM(.in = x->iter, .out = out->iter, .edges = x->iter, .closed = 1));
    CHECK_HOLDS(out, VALUES(int32_t, 1, 2));
    RUN(HISTOGRAM(.in = x->iter, .out = out->iter, .edges = x->iter));
    CHECK_HOLDS(out, VALUES(int32_t, 1, 1));
}

TEST(integer_edges_of_another_sign_compare_exactly) {
    skip_on_standin();
    const array *out = output(WF_I32, 2);
    RUN(HISTOGRAM(.in = input(WF_U64, VALUES(uint64_t, 0, 1L << 60, (1L << 60) + 1, UINT64_MAX))->iter,
                  .out = out->iter, .edges = input(WF_I64, VALUES(int64_t, -5, (1L << 60) + 1, INT64_MAX))->iter));
    CHECK_HOLDS(out, VALUES(int32_t, 2, 1));
}

TEST(reals_and_large_integers_compare_exactly) {
    const int64_t big = 1L << 60;
    const array *integers = input(WF_I64, VALUES(int64_t, -big - 1, big - 1, big + 1));
    const array *reals = input(WF_F64, VALUES(double, -0x1p60, 0, 0x1p60)), *out = output(WF_I32, 2);
    RUN(HISTOGRAM(.in = integers->iter, .out = out->iter, .edges = reals->iter, .closed = 1));
    CHECK_HOLDS(out, VALUES(int32_t, 0, 1));
    RUN(HISTOGRAM(.in = integers->iter, .out = out->iter, .lower = reals->iter, .upper = slice(reals, 2, 1)));
    CHECK_HOLDS(out, VALUES(int32_t, 0, 1));
    RUN(HISTOGRAM(.in = reals->iter, .out = out->iter, .edges = integers->iter));
    CHECK_HOLDS(out, VALUES(int32_t, 2, 1));
}
