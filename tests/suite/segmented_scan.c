#include "segmented.h"

#define WORD_SUMS SCANS(WF_I32, {.f = sum_fold(WF_U32), .exclusive = true})
#define FLOAT_SUMS SCANS(WF_I32, {.f = sum_fold(WF_F32)})
#define WATCHED_MAPS(offset_type, ...) SCANS(offset_type, watchful((folding){__VA_ARGS__}))
#define REVERSED_MAPS WATCHED_MAPS(WF_I64, .from = OWN_INITS, .reverse = true)

TEST(items_outside_the_segments_are_left_alone) {
    const array *x = updated(WF_U32, VALUES(uint32_t, 100, 1, 2, 3, 4, 5, 200));
    RUN(SEGMENTED_EXCLUSIVE_SCAN(.in = x->iter, .segments = OFFSETS(1, 3, 3, 6), .out = x->iter, .op = PLUS));
    CHECK_HOLDS(x, VALUES(uint32_t, 100, 0, 1, 0, 3, 7, 200));
}

CASE(sums_in_every_shape, try_every_shape(WORD_SUMS))
CASE(sums_with_bad_offsets, try_bad_offsets(WORD_SUMS))
CASE(sums_of_overlapping_ranges_stay_in_bounds, try_overlapping_ranges(WORD_SUMS))
CASE(sums_of_rows, try_rows(FLOAT_SUMS, MANY_TO_CUT))
CASE(sums_of_columns, try_columns(FLOAT_SUMS, MANY_TO_CUT))
CARD_CASE(sums_of_millions, try_millions_of_items(WORD_SUMS))
CARD_CASE(sums_of_large_matrices, try_rows(FLOAT_SUMS, 9000011), try_columns(FLOAT_SUMS, 9000011))

CASE(reversed_maps_in_every_shape, try_every_shape(REVERSED_MAPS))
CASE(reversed_maps_with_bad_offsets, try_bad_offsets(REVERSED_MAPS))
CASE(reversed_maps_of_columns, try_columns(REVERSED_MAPS, MANY_TO_CUT))
CASE(reversed_maps_of_very_long_segments, try_very_long_segments(REVERSED_MAPS))
EXTRA_CASE(reversed_maps_of_rows, try_rows(REVERSED_MAPS, MANY_TO_CUT))
CARD_CASE(reversed_maps_of_millions, try_millions_of_items(REVERSED_MAPS))

EXTRA_CASE(maps_without_an_initial_value, try_mixed_lengths(WATCHED_MAPS(WF_U32, .from = NO_INIT), MANY_TO_CUT))
EXTRA_CASE(exclusive_maps, try_bad_offsets(WATCHED_MAPS(WF_U64, .from = OWN_INITS, .exclusive = true)))
CASE(exclusive_maps_of_rows, try_rows(WATCHED_MAPS(NULL, .from = OWN_INITS, .exclusive = true), MANY_TO_CUT))
EXTRA_CASE(exclusive_maps_of_columns, try_columns(WATCHED_MAPS(NULL, .from = ONE_INIT, .exclusive = true), MANY_TO_CUT))

static void check_every_kind(cut_test test, int64_t items) {
    try_mixed_lengths(test, items);
    if (test_device_is("cuda") || test_is_full())
        try_rows(test, items);
    if (!test_device_is("standin") || test_is_full())
        try_columns(test, items);
}

TEST(every_start_and_direction) {
    skip_without_real_card();
    for (int form = 0; form < 12; form++) {
        const folding how = {.from = form / 4, .exclusive = form & 1, .reverse = form & 2};
        if (how.from != NO_INIT || !how.exclusive)
            check_every_kind(SCANS(WF_I64, watchful(how)), MANY_TO_CUT / 4);
    }
}

static void check_type(fold f, int64_t items) {
    check_every_kind(SCANS(WF_U32, {.f = f, .from = ONE_INIT}), items);
}

EXTRA_CASE(bytes, check_type(sum_fold(WF_U8), MANY_TO_CUT))
CARD_CASE(f64, check_type(sum_fold(WF_F64), MANY_TO_CUT))
CARD_CASE(u128, check_type(sum_fold(WF_U128), MANY_TO_CUT))
CARD_CASE(structs_of_3_bytes, check_type(affine_fold(WF_U8, 3), MANY_TO_CUT))
CARD_CASE(structs_of_20_bytes, check_type(affine_fold(WF_U32, 5), MANY_TO_CUT))
CASE(structs_of_200_bytes, check_type(affine_fold(WF_U64, 25), MANY_TO_CUT / 10))
CARD_CASE(structs_of_1_kib, check_type(affine_fold(WF_U64, WF_MAX_ACCUMULATOR_BYTES / 8), 30011))

TEST(rows_of_f16_of_an_odd_width) {
    skip_on_standin();
    static const uint16_t one_to_five[] = {0x3c00, 0x4000, 0x4200, 0x4400, 0x4500};
    uint16_t ones[15], expected[15];
    for (int i = 0; i < COUNT_OF(ones); i++)
        ones[i] = one_to_five[0], expected[i] = one_to_five[i % 5];
    const array *out = output(WF_F16, 16);
    RUN(SEGMENTED_INCLUSIVE_SCAN(.in = input(WF_F16, ones, 15)->iter, .segments = wf_row_segments(test_scope(), 3, 5),
                                 .out = out->iter, .op = PLUS));
    CHECK_HOLDS(out, expected, 15);
}
