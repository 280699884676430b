/* Lower and upper bound in segments. */
#include "sorts.h"

#define SEGMENTED_LOWER_BOUND(...) (&(wf_segmented_bound_args){WF_SEGMENTED_LOWER_BOUND, __VA_ARGS__})
#define SEGMENTED_UPPER_BOUND(...) (&(wf_segmented_bound_args){WF_SEGMENTED_UPPER_BOUND, __VA_ARGS__})

/* Rows of `length` items, or ragged segments of up to twice that. In every third, the sought items are sorted. */
static void check_segments(const order *o, int64_t segments, int64_t length, int64_t k, bool is_ragged) {
    const int mark = test_mark();
    const size_t size = o->item_bytes;
    int64_t *offsets = test_alloc((segments + 1) * sizeof *offsets),
            *expected = test_alloc(segments * k * sizeof *expected);
    offsets[0] = 0;
    for (int64_t r = 0; r < segments; r++)
        offsets[r + 1] = offsets[r] + (is_ragged ? random_below(2 * length + 1) >> 3 * random_below(3) : length);
    const int64_t held = offsets[segments], count = segments * k;
    char *items = drawn_items(o, next_distribution(), held + count), *sought = items + held * size;
    test_note("%ld sought in each of %ld segments of about %ld", k, segments, length);
    for (int64_t r = 0; r < segments; r++) {
        const int64_t own = offsets[r + 1] - offsets[r];
        char *segment = items + offsets[r] * size, *row = sought + r * k * size;
        memcpy(segment, sorted_items(o, segment, own), own * size);
        if (r % 3 == 1)
            memcpy(row, sorted_items(o, row, k), k * size);
        memcpy(expected + r * k, ranks_among(o, segment, own, row, k, is_ragged), k * sizeof *expected);
    }
    const array *index = output(WF_I64, count + 1);
    wf_segmented_bound_args args = {WF_SEGMENTED_LOWER_BOUND,
                                    .sorted = input(o->type, items, held)->iter,
                                    .segments = wf_row_segments(test_scope(), segments, length),
                                    .in = input(o->type, sought, count)->iter,
                                    .out_index = index->iter,
                                    .k = k,
                                    .less = o->less,
                                    .descending = o->descending};
    if (is_ragged) {
        args.algorithm = WF_ALGORITHM_SEGMENTED_UPPER_BOUND;
        args.segments = wf_offset_segments(test_scope(), input(WF_I64, offsets, segments + 1)->iter);
    }
    RUN_ONCE(&args);
    CHECK_HOLDS(index, expected, count);
    test_unwind(mark);
}

static void check_shapes(order o, bool is_ragged) {
    static const int64_t shapes[][3] = {{0, 5, 5},    {3, 0, 7},     {3, 9, 0},     {1001, 5, 1},   {300, 64, 3},
                                        {70, 33, 37}, {9, 700, 130}, {5, 90, 4099}, {1, 9001, 5003}};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        check_segments(&o, shapes[i][0], shapes[i][1], shapes[i][2], is_ragged);
    /* Enough to fill a card. */
    check_segments(&o, SEVERAL_TILES / 70, 100, 70, is_ragged);
    check_segments(&o, SEVERAL_TILES / 2999, 3000, 2999, is_ragged);
}

CASE(rows_of_f32, check_shapes(number_order(WF_KIND_F32), false))
CASE(ragged_by_a_comparator, check_shapes(descending(shifted_order(WF_KIND_I64, 50)), true))
CARD_CASE(ragged_u32, check_shapes(number_order(WF_KIND_U32), true))
CARD_CASE(rows_of_records, check_shapes(record_order(64), false))

TEST(columns_of_another_type) {
    skip_on_standin();
    const array *index = output(WF_U8, 4);
    RUN(SEGMENTED_UPPER_BOUND(.sorted = input(WF_I32, VALUES(int32_t, 1, 10, 2, 20, 3, 30))->iter,
                              .segments = wf_column_segments(test_scope(), 1, 3, 2), .k = 2, .out_index = index->iter,
                              .in = input(WF_F32, VALUES(float, 2.5F, 9, 3, 10))->iter));
    CHECK_HOLDS(index, VALUES(uint8_t, 2, 0, 3, 1));
}

TEST(offsets_past_the_sequence_are_a_fault) {
    const order o = descending(shifted_order(WF_KIND_I64, 50));
    const wf_iter *x = input(WF_I64, VALUES(int64_t, 3, 2, 1, 0))->iter;
    CHECK_FAULT(SEGMENTED_UPPER_BOUND(.sorted = x, .in = x, .k = 2, .out_index = output(WF_I64, 4)->iter,
                                      .less = o.less, .descending = 1,
                                      .segments = wf_offset_segments(test_scope(),
                                                                     input(WF_I64, VALUES(int64_t, 0, 2, 5))->iter)),
                WF_FAULT_SEGMENT, "segment 1");
}

static void check_lengths_refused(const wf_iter *in, const wf_iter *out_index, int64_t k, const char *part) {
    CHECK_FAILS(
        wf_check_args(SEGMENTED_LOWER_BOUND(.sorted = imaginary(1, WF_F32, 512), .in = in, .out_index = out_index,
                                            .k = k, .segments = wf_row_segments(test_scope(), 2, 256))),
        WF_ERROR_ARGUMENT, part);
}

TEST(refusals) {
    const wf_iter *x = imaginary(2, WF_F32, 6), *index = imaginary(3, WF_I64, 8);
    check_lengths_refused(x, index, 4, "'in' has length 6, but needs 8");
    check_lengths_refused(x, imaginary(3, WF_I64, 5), 3, "'out_index' has length 5");
    check_lengths_refused(x, index, -1, "'k'");
    check_lengths_refused(x, index, INT64_MAX, "'k'");
    check_lengths_refused(x, imaginary(3, WF_U8, 6), 3, "cannot hold 256");
    check_lengths_refused(x, x, 3, "overlaps");
}
