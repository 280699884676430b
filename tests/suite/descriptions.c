/* Constructors: what they copy, keep alive and refuse. None of this but the first two needs a kernel. */
#include "suite.h"

#include <stdlib.h>

TEST(constructors_copy_their_text_and_values) {
    wf_scope *s = test_scope();
    char type_name[] = "box", field_name[] = "value", name[] = "add";
    char source[] = "int add(const box *k, int a, int b) { return k->value + a + b; }";
    int32_t values[] = {100, 20, 1, 2};
    wf_field field = {field_name, WF_I32, 0};
    const wf_type *parameters[] = {WF_I32, WF_I32};
    const wf_iter *members[] = {wf_constant(s, WF_I32, &values[1]), wf_counting(s, WF_I32, &values[2], &values[3])};
    const wf_op *op = wf_with_state(s, wf_function(s, WF_I32, name, parameters, 2, source),
                                    wf_struct(s, type_name, &field, 1), values);
    const wf_iter *in = wf_take(s, wf_map(s, wf_zip(s, members, 2), op), 2);
    type_name[0] = field_name[0] = name[0] = source[0] = '?';
    field.type = parameters[0] = NULL;
    members[0] = NULL;
    memset(values, 0, sizeof values);
    CHECK_HOLDS(collect(in), VALUES(int32_t, 121, 123));
}

TEST(descriptions_keep_parts_from_a_freed_scope) {
    wf_scope *s = test_scope(), *gone = wf_scope_new();
    const wf_type *box = wf_struct(gone, "box", &(wf_field){"value", WF_I64, 0}, 1);
    const wf_op *wrap = wf_unary(gone, box, "wrap", WF_I64, "box wrap(int64_t x) { box b = {-x}; return b; }");
    const wf_iter *in = wf_take(s, wf_map(gone, wf_counting(gone, WF_I64, NULL, NULL), wrap), 3);
    const wf_iter *faulty = wf_reverse(s, wf_shuffle(gone, -4, 0));
    wf_scope_free(gone);
    CHECK_INT(wf_type_size(wf_iter_type(in)), 8);
    CHECK_HOLDS(collect(in), VALUES(int64_t, 0, -1, -2));
    CHECK_FAULTY(faulty, "-4");
}

TEST(a_failed_description_answers_queries) {
    const wf_type *types[] = {NULL, wf_primitive(WF_KIND_STRUCT)};
    const wf_iter *iters[] = {NULL, wf_array(test_scope(), NULL, WF_I32, 1)};
    for (int i = 0; i < 2; i++) {
        CHECK_INT(wf_type_kind(types[i]), WF_KIND_INVALID);
        CHECK_INT(wf_type_size(types[i]), 0);
        CHECK_INT(wf_type_alignment(types[i]), 0);
        CHECK_INT(wf_type_field_offset(types[i], 0), -1);
        CHECK_INT(wf_iter_length(iters[i]), -1);
        CHECK(wf_iter_type(iters[i]) == NULL);
        CHECK_FAULTY(types[i], "");
        CHECK_FAULTY(iters[i], "NULL");
    }
}

TEST(a_null_scope_means_that_memory_ran_out) {
    CHECK_FAILS(wf_check(wf_discard(NULL)), WF_ERROR_MEMORY, "scope");
    CHECK_FAILS(wf_check(wf_map(NULL, wf_counting(NULL, WF_I32, NULL, NULL), PLUS)), WF_ERROR_MEMORY, "scope");
    CHECK_FAILS(wf_check(wf_unary(NULL, WF_I32, "f", wf_pointer(NULL, NULL), "")), WF_ERROR_MEMORY, "scope");
}

TEST(faulty_types) {
    wf_scope *s = test_scope();
    const wf_field field = {"x", WF_I32, 0};
    const char *bad_names[] = {"", "2d", "a b", "a;", "größe", "class", "int"};
    for (int i = 0; i < COUNT_OF(bad_names); i++) {
        CHECK_FAULTY(STRUCT(bad_names[i], field), "name of a struct");
        CHECK_FAULTY(STRUCT("a", {bad_names[i], WF_I32, 0}), "name of a field");
        CHECK_FAULTY(wf_binary(s, WF_I32, bad_names[i], ""), "name of an operator");
    }
    CHECK_FAULTY(STRUCT(NULL, field), "NULL");
    CHECK_FAULTY(STRUCT("a", field, field), "'x'");
    CHECK_FAULTY(STRUCT("a", {"x", NULL, 0}), "NULL");
    CHECK_FAULTY(STRUCT("a", {"x", WF_I32, -1}), "length");
    CHECK_FAULTY(STRUCT("a", {"x", WF_I32, INT64_MAX}), "length");
    CHECK_FAULTY(wf_struct(s, "a", &field, 0), "0 fields");
    CHECK_FAULTY(wf_struct(s, "a", NULL, 1), "'fields'");
    CHECK_FAULTY(wf_aligned(s, WF_I32, 8), "not a struct");
    CHECK_FAULTY(wf_aligned(s, STRUCT("a", field), 12), "power of two");
    CHECK_FAULTY(wf_aligned(s, STRUCT("a", field), 1), "alignment"); /* there are no packed structs */
    CHECK_FAULTY(wf_pointer(s, wf_primitive(WF_KIND_POINTER)), "wf_primitive");
}

TEST(faulty_operators) {
    wf_scope *s = test_scope();
    const wf_op *text = wf_unary(s, WF_I32, "f", WF_I32, ""), *external = wf_external(s, NULL, "f", NULL, 0);
    CHECK_FAULTY(wf_builtin(WF_AGGREGATE_ARG_MAX + 1), "kind");
    CHECK_FAULTY(wf_builtin_on(s, WF_BIT_AND, WF_F32), "f32");
    CHECK_FAULTY(wf_builtin_on(s, WF_LESS, WF_C64), "c64");
    CHECK_FAULTY(wf_builtin_on(s, WF_PLUS, NULL), "'operand'");
    CHECK_FAULTY(wf_unary(s, WF_I32, "f", WF_I32, NULL), "'source'");
    CHECK_FAULTY(wf_unary(s, WF_I32, "f", NULL, ""), "parameter");
    CHECK_FAULTY(wf_function(s, WF_I32, "f", NULL, 1, ""), "'parameters'");
    CHECK_FAULTY(wf_function(s, WF_I32, "f", NULL, -1, ""), "-1");
    CHECK_FAULTY(wf_with_state(s, PLUS, WF_U8, ""), "built-in");
    CHECK_FAULTY(wf_with_state(s, text, WF_U8, NULL), "'state'");
    CHECK_FAULTY(wf_commutative(s, text), "two parameters");
    CHECK_FAULTY(wf_with_ltoir(s, text, "x", 1), "wf_external");
    CHECK_FAULTY(wf_with_ltoir(s, external, NULL, 1), "'ltoir'");
    CHECK_FAULTY(wf_with_host_function(s, PLUS, abort), "wf_external");
    CHECK_FAULTY(wf_with_host_function(s, external, NULL), "'function'");
}

TEST(faulty_arrays_and_sources) {
    wf_scope *s = test_scope();
    const char *memory = device_buffer(64);
    CHECK_FAULTY(wf_array(s, memory, WF_I32, -1), "negative");
    CHECK_FAULTY(wf_array(s, memory, WF_I32, INT64_MAX / 2), "'length'");
    CHECK_FAULTY(wf_array(s, memory, WF_U8, WF_ENDLESS), "'length'");
    CHECK_FAULTY(wf_array(s, memory + 2, WF_I32, 1), "aligned");
    CHECK_FAULTY(wf_array(s, memory, NULL, 1), "'type'");
    CHECK_FAULTY(wf_strided(s, memory, WF_F64, 2, 9), "stride");
    CHECK_FAULTY(wf_strided(s, memory, WF_U8, 3, INT64_MIN), "stride");
    CHECK_FAULTY(wf_cache_modified(s, indices(4), WF_CACHE_STREAM), "'array'");
    CHECK_FAULTY(wf_cache_modified(s, wf_array(s, memory, WF_U8, 4), 9), "'hint'");
    CHECK_FAULTY(wf_counting(s, WF_C64, NULL, NULL), "c64");
    CHECK_FAULTY(wf_constant(s, WF_I32, NULL), "'value'");
    CHECK_FAULTY(wf_shuffle(s, -1, 0), "negative");
}

TEST(faulty_adaptors) {
    wf_scope *s = test_scope();
    const wf_iter *x = input(WF_F32, NULL, 4)->iter, *endless = wf_counting(s, WF_I32, NULL, NULL);
    const wf_iter *count = input(WF_I32, NULL, 1)->iter, *counted = wf_take_counted(s, x, count);
    CHECK_FAULTY(wf_map(s, x, NULL), "'op'");
    CHECK_FAULTY(wf_map(s, x, PLUS), "2 parameters");
    CHECK_FAULTY(wf_map(s, x, wf_builtin(WF_BIT_NOT)), "f32");
    CHECK_FAULTY(wf_map(s, wf_discard(s), wf_builtin(WF_NEGATE)), "cannot be read");
    CHECK_FAULTY(wf_output_map(s, x, wf_unary(s, NULL, "f", WF_I32, "")), "no result");
    CHECK_FAULTY(ZIP(x, indices(5)), "different lengths");
    CHECK_FAULTY(ZIP(x, NULL), "NULL");
    CHECK_FAULTY(ZIP(counted, wf_take_counted(s, x, input(WF_I32, NULL, 1)->iter)), "different counts");
    CHECK_FAULTY(wf_zip(s, &x, 0), "0 members");
    CHECK_FAULTY(wf_permutation(s, x, x), "'indices'");
    CHECK_FAULTY(wf_permutation(s, wf_take(s, x, 0), indices(1)), "empty");
    CHECK_FAULTY(wf_reverse(s, endless), "endless");
    CHECK_FAULTY(wf_reverse(s, counted), "device memory");
    CHECK_FAULTY(wf_offset(s, x, -1), "negative");
    CHECK_FAULTY(wf_offset(s, x, 5), "past the length");
    CHECK_FAULTY(wf_take(s, endless, -1), "negative");
    CHECK_FAULTY(wf_take(s, x, 5), "past the length");
    CHECK_FAULTY(wf_take_counted(s, endless, count), "endless");
    CHECK_FAULTY(wf_take_counted(s, x, x), "'count'");
    CHECK_FAULTY(wf_take_counted(s, x, indices(1)), "'count'");
    CHECK_FAULTY(wf_take_counted(s, x, input(WF_I16, NULL, 1)->iter), "'count'");
    CHECK_FAULTY(wf_take_counted(s, x, wf_take(s, count, 0)), "empty");
}

TEST(faulty_custom_iterators) {
    wf_scope *s = test_scope();
    const wf_op *advance = wf_unary(s, NULL, "advance", WF_I64, ""),
                *read = wf_function(s, WF_I32, "read", NULL, 0, "");
    CHECK_OK(wf_check(wf_custom(s, WF_U8, "", advance, read, NULL)));
    CHECK_FAULTY(wf_custom(s, WF_U8, NULL, advance, read, NULL), "'state'");
    CHECK_FAULTY(wf_custom(s, WF_U8, "", advance, NULL, NULL), "'read' and 'write'");
    CHECK_FAULTY(wf_custom(s, WF_U8, "", NULL, read, NULL), "'advance'");
    CHECK_FAULTY(wf_custom(s, WF_U8, "", wf_unary(s, NULL, "advance", WF_I32, ""), read, NULL), "'advance'");
    CHECK_FAULTY(wf_custom(s, WF_U8, "", advance, advance, NULL), "'read'");
    CHECK_FAULTY(wf_custom(s, WF_U8, "", advance, NULL, read), "'write'");
    CHECK_FAULTY(wf_custom(s, WF_U8, "", advance, wf_with_state(s, read, WF_U8, ""), NULL), "state of its own");
}

static const char *text_of(size_t length) {
    return memset(test_alloc(length + 1), 'a', length);
}

static void check_limit(const void *within, const void *past, int limit) {
    CHECK_OK(wf_check(within));
    CHECK_FAULTY(past, test_format("%d", limit));
}

TEST(limits_of_size) {
    wf_scope *s = test_scope();
    const wf_field byte = {"x", WF_U8, 0}, most = {"y", WF_U8, WF_MAX_ITEM_BYTES};
    const void *zeros = test_alloc(WF_MAX_ITEM_BYTES);
    check_limit(STRUCT("a", most), STRUCT("a", most, byte), WF_MAX_ITEM_BYTES);
    check_limit(wf_aligned(s, STRUCT("a", byte), WF_MAX_ALIGNMENT),
                wf_aligned(s, STRUCT("a", byte), 2 * WF_MAX_ALIGNMENT), WF_MAX_ALIGNMENT);
    check_limit(wf_constant(s, STRUCT("a", {"x", WF_U8, WF_MAX_STATE_BYTES}), zeros),
                wf_constant(s, STRUCT("a", {"x", WF_U8, WF_MAX_STATE_BYTES + 1}), zeros), WF_MAX_STATE_BYTES);
    check_limit(wf_binary(s, WF_U8, "f", text_of(WF_MAX_SOURCE_BYTES)),
                wf_binary(s, WF_U8, "f", text_of(WF_MAX_SOURCE_BYTES + 1)), WF_MAX_SOURCE_BYTES);
    check_limit(STRUCT(text_of(WF_MAX_NAME_BYTES), byte), STRUCT(text_of(WF_MAX_NAME_BYTES + 1), byte),
                WF_MAX_NAME_BYTES);
}

TEST(limits_of_width) {
    wf_scope *s = test_scope();
    enum { MOST = WF_MAX_MEMBERS };
    wf_field fields[MOST + 1];
    const wf_type *types[MOST + 1];
    const wf_iter *members[MOST + 1];
    for (int i = 0; i <= MOST; i++) {
        fields[i] = (wf_field){test_format("x%d", i), types[i] = WF_U8, 0};
        members[i] = wf_discard(s);
    }
    check_limit(wf_struct(s, "a", fields, MOST), wf_struct(s, "a", fields, MOST + 1), MOST);
    check_limit(wf_external(s, NULL, "f", types, MOST), wf_external(s, NULL, "f", types, MOST + 1), MOST);
    check_limit(wf_zip(s, members, MOST), wf_zip(s, members, MOST + 1), MOST);
}

/* Each doubling costs the caller one line, so without a limit the work would be exponential. */
TEST(limits_of_nesting) {
    const wf_type *deep = WF_U8, *doubled = WF_U8;
    const wf_iter *doubled_zip = wf_discard(test_scope());
    for (int depth = 0; depth < WF_MAX_DEPTH; depth++) {
        deep = STRUCT("a", {"x", deep, 0});
        doubled = STRUCT("a", {"x", doubled, 0}, {"y", doubled, 0});
        doubled_zip = ZIP(doubled_zip, doubled_zip);
    }
    check_limit(deep, STRUCT("a", {"x", deep, 0}), WF_MAX_DEPTH);
    check_limit(deep, doubled, WF_MAX_PARTS);
    check_limit(deep, doubled_zip, WF_MAX_PARTS);
}
