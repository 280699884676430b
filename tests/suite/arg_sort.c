#include "sorts.h"

static void check_positions(const order *o, const void *items, int64_t count) {
    const array *index = output(WF_I64, count + 1);
    RUN_ONCE(
        ARG_SORT(.in = input(o->type, items, count)->iter, .out_index = index->iter, ORDERED_BY(o), .bits = o->bits));
    CHECK_HOLDS(index, sorted_positions(o, items, count), count);
}

/* The positions are u32, and the items are sorted too: in place if their count is odd. */
static void check_positions_and_items(const order *o, const void *items, int64_t count) {
    const array *x = updated(o->type, items, count), *out = count % 2 ? x : output_for(o, count);
    const array *index = output(WF_U32, count + 1);
    RUN_ONCE(ARG_SORT(.in = x->iter, .out_index = index->iter, .out = out->iter, ORDERED_BY(o)));
    CHECK_HOLDS(index, gathered(counted_words(count), sizeof(uint32_t), sorted_positions(o, items, count), count),
                count);
    CHECK_HOLDS(out, sorted_items(o, items, count), count);
}

CASE(f32, at_some_counts(number_order(WF_KIND_F32), check_positions, SEVERAL_TILES))
EXTRA_CASE(f32_in_every_distribution, in_every_distribution(number_order(WF_KIND_F32), check_positions, SEVERAL_TILES))
CARD_CASE(u64_at_every_count, at_every_count(descending(number_order(WF_KIND_U64)), check_positions))
CARD_CASE(u8, at_some_counts(number_order(WF_KIND_U8), check_positions, SEVERAL_TILES))
EXTRA_CASE(a_comparator, at_some_counts(descending(shifted_order(WF_KIND_I16, 4)), check_positions, SEVERAL_TILES))
CARD_CASE(records, at_some_counts(record_order(64), check_positions, SEVERAL_TILES))
EXTRA_CASE(with_the_items,
           at_some_counts(descending(number_order(WF_KIND_I64)), check_positions_and_items, SEVERAL_TILES))
CARD_CASE(with_the_records, at_some_counts(record_order(40), check_positions_and_items, SEVERAL_TILES))
CARD_CASE(with_the_items_of_a_key, at_some_counts(keyed_record_order(16), check_positions_and_items, SEVERAL_TILES))

TEST(bits) {
    skip_on_standin();
    order o = number_order(WF_KIND_F32);
    const wf_bit_range ranges[] = {{23, 32}, {7, 7}};
    for (int i = 0; i < COUNT_OF(ranges); i++) {
        o.bits = &ranges[i];
        check_positions(&o, distributed_items(&o, UNIFORM, SEVERAL_TILES), SEVERAL_TILES);
    }
}

/* The five numbers are spread over the items, among others that sort between them. */
TEST(nans_of_both_signs_come_last_at_any_count) {
    const float numbers[] = {2, -NAN, -INFINITY, NAN, 1};
    const int64_t counts[] = {5, 129, by_device(5003, 1000000, 1000000)};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const int64_t count = counts[i], step = (count - 1) / 4;
        float *items = test_alloc(count * sizeof *items);
        for (int64_t j = 0; j < 5; j++)
            items[j * step] = numbers[j];
        const array *index = output(WF_I64, count);
        RUN(ARG_SORT(.in = input(WF_F32, items, count)->iter, .out_index = index->iter));
        CHECK_INT(ITEMS(int64_t, index)[0], 2 * step);
        CHECK_ITEMS(ITEMS(int64_t, index) + count - 4, ((int64_t[]){4 * step, 0, step, 3 * step}), 4, sizeof(int64_t));
    }
}

TEST(zeros_of_both_signs_are_equal) {
    const array *x = input(WF_F32, VALUES(float, 0.0F, -0.0F, -1, 0.0F)), *index = output(WF_I64, 4),
                *out = output(WF_F32, 4);
    RUN(ARG_SORT(.in = x->iter, .out_index = index->iter));
    CHECK_HOLDS(index, VALUES(int64_t, 2, 0, 1, 3));
    RUN(SORT(.in = x->iter, .out = out->iter, .descending = 1));
    CHECK_HOLDS(out, VALUES(float, 0.0F, -0.0F, 0.0F, -1));
}

TEST(positions_fill_a_narrow_array_and_replace_the_keys) {
    skip_on_standin();
    const order o = number_order(WF_KIND_U16);
    const uint16_t *items = distributed_items(&o, UNIFORM, 65536);
    const array *x = updated(WF_U16, items, 65536);
    RUN(ARG_SORT(.in = x->iter, .out_index = x->iter));
    const int64_t *expected = sorted_positions(&o, items, 65536);
    for (int64_t i = 0; i < 65536; i++)
        CHECK_INT(ITEMS(uint16_t, x)[i], expected[i]);
}

TEST(positions_are_written_once_up_to_a_count_in_device_memory) {
    skip_on_standin();
    const order o = number_order(WF_KIND_I32);
    const array *x = random_input(WF_I32, SEVERAL_TILES), *cells = updated(WF_I64, NULL, x->length);
    const int64_t count = x->length / 2;
    RUN_ONCE(ARG_SORT(.in = first_of(x->iter, count), .out_index = ledger(cells)));
    check_ledger(cells, sorted_positions(&o, x->host, count), count);
}
