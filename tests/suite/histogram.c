/* Counts, numbers of bins, channels, weights and outputs. */
#include "histograms.h"

#include <float.h>

#define INTEGER(value) CONSTANT(WF_I64, int64_t, value)
#define REAL(value) CONSTANT(WF_F64, double, value)

/* For each way of counting: in columns, in one column, in slices, and in global memory or the output. */
#define BIN_COUNTS \
    { 1, 3, 256, 4096, by_device(7000, 20000, 65536), by_device(60000, 600000, 600000) }

TEST(any_count_in_any_number_of_bins) {
    const int64_t bins[] = BIN_COUNTS, counts[] = {0, 1, 129, 4 * MANY};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const array *x = random_input(WF_U32, counts[i]);
        for (int j = 0; j < COUNT_OF(bins); j++)
            check_integer_bins(x, j % 2 ? 0 : 1000000000, 1L << 32, bins[j], false);
    }
}

/* A GPU partitions so many, and shares out the heavy buckets. */
TEST(skewed_samples_in_many_bins) {
    const int64_t count = by_device(30001, 300001, 6000001), bins = by_device(70001, 600001, 9000001);
    uint32_t *values = test_alloc(count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (uint32_t)random_below(2 * bins >> random_below(20) | 1);
    check_integer_bins(input(WF_U32, values, count), 0, bins, bins, false);
}

TEST(many_bytes) {
    const array *x = random_input(WF_I8, 5 * MANY);
    check_integer_bins(x, -128, 128, 256, true);
    check_integer_bins(x, -100, 100, by_device(40000, 600000, 600000), true);
}

TEST(many_reals_and_all_in_one_bin) {
    const int64_t bins[] = BIN_COUNTS, count = 2 * MANY;
    float *values = test_alloc(count * sizeof *values);
    const array *zeros = input(WF_F32, values, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)random_below(1 << 24) * 0x1p-24F;
    const array *x = input(WF_F32, values, count);
    for (int j = 2; j < COUNT_OF(bins); j++) {
        check_real_bins(x, 0, j % 2 ? 1 : 0.9, bins[j], false);
        check_real_bins(zeros, -1, 1, bins[j], false);
    }
}

TEST(one_kernel_serves_any_bins_and_bounds) {
    const int64_t bins[] = {16, 5000, 16, by_device(70000, 600000, 600000)};
    for (int i = 0; i < COUNT_OF(bins); i++) {
        const array *out = output(WF_U32, bins[i]);
        RUN(HISTOGRAM(.in = indices(bins[i]), .out = out->iter, .lower = INTEGER(0), .upper = INTEGER(bins[i])));
        for (int64_t b = 0; b < bins[i]; b++)
            CHECK_INT(ITEMS(uint32_t, out)[b], 1);
        if (i == 0)
            log_capture();
    }
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

TEST(strided_samples_with_a_count_in_device_memory) {
    const int64_t length = MANY, counts[] = {-3, 777, length + 1}, bins = 37;
    const array *x = random_input(WF_U32, 2 * length), *bounds = input(WF_I128, VALUES(wf_i128, 5, 1L << 32));
    const array *out = output(WF_I64, bins);
    for (int i = 0; i < COUNT_OF(counts); i++) {
        RUN(HISTOGRAM(.in = first_of(wf_strided(test_scope(), x->data + 4, WF_U32, length, 8), counts[i]),
                      .out = wf_reverse(test_scope(), out->iter), .lower = bounds->iter, .upper = slice(bounds, 1, 1)));
        int64_t *expected = test_alloc((bins + 1) * sizeof *expected);
        for (int64_t k = 0; k < counts[i] && k < length; k++)
            expected[bins - 1 - integer_bin(ITEMS(uint32_t, x)[2 * k + 1], 5, 1L << 32, bins, false)]++;
        CHECK_HOLDS(out, expected, bins);
    }
}

TEST(each_bin_is_written_once) {
    skip_on_standin();
    const array *cells = updated(WF_I64, NULL, 4);
    RUN(HISTOGRAM(.in = indices(MANY), .out = wf_take(test_scope(), ledger(cells), 3), .lower = INTEGER(-5),
                  .upper = INTEGER(7)));
    CHECK_HOLDS(cells, VALUES(int64_t, 1000, 1003, 1004, 0));
}

/* The weights are multiples of a quarter, so every order gives the same sum. */
static void check_weights(wf_kind sample, wf_kind weight, wf_kind total) {
    const int64_t bins[] = BIN_COUNTS, count = 2 * MANY;
    number *values = test_alloc(count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = converted((number){WF_KIND_F64, .re = (double)(random_below(800) - 400) / 4}, weight);
    const array *x = random_input(wf_primitive(sample), count), *weights = number_input(weight, values, count);
    const int64_t upper = 3L << (8 * x->item_bytes - 2);
    for (int j = 1; j < COUNT_OF(bins); j++) {
        test_note("%ld bins", bins[j]);
        const array *out = output(wf_primitive(total), bins[j]);
        RUN_ONCE(HISTOGRAM(.in = x->iter, .out = out->iter, .weights = weights->iter, .lower = INTEGER(1),
                           .upper = INTEGER(upper)));
        double *sums = (double *)test_alloc((bins[j] + 1) * sizeof *sums) + 1;
        for (int64_t i = 0; i < count; i++)
            sums[integer_bin((wf_i128)number_at(x, i).bits, 1, upper, bins[j], false)] +=
                converted(values[i], WF_KIND_F64).re;
        for (int64_t b = 0; b < bins[j]; b++)
            CHECK_REAL(converted(number_at(out, b), WF_KIND_F64).re, sums[b]);
    }
}

CASE(real_weights, check_weights(WF_KIND_U32, WF_KIND_F32, WF_KIND_F64))
CASE(integer_weights_of_bytes, check_weights(WF_KIND_U8, WF_KIND_I16, WF_KIND_I32))
EXTRA_CASE(integer_weights, check_weights(WF_KIND_U16, WF_KIND_I64, WF_KIND_I32))
CARD_CASE(real_weights_of_bytes, check_weights(WF_KIND_U8, WF_KIND_F64, WF_KIND_F32))

TEST(pixels_have_a_channel_for_each_field) {
    const int64_t count = 4 * MANY, bins = 10;
    const array *x = random_input(STRUCT("rgb", {"r", WF_U8, 0}, {"g", WF_U8, 0}, {"b", WF_U8, 0}), count);
    const array *out = output(STRUCT("counts", {"r", WF_I32, 0}, {"g", WF_I32, 0}, {"b", WF_I32, 0}), bins);
    RUN(HISTOGRAM(.in = x->iter, .out = out->iter, .lower = INTEGER(0), .upper = INTEGER(250)));
    int32_t *expected = (int32_t *)test_alloc(3 * (bins + 1) * sizeof *expected) + 3;
    for (int64_t i = 0; i < 3 * count; i++)
        expected[3 * integer_bin(ITEMS(uint8_t, x)[i], 0, 250, bins, false) + i % 3]++;
    CHECK_HOLDS(out, expected, bins);
}

TEST(channels_of_different_types_with_their_own_bounds) {
    const int64_t bins[] = BIN_COUNTS;
    const array *a = random_input(WF_I16, MANY), *b = random_input(WF_F32, MANY);
    for (int j = 1; j < COUNT_OF(bins); j++) {
        const array *out_a = output(WF_I64, bins[j]), *out_b = output(WF_I64, bins[j]);
        RUN_ONCE(HISTOGRAM(.in = ZIP(a->iter, b->iter), .out = ZIP(out_a->iter, out_b->iter),
                           .lower = ZIP(INTEGER(-30000), REAL(-0.25)), .upper = REAL(7.5)));
        CHECK_HOLDS(out_a, counts_among(a, even_edges(-30000, 7.5, bins[j]), bins[j], false), bins[j]);
        CHECK_HOLDS(out_b, counts_among(b, even_edges(-0.25, 7.5, bins[j]), bins[j], false), bins[j]);
    }
}

TEST(the_most_channels) {
    skip_without_real_card();
    enum { CHANNELS = 16, BINS = 5000 };
    const array *x[CHANNELS], *counts[CHANNELS];
    const wf_iter *in[CHANNELS], *out[CHANNELS], *lower[CHANNELS];
    for (int c = 0; c < CHANNELS; c++) {
        in[c] = (x[c] = random_input(WF_I16, MANY))->iter;
        out[c] = (counts[c] = output(WF_I64, BINS))->iter;
        lower[c] = REAL(-1000.5 * c);
    }
    wf_scope *s = test_scope();
    RUN(HISTOGRAM(.in = wf_zip(s, in, CHANNELS), .out = wf_zip(s, out, CHANNELS), .lower = wf_zip(s, lower, CHANNELS),
                  .upper = REAL(30000)));
    for (int c = 0; c < CHANNELS; c++)
        CHECK_HOLDS(counts[c], counts_among(x[c], even_edges(-1000.5 * c, 30000, BINS), BINS, false), BINS);
}

TEST(channels_with_their_own_edges) {
    skip_on_standin();
    const wf_type *pair = STRUCT("pair", {"a", WF_I32, 0}, {"b", WF_I32, 0});
    const array *out = output(pair, 2);
    RUN(HISTOGRAM(.in = input(pair, (const int32_t[]){0, 10, 1, 35, 4, 20, 5, 30}, 4)->iter, .out = out->iter,
                  .edges = input(pair, (const int32_t[]){0, 10, 1, 31, 5, 40}, 3)->iter));
    CHECK_HOLDS(out, ((const int32_t[]){1, 3, 2, 1}), 2);
}

TEST(scratch_is_small_and_grows_with_the_count) {
    const array *x = random_input(WF_U32, 1), *bounds = input(WF_I128, VALUES(wf_i128, 0, 1));
    const int64_t bins[] = {1, 256, 65536, 400000, 1 << 20};
    for (int j = 0; j < COUNT_OF(bins); j++) {
        wf_histogram_args args = {WF_HISTOGRAM, .in = x->iter, .out = output(WF_I64, bins[j])->iter,
                                  .lower = bounds->iter, .upper = slice(bounds, 1, 1)};
        const wf_plan *plan = plan_for(&args);
        size_t fewer = 0;
        for (int64_t count = 1; count < 1L << 40; count *= 3) {
            args.in = wf_strided(test_scope(), x->data, WF_U32, count, 0);
            const size_t bytes = scratch_bytes(plan, &args);
            CHECK(bytes >= fewer && bytes < (size_t)(count * 4 * 5 / 2 + bins[j] * 8 + 4000000));
            fewer = bytes;
        }
    }
}

TEST(refusals) {
    wf_scope *s = test_scope();
    const wf_iter *x = random_input(WF_F32, 300)->iter, *out = output(WF_I32, 4)->iter, *zero = INTEGER(0);
    const wf_iter *one = INTEGER(1), *pairs = ZIP(x, x), *narrow = output(WF_U8, 4)->iter;
    const struct {
        const wf_histogram_args *args;
        const char *part;
    } calls[] = {
        {HISTOGRAM(.in = x, .out = out), "either 'lower' and 'upper', or 'edges'"},
        {HISTOGRAM(.in = x, .out = out, .lower = zero, .upper = one, .edges = x), "either"},
        {HISTOGRAM(.in = x, .out = out, .lower = zero), "'upper' is NULL"},
        {HISTOGRAM(.in = no_items(WF_C64), .out = out, .lower = zero, .upper = one), "'in' gives c64"},
        {HISTOGRAM(.in = no_items(WF_U128), .out = out, .lower = zero, .upper = one), "64 bits"},
        {HISTOGRAM(.in = no_items(STRUCT("row", {"a", WF_U8, 3})), .out = out, .edges = x), "'in' gives row"},
        {HISTOGRAM(.in = x, .out = out, .lower = ZIP(zero, zero), .upper = one), "'lower' has 2 fields"},
        {HISTOGRAM(.in = pairs, .out = out, .lower = zero, .upper = one), "'out'"},
        {HISTOGRAM(.in = x, .out = out, .lower = zero, .upper = one, .weights = pairs), "'weights' gives"},
        {HISTOGRAM(.in = x, .out = out, .lower = zero, .upper = one, .weights = indices(9)), "'weights' has length 9"},
        {HISTOGRAM(.in = x, .out = out, .lower = one, .upper = zero), "not below 'upper'"},
        {HISTOGRAM(.in = indices(5), .out = out, .lower = one, .upper = one), "not below 'upper'"},
        {HISTOGRAM(.in = x, .out = out, .lower = zero, .upper = CONSTANT(WF_F16, uint16_t, 0xBC00)), "'upper', -1"},
        {HISTOGRAM(.in = x, .out = out, .lower = REAL(NAN), .upper = x), "'lower' is not finite"},
        {HISTOGRAM(.in = x, .out = out, .lower = zero, .upper = CONSTANT(WF_BF16, uint16_t, 0x7F80)), "not finite"},
        {HISTOGRAM(.in = x, .out = out, .lower = REAL(-DBL_MAX), .upper = REAL(DBL_MAX)), "minus 'lower'"},
        {HISTOGRAM(.in = indices(5), .out = out, .lower = zero, .upper = CONSTANT(WF_U128, wf_u128, -1)), "2^64"},
        {HISTOGRAM(.in = x, .out = out, .edges = indices(4)), "4 bins need 5"},
        {HISTOGRAM(.in = x, .out = out, .edges = first_of(indices(5), 5)), "count in device memory"},
        {HISTOGRAM(.in = x, .out = no_items(WF_I32), .lower = zero, .upper = one), "from 1 to 2^30 bins"},
        {HISTOGRAM(.in = x, .out = wf_discard(s), .lower = zero, .upper = one), "'out' is endless"},
        {HISTOGRAM(.in = x, .out = narrow, .lower = zero, .upper = one), "cannot hold 300"},
        {HISTOGRAM(.in = pairs, .out = ZIP(out, narrow), .lower = zero, .upper = one), "cannot hold 300"},
        {HISTOGRAM(.in = out, .out = out, .lower = zero, .upper = one), "overlaps"},
    };
    for (int i = 0; i < COUNT_OF(calls); i++)
        CHECK_FAILS(wf_histogram(test_context(), calls[i].args), WF_ERROR_ARGUMENT, calls[i].part);
    fetch_outputs();
    for (const array *untouched = newest_output(); untouched; untouched = untouched->older)
        CHECK_HOLDS(untouched, NULL, 0);
}

TEST(huge_counts_in_one_bin) {
    skip_without_real_card();
    const int64_t count = (3L << 32) + 5, bins[] = {2, 1 << 20};
    for (int j = 0; j < COUNT_OF(bins); j++) {
        const array *out = output(WF_I64, bins[j]);
        RUN(HISTOGRAM(.in = indices(count), .out = out->iter, .lower = INTEGER(0), .upper = INTEGER(bins[j] << 33)));
        int64_t *expected = test_alloc(bins[j] * sizeof *expected);
        expected[0] = 1L << 33;
        expected[1] = count - expected[0];
        CHECK_HOLDS(out, expected, bins[j]);
    }
}
