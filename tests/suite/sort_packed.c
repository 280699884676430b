/* Sorts of enough keys of several members that those are packed into words. */
#include "sorts.h"

#define ENOUGH (by_device(0, 1 << 14, 4 << 20) + 7)
/* Where a GPU's merge sort would need no gather. */
#define ENOUGH_NARROW (by_device(0, 1 << 14, 8 << 20) + 7)

static order three_integers(void) {
    return STRUCT_ORDER("three", {"a", WF_I64, 0}, {"b", WF_U64, 0}, {"c", WF_I64, 0});
}

/* Each member has `widths[m]` bits that vary, above `shift` that do not, in a range that takes in -1 and 0. */
static int64_t *spanning(const int widths[3], int shift, int64_t count) {
    uint64_t *items = random_bytes(3 * count * sizeof *items);
    for (int64_t i = 0; i < 3 * count; i++) {
        const int width = widths[i % 3];
        const uint64_t mask = width ? UINT64_MAX >> (64 - width) : 0;
        /* The ends of the range are common, so that later members break ties. */
        const uint64_t drawn = items[i] >> 62 == 0 ? 0 : items[i] >> 62 == 1 ? mask : (items[i] * 5 >> 1) & mask;
        items[i] = (drawn - (i % 3 == 1 ? 0 : mask / 2 + 1)) << shift | (shift ? 1 : 0);
    }
    return (int64_t *)items;
}

TEST(packed_members_fill_any_number_of_words) {
    static const int widths[][3] = {{0, 0, 0},    {0, 64, 0},  {20, 24, 20}, {1, 0, 64}, {20, 25, 20},
                                    {64, 64, 64}, {61, 7, 61}, {64, 0, 64},  {1, 1, 1},  {9, 50, 9}};
    skip_on_standin();
    const order o = with_values(three_integers(), WF_C128);
    for (int i = 0; i < COUNT_OF(widths); i += (int)by_device(1, 1, 3)) {
        const int mark = test_mark();
        check_sort_placed(&o, spanning(widths[i], i % 2 ? 0 : 3, ENOUGH), ENOUGH, i % 2 ? IN_PLACE : COPYING);
        test_unwind(mark);
    }
}

TEST(one_tie_in_the_first_word_is_broken) {
    skip_on_standin();
    const order o = with_values(three_integers(), WF_C128);
    int64_t(*items)[3] = random_bytes(ENOUGH * sizeof *items);
    for (int member = 0; member < 3; member++) { /* first, no tie that is out of order */
        memcpy(items[ENOUGH - 1], items[5], sizeof *items);
        items[ENOUGH - 1][member] -= member != 0;
        check_sort_placed(&o, items, ENOUGH, COPYING);
    }
}

static void check_every_distribution(order o) {
    for (distribution shape = 0; shape < DISTRIBUTIONS; shape += by_device(1, 1, 5)) {
        const int mark = test_mark();
        check_sort_placed(&o, distributed_items(&o, shape, ENOUGH), ENOUGH, shape % 2 ? IN_PLACE : COPYING);
        test_unwind(mark);
    }
}

static order mixed(void) {
    return STRUCT_ORDER("mixed", {"a", WF_I8, 2}, {"b", WF_F16, 0}, {"c", WF_F32, 0}, {"d", WF_C128, 0});
}

CARD_CASE(packed_members_of_any_kind_descend_with_values,
          check_every_distribution(with_values(descending(mixed()), WF_U32)))
CARD_CASE(packed_members_may_have_128_bits,
          check_every_distribution(STRUCT_ORDER("wide", {"a", WF_I128, 0}, {"b", WF_U128, 0})))

static void check_positions(order o, int64_t capacity, int64_t count) {
    const array *x = input(o.type, distributed_items(&o, FEW_DISTINCT, capacity), capacity);
    const array *index = output(WF_I64, capacity);
    RUN(ARG_SORT(.in = first_of(x->iter, count), .out_index = index->iter));
    CHECK_HOLDS(index, sorted_positions(&o, x->host, count), count);
}

EXTRA_CASE(packed_keys_take_a_count_in_device_memory, check_positions(three_integers(), ENOUGH, 1000),
           check_positions(three_integers(), ENOUGH, 0))

static void check_narrow_items(distribution shape) {
    const order o = three_integers();
    check_sort_placed(&o, distributed_items(&o, shape, ENOUGH_NARROW), ENOUGH_NARROW, IN_PLACE);
}

EXTRA_CASE(narrow_items_are_sorted_by_one_word_or_by_more, check_narrow_items(NARROW), check_narrow_items(UNIFORM))

TEST(a_sort_of_tuples_needs_neither_the_steps_nor_their_scratch) {
    skip_on_standin();
    const order o = three_integers();
    const array *x = input(o.type, distributed_items(&o, NARROW, ENOUGH_NARROW), ENOUGH_NARROW);
    array *out = output(o.type, ENOUGH_NARROW);
    wf_sort_args args = {WF_SORT, .in = x->iter, .out = out->iter};
    const wf_plan *plain = plan_for(SORT(.in = no_items(o.type), .out = no_items(o.type)));
    const wf_plan *packing = plan_for(&args);
    args.scratch_bytes = scratch_bytes(plain, &args);
    CHECK(scratch_bytes(packing, &args) > args.scratch_bytes);
    args.scratch = device_buffer(args.scratch_bytes);
    for (int i = 0; i < 2; i++) {
        overwrite(out, x->host, ENOUGH_NARROW);
        CHECK_OK(wf_plan_run(i ? packing : plain, &args));
        fetch_outputs();
        CHECK_HOLDS(out, sorted_items(&o, x->host, ENOUGH_NARROW), ENOUGH_NARROW);
    }
}

TEST(packed_keys_need_little_more_than_two_copies_of_scratch) {
    const int64_t count = 100000000;
    const wf_type *type = three_integers().type;
    const wf_sort_args args = {WF_SORT, .in = imaginary(1, type, count), .out = imaginary(2, type, count)};
    const double copies = (double)scratch_bytes(plan_for(&args), &args) / (double)(count * wf_type_size(type));
    CHECK(copies > 1.3);
    CHECK(copies <= 2.2 || test_device_is("standin")); /* whose small tiles need more bookkeeping */
}
