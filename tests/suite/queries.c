/* What a library that is built on this one may ask about descriptions and arguments. */
#include "suite.h"

TEST(the_last_error_can_be_set) {
    wf_set_last_error("100%s mine");
    wf_set_last_error(wf_last_error() + 3);
    CHECK_STRING(wf_last_error(), "%s mine");
    wf_set_last_error(NULL);
    CHECK_STRING(wf_last_error(), "");
}

TEST(fields_and_names) {
    wf_scope *s = test_scope();
    const wf_type *type = wf_struct(s, "row", (wf_field[]){{"id", WF_U8, 0}, {"cells", WF_F64, 3}}, 2);
    wf_field cells;
    CHECK(wf_type_field(type, 1, &cells) && wf_type_field(type, 0, NULL));
    CHECK_STRING(cells.name, "cells");
    CHECK(cells.type == WF_F64 && cells.length == 3);
    CHECK(!wf_type_field(type, 2, &cells) && !wf_type_field(type, -1, &cells));
    CHECK(!wf_type_field(WF_C64, 0, &cells) && !wf_type_field(NULL, 0, &cells));

    CHECK_STRING(wf_op_name(wf_builtin_on(s, WF_PLUS, WF_I8)), "WF_PLUS");
    CHECK_STRING(wf_op_name(wf_binary(s, WF_I32, "first", "int first(int a, int b) { return a; }")), "first");
    CHECK_STRING(wf_op_name(wf_binary(s, NULL, "failed", "")), "");
    CHECK_STRING(wf_op_name(NULL), "");
}

TEST(dense_arrays_and_counts) {
    wf_scope *s = test_scope();
    int32_t *data = device_buffer(10 * sizeof *data);
    const wf_iter *dense = wf_array(s, data, WF_I32, 10);
    CHECK(wf_iter_data(wf_offset(s, dense, 3)) == data + 3);
    CHECK(!wf_iter_data(wf_reverse(s, dense)) && !wf_iter_data(wf_strided(s, data, WF_I32, 5, 8)));
    CHECK(!wf_iter_data(wf_map(s, dense, wf_builtin(WF_NEGATE))) && !wf_iter_data(wf_discard(s)));
    CHECK(!wf_iter_data(wf_take(s, dense, 11)) && !wf_iter_data(NULL));
    CHECK(wf_iter_is_counted(wf_zip2(s, dense, wf_take_counted(s, dense, dense))));
    CHECK(!wf_iter_is_counted(dense) && !wf_iter_is_counted(wf_take(s, dense, 11)) && !wf_iter_is_counted(NULL));
}

TEST(arguments_are_checked_without_a_device) {
    wf_scope *s = test_scope();
    int32_t data[8] = {0};
    const wf_iter *all = wf_array(s, data, WF_I32, 8);
    wf_scan_args scan = {WF_INCLUSIVE_SCAN, .in = wf_take(s, all, 4), .out = wf_offset(s, all, 4),
                         .op = wf_binary(s, WF_I32, "unread", "not C")};
    CHECK_OK(wf_check_args(&scan));
    scan.out = wf_offset(s, all, 5);
    CHECK_FAILS(wf_check_args(&scan), WF_ERROR_ARGUMENT, "inclusive_scan: 'out' has length 3");
    scan.out = wf_offset(s, all, 2);
    CHECK_FAILS(wf_check_args(&scan), WF_ERROR_ARGUMENT, "overlaps");
    scan.op = wf_builtin(WF_MINUS);
    CHECK_FAILS(wf_check_args(&scan), WF_ERROR_ARGUMENT, "not associative");
    CHECK_FAILS(wf_check_args(NULL), WF_ERROR_ARGUMENT, "'args' is NULL");
}

TEST(the_accumulator_follows_the_rules) {
    wf_scope *s = test_scope();
    const wf_type *type;
    wf_reduce_args sum = {WF_REDUCE, .in = wf_array(s, NULL, WF_F16, 0), .out = wf_discard(s), .op = PLUS};
    CHECK_OK(wf_accumulator_type(&sum, &type));
    CHECK(type == WF_F32);
    sum.init = wf_array(s, NULL, WF_F64, 0);
    CHECK_OK(wf_accumulator_type(&sum, &type));
    CHECK(type == WF_F64);
    sum.accumulator = WF_I16;
    CHECK_OK(wf_accumulator_type(&sum, &type));
    CHECK(type == WF_I16);
    const wf_sort_args sort = {WF_SORT, .in = sum.in, .out = sum.out};
    CHECK_FAILS(wf_accumulator_type(&sort, &type), WF_ERROR_ARGUMENT, "sort: there is no accumulator");
    CHECK(type == NULL);
}
