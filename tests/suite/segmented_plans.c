/* Plans and scratch of the segmented algorithms. */
#include "segmented.h"

typedef enum family { REDUCING, SCANNING, SORTING, PICKING, FAMILIES } family;

typedef union any_args {
    wf_segmented_reduce_args reduce;
    wf_segmented_scan_args scan;
    wf_segmented_sort_args sort;
    wf_segmented_top_k_args top_k;
} any_args;

static any_args imagine(family which, int64_t items, const wf_segments *segments) {
    const wf_iter *in = imaginary(1, WF_U32, items), *out = imaginary(2, WF_U32, (int64_t)1 << 38);
    switch (which) {
    case REDUCING:
        return (any_args){.reduce = {WF_SEGMENTED_REDUCE, .in = in, .segments = segments, .out = out, .op = PLUS}};
    case SCANNING:
        return (any_args){
            .scan = {WF_SEGMENTED_EXCLUSIVE_SCAN, .in = in, .segments = segments, .out = out, .op = PLUS}};
    case SORTING:
        return (any_args){.sort = {WF_SEGMENTED_SORT, .in = in, .segments = segments, .out = out}};
    default:
        return (any_args){.top_k = {WF_SEGMENTED_TOP_K, .in = in, .segments = segments, .out = out, .k = 50,
                                    .out_index = imaginary(4, WF_I64, (int64_t)1 << 38)}};
    }
}

static const wf_segments *imaginary_offsets(int64_t segments) {
    return wf_offset_segments(test_scope(), imaginary(3, WF_I32, segments + 1));
}

static size_t scratch_for(family which, int64_t items, int64_t segments) {
    const int mark = test_mark();
    const any_args args = imagine(which, items, imaginary_offsets(segments));
    const size_t bytes = scratch_bytes(plan_for(&args), &args);
    test_unwind(mark);
    return bytes;
}

/* So a caller can size one scratch by the largest call. */
TEST(scratch_never_shrinks_as_either_count_grows) {
    for (family which = 0; which < FAMILIES; which++)
        for (int64_t other = 1; other < 1L << 30; other *= 1000) {
            size_t for_fewer_items = 0, for_fewer_segments = 0;
            for (int64_t count = 1; count < 1L << 32; count += 1 + count / 3) {
                test_note("family %d, with counts of %ld and %ld", which, count, other);
                const size_t by_items = scratch_for(which, count, other),
                             by_segments = scratch_for(which, other, count);
                CHECK(by_items >= for_fewer_items);
                CHECK(by_segments >= for_fewer_segments);
                for_fewer_items = by_items, for_fewer_segments = by_segments;
            }
        }
}

static void check_sort_limit(order o, bool by_rows) {
    if (test_device_is("standin"))
        test_skip("the limit needs tiles of full size");
    const size_t data = o.item_bytes + wf_type_size(o.value);
    for (int64_t items = 1; items * data < 1UL << 37; items *= 2)
        for (int64_t length = 1; length <= items; length *= 4) {
            const int mark = test_mark();
            const int64_t segments = items / length;
            const wf_iter *keys = imaginary(1, o.type, items), *values = imaginary(2, o.value, items);
            const void *args =
                SEGMENTED_SORT(.in = keys, .out = keys, .in_values = values, .out_values = values, ORDERED_BY(&o),
                               .segments = by_rows ? wf_row_segments(test_scope(), segments, length)
                                                   : imaginary_offsets(segments));
            const size_t bytes = scratch_bytes(plan_for(args), args);
            test_note("%zu bytes of scratch for %ld items of %zu bytes in %ld segments", bytes, items, data, segments);
            CHECK(bytes <= items * data * (o.less ? 115 : 150) / 100 + 8 * segments + 1000000);
            test_unwind(mark);
        }
}

CASE(a_sort_of_u32_takes_one_copy_of_scratch, check_sort_limit(number_order(WF_KIND_U32), false))
CASE(and_of_rows, check_sort_limit(number_order(WF_KIND_U32), true))
CARD_CASE(and_of_compared_pairs, check_sort_limit(compared_pairs(), false))
CARD_CASE(and_of_bytes, check_sort_limit(number_order(WF_KIND_U8), false))
CARD_CASE(and_of_records, check_sort_limit(record_order(64), false))

TEST(new_segments_do_not_compile) {
    const cut_test tests[] = {REDUCES(WF_I32, {.f = sum_fold(WF_F32)}), SCANS(WF_I32, {.f = sum_fold(WF_F32)})};
    for (int round = 0; round < 2; round++) {
        log_capture();
        for (int i = 0; i < COUNT_OF(tests); i++) {
            try_cut(tests[i], ragged_cut(round ? BY_RANGES : BY_OFFSETS, PARETO, round ? 5000 : 10));
            try_cut(tests[i], round ? row_cut(2, 5000) : row_cut(3, 2));
            try_cut(tests[i], round ? column_cut(1, 3000, 2) : column_cut(2, 2, 100));
        }
    }
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

TEST(a_plan_refuses_another_kind_of_segments) {
    wf_scope *s = test_scope();
    const wf_iter *x = random_input(WF_F32, 4)->iter, *out = output(WF_F32, 4)->iter;
    const wf_plan *plan =
        plan_for(SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = wf_row_segments(s, 2, 2), .out = out, .op = PLUS));
    const wf_segments *others[] = {wf_column_segments(s, 1, 2, 2), OFFSETS(0, 2, 4)};
    for (int i = 0; i < COUNT_OF(others); i++)
        CHECK_FAILS(wf_plan_run(plan, SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = others[i], .out = out, .op = PLUS)),
                    WF_ERROR_ARGUMENT, "'segments'");
    CHECK_FAILS(wf_plan_run(plan, SEGMENTED_INCLUSIVE_SCAN(.in = x, .segments = wf_row_segments(s, 1, 4), .out = out,
                                                           .op = PLUS, .reverse = 1)),
                WF_ERROR_ARGUMENT, "'reverse'");
}
