#include "numbers.h"
#include "segmented.h"

typedef struct search {
    wf_kind kind;
    bool greatest;
} search;

#define SEARCHES(offsets, ...) ((cut_test){check_extremes, &(search){__VA_ARGS__}, .offset_type = (offsets)})

static double real_at(const array *items, int64_t i) {
    return converted(number_at(items, i), WF_KIND_F64).re;
}

static int64_t first_extreme(const double *x, span s, bool greatest) {
    int64_t best = s.length ? 0 : -1;
    for (int64_t j = 1; j < s.length; j++) {
        const double held = x[s.first + best * s.step], next = x[s.first + j * s.step];
        if (!isnan(held) && (isnan(next) || (greatest ? next > held : next < held)))
            best = j;
    }
    return best;
}

/* Few values, so that most segments have ties; reals also get zeros of both signs, and at times NaNs. */
static const array *tying_items(wf_kind kind, int64_t count) {
    const int64_t values = 3 + random_below(250), nan_rarity = random_below(2) ? INT64_MAX : 1 + random_below(3000);
    number *numbers = test_alloc(count * sizeof *numbers);
    for (int64_t i = 0; i < count; i++) {
        const double magnitude = random_below(nan_rarity) ? (double)random_below(values / 2) : NAN;
        numbers[i] = converted((number){WF_KIND_F64, .re = random_below(2) ? magnitude : -magnitude}, kind);
    }
    return number_input(kind, numbers, count);
}

static void check_extremes(const void *subject, const cut *c) {
    const search *sought = subject;
    const array *x = tying_items(sought->kind, c->items);
    const arranged index = arranged_output(by_segment(c, 1), WF_I64),
                   value = arranged_output(by_segment(c, 1), x->type);
    wf_segmented_arg_extreme_args args = {WF_SEGMENTED_ARG_MIN,
                                          .in = counted_if_ragged(c, arranged_input(by_item(c), x->type, x->host)),
                                          .segments = segments_of(c), .out_index = index.iter, .out = value.iter};
    if (sought->greatest)
        args.algorithm = WF_ALGORITHM_SEGMENTED_ARG_MAX;
    RUN_ONCE(&args);

    double *reals = test_alloc(c->items * sizeof *reals);
    for (int64_t i = 0; i < c->items; i++)
        reals[i] = real_at(x, i);
    int64_t *positions = test_alloc(c->segments * sizeof *positions);
    char *extremes = test_alloc(c->segments * x->item_bytes);
    for (int64_t segment = 0; segment < c->segments; segment++) {
        const span s = span_of(c, segment);
        positions[segment] = first_extreme(reals, s, sought->greatest);
        if (s.length)
            memcpy(extremes + segment * x->item_bytes,
                   x->host + (s.first + positions[segment] * s.step) * x->item_bytes, x->item_bytes);
    }
    CHECK_RECEIVED(index, positions, c->segments);
    CHECK_RECEIVED(value, extremes, c->segments);
}

TEST(positions_count_from_the_start_of_the_segment) {
    const array *index = output(WF_I64, 6), *value = output(WF_F32, 6);
    RUN(SEGMENTED_ARG_MIN(.in = input(WF_F32, VALUES(float, -9, 3, 1, 1, -1, NAN, NAN, 0, -0.0F, INFINITY))->iter,
                          .segments = OFFSETS(1, 4, 4, 7, 9, 10), .out_index = index->iter, .out = value->iter));
    CHECK_HOLDS(index, VALUES(int64_t, 1, -1, 1, 0, 0));
    CHECK_HOLDS(value, VALUES(float, 1, 0, NAN, 0, INFINITY));
}

CASE(least_f32_in_every_shape, try_every_shape(SEARCHES(WF_I32, WF_KIND_F32, false)))
CASE(least_f32_with_bad_offsets, try_bad_offsets(SEARCHES(WF_I32, WF_KIND_F32, false)))
EXTRA_CASE(least_f32_of_overlapping_ranges, try_overlapping_ranges(SEARCHES(WF_I32, WF_KIND_F32, false)))
EXTRA_CASE(greatest_f32_of_rows, try_rows(SEARCHES(NULL, WF_KIND_F32, true), MANY_TO_CUT / 2))
CASE(greatest_i8_of_columns, try_columns(SEARCHES(NULL, WF_KIND_I8, true), MANY_TO_CUT / 2))
CARD_CASE(least_f64_of_columns, try_columns(SEARCHES(NULL, WF_KIND_F64, false), MANY_TO_CUT))
CARD_CASE(greatest_i64, try_mixed_lengths(SEARCHES(WF_U64, WF_KIND_I64, true), MANY_TO_CUT))

TEST(an_endless_input_and_narrow_positions_alone) {
    skip_on_standin();
    wf_scope *s = test_scope();
    const array *index = output(WF_I16, 4);
    RUN(SEGMENTED_ARG_MAX(.in = wf_counting(s, WF_I64, NULL, NULL), .segments = wf_row_segments(s, 3, INT16_MAX + 1),
                          .out_index = index->iter));
    CHECK_HOLDS(index, VALUES(int16_t, INT16_MAX, INT16_MAX, INT16_MAX));
}
