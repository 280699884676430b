/* The kernels of bench/gpu neither spill nor use a stack on sm_90. */
#include "toolkit.h"

static const wf_op *user_operator(const wf_type *type, const char *spelling, const char *body) {
    const char *source = test_format("typedef %s item;\nitem apply(item x, item y) { %s }", spelling, body);
    return wf_binary(test_scope(), type, "apply", source);
}

static const wf_type *record(const char *name, const wf_type *member, int members, size_t alignment) {
    const wf_field fields[] = {{"a", member, 0}, {"b", member, 0}, {"c", member, 0}, {"d", member, 0}};
    return wf_aligned(test_scope(), wf_struct(test_scope(), name, fields, members), alignment);
}

static const wf_iter *pairs(void) {
    return wf_zip2(test_scope(), some_array(WF_F32), some_array(WF_F32));
}

static const wf_iter *products(void) {
    return wf_map(test_scope(), pairs(), user_operator(WF_F32, "float", "return x * y;"));
}

static void check_reduce(wf_context *card, const wf_iter *in, const wf_op *op) {
    const wf_iter *out = some_array(wf_iter_type(in));
    check_no_stack(card, &(wf_reduce_args){WF_REDUCE, .in = in, .out = out, .op = op});
}

/* Without `op`, a sum. */
static void check_scan(wf_context *card, const wf_iter *in, const wf_op *op) {
    const wf_type *type = wf_iter_type(in);
    const wf_iter *init = op ? wf_constant(test_scope(), type, test_alloc(wf_type_size(type))) : NULL;
    check_no_stack(card, &(wf_scan_args){WF_EXCLUSIVE_SCAN, .in = in, .out = some_array(type),
                                         .op = op ? op : wf_builtin(WF_PLUS), .init = init});
}

TEST(reductions_of_numbers) {
    const wf_type *const types[] = {WF_I8, WF_I32, WF_I64, WF_F32};
    wf_context *card = pretend_card(90);
    for (int i = 0; i < COUNT_OF(types); i++)
        check_reduce(card, some_array(types[i]), wf_builtin(WF_PLUS));
    const wf_iter *floats = some_array(WF_F32);
    check_no_stack(card,
                   &(wf_arg_extreme_args){WF_ARG_MIN, .in = floats, .out_index = some_array(WF_I64), .out = floats});
}

TEST(rows_in_segments) {
    wf_context *card = pretend_card(90);
    const wf_iter *floats = some_array(WF_F32);
    const wf_segments *segments = wf_offset_segments(test_scope(), some_array(WF_I64));
    check_no_stack(card, &(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = floats, .segments = segments,
                                                     .out = floats, .op = wf_builtin(WF_PLUS), .row_length = 128});
}

TEST(scans_of_numbers) {
    static const struct {
        wf_kind kind;
        const char *spelling;
    } numbers[] = {{WF_KIND_I8, "int8_t"},   {WF_KIND_I16, "int16_t"},  {WF_KIND_I32, "int32_t"},
                   {WF_KIND_I64, "int64_t"}, {WF_KIND_I128, "wf_i128"}, {WF_KIND_F32, "float"},
                   {WF_KIND_F64, "double"}};
    wf_context *card = pretend_card(90);
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        const wf_type *type = wf_primitive(numbers[i].kind);
        test_note("the running sum of %s", numbers[i].spelling);
        check_scan(card, some_array(type), NULL);
        test_note("the running maximum of %s", numbers[i].spelling);
        check_scan(card, some_array(type), user_operator(type, numbers[i].spelling, "return y > x ? y : x;"));
    }
}

TEST(pairs_of_floats) {
    static const char *const bodies[] = {
        "item sum = {x.a + y.a, x.b + y.b}; return sum;",
        "return fmaf(y.a, y.a, y.b * y.b) > fmaf(x.a, x.a, x.b * x.b) ? y : x;",
        "item composed = {y.a * x.a, fmaf(y.a, x.b, y.b)}; return composed;",
    };
    wf_context *card = pretend_card(90);
    const wf_type *pair = record("pair", WF_F32, 2, 8);
    for (int i = 0; i < COUNT_OF(bodies); i++) {
        test_note("%s", bodies[i]);
        check_scan(card, some_array(pair), user_operator(pair, "pair", bodies[i]));
        check_reduce(card, some_array(pair), user_operator(pair, "pair", bodies[i]));
    }
}

TEST(matrices) {
    const wf_type *matrix = record("matrix", WF_F64, 4, 16);
    const wf_op *multiply = user_operator(matrix, "matrix",
                                          "item product = {fma(x.a, y.a, x.b * y.c), fma(x.a, y.b, x.b * y.d),\n"
                                          "                fma(x.c, y.a, x.d * y.c), fma(x.c, y.b, x.d * y.d)};\n"
                                          "return product;");
    check_scan(pretend_card(90), some_array(matrix), multiply);
}

TEST(a_map_over_a_zip) {
    wf_context *card = pretend_card(90);
    check_reduce(card, products(), wf_builtin(WF_PLUS));
    check_scan(card, products(), NULL);
}

TEST(transforms) {
    wf_context *card = pretend_card(90);
    const wf_iter *bytes = some_array(WF_I8);
    const wf_op *triad = user_operator(WF_F32, "float", "return fmaf(3.0f, y, x);");
    check_no_stack(card, &(wf_transform_args){WF_TRANSFORM, .in = bytes, .out = bytes, .op = wf_builtin(WF_NEGATE)});
    check_no_stack(card, &(wf_transform_args){WF_TRANSFORM, .in = pairs(), .out = some_array(WF_F32), .op = triad});
}

static void check_items_stay_in_registers(wf_context *card, const void *args) {
    CHECK(stack_bytes(card, args) <= sort_stack_bytes());
}

static const wf_iter *records(int64_t words) {
    const wf_field fields[] = {{"key", WF_U64, 0}, {"rest", WF_U64, words - 1}};
    return some_array(wf_struct(test_scope(), "record", fields, COUNT_OF(fields)));
}

/* `member` is what follows an operand's name to give its key. */
static wf_sort_args comparator_sort(const wf_iter *items, const char *spelling, const char *member) {
    const char *source = test_format("bool less(%s a, %s b) { return a%s < b%s; }", spelling, spelling, member, member);
    return (wf_sort_args){WF_SORT, .in = items, .out = items,
                          .less = wf_comparator(test_scope(), wf_iter_type(items), "less", source)};
}

TEST(radix_sorts) {
    const wf_type *const types[] = {WF_U16, WF_U32, WF_U64, WF_F32};
    wf_context *card = pretend_card(90);
    for (int i = 0; i < COUNT_OF(types); i++) {
        test_note("keys of kind %d", wf_type_kind(types[i]));
        check_items_stay_in_registers(
            card, &(wf_sort_args){WF_SORT, .in = some_array(types[i]), .out = some_array(types[i])});
    }
    test_note("pairs");
    const wf_iter *words = some_array(WF_U32);
    check_items_stay_in_registers(
        card, &(wf_sort_args){WF_SORT, .in = words, .out = words, .in_values = words, .out_values = words});
}

TEST(comparator_sorts) {
    const wf_sort_args sorts[] = {comparator_sort(some_array(WF_U32), "uint32_t", ""),
                                  comparator_sort(some_array(WF_U64), "uint64_t", ""),
                                  comparator_sort(records(8), "record", ".key")};
    wf_context *card = pretend_card(90);
    for (int i = 0; i < COUNT_OF(sorts); i++) {
        test_note("items of %zu bytes", wf_type_size(wf_iter_type(sorts[i].in)));
        check_items_stay_in_registers(card, &sorts[i]);
    }
}

/* A copy of one item for each thread would take the card gigabytes of local memory. */
TEST(a_sort_of_the_largest_items_copies_none_to_the_stack) {
    const wf_sort_args args = comparator_sort(records(WF_MAX_ITEM_BYTES / 8), "record", ".key");
    CHECK(stack_bytes(pretend_card(90), &args) <= 1024);
}

TEST(top_k) {
    const wf_iter *floats = some_array(WF_F32);
    check_items_stay_in_registers(
        pretend_card(90), &(wf_top_k_args){WF_TOP_K, .in = floats, .out_index = some_array(WF_I64), .out = floats});
}

TEST(quantile) {
    const wf_iter *floats = some_array(WF_F32);
    check_items_stay_in_registers(pretend_card(90),
                                  &(wf_quantile_args){WF_QUANTILE, .in = floats, .out = floats, .q = &(double){0}});
}

TEST(searches_and_sets) {
    wf_context *card = pretend_card(90);
    const wf_iter *floats = some_array(WF_F32), *words = some_array(WF_U32), *positions = some_array(WF_I64);
    check_no_stack(card, &(wf_bound_args){WF_LOWER_BOUND, .in = floats, .sorted = floats, .out_index = positions});
    check_no_stack(card,
                   &(wf_segmented_bound_args){WF_SEGMENTED_LOWER_BOUND, .sorted = floats, .in = floats,
                                              .out_index = positions, .segments = wf_row_segments(test_scope(), 0, 0)});
    wf_set_args set = {WF_SET_UNION, .in = words, .other = words, .out = words, .out_count = positions};
    check_no_stack(card, &set);
    set.in_values = set.other_values = set.out_values = words;
    check_no_stack(card, &set);
    set.algorithm = WF_ALGORITHM_SET_INTERSECTION;
    check_no_stack(card, &set);
}

TEST(a_stack_would_be_noticed) {
    const wf_op *indexed = wf_unary(test_scope(), WF_I32, "f", WF_I32,
                                    "int f(int x) { volatile int local[64]; local[x & 63] = x; return local[7]; }");
    const wf_transform_args args = {WF_TRANSFORM, .in = some_array(WF_I32), .out = some_array(WF_I32), .op = indexed};
    CHECK(stack_bytes(pretend_card(90), &args) >= 256);
}

TEST(sums_by_index) {
    const wf_type *const types[] = {WF_F32, WF_F64};
    wf_context *card = pretend_card(90);
    for (int i = 0; i < COUNT_OF(types); i++) {
        const wf_iter *reals = some_array(types[i]);
        check_no_stack(card, &(wf_reduce_by_index_args){WF_REDUCE_BY_INDEX, .in = reals, .out = reals,
                                                        .op = wf_builtin(WF_PLUS), .indices = some_array(WF_I64)});
    }
}
