/* Sorts by a comparator that the library cannot see into. */
#include "sorts.h"

static void check_type(order o) {
    at_some_counts(o, check_sort, SEVERAL_TILES);
}

static order words(void) {
    return shifted_order(WF_KIND_U32, 3);
}

TEST(a_few_words) {
    const array *out = output(WF_U32, 5);
    RUN(SORT(.in = input(WF_U32, VALUES(uint32_t, 90, 15, 8, 3, 9))->iter, .out = out->iter, .less = words().less));
    CHECK_HOLDS(out, VALUES(uint32_t, 3, 15, 8, 9, 90));
}

CASE(u32_at_every_count, at_every_count(words(), check_sort))
EXTRA_CASE(pairs_at_every_count, at_every_count(compared_pairs(), check_sort))
CARD_CASE(u64_at_every_count, at_every_count(shifted_order(WF_KIND_U64, 50), check_sort))
CARD_CASE(records_at_every_count, at_every_count(record_order(64), check_sort))
CARD_CASE(millions_of_u32, at_millions(words(), check_sort))

CASE(u32_in_every_distribution, in_every_distribution(words(), check_sort, by_device(5003, 200003, 1000003)))
EXTRA_CASE(pairs_in_every_distribution, in_every_distribution(compared_pairs(), check_sort, SEVERAL_TILES))

/* The number of passes decides which buffer the first one writes. */
static void check_placements(order o) {
    for (int64_t count = 300; count < by_device(6000, 200000, 2000000); count *= 4) {
        const int mark = test_mark();
        check_sort_in_every_placement(&o, distributed_items(&o, UNIFORM, count), count);
        test_unwind(mark);
    }
}

CASE(pairs_in_every_placement, check_placements(compared_pairs()))

EXTRA_CASE(i8, check_type(shifted_order(WF_KIND_I8, 2)))
CARD_CASE(u16_with_1_byte, check_type(with_values(shifted_order(WF_KIND_U16, 5), WF_U8)))
CARD_CASE(i64_with_3_bytes, check_type(with_values(shifted_order(WF_KIND_I64, 55), blob(3))))
CARD_CASE(records_of_16_bytes_with_16, check_type(with_values(record_order(16), WF_U128)))
CASE(records_of_24_bytes_with_2, check_type(with_values(record_order(24), WF_U16)))
CARD_CASE(records_of_32_bytes, check_type(descending(record_order(32))))
CASE(records_of_64_bytes, at_some_counts(record_order(64), check_sort, SEVERAL_TILES / 2))
CARD_CASE(records_of_40_bytes_with_4, check_type(with_values(record_order(40), WF_U32)))
EXTRA_CASE(records_of_64_kib, at_some_counts(record_order(WF_MAX_ITEM_BYTES), check_sort, by_device(0, 150, 1100)))
EXTRA_CASE(u32_with_1_kib, at_some_counts(with_values(words(), blob(1024)), check_sort, 10007))
CARD_CASE(u32_with_64_kib, at_some_counts(with_values(words(), blob(WF_MAX_ITEM_BYTES)), check_sort, 150))

TEST(reversed_records_of_24_bytes_stay_inside_their_scratch) {
    const order o = with_values(record_order(24), WF_U16);
    const int64_t count = by_device(5000, 200000, 200000);
    const array *x = input(o.type, distributed_items(&o, REVERSED, count), count),
                *values = random_input(WF_U16, count);
    const array *out = output(o.type, count), *out_values = output(WF_U16, count);
    RUN(SORT(.in = x->iter, .out = out->iter, .in_values = values->iter, .out_values = out_values->iter,
             .less = o.less));
    const int64_t *positions = sorted_positions(&o, x->host, count);
    CHECK_HOLDS(out, gathered(x->host, 24, positions, count), count);
    CHECK_HOLDS(out_values, gathered(values->host, 2, positions, count), count);
}

TEST(a_comparator_of_what_a_key_function_gives) {
    skip_on_standin();
    order o = keyed_record_order(16);
    o.ignored_bits = 56;
    o.less = shifted_order(WF_KIND_U64, o.ignored_bits).less;
    check_type(o);
}

TEST(keys_are_converted_for_the_comparator_but_keep_their_type) {
    skip_on_standin();
    order o = number_order(WF_KIND_I16);
    o.less = wf_comparator(test_scope(), WF_F64, "before", "bool before(double a, double b) { return a < b; }");
    check_type(o);
}

TEST(new_state_does_not_recompile) {
    for (int shift = 0; shift < 32; shift += 10) {
        const order o = shifted_order(WF_KIND_U32, shift);
        check_sort_placed(&o, distributed_items(&o, UNIFORM, 1000), 1000, COPYING);
        if (shift == 0)
            log_capture();
    }
    CHECK_INT(log_count(LOG_COMPILE), 0);
}

/* ---- Comparators that are no order, or that watch their operands. Values are the items' positions. ---- */

static const array *run_with_positions(const wf_op *less, const uint32_t *items, int64_t count) {
    const uint32_t *positions = counted_words(count);
    const array *x = updated(WF_U32, items, count), *from = updated(WF_U32, positions, count);
    RUN_ONCE(SORT(.in = x->iter, .out = x->iter, .in_values = from->iter, .out_values = from->iter, .less = less));
    check_permutation(from->host, positions, count, sizeof *positions);
    for (int64_t i = 0; i < count; i++)
        CHECK_INT(ITEMS(uint32_t, x)[i], items[ITEMS(uint32_t, from)[i]]);
    return x;
}

TEST(less_or_equal_loses_none_of_four_items) {
    run_with_positions(broken_comparator(0), (const uint32_t[]){31, 11, 22, 41}, 4);
}

TEST(a_broken_comparator_gives_a_permutation) {
    const int64_t counts[] = {4, 33, 1000, by_device(4099, 70001, 20011), 150001};
    for (int i = 0; i < BROKEN_COMPARATORS * by_device(4, 4, 5); i++) {
        const int mark = test_mark(), which = i % BROKEN_COMPARATORS;
        const int64_t count = counts[i / BROKEN_COMPARATORS];
        test_note("comparator %d and %ld items", which, count);
        run_with_positions(broken_comparator(which), random_bytes(count * sizeof(uint32_t)), count);
        test_unwind(mark);
    }
}

TEST(a_broken_comparator_gives_a_permutation_of_keys_alone) {
    skip_on_standin();
    for (int which = 0; which < BROKEN_COMPARATORS; which++) {
        test_note("comparator %d", which);
        const array *x = random_input(WF_U32, which % 2 ? 70001 : 1000), *out = output(WF_U32, x->length);
        RUN_ONCE(SORT(.in = x->iter, .out = out->iter, .less = broken_comparator(which)));
        check_permutation(out->host, x->host, x->length, sizeof(uint32_t));
    }
}

TEST(a_comparator_never_sees_padding) {
    const order plain = number_order(WF_KIND_U32);
    const array *strays = updated(WF_U32, NULL, 1);
    for (int64_t count = 1; count < SEVERAL_TILES; count = 3 * count + random_below(3)) {
        const int mark = test_mark();
        test_note("%ld items", count);
        const uint32_t *items = marked_words(count);
        const array *out = run_with_positions(watchful_comparator(strays), items, count);
        CHECK_HOLDS(strays, VALUES(uint32_t, 0));
        CHECK_HOLDS(out, sorted_items(&plain, items, count), count);
        test_unwind(mark);
    }
    run_with_positions(watchful_comparator(strays), VALUES(uint32_t, 0, UINT32_MAX));
    CHECK(ITEMS(uint32_t, strays)[0] > 0);
}
