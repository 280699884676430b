#include "selections.h"

static void check_partition(int64_t most, const selection *s) {
    try_every_pattern(check_selection, s, most);
}

TEST(every_part_keeps_its_order) {
    const array *odd = output(WF_U32, 8), *twos = output(WF_U32, 8), *rest = output(WF_U32, 8);
    const array *counts = output(WF_I64, 2);
    RUN(PARTITION(.in = input(WF_U32, VALUES(uint32_t, 8, 3, 6, 4, 1, 2, 0, 7))->iter, .cond = has_bits(WF_U32, 1),
                  .out = odd->iter, .out_count = slice(counts, 0, 1), .second_cond = has_bits(WF_U32, 2),
                  .out_second = twos->iter, .out_second_count = slice(counts, 1, 1), .out_rest = rest->iter));
    CHECK_HOLDS(odd, VALUES(uint32_t, 3, 1, 7));
    CHECK_HOLDS(twos, VALUES(uint32_t, 6, 2));
    CHECK_HOLDS(rest, VALUES(uint32_t, 8, 4, 0));
    CHECK_HOLDS(counts, VALUES(int64_t, 3, 2));
}

CASE(two_ways_at_every_count, try_every_count(check_selection, SELECTION(WF_U32, .parts = 2)))
CASE(three_ways_at_every_count, try_every_count(check_selection, SELECTION(WF_U32, .parts = 3)))
CASE(three_ways_in_every_pattern, check_partition(MANY, SELECTION(WF_U32, .parts = 3)))
CASE(first_part_in_place, check_partition(MANY, SELECTION(WF_U32, .parts = 2, .in_place = 1)))
CASE(rest_in_place, check_partition(MANY, SELECTION(WF_U32, .parts = 2, .in_place = 2)))
CASE(second_part_in_place, check_partition(MANY, SELECTION(WF_U32, .parts = 3, .in_place = 3)))
EXTRA_CASE(three_ways_by_flags, check_partition(MANY / 3, SELECTION(record_of(WF_U16, 5), WF_I32, .parts = 3)))
CARD_CASE(bytes_by_flags, check_partition(MANY, SELECTION(WF_U8, WF_U64, .parts = 2)))
CARD_CASE(wide_items_in_place, check_partition(9001, SELECTION(record_of(WF_U64, 128), .parts = 3, .in_place = 2)))
CARD_CASE(items_of_4_kib, check_partition(by_device(0, 301, 5003), SELECTION(record_of(WF_U32, 1024), .parts = 3)))
CARD_CASE(millions_two_ways, try_millions(check_selection, SELECTION(WF_U32, .parts = 2)))
CARD_CASE(millions_three_ways, try_millions(check_selection, SELECTION(WF_U64, .parts = 3)))

TEST(only_items_that_fail_meet_the_second_condition) {
    skip_on_standin();
    const int64_t length = MANY;
    const array *first_calls = updated(WF_I64, NULL, length + 99), *second_calls = updated(WF_I64, NULL, length + 99);
    const array *cells = updated(WF_I64, NULL, length), *counts = output(WF_I64, 2);
    RUN(PARTITION(.in = indices(length), .cond = odd_and_counted(first_calls), .out = wf_discard(test_scope()),
                  .out_count = slice(counts, 0, 1), .second_cond = odd_and_counted(second_calls),
                  .out_second = no_items(WF_I64), .out_second_count = slice(counts, 1, 1), .out_rest = ledger(cells)));
    CHECK_HOLDS(counts, VALUES(int64_t, length / 2, 0));
    for (int64_t i = 0; i < first_calls->length; i++) {
        CHECK_INT(ITEMS(int64_t, first_calls)[i], i < length);
        CHECK_INT(ITEMS(int64_t, second_calls)[i], i < length && i % 2 == 0);
    }
    for (int64_t j = 0; j < length; j++)
        CHECK_INT(ITEMS(int64_t, cells)[j], 2 * j < length ? 1000 + 2 * j : 0);
}

TEST(refusals) {
    const wf_iter *in = input(WF_U32, NULL, 300)->iter, *out = output(WF_U32, 300)->iter;
    const wf_iter *second = output(WF_U32, 300)->iter, *count = output(WF_I64, 1)->iter;
    wf_partition_args args = {WF_PARTITION, .in = in, .out = out, .out_count = count};
    CHECK_REFUSED(&args, "'out_rest'");
    args.out_rest = out;
    CHECK_CALL_REFUSED(&args, "overlaps");
    args.out_rest = output(WF_U32, 300)->iter;
    args.out_second = second;
    CHECK_REFUSED(&args, "'second_cond' is NULL");
    args.second_cond = has_bits(WF_U32, 2);
    CHECK_REFUSED(&args, "'out_second_count' is NULL");
    args.out_second_count = count;
    CHECK_CALL_REFUSED(&args, "overlaps");
    args.out_second_count = output(WF_I8, 1)->iter;
    CHECK_CALL_REFUSED(&args, "cannot hold 300");
    args.out_second = NULL;
    CHECK_REFUSED(&args, "'out_second' is NULL");
}

TEST(scratch) {
    const wf_iter *nowhere = wf_discard(test_scope());
    wf_partition_args args = {
        WF_PARTITION,        .in = CONSTANT(WF_U8, uint8_t, 1), .out = nowhere,        .out_count = nowhere,
        .out_rest = nowhere, .second_cond = has_bits(WF_U8, 2), .out_second = nowhere, .out_second_count = nowhere};
    check_selecting_scratch(&args, &args.in, 1);
}
