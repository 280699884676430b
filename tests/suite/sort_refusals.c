/* Bad calls of the algorithms that put items in order. */
#include "sorts.h"

static const wf_iter *numbers(int64_t length) {
    return input(WF_U32, NULL, length)->iter;
}

static const wf_iter *room(int64_t length) {
    return output(WF_U32, length)->iter;
}

static const wf_iter *positions(int64_t length) {
    return output(WF_I64, length)->iter;
}

static const wf_iter *zeros(int64_t length) {
    return wf_strided(test_scope(), input(WF_U32, NULL, 1)->data, WF_U32, length, 0);
}

/* Planning compiles before any length or address is looked at, so these use the one-call form alone. */
#define CHECK_CALL_REFUSED(args, part) CHECK_FAILS(wf_run(test_context(), args), WF_ERROR_ARGUMENT, part)

static void check_untouched(void) {
    fetch_outputs();
    for (const array *out = newest_output(); out; out = out->older)
        CHECK_HOLDS(out, NULL, 0);
}

TEST(missing_arguments) {
    const wf_iter *x = numbers(4), *out = room(8), *more = room(8);
    CHECK_REFUSED(SORT(.out = out), "'in'");
    CHECK_REFUSED(SORT(.in = x), "'out'");
    CHECK_REFUSED(SORT(.in = x, .out = out, .in_values = x), "'out_values' is NULL");
    CHECK_REFUSED(SORT(.in = x, .out = out, .out_values = more), "'in_values' is NULL");
    CHECK_REFUSED(SORT(.in = x, .out = out, .spare_values = more), "'spare_values'");
    CHECK_REFUSED(ARG_SORT(.in = x, .out = out), "'out_index'");
    CHECK_REFUSED(MERGE(.in = x, .out = out), "'other'");
    CHECK_REFUSED(MERGE(.in = x, .other = x), "'out'");
    CHECK_REFUSED(MERGE(.in = x, .other = x, .in_values = x, .out_values = out), "'other_values' is NULL");
    CHECK_REFUSED(MERGE(.in = x, .other = x, .other_values = x, .out_values = out), "'in_values' is NULL");
    CHECK_REFUSED(MERGE(.in = x, .other = x, .out = out, .in_values = x, .other_values = x), "'out_values' is NULL");
    CHECK_REFUSED(LOWER_BOUND(.in = x, .out_index = out), "'sorted'");
    CHECK_REFUSED(UPPER_BOUND(.in = x, .sorted = x), "'out_index'");
    CHECK_REFUSED(TOP_K(.in = x, .k = 1), "'out_index' and 'out'");
}

TEST(comparators_that_do_not_fit) {
    wf_scope *s = test_scope();
    const wf_iter *x = numbers(4), *out = room(8);
    const struct {
        const wf_op *less;
        const char *cause;
    } cases[] = {
        {wf_builtin(WF_LESS_EQUAL), "strict order"},
        {wf_builtin(WF_NOT_EQUAL_TO), "strict order"},
        {PLUS, "must give bool"},
        {FUNCTION(WF_I32, "f", "int f(uint32_t a, uint32_t b) { return a - b; }", WF_U32, WF_U32), "must give bool"},
        {FUNCTION(NULL, "f", "void f(uint32_t a, uint32_t b) {}", WF_U32, WF_U32), "must give bool"},
        {wf_unary(s, WF_BOOL, "f", WF_U32, "bool f(uint32_t a) { return a; }"), "does not suit"},
        {record_order(16).less, "does not suit"},
        {(const void *)x, "not an operator"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        test_note("comparator %d", i);
        CHECK_REFUSED(SORT(.in = x, .out = out, .less = cases[i].less), cases[i].cause);
        CHECK_CONTAINS(wf_last_error(), "'less'");
        CHECK_REFUSED(ARG_SORT(.in = x, .out_index = out, .less = cases[i].less), cases[i].cause);
        CHECK_REFUSED(MERGE(.in = x, .other = x, .out = out, .less = cases[i].less), cases[i].cause);
        CHECK_REFUSED(LOWER_BOUND(.in = x, .sorted = x, .out_index = out, .less = cases[i].less), cases[i].cause);
    }
}

TEST(a_comparator_that_does_not_compile) {
    const wf_op *broken =
        wf_comparator(test_scope(), WF_U32, "f", "bool f(uint32_t a, uint32_t b) { return nowhere; }");
    CHECK_FAILS(wf_sort(test_context(), SORT(.in = numbers(4), .out = room(4), .less = broken)), WF_ERROR_COMPILE,
                "nowhere");
    check_untouched();
}

TEST(keys_that_do_not_fit) {
    wf_scope *s = test_scope();
    const wf_iter *x = numbers(4), *out = room(4), *nowhere = wf_discard(s);
    const wf_iter *links = input(STRUCT("link", {"a", WF_I64, 0}, {"next", wf_pointer(s, NULL), 0}), NULL, 4)->iter;
    CHECK_REFUSED(SORT(.in = links, .out = nowhere), "pointer");
    CHECK_REFUSED(TOP_K(.in = links, .out_index = out), "pointer");
    CHECK_REFUSED(LOWER_BOUND(.in = links, .sorted = links, .out_index = out), "pointer");
    CHECK_REFUSED(SORT(.in = x, .out = out, .key = keyed_record_order(16).key), "'key'");
    CHECK_REFUSED(ARG_SORT(.in = x, .out_index = out, .key = wf_unary(s, NULL, "f", WF_U32, "void f(uint32_t x) {}")),
                  "'key'");
    CHECK_REFUSED(TOP_K(.in = x, .out = out, .key = PLUS), "'key'");
    CHECK_REFUSED(TOP_K(.in = input(blob(17), NULL, 4)->iter, .out_index = out), "limit of 16");
}

TEST(bits_that_do_not_fit) {
    const wf_iter *x = numbers(4), *out = room(4);
    const wf_bit_range ranges[] = {{-1, 8}, {9, 8}, {0, 33}, {33, 33}, {INT32_MIN, INT32_MAX}}, byte = {0, 8};
    for (int i = 0; i < COUNT_OF(ranges); i++) {
        CHECK_REFUSED(SORT(.in = x, .out = out, .bits = &ranges[i]), "'bits'");
        CHECK_REFUSED(ARG_SORT(.in = x, .out_index = out, .bits = &ranges[i]), "'bits'");
    }
    CHECK_REFUSED(SORT(.in = x, .out = out, .bits = &byte, .less = shifted_order(WF_KIND_U32, 0).less),
                  "'less' must be NULL");
    CHECK_REFUSED(SORT(.in = input(blob(17), NULL, 4)->iter, .out = wf_discard(test_scope()), .bits = &byte),
                  "16 bytes");
}

TEST(types_that_do_not_fit) {
    const wf_iter *x = numbers(4), *out = room(8), *reals = input(WF_F32, NULL, 4)->iter, *pairs = ZIP(x, x);
    CHECK_REFUSED(SORT(.in = pairs, .out = out), "'out'");
    CHECK_REFUSED(SORT(.in = x, .out = indices(4)), "cannot be written");
    CHECK_REFUSED(SORT(.in = x, .in_values = pairs, .out_values = out), "'out_values'");
    CHECK_REFUSED(SORT(.in = x, .in_values = wf_discard(test_scope()), .out_values = out), "cannot be read");
    CHECK_REFUSED(ARG_SORT(.in = x, .out_index = ZIP(out, room(8))), "'out_index'");
    CHECK_REFUSED(MERGE(.in = x, .other = reals, .out = out), "'other' gives f32");
    CHECK_REFUSED(MERGE(.in = x, .other = x, .in_values = x, .other_values = reals, .out_values = out),
                  "'other_values'");
    CHECK_REFUSED(UPPER_BOUND(.in = pairs, .sorted = x, .out_index = out, .less = shifted_order(WF_KIND_U32, 0).less),
                  "'less'");
    CHECK_REFUSED(UPPER_BOUND(.in = x, .sorted = x, .out_index = indices(4)), "'out_index'");
    CHECK_REFUSED(TOP_K(.in = pairs, .out = out), "'out'");
    CHECK_REFUSED(TOP_K(.in = x, .out_index = indices(4)), "'out_index'");
}

TEST(lengths_that_do_not_fit) {
    wf_scope *s = test_scope();
    const wf_iter *x = numbers(4), *out = room(8), *endless = wf_counting(s, WF_U32, NULL, NULL);
    CHECK_REFUSED(SORT(.in = x, .out = room(3)), "'out' has length 3");
    CHECK_CALL_REFUSED(SORT(.in = endless, .out = out), "wf_take");
    CHECK_CALL_REFUSED(SORT(.in = x, .in_values = numbers(3), .out_values = out), "'in_values' has length 3");
    CHECK_CALL_REFUSED(SORT(.in = x, .in_values = x, .out_values = room(3)), "'out_values' has length 3");
    CHECK_CALL_REFUSED(SORT(.in = x, .in_values = first_of(x, 4), .out_values = out), "device memory");
    CHECK_CALL_REFUSED(ARG_SORT(.in = x, .out_index = room(3)), "'out_index' has length 3");
    CHECK_REFUSED(MERGE(.in = x, .other = x, .out = room(7)), "'out' has length 7");
    CHECK_CALL_REFUSED(MERGE(.in = x, .other = endless, .out = out), "'other' is endless");
    CHECK_CALL_REFUSED(MERGE(.in = x, .other = x, .out = first_of(out, 8)), "device memory");
    CHECK_CALL_REFUSED(MERGE(.in = x, .other = x, .in_values = x, .other_values = numbers(3), .out_values = out),
                       "'other_values' has length 3");
    CHECK_CALL_REFUSED(MERGE(.in = zeros(WF_MAX_COUNT), .other = x, .out = wf_discard(s)), "limit");
    CHECK_CALL_REFUSED(LOWER_BOUND(.in = x, .sorted = endless, .out_index = out), "'sorted' is endless");
    CHECK_REFUSED(UPPER_BOUND(.in = x, .sorted = x, .out_index = positions(3)), "'out_index' has length 3");
    CHECK_REFUSED(TOP_K(.in = x, .out_index = positions(8), .out = out, .k = 5), "'k' is 5");
    CHECK_CALL_REFUSED(TOP_K(.in = x, .out = out, .k = -1), "'k' is -1");
    CHECK_CALL_REFUSED(TOP_K(.in = x, .out = room(2), .k = 3), "'out' has length 2");
    check_untouched();
}

TEST(positions_that_their_array_cannot_hold) {
    const wf_iter *bytes = output(WF_U8, 300)->iter, *halves = output(WF_F16, 3000)->iter;
    CHECK_CALL_REFUSED(ARG_SORT(.in = zeros(257), .out_index = bytes), "cannot hold 256");
    CHECK_CALL_REFUSED(ARG_SORT(.in = zeros(129), .out_index = output(WF_I8, 129)->iter), "cannot hold 128");
    CHECK_CALL_REFUSED(ARG_SORT(.in = zeros(2050), .out_index = halves), "cannot hold 2049");
    CHECK_CALL_REFUSED(LOWER_BOUND(.in = zeros(1), .sorted = zeros(256), .out_index = bytes), "cannot hold 256");
    CHECK_CALL_REFUSED(TOP_K(.in = zeros((1L << 32) + 1), .out_index = room(1), .k = 1), "cannot hold 4294967296");
    check_untouched();
}

TEST(spares_that_do_not_fit) {
    wf_scope *s = test_scope();
    const wf_iter *x = numbers(4), *out = room(4), *spare = room(4);
    CHECK_REFUSED(SORT(.in = x, .out = out, .spare = output(WF_I32, 4)->iter), "'spare' must be an array of u32");
    CHECK_REFUSED(SORT(.in = x, .out = out, .spare = wf_discard(s)), "'spare' must be an array");
    CHECK_REFUSED(SORT(.in = x, .out = out, .spare = wf_cache_modified(s, spare, WF_CACHE_STREAM)), "'spare'");
    CHECK_REFUSED(SORT(.in = x, .in_values = indices(4), .out_values = out, .spare_values = spare), "'spare_values'");
    CHECK_REFUSED(SORT(.in = x, .out = out, .spare = wf_reverse(s, spare)), "dense");
    CHECK_REFUSED(SORT(.in = x, .out = out, .spare = room(3)), "'spare' has length 3");
    CHECK_REFUSED(SORT(.in = x, .out = out, .spare = out), "overlaps");
    CHECK_REFUSED(SORT(.in = out, .out = out, .spare = out), "overlaps");
    CHECK_CALL_REFUSED(SORT(.in = out, .out = out, .in_values = spare, .out_values = room(4), .spare_values = spare),
                       "nowhere");
    check_untouched();
}

TEST(arrays_that_share_bytes) {
    const array *a = output(WF_U32, 16);
    const wf_iter *first = slice(a, 0, 8), *x = numbers(8);
    CHECK_REFUSED(SORT(.in = first, .out = slice(a, 1, 8)), "'out' overlaps 'in'");
    CHECK_REFUSED(SORT(.in = first, .out = wf_reverse(test_scope(), first)), "'out' overlaps 'in'");
    CHECK_REFUSED(SORT(.in = x, .out = first, .scratch = a->data + 8, .scratch_bytes = 8), "scratch");
    CHECK_CALL_REFUSED(SORT(.in = x, .out = first, .in_values = x, .out_values = first), "overlaps 'out_values'");
    CHECK_CALL_REFUSED(SORT(.in = x, .out = first, .in_values = first, .out_values = room(8)),
                       "'out' overlaps 'in_values'");
    CHECK_CALL_REFUSED(ARG_SORT(.in = x, .out_index = first, .out = slice(a, 7, 8)), "overlaps");
    CHECK_CALL_REFUSED(MERGE(.in = first, .other = x, .out = a->iter), "'out' overlaps 'in'");
    CHECK_CALL_REFUSED(MERGE(.in = x, .other = slice(a, 8, 8), .out = a->iter), "'out' overlaps 'other'");
    CHECK_CALL_REFUSED(LOWER_BOUND(.in = first, .sorted = x, .out_index = first), "'out_index' overlaps 'in'");
    CHECK_CALL_REFUSED(LOWER_BOUND(.in = x, .sorted = first, .out_index = first), "'out_index' overlaps 'sorted'");
    CHECK_CALL_REFUSED(TOP_K(.in = first, .out = first, .k = 8), "'out' overlaps 'in'");
    check_untouched();
}
