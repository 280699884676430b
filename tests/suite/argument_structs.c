/* Callers built against an older or a newer header. */
#include "sorts.h"

static wf_reduce_args sum_into(const array *out) {
    return (wf_reduce_args){WF_REDUCE, .in = indices(5), .out = out->iter, .op = PLUS};
}

TEST(no_struct_has_implicit_padding) {
    const size_t header = 2 * sizeof(uint32_t) + 2 * sizeof(void *) + sizeof(size_t);
    CHECK_INT(sizeof(wf_reduce_args), header + 7 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_scan_args), header + 7 * sizeof(void *));
    CHECK_INT(sizeof(wf_arg_extreme_args), header + 5 * sizeof(void *));
    CHECK_INT(sizeof(wf_transform_args), header + 3 * sizeof(void *));
    CHECK_INT(sizeof(wf_fill_args), header + 2 * sizeof(void *));
    CHECK_INT(sizeof(wf_for_each_args), header + 2 * sizeof(void *));
    CHECK_INT(sizeof(wf_sort_args), header + 9 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_arg_sort_args), header + 6 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_merge_args), header + 8 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_bound_args), header + 4 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_top_k_args), header + 4 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_select_args), header + 5 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_partition_args), header + 9 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_find_args), header + 3 * sizeof(void *));
    CHECK_INT(sizeof(wf_unique_args), header + 6 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_run_length_encode_args), header + 5 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_reduce_by_key_args), header + 9 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_scan_by_key_args), header + 7 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_adjacent_difference_args), header + 3 * sizeof(void *));
    CHECK_INT(sizeof(wf_repeat_args), header + 4 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_copy_ranges_args), header + 5 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_reduce_by_index_args), header + 7 * sizeof(void *) + 3 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_group_reduce_args), header + 13 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_distinct_args), header + 6 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_histogram_args), header + 6 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_segmented_reduce_args), header + 9 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_segmented_arg_extreme_args), header + 6 * sizeof(void *));
    CHECK_INT(sizeof(wf_segmented_scan_args), header + 9 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_segmented_sort_args), header + 7 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_segmented_arg_sort_args), header + 6 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_segmented_top_k_args), header + 5 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_linear_recurrence_args), header + 7 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_rolling_args), header + 10 * sizeof(void *) + sizeof(int64_t));
    CHECK_INT(sizeof(wf_quantile_args), header + 6 * sizeof(void *) + 4 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_set_args), header + 9 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_segmented_bound_args), header + 5 * sizeof(void *) + 2 * sizeof(int64_t));
    CHECK_INT(sizeof(wf_bit_range), 2 * sizeof(int32_t));
}

TEST(a_shorter_struct_is_extended_with_zeros) {
    const array *out = output(WF_I64, 1);
    wf_reduce_args args = sum_into(out);
    args.init = CONSTANT(WF_I64, int64_t, 100);
    args.size = offsetof(wf_reduce_args, init);
    RUN(&args);
    CHECK_HOLDS(out, VALUES(int64_t, 10));
    RUN(memcpy(test_alloc(args.size), &args, args.size)); /* a sanitizer would catch a read past its end */
    args.size = offsetof(wf_reduce_args, op);
    CHECK_REFUSED(&args, "'op'");
}

TEST(a_longer_struct_needs_a_tail_of_zeros) {
    const array *out = output(WF_I64, 1);
    struct {
        wf_reduce_args known;
        uint64_t tail[40];
    } args = {sum_into(out), {0}};
    args.known.size = sizeof args;
    args.tail[39] = 1UL << 63;
    CHECK_REFUSED(&args, "unknown field");
    args.tail[39] = 0;
    RUN(&args);
    CHECK_HOLDS(out, VALUES(int64_t, 10));
}

TEST(a_struct_needs_its_macro) {
    wf_reduce_args args = sum_into(output(WF_I64, 1));
    CHECK_FAILS(wf_arg_min(test_context(), (const void *)&args), WF_ERROR_ARGUMENT, "algorithm");
    CHECK_FAILS(wf_exclusive_scan(test_context(), INCLUSIVE_SCAN(.in = args.in, .out = args.out, .op = PLUS)),
                WF_ERROR_ARGUMENT, "algorithm");
    CHECK_FAILS(wf_arg_sort(test_context(), (const void *)SORT(.in = args.in, .out = args.out)), WF_ERROR_ARGUMENT,
                "algorithm");
    CHECK_FAILS(wf_lower_bound(test_context(), UPPER_BOUND(.in = args.in, .sorted = args.in, .out_index = args.out)),
                WF_ERROR_ARGUMENT, "algorithm");
    const uint32_t unknown[] = {0, 255, 1000, UINT32_MAX};
    for (int i = 0; i < COUNT_OF(unknown); i++) {
        args.algorithm = unknown[i];
        CHECK_REFUSED(&args, "algorithm");
    }
    args.algorithm = args.size = 0;
    CHECK_FAILS(wf_reduce(test_context(), &args), WF_ERROR_ARGUMENT, "size");
}

TEST(every_algorithm_has_its_number_and_requires_its_input) {
    for (uint32_t algorithm = WF_ALGORITHM_SELECT; algorithm <= WF_ALGORITHM_SEGMENTED_UPPER_BOUND; algorithm++) {
        test_note("algorithm %u", algorithm);
        const wf_select_args nothing_set = {.size = sizeof nothing_set, .algorithm = algorithm};
        CHECK_REFUSED(&nothing_set, "is NULL");
        CHECK_FAILS(wf_reduce(test_context(), (const void *)&nothing_set), WF_ERROR_ARGUMENT, "algorithm");
    }
}

TEST(a_size_may_not_cut_a_field) {
    wf_reduce_args args = sum_into(output(WF_I64, 1));
    args.size = offsetof(wf_reduce_args, op) + 4;
    CHECK_REFUSED(&args, "size");
}
