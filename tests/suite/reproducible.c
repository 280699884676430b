/* Reproducible sums, against sums of hexadecimal digits that the C library rounds. */
#include "suite.h"

#include <fenv.h>
#include <float.h>
#include <stdlib.h>

enum { PLACES = 550, LEAST_EXPONENT = -1128 };

/* Of finite items, as text for strtod. */
static const char *exact_text(const double *items, int64_t count, int sign) {
    int64_t places[PLACES] = {0}, carry = 0;
    for (int64_t i = 0; i < count; i++) {
        int exponent;
        const int64_t whole = (int64_t)ldexp(frexp(items[i], &exponent), 53);
        const int bit = exponent - 53 - LEAST_EXPONENT;
        int64_t rest = sign * whole * (1 << bit % 4);
        for (int place = bit / 4; rest; place++, rest /= 16)
            places[place] += rest % 16;
    }
    char text[PLACES + 1] = {0};
    for (int place = 0; place < PLACES; place++) {
        carry += places[place];
        text[PLACES - 1 - place] = "0123456789abcdef"[carry & 15];
        carry >>= 4;
    }
    return carry ? exact_text(items, count, -1) : test_format("%s0x%sp%d", sign < 0 ? "-" : "", text, LEAST_EXPONENT);
}

static double nearest(const wf_type *type, const double *items, int64_t count) {
    const char *text = exact_text(items, count, 1);
    return type == WF_F32 ? strtof(text, NULL) : strtod(text, NULL);
}

/* Both signs, whole mantissas, and exponents from `least` up to `most`. */
static double *spread_values(const wf_type *type, int64_t count, int least, int most) {
    double *items = test_alloc((count + 1) * sizeof *items);
    for (int64_t i = 0; i < count; i++) {
        items[i] = ldexp((double)(int64_t)random_bits() * 0x1.fffffp-64, least + (int)random_below(most - least + 1));
        items[i] = type == WF_F32 ? (float)items[i] : items[i];
    }
    return items;
}

static const array *input_as(const wf_type *type, const double *items, int64_t count) {
    float *narrow = test_alloc((count + 1) * sizeof *narrow);
    for (int64_t i = 0; type == WF_F32 && i < count; i++)
        narrow[i] = (float)items[i];
    return input(type, type == WF_F32 ? (const void *)narrow : items, count);
}

static double value_in(const array *out) {
    return out->type == WF_F32 ? *ITEMS(float, out) : *ITEMS(double, out);
}

static double sum_of(const wf_iter *in) {
    const array *out = output(wf_iter_type(in), 1);
    RUN_ONCE(REDUCE(.in = in, .out = out->iter, .op = PLUS, .reproducible = true));
    return value_in(out);
}

static void check_sum(const wf_type *type, const double *items, int64_t count) {
    const int mark = test_mark();
    CHECK_REAL(sum_of(input_as(type, items, count)->iter), nearest(type, items, count));
    test_unwind(mark);
}

static void check_ranges(const wf_type *type, int least, int most) {
    const int64_t counts[] = {1, 31, 255, 256, 257, 511, 512, 513, 8193, MANY};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        test_note("%ld items near 1", counts[i]);
        check_sum(type, spread_values(type, counts[i], -10, 10), counts[i]);
    }
    for (int from = least; from <= most; from += (int)by_device(97, 1, 1)) {
        test_note("exponents from %d", from);
        check_sum(type, spread_values(type, 70, from, from + 2 < most ? from + 2 : most), 70);
    }
    test_note("every exponent");
    check_sum(type, spread_values(type, 2000, least, most - 8), 2000);
}

CASE(f32_sums_are_exact, check_ranges(WF_F32, -149, 128))
CASE(f64_sums_are_exact, check_ranges(WF_F64, -1074, 1024))

TEST(what_cancels_leaves_no_trace) {
    const int64_t half = by_device(5003, 150001, 3000001);
    double *items = spread_values(WF_F64, 2 * half, -1074, 1024);
    for (int64_t i = 0; i < half; i++)
        items[2 * half - i] = -items[i];
    items[half] = -0x1.23p-1060;
    CHECK_REAL(sum_of(input(WF_F64, items, 2 * half + 1)->iter), -0x1.23p-1060);
}

#define CHECK_SUM(type, expected, ...) CHECK_REAL(sum_of(input_as(type, VALUES(double, __VA_ARGS__))->iter), expected)

TEST(ties_go_to_even_and_any_bit_breaks_them) {
    CHECK_SUM(WF_F64, 1, 1, 0x1p-53);
    CHECK_SUM(WF_F64, 1 + 0x1p-52, 1, 0x1p-53, 0x1p-1074);
    CHECK_SUM(WF_F64, -1 - 0x1p-51, -1 - 0x1p-52, -0x1p-53);
    CHECK_SUM(WF_F64, -1 - 0x1p-52, -1 - 0x1p-52, -0x1p-53, 0x1p-1074);
    CHECK_SUM(WF_F64, 2, 2 - 0x1p-52, 0x1p-53);
    CHECK_SUM(WF_F32, 1, 1, 0x1p-24);
    CHECK_SUM(WF_F32, 1 + 0x1p-23, 1, 0x1p-24, 0x1p-149);
}

TEST(only_the_whole_sum_can_overflow) {
    CHECK_SUM(WF_F64, DBL_MAX, DBL_MAX, DBL_MAX, -DBL_MAX);
    CHECK_SUM(WF_F64, DBL_MAX, DBL_MAX, 0x1p970, -0x1p-1074);
    CHECK_SUM(WF_F64, INFINITY, DBL_MAX, 0x1p970);
    CHECK_SUM(WF_F64, -INFINITY, -DBL_MAX, -DBL_MAX, -DBL_MAX);
    CHECK_SUM(WF_F32, FLT_MAX, FLT_MAX, FLT_MAX, -FLT_MAX);
    CHECK_SUM(WF_F32, INFINITY, FLT_MAX, 0x1p103);
}

static void check_special_values(const wf_type *type) {
    CHECK_SUM(type, INFINITY, -1, INFINITY, INFINITY);
    CHECK_SUM(type, -INFINITY, -INFINITY, FLT_MAX);
    CHECK_SUM(type, NAN, INFINITY, 1, -INFINITY);
    CHECK_SUM(type, NAN, 1, -NAN);
    CHECK_SUM(type, -0.0, -0.0, -0.0);
    CHECK_SUM(type, 0.0, -0.0, 0.0);
    CHECK_SUM(type, 0.0, -1, 1);
    CHECK_REAL(sum_of(no_items(type)), 0.0);
    double *items = spread_values(type, MANY, 0, 0);
    items[MANY - 600] = -INFINITY;
    CHECK_REAL(sum_of(input_as(type, items, MANY)->iter), -INFINITY);
    items[1000] = INFINITY;
    CHECK_REAL(sum_of(input_as(type, items, MANY)->iter), NAN);
}

CASE(special_values_follow_ieee, check_special_values(WF_F32), check_special_values(WF_F64))

TEST(order_and_layout_do_not_show) {
    wf_scope *s = test_scope();
    const double *items = spread_values(WF_F32, MANY, -60, 60);
    const array *x = input_as(WF_F32, items, MANY);
    const double expected = nearest(WF_F32, items, MANY);
    CHECK_REAL(sum_of(wf_reverse(s, x->iter)), expected);
    CHECK_REAL(sum_of(wf_permutation(s, x->iter, wf_shuffle(s, MANY, 1))), expected);
    CHECK_REAL(sum_of(slice(x, 1, MANY - 1)), nearest(WF_F32, items + 1, MANY - 1));
    CHECK_REAL(sum_of(first_of(x->iter, 777)), nearest(WF_F32, items, 777));
}

TEST(init_is_one_more_item) {
    double *items = spread_values(WF_F32, MANY, -20, 20);
    const array *x = input_as(WF_F32, items, MANY), *out = output(WF_F64, 1);
    items[MANY] = -nearest(WF_F64, items, MANY);
    RUN(REDUCE(.in = x->iter, .out = out->iter, .op = PLUS, .init = CONSTANT(WF_F64, double, items[MANY]),
               .reproducible = true));
    CHECK_REAL(value_in(out), nearest(WF_F64, items, MANY + 1));
    RUN(REDUCE(.in = slice(x, 0, 0), .out = out->iter, .op = PLUS, .init = CONSTANT(WF_F64, double, -0.0),
               .reproducible = true));
    CHECK_REAL(value_in(out), -0.0);
}

TEST(products_of_narrow_arrays) {
    skip_on_standin();
    const array *a = random_input(WF_I8, MANY), *out = output(WF_F32, 1);
    double *items = spread_values(WF_F32, MANY, -20, 20);
    const array *b = input_as(WF_F32, items, MANY);
    for (int64_t i = 0; i < MANY; i++)
        items[i] = (float)items[i] * (float)ITEMS(int8_t, a)[i];
    const wf_op *times = FUNCTION(WF_F32, "times", "float times(int8_t a, float b) { return a * b; }", WF_I8, WF_F32);
    RUN(REDUCE(.in = wf_map(test_scope(), ZIP(a->iter, b->iter), times), .out = out->iter, .op = PLUS,
               .reproducible = true));
    CHECK_REAL(value_in(out), nearest(WF_F32, items, MANY));
}

static const array *sums_of_parts(const array *x, const int64_t *bounds, int count) {
    const array *sums = output(wf_exact_sum_type(test_scope()), count - 1);
    for (int i = 0; i + 1 < count; i++)
        RUN_ONCE(REDUCE(.in = slice(x, bounds[i], bounds[i + 1] - bounds[i]), .out = slice(sums, i, 1), .op = PLUS,
                        .reproducible = true));
    return sums;
}

TEST(parts_add_up_without_rounding) {
    const double *items = spread_values(WF_F64, MANY, -80, 80);
    const array *x = input(WF_F64, items, MANY), *wide = output(WF_F64, 1), *narrow = output(WF_F32, 1);
    int64_t bounds[40] = {0, 0, [39] = MANY};
    for (int i = 2; i < 39; i++)
        bounds[i] = bounds[i - 1] + random_below(MANY / 40);
    const array *sums = sums_of_parts(x, bounds, COUNT_OF(bounds));
    RUN(REDUCE(.in = sums->iter, .out = wide->iter, .op = PLUS, .reproducible = true));
    CHECK_REAL(value_in(wide), nearest(WF_F64, items, MANY));
    RUN(REDUCE(.in = sums->iter, .out = narrow->iter, .op = PLUS, .accumulator = WF_F32, .reproducible = true));
    CHECK_REAL(value_in(narrow), nearest(WF_F32, items, MANY));
}

TEST(the_layout_of_an_exact_sum) {
    const array *sums =
        sums_of_parts(input(WF_F64, VALUES(double, 1, 0x1p-1074, -0x1p996)), VALUES(int64_t, 0, 0, 2, 3));
    const int64_t expected[3][49] = {{0}, {[0] = 1, [23] = 1L << 39, [48] = 3}, {[46] = (1L << 45) - 1, -1, 1}};
    CHECK_HOLDS(sums, expected, 3);
}

/* Limbs that are not carried, and flags that say too little, as another program may leave them. */
TEST(exact_sums_from_elsewhere_count_as_their_limbs) {
    const int64_t parts[2][49] = {{[23] = 1L << 62, [48] = 1}, {[23] = -(1L << 39), [24] = 1}};
    const array *sums = input(wf_exact_sum_type(test_scope()), parts, 2), *out = output(WF_F64, 1);
    RUN(REDUCE(.in = sums->iter, .out = out->iter, .op = PLUS, .reproducible = true));
    CHECK_REAL(value_in(out), 0x1p23 - 1 + 64);
}

TEST(the_rounding_mode_is_set_aside) {
    const double *items = spread_values(WF_F64, MANY, -200, 0);
    const array *x = input(WF_F64, items, MANY);
    fesetround(FE_UPWARD);
    const double sum = sum_of(x->iter);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    CHECK_INT(mode, FE_UPWARD);
    CHECK_REAL(sum, nearest(WF_F64, items, MANY));
}

TEST(integers_are_summed_as_usual) {
    const array *out = output(WF_I64, 1);
    RUN(REDUCE(.in = input(WF_I64, VALUES(int64_t, INT64_MAX, -1))->iter, .out = out->iter, .op = PLUS,
               .reproducible = true));
    CHECK_HOLDS(out, VALUES(int64_t, INT64_MAX - 1));
}

TEST(other_folds_are_refused) {
    wf_scope *s = test_scope();
    const wf_iter *reals = random_input(WF_F32, 3)->iter, *out = output(WF_C64, 1)->iter;
    const wf_op *add = wf_binary(s, WF_F32, "add", "float add(float a, float b) { return a + b; }");
    CHECK_REFUSED(REDUCE(.in = reals, .out = out, .op = add, .reproducible = true), "not 'add' on f32");
    CHECK_REFUSED(REDUCE(.in = reals, .out = out, .op = wf_builtin(WF_MULTIPLIES), .reproducible = true), "plus");
    CHECK_REFUSED(REDUCE(.in = reals, .out = out, .op = PLUS, .accumulator = WF_C64, .reproducible = true), "on c64");
    const wf_iter *exact = output(wf_exact_sum_type(s), 1)->iter;
    CHECK_REFUSED(REDUCE(.in = indices(3), .out = exact, .op = PLUS, .reproducible = true), "on i64");
    CHECK_REFUSED(REDUCE(.in = reals, .out = exact, .op = PLUS), "wf_exact_sum");
}
