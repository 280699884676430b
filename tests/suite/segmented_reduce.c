#include "segmented.h"

#define WORD_SUMS REDUCES(WF_I32, {.f = sum_fold(WF_U32)})
#define FLOAT_SUMS REDUCES(WF_I32, {.f = sum_fold(WF_F32)})
#define WATCHED_MAPS(offset_type, start) REDUCES(offset_type, watchful((folding){.from = (start)}))

TEST(an_empty_segment_gives_the_identity) {
    const array *out = output(WF_U32, 5);
    RUN(SEGMENTED_REDUCE(.in = input(WF_U32, VALUES(uint32_t, 100, 1, 2, 3, 4, 5, 200))->iter,
                         .segments = OFFSETS(1, 3, 3, 6, 6), .out = out->iter, .op = PLUS));
    CHECK_HOLDS(out, VALUES(uint32_t, 3, 0, 12, 0));
}

CASE(sums_in_every_shape, try_every_shape(WORD_SUMS))
CASE(sums_of_overlapping_ranges, try_overlapping_ranges(WORD_SUMS))
CASE(sums_with_bad_offsets, try_bad_offsets(WORD_SUMS))
CASE(sums_of_rows, try_rows(FLOAT_SUMS, MANY_TO_CUT))
CASE(sums_of_columns, try_columns(FLOAT_SUMS, MANY_TO_CUT))
CARD_CASE(sums_of_millions, try_millions_of_items(WORD_SUMS))
CARD_CASE(sums_of_large_matrices, try_rows(FLOAT_SUMS, 9000011), try_columns(FLOAT_SUMS, 9000011))

CASE(maps_in_every_shape, try_every_shape(WATCHED_MAPS(WF_I64, OWN_INITS)))
CASE(maps_of_overlapping_ranges, try_overlapping_ranges(WATCHED_MAPS(WF_I64, OWN_INITS)))
CASE(maps_with_bad_offsets, try_bad_offsets(WATCHED_MAPS(WF_I64, OWN_INITS)))
CASE(maps_of_very_long_segments, try_very_long_segments(WATCHED_MAPS(WF_I64, OWN_INITS)))
EXTRA_CASE(maps_with_unsigned_offsets, try_bad_offsets(WATCHED_MAPS(WF_U64, ONE_INIT)))
EXTRA_CASE(maps_of_rows, try_rows(WATCHED_MAPS(NULL, ONE_INIT), MANY_TO_CUT))
CASE(maps_of_columns, try_columns(WATCHED_MAPS(NULL, OWN_INITS), MANY_TO_CUT))
CARD_CASE(maps_of_millions, try_millions_of_items(WATCHED_MAPS(WF_I64, OWN_INITS)))
CARD_CASE(maps_of_large_columns, try_columns(WATCHED_MAPS(NULL, OWN_INITS), 9000011))

static void check_every_kind(fold f, int64_t items) {
    try_mixed_lengths(REDUCES(WF_U32, {.f = f, .from = ONE_INIT}), items);
    if (test_device_is("cuda") || test_is_full())
        try_rows(REDUCES(NULL, {.f = f, .from = OWN_INITS}), items);
    if (!test_device_is("standin") || test_is_full())
        try_columns(REDUCES(NULL, {.f = f, .from = ONE_INIT}), items);
}

EXTRA_CASE(bytes, check_every_kind(sum_fold(WF_U8), MANY_TO_CUT))
CARD_CASE(f64, check_every_kind(sum_fold(WF_F64), MANY_TO_CUT))
CARD_CASE(u128, check_every_kind(sum_fold(WF_U128), MANY_TO_CUT))
CARD_CASE(structs_of_3_bytes, check_every_kind(affine_fold(WF_U8, 3), MANY_TO_CUT))
CARD_CASE(structs_of_20_bytes, check_every_kind(affine_fold(WF_U32, 5), MANY_TO_CUT))
CASE(structs_of_200_bytes, check_every_kind(affine_fold(WF_U64, 25), MANY_TO_CUT / 10))
CARD_CASE(structs_of_1_kib, check_every_kind(affine_fold(WF_U64, WF_MAX_ACCUMULATOR_BYTES / 8), 30011))

TEST(rows_and_columns_that_have_items_need_no_initial_value) {
    skip_on_standin();
    const cut_test test = REDUCES(NULL, watchful((folding){.from = NO_INIT}));
    try_cut(test, row_cut(700, 3));
    try_cut(test, row_cut(3, MANY_TO_CUT));
    try_cut(test, column_cut(2, 1, 700));
    try_cut(test, column_cut(1, MANY_TO_CUT, 3));
}

TEST(one_item_segments_and_one_as_long_as_all_of_them) {
    const int64_t half = by_device(1 << 12, 1 << 22, 1 << 22);
    uint32_t *offsets = counted_words(half + 2), *ones = test_alloc(2 * half * sizeof *ones);
    offsets[half + 1] = 2 * half;
    for (int64_t i = 0; i < 2 * half; i++)
        ones[i] = 1;
    const array *x = input(WF_U32, ones, 2 * half), *out = output(WF_U32, half + 1);
    RUN_ONCE(SEGMENTED_REDUCE(.in = x->iter,
                              .segments = wf_offset_segments(test_scope(), input(WF_I32, offsets, half + 2)->iter),
                              .out = out->iter, .op = PLUS));
    ones[half] = half;
    CHECK_HOLDS(out, ones, half + 1);
}

/* An endless input has no length to size any scratch by. */
TEST(an_endless_input_is_read_wherever_the_segments_lie) {
    wf_scope *s = test_scope();
    const int64_t far = (int64_t)1 << 40, many = by_device(70001, 1 << 26, 1 << 26);
    const int64_t begins[] = {far, 0, 3, far + 1, 0, 7, WF_MAX_COUNT - 2};
    const int64_t ends[] = {far + many, 5, 3, far + many, many, 1000, WF_MAX_COUNT};
    const array *out = output(WF_U64, COUNT_OF(begins));
    RUN(SEGMENTED_REDUCE(.in = wf_counting(s, WF_U64, NULL, NULL), .out = out->iter, .op = PLUS,
                         .segments = wf_range_segments(s, input(WF_I64, begins, COUNT_OF(begins))->iter,
                                                       input(WF_I64, ends, COUNT_OF(ends))->iter)));
    for (int i = 0; i < COUNT_OF(begins); i++) {
        const wf_i128 first = begins[i];
        CHECK_INT(ITEMS(uint64_t, out)[i], (first + ends[i] - 1) * (ends[i] - first) / 2);
    }
}

TEST(three_long_rows_of_endless_ones) {
    skip_on_standin();
    const array *out = output(WF_I64, 3);
    RUN(SEGMENTED_REDUCE(.in = CONSTANT(WF_U8, uint8_t, 1), .segments = wf_row_segments(test_scope(), 3, 1 << 26),
                         .out = out->iter, .op = PLUS, .accumulator = WF_I32));
    CHECK_HOLDS(out, VALUES(int64_t, 1 << 26, 1 << 26, 1 << 26));
}

TEST(an_empty_segment_gives_the_identity_of_a_minimum) {
    skip_on_standin();
    const array *out = output(WF_F32, 3);
    RUN(SEGMENTED_REDUCE(.in = input(WF_F32, VALUES(float, 2, -1, 4, NAN, 3))->iter, .segments = OFFSETS(0, 2, 2, 5),
                         .out = out->iter, .op = wf_builtin(WF_MINIMUM)));
    CHECK_REAL(ITEMS(float, out)[0], -1);
    CHECK_REAL(ITEMS(float, out)[1], INFINITY);
    CHECK_REAL(ITEMS(float, out)[2], NAN);
}

TEST(an_empty_segment_gives_the_identity_of_a_product) {
    skip_on_standin();
    const array *out = output(WF_U32, 3);
    RUN(SEGMENTED_REDUCE(.in = input(WF_U32, VALUES(uint32_t, 2, 3, 4, 5, 6))->iter, .segments = OFFSETS(0, 2, 2, 5),
                         .out = out->iter, .op = wf_builtin(WF_MULTIPLIES)));
    CHECK_HOLDS(out, VALUES(uint32_t, 6, 1, 120));
}
