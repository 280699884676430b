/* Plans and scratch of the algorithms that put items in order. */
#include "sorts.h"

TEST(no_items_need_no_memory) {
    const wf_iter *none = no_items(WF_U32), *nowhere = no_items(WF_I64);
    RUN(SORT(.in = none, .out = none));
    RUN(SORT(.in = none, .out = none, .less = shifted_order(WF_KIND_U32, 0).less));
    RUN(MERGE(.in = none, .other = none, .out = none));
    RUN(UPPER_BOUND(.in = none, .sorted = none, .out_index = nowhere));
    RUN(TOP_K(.in = none, .out_index = nowhere, .out = none));
}

TEST(new_bits_and_a_new_k_do_not_compile) {
    const wf_iter *none = no_items(WF_U32);
    const wf_plan *sort = plan_for(SORT(.in = none, .out = none, .bits = &(wf_bit_range){0, 0}));
    const wf_plan *top_k = plan_for(TOP_K(.in = none, .out_index = no_items(WF_I64), .out = none));
    log_capture();
    wf_cache_unload();
    for (int round = 0; round < 4; round++) {
        order o = number_order(WF_KIND_U32);
        const order largest_first = descending(o);
        const int64_t count = SEVERAL_TILES >> round, k = count >> 3 * round;
        const array *x = random_input(WF_U32, count), *out = output(WF_U32, count);
        const array *top = output(WF_U32, count), *index = output(WF_I64, count);
        o.bits = &(wf_bit_range){5 * round, 32 - 3 * round};
        CHECK_OK(wf_plan_run(sort, SORT(.in = x->iter, .out = out->iter, .bits = o.bits)));
        CHECK_OK(wf_plan_run(top_k, TOP_K(.in = x->iter, .out_index = index->iter, .out = top->iter, .k = k)));
        fetch_outputs();
        CHECK_HOLDS(out, sorted_items(&o, x->host, count), count);
        CHECK_HOLDS(index, sorted_positions(&largest_first, x->host, count), k);
    }
    CHECK_INT(log_count(LOG_COMPILE) + log_count(LOG_CACHE_HIT), 0);
}

TEST(a_plan_refuses_another_order) {
    const wf_iter *x = random_input(WF_U32, 4)->iter, *out = output(WF_U32, 4)->iter;
    const wf_plan *plan = plan_for(SORT(.in = x, .out = out));
    const struct {
        const void *args;
        const char *argument;
    } others[] = {{SORT(.in = x, .out = out, .descending = 1), "'descending'"},
                  {SORT(.in = x, .out = out, .bits = &(wf_bit_range){0, 8}), "'bits'"},
                  {SORT(.in = x, .out = out, .less = wf_builtin(WF_GREATER)), "'less'"},
                  {SORT(.in = x, .out = out, .key = wf_builtin(WF_BIT_NOT)), "'key'"},
                  {SORT(.in = x, .out = out, .in_values = x, .out_values = output(WF_U32, 4)->iter), "'in_values'"},
                  {ARG_SORT(.in = x, .out_index = out), "algorithm"}};
    for (int i = 0; i < COUNT_OF(others); i++)
        CHECK_FAILS(wf_plan_run(plan, others[i].args), WF_ERROR_ARGUMENT, others[i].argument);
}

/* What an earlier call left behind is the garbage most likely to be believed. */
static void check_one_scratch(order o) {
    const array *x = input(o.type, distributed_items(&o, UNIFORM, SEVERAL_TILES), SEVERAL_TILES);
    const array *out = output(o.type, x->length);
    wf_sort_args args = {WF_SORT, .in = x->iter, .out = out->iter, ORDERED_BY(&o)};
    const size_t needed = scratch_bytes(plan_for(&args), &args);
    args.scratch = device_buffer_at(needed, 3);
    args.scratch_bytes = needed - 1;
    if (needed)
        CHECK_REFUSED(&args, "scratch");
    args.scratch_bytes = needed;
    for (int64_t first = 0; first < x->length; first = 30 * first + 1) {
        const int64_t count = x->length - first;
        args.in = slice(x, first, count);
        CHECK_OK(wf_sort(test_context(), &args));
        fetch_outputs();
        CHECK_ITEMS(out->host, sorted_items(&o, x->host + first * o.item_bytes, count), count, o.item_bytes);
    }
}

CASE(one_scratch_serves_many_radix_sorts, check_one_scratch(number_order(WF_KIND_U32)))
EXTRA_CASE(one_scratch_serves_many_counting_sorts, check_one_scratch(number_order(WF_KIND_U16)))
CASE(one_scratch_serves_many_comparator_sorts, check_one_scratch(shifted_order(WF_KIND_U32, 3)))

/* ---- How much scratch. Nothing runs, so the arrays need only be apart. ---- */

typedef enum shape { TO_AN_ARRAY, OVER_THE_INPUT, WITH_DOUBLE_BUFFERS, TO_AN_ITERATOR, TO_POSITIONS } shape;

static size_t scratch_for(const order *o, shape form, int64_t count) {
    const int mark = test_mark(), first_out = form == OVER_THE_INPUT ? 1 : 3;
    wf_sort_args sort = {WF_SORT,
                         .in = imaginary(1, o->type, count),
                         .in_values = imaginary(2, o->value, count),
                         .out = imaginary(first_out, o->type, count),
                         .out_values = imaginary(first_out + 1, o->value, count),
                         ORDERED_BY(o)};
    if (form == WITH_DOUBLE_BUFFERS) {
        sort.spare = imaginary(5, o->type, count);
        sort.spare_values = imaginary(6, o->value, count);
    } else if (form == TO_AN_ITERATOR) {
        sort.out = wf_reverse(test_scope(), sort.out);
    }
    const wf_arg_sort_args arg_sort = {WF_ARG_SORT, .in = sort.in, .out_index = imaginary(3, WF_I64, count),
                                       ORDERED_BY(o)};
    const void *args = form == TO_POSITIONS ? (const void *)&arg_sort : &sort;
    const size_t bytes = scratch_bytes(plan_for(args), args);
    test_unwind(mark);
    return bytes;
}

static void check_limit(order o, shape form) {
    if (test_device_is("standin"))
        test_skip("the limit needs tiles of full size");
    const size_t data = o.item_bytes + (form == TO_POSITIONS ? sizeof(int64_t) : wf_type_size(o.value));
    const size_t copies = (form == WITH_DOUBLE_BUFFERS ? 0 : data) + (form >= TO_AN_ITERATOR ? o.item_bytes : 0);
    size_t for_fewer = 0;
    for (int64_t count = 1; count * data < 1UL << 37; count += 1 + count / 8) {
        const size_t bytes = scratch_for(&o, form, count);
        test_note("%zu bytes of scratch for %ld items of %zu bytes in form %d", bytes, count, data, form);
        CHECK(bytes <= count * copies + count * data * 15 / 100 + 1000000);
        CHECK(bytes >= for_fewer);
        for_fewer = bytes;
    }
}

static void check_limits(order o) {
    for (shape form = TO_AN_ARRAY; form <= TO_AN_ITERATOR; form++)
        check_limit(o, form);
}

CASE(scratch_of_u32, check_limits(number_order(WF_KIND_U32)))
CASE(scratch_of_u16, check_limits(number_order(WF_KIND_U16)))
CASE(scratch_of_pairs, check_limits(radix_pairs()))
CASE(scratch_of_gathered_values, check_limits(with_values(number_order(WF_KIND_U32), blob(29))))
CASE(scratch_of_compared_u32, check_limits(shifted_order(WF_KIND_U32, 3)))
CASE(scratch_of_compared_records, check_limits(record_order(64)))
CASE(scratch_of_an_arg_sort, check_limit(number_order(WF_KIND_F32), TO_POSITIONS))
CARD_CASE(scratch_of_bytes_with_bytes, check_limits(with_values(number_order(WF_KIND_U8), WF_U8)))
CARD_CASE(scratch_of_compared_bytes, check_limits(shifted_order(WF_KIND_I8, 2)))

TEST(scratch_past_2_gib_is_stated_in_full) {
    skip_on_standin();
    const order o = record_order(24);
    const size_t bytes = scratch_for(&o, OVER_THE_INPUT, 300000000);
    CHECK(bytes > INT32_MAX && bytes < 9000000000);
}
