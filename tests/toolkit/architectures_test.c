/* Every family of kernels compiles for every architecture. */
#include "toolkit.h"

/* The macros would break the kernel's own text if they outlived the operator. */
static const char *const library_user =
    "#define s 2\n#undef INT64_MAX\nstatic const float limits[] = {INFINITY, NAN, HUGE_VAL};\n"
    "double use(wf_f16 x) { return sqrt(wf_f16_to_f32(x)) + wf_popcount(x.bits) + limits[x.bits % s]; }";

static void check_families(int arch) {
    wf_context *card = pretend_card(arch);
    wf_scope *s = test_scope();
    const wf_type *wide = wf_struct(s, "wide", &(wf_field){"word", WF_I64, 20}, 1);
    const wf_op *plus = wf_builtin(WF_PLUS);
    const wf_op *later = wf_binary(s, wide, "later", "wide later(wide a, wide b) { return b; }");
    const wf_op *use = wf_unary(s, WF_F64, "use", WF_F16, library_user);
    const wf_iter *floats = some_array(WF_F32), *wides = some_array(wide), *one = wf_discard(s);
    const wf_iter *hinted = wf_map(s, wf_cache_modified(s, some_array(WF_F16), WF_CACHE_STREAM), use);
    const wf_op *count = wf_unary(s, NULL, "count", wf_pointer(s, WF_I64), //
                                  "void count(int64_t *at) { wf_atomic_add_i64(at, 1); }");
    const struct {
        const char *name;
        const void *args;
    } families[] = {
        {"commutative reduce", &(wf_reduce_args){WF_REDUCE, .in = some_array(WF_I32), .out = one, .op = plus}},
        {"ordered reduce", &(wf_reduce_args){WF_REDUCE, .in = wides, .out = one, .op = later}},
        {"exact sum", &(wf_reduce_args){WF_REDUCE, .in = floats, .out = one, .op = plus, .reproducible = true}},
        {"arg-min", &(wf_arg_extreme_args){WF_ARG_MIN, .in = floats, .out_index = one}},
        {"plain scan", &(wf_scan_args){WF_EXCLUSIVE_SCAN, .in = floats, .out = floats, .op = plus}},
        {"gathered minimum", &(wf_reduce_args){WF_REDUCE, .in = wf_permutation(s, hinted, wf_shuffle(s, 0, 1)),
                                               .out = one, .op = wf_builtin(WF_MINIMUM)}},
        {"fused scan", &(wf_scan_args){WF_INCLUSIVE_SCAN, .in = hinted, .out = floats, .op = plus}},
        {"wide scan", &(wf_scan_args){WF_INCLUSIVE_SCAN, .in = wides, .out = wides, .op = later}},
        {"transform", &(wf_transform_args){WF_TRANSFORM, .in = hinted, .out = some_array(WF_BF16)}},
        {"fill", &(wf_fill_args){WF_FILL, .out = floats, .value = wf_constant(s, WF_F32, &(float){1})}},
        {"for-each", &(wf_for_each_args){WF_FOR_EACH, .in = some_array(wf_pointer(s, WF_I64)), .op = count}},
    };
    log_capture();
    for (int i = 0; i < COUNT_OF(families); i++) {
        test_note("%s", families[i].name);
        CHECK_OK(try_plan(card, families[i].args));
    }
    CHECK_INT(log_count(LOG_COMPILE), COUNT_OF(families));
}

/* Calls without items, since a plan may compile a second kernel, for counts past 32 bits. */
static void check_ordering_families(int arch) {
    wf_context *card = pretend_card(arch);
    const wf_op *less = wf_comparator(test_scope(), WF_F64, "less", "bool less(double a, double b) { return a < b; }");
    const wf_iter *floats = some_array(WF_F32), *doubles = some_array(WF_F64), *halves = some_array(WF_I16);
    const struct {
        const char *name;
        const void *args;
    } families[] = {
        {"radix sort",
         &(wf_sort_args){WF_SORT, .in = floats, .out = floats, .in_values = halves, .out_values = halves}},
        {"bucket sort", &(wf_sort_args){WF_SORT, .in = some_array(WF_I64), .out = some_array(WF_I64)}},
        {"counting sort", &(wf_sort_args){WF_SORT, .in = halves, .out = halves}},
        {"merge sort", &(wf_sort_args){WF_SORT, .in = doubles, .out = doubles, .less = less}},
        {"merge", &(wf_merge_args){WF_MERGE, .in = floats, .other = floats, .out = floats}},
        {"bound", &(wf_bound_args){WF_LOWER_BOUND, .in = floats, .sorted = floats, .out_index = halves}},
        {"bound in rows",
         &(wf_segmented_bound_args){WF_SEGMENTED_LOWER_BOUND, .sorted = floats, .in = floats, .out_index = halves,
                                    .segments = wf_row_segments(test_scope(), 0, 0)}},
        {"top-k", &(wf_top_k_args){WF_TOP_K, .in = floats, .out = floats}},
    };
    log_capture();
    for (int i = 0; i < COUNT_OF(families); i++) {
        test_note("%s", families[i].name);
        CHECK_OK(wf_run(card, families[i].args));
    }
    CHECK_INT(log_count(LOG_COMPILE), COUNT_OF(families));
    test_note("union, which stores its count even without items");
    CHECK_OK(try_plan(card, &(wf_set_args){WF_SET_UNION, .in = floats, .other = floats, .out = floats,
                                           .out_count = wf_discard(test_scope())}));
}

static void check_range_families(int arch) {
    wf_context *card = pretend_card(arch);
    const wf_iter *reals = some_array(WF_F64), *integers = some_array(WF_I32), *one = wf_discard(test_scope());
    log_capture();
    CHECK_OK(try_plan(card, &(wf_find_args){WF_FIND, .in = integers, .out_index = one}));
    CHECK_OK(
        try_plan(card, &(wf_repeat_args){WF_REPEAT, .in = reals, .out = reals, .out_count = one, .lengths = integers}));
    CHECK_OK(try_plan(card, &(wf_copy_ranges_args){WF_COPY_RANGES, .in = reals, .out = reals, .lengths = integers,
                                                   .in_offsets = integers, .out_offsets = integers}));
    CHECK_OK(try_plan(card, &(wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, .in = reals, .out = reals,
                                                       .op = wf_builtin(WF_PLUS), .indices = integers}));
    CHECK_INT(log_count(LOG_COMPILE), 4);
}

static void check_selecting_families(int arch) {
    wf_context *card = pretend_card(arch);
    const wf_iter *words = some_array(WF_U32), *one = wf_discard(test_scope());
    const wf_op *plus = wf_builtin(WF_PLUS);
    check_no_stack(card, &(wf_select_args){WF_SELECT, .in = words, .out = words, .out_count = one});
    check_no_stack(card, &(wf_reduce_by_key_args){WF_REDUCE_BY_KEY, .in = words, .out = words, .op = plus,
                                                  .keys = words, .out_keys = words, .out_count = one});
    check_no_stack(
        card, &(wf_scan_by_key_args){WF_EXCLUSIVE_SCAN_BY_KEY, .in = words, .out = words, .op = plus, .keys = words});
    check_no_stack(card, &(wf_run_length_encode_args){WF_RUN_LENGTH_ENCODE, .in = words, .out = words, .out_count = one,
                                                      .out_lengths = words});
}

TEST(selecting_on_sm_75) {
    check_selecting_families(75);
}

TEST(selecting_on_sm_90) {
    check_selecting_families(90);
}

TEST(ranges_on_sm_75) {
    check_range_families(75);
}

TEST(ranges_on_sm_90) {
    check_range_families(90);
}

/* Between them, these take every rule and every kind of counter. */
TEST(products_on_sm_90_have_no_stack) {
    wf_context *card = pretend_card(90);
    const wf_iter *reals = some_array(WF_F32), *pairs = some_array(WF_C128);
    const wf_op *times = wf_builtin(WF_MULTIPLIES);
    check_no_stack(card, &(wf_scan_args){WF_INCLUSIVE_SCAN, .in = reals, .out = reals, .op = times});
    check_no_stack(card, &(wf_reduce_args){WF_REDUCE, .in = pairs, .out = pairs, .op = times});
}

TEST(abs_of_any_number_and_bools_in_structs) {
    const wf_field fields[] = {{"flags", WF_BOOL, 2}, {"wide", WF_I128, 0}, {"real", WF_F32, 0}};
    const wf_type *row = wf_struct(test_scope(), "row", fields, COUNT_OF(fields));
    const wf_op *op = wf_unary(test_scope(), WF_F64, "f", row,
                               "double f(row x) { return abs(x.flags[1]) + (double)llabs(x.wide) + labs(x.real); }");
    CHECK_OK(try_plan(pretend_card(90),
                      &(wf_transform_args){WF_TRANSFORM, .in = some_array(row), .out = some_array(WF_F64), .op = op}));
}

TEST(histograms_on_sm_75) {
    wf_context *card = pretend_card(75);
    const wf_iter *reals = some_array(WF_F32), *integers = some_array(WF_I64);
    CHECK_OK(try_plan(card, &(wf_histogram_args){WF_HISTOGRAM, .in = reals, .out = reals, .lower = reals,
                                                 .upper = reals, .weights = reals}));
    CHECK_OK(try_plan(card, &(wf_histogram_args){WF_HISTOGRAM, .in = some_array(WF_U8), .out = integers, .edges = reals,
                                                 .weights = integers}));
    CHECK_OK(
        try_plan(card, &(wf_histogram_args){WF_HISTOGRAM, .in = reals, .out = integers, .edges = some_array(WF_I128)}));
}

TEST(histograms_on_sm_90_have_no_stack) {
    wf_context *card = pretend_card(90);
    const wf_iter *integers = some_array(WF_I64);
    const wf_type *const samples[] = {WF_U32, WF_F32};
    for (int i = 0; i < COUNT_OF(samples); i++)
        check_no_stack(card, &(wf_histogram_args){WF_HISTOGRAM, .in = some_array(samples[i]), .out = integers,
                                                  .lower = integers, .upper = integers});
    check_no_stack(card, &(wf_histogram_args){WF_HISTOGRAM, .in = some_array(WF_F32), .out = integers,
                                              .lower = integers, .upper = integers, .f32_edges = 1});
}

/* With sm_90, which registers_test.c compiles for, these take every branch of the kernels. */
TEST(sorts_on_sm_75) {
    check_ordering_families(75);
}

TEST(sorts_on_sm_80) {
    check_ordering_families(80);
}

TEST(sorts_on_sm_120) {
    check_ordering_families(120);
}

TEST(sm_75) {
    check_families(75);
}

TEST(sm_80) {
    check_families(80);
}

TEST(sm_90) {
    check_families(90);
}

TEST(sm_100) {
    check_families(100);
}

TEST(sm_120) {
    check_families(120);
}

TEST(a_card_newer_than_nvrtc) {
    check_families(990);
}

TEST(an_error_quotes_the_users_line) {
    const wf_op *broken = wf_unary(test_scope(), WF_I32, "f", WF_I32, "int f(int x) {\n    return x + nowhere;\n}");
    const wf_transform_args args = {WF_TRANSFORM, .in = some_array(WF_I32), .out = some_array(WF_I32), .op = broken};
    CHECK_FAILS(try_plan(any_card(), &args), WF_ERROR_COMPILE, "return x + nowhere;");
}
