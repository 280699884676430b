#include "selections.h"

static void check_select_of(const wf_type *type, int64_t most) {
    try_every_pattern(check_selection, SELECTION(type, .parts = 1), most);
}

static void check_select_in_place(const wf_type *type, const wf_type *flags, int64_t most) {
    try_every_pattern(check_selection, SELECTION(type, flags, .parts = 1, .in_place = 1), most);
}

TEST(a_few_items) {
    const array *out = output(WF_U32, 6), *count = output(WF_I64, 2);
    RUN(SELECT(.in = input(WF_U32, VALUES(uint32_t, 5, 2, 7, 7, 4, 1))->iter, .out = out->iter,
               .out_count = count->iter, .cond = has_bits(WF_U32, 1)));
    CHECK_HOLDS(out, VALUES(uint32_t, 5, 7, 7, 1));
    CHECK_HOLDS(count, VALUES(int64_t, 4));
}

CASE(every_count, try_every_count(check_selection, SELECTION(WF_U32, .parts = 1)))
CASE(every_pattern, check_select_of(WF_U32, MANY))
CASE(by_flags, try_every_pattern(check_selection, SELECTION(WF_U64, WF_U8, .parts = 1), MANY))
CASE(in_place, check_select_in_place(WF_U32, NULL, by_device(40009, 300007, 3000017)))
EXTRA_CASE(in_place_by_flags, check_select_in_place(WF_U64, WF_U8, MANY))
CARD_CASE(in_place_at_the_widest, check_select_in_place(record_of(WF_U64, 128), NULL, 2003))
CASE(items_of_1_byte, check_select_of(WF_U8, MANY))
CARD_CASE(items_of_2_bytes, check_select_of(WF_I16, MANY))
CARD_CASE(items_of_3_bytes, check_select_of(record_of(WF_U8, 3), MANY))
CARD_CASE(items_of_8_bytes, check_select_of(WF_U64, MANY))
EXTRA_CASE(items_of_12_bytes, check_select_of(record_of(WF_U32, 3), MANY / 3))
CARD_CASE(items_of_16_bytes, check_select_of(record_of(WF_U64, 2), MANY))
CARD_CASE(items_of_100_bytes, check_select_of(record_of(WF_U32, 25), MANY))
CASE(items_of_1032_bytes, check_select_of(record_of(WF_U64, 129), by_device(1201, 1201, 30011)))
CASE(items_of_64_kib, try_every_pattern(check_selection, SELECTION(record_of(WF_U64, 8192), WF_U8, .parts = 1), 41))
CARD_CASE(millions, try_millions(check_selection, SELECTION(WF_U32, .parts = 1)))
CARD_CASE(millions_of_bytes, try_millions(check_selection, SELECTION(WF_U8, .parts = 1)))
CARD_CASE(millions_in_place, try_millions(check_selection, SELECTION(WF_U64, WF_U8, .parts = 1, .in_place = 1)))
/* The CPU writes so much past its caches. */
EXTRA_CASE(a_large_output, try_once(check_selection, SELECTION(WF_U64, WF_U8, .parts = 1), IN_BURSTS, 4200001, SHIFTED))

TEST(in_place_does_not_race_with_its_reads) {
    wf_scope *s = test_scope();
    const int64_t length = by_device(50000, 2000000, 10000000);
    const array *x = output(WF_U32, length), *count = output(WF_I64, 1);
    const wf_iter *from_one = wf_take(s, wf_counting(s, WF_U32, &(uint32_t){1}, NULL), length);
    for (int round = 0; round < by_device(2, 4, 20); round++) {
        CHECK_OK(wf_transform(test_context(), TRANSFORM(.in = from_one, .out = x->iter)));
        RUN_ONCE(SELECT(.in = x->iter, .out = x->iter, .out_count = count->iter, .cond = has_bits(WF_U32, 1)));
        CHECK_HOLDS(count, VALUES(int64_t, length / 2));
        for (int64_t j = 0; j < length / 2; j++)
            CHECK_INT(ITEMS(uint32_t, x)[j], 2 * j + 1);
    }
}

TEST(without_a_condition_items_are_tested_as_they_are) {
    skip_on_standin();
    const array *out = output(WF_F64, 6), *count = output(WF_U8, 1);
    RUN(SELECT(.in = input(WF_F32, VALUES(float, 0, 0.25F, -0.0F, NAN, -3, 0))->iter, .out = out->iter,
               .out_count = count->iter));
    CHECK_HOLDS(out, VALUES(double, 0.25, NAN, -3));
    CHECK_HOLDS(count, VALUES(uint8_t, 3));
}

TEST(any_flag_but_zero_passes_and_zips_are_taken_apart) {
    skip_on_standin();
    const array *positions = output(WF_I64, 4), *values = output(WF_I16, 4), *count = output(WF_I32, 1);
    RUN(SELECT(.in = ZIP(indices(4), input(WF_I16, VALUES(int16_t, 9, 8, 7, 6))->iter),
               .flags = input(WF_I32, VALUES(int32_t, 256, 0, INT32_MIN, 1))->iter,
               .out = ZIP(positions->iter, values->iter), .out_count = count->iter));
    CHECK_HOLDS(positions, VALUES(int64_t, 0, 2, 3));
    CHECK_HOLDS(values, VALUES(int16_t, 9, 7, 6));
    CHECK_HOLDS(count, VALUES(int32_t, 3));
}

TEST(each_item_is_tested_once_and_each_result_written_once) {
    const int64_t length = MANY;
    const array *calls = updated(WF_I64, NULL, length + 99), *cells = updated(WF_I64, NULL, length);
    const array *count = updated(WF_I64, NULL, 2);
    RUN(SELECT(.in = first_of(indices(calls->length), length), .out = ledger(cells), .out_count = ledger(count),
               .cond = odd_and_counted(calls)));
    CHECK_HOLDS(count, VALUES(int64_t, 1000 + length / 2, 0));
    for (int64_t i = 0; i < calls->length; i++)
        CHECK_INT(ITEMS(int64_t, calls)[i], i < length);
    for (int64_t j = 0; j < length; j++)
        CHECK_INT(ITEMS(int64_t, cells)[j], j < length / 2 ? 1000 + 2 * j + 1 : 0);
}

TEST(no_items_give_a_count_of_zero) {
    const array *count = updated(WF_I64, VALUES(int64_t, 77));
    RUN(SELECT(.in = no_items(WF_U32), .out = no_items(WF_U32), .out_count = count->iter, .cond = has_bits(WF_U32, 1)));
    CHECK_HOLDS(count, VALUES(int64_t, 0));
}

TEST(the_count_feeds_another_select) {
    const array *x = random_input(WF_U32, MANY), *odd = output(WF_U32, MANY), *again = output(WF_U32, MANY);
    const array *counts = output(WF_I64, 2);
    const wf_op *cond = has_bits(WF_U32, 1);
    CHECK_OK(wf_select(test_context(),
                       SELECT(.in = x->iter, .out = odd->iter, .out_count = slice(counts, 0, 1), .cond = cond)));
    RUN_ONCE(SELECT(.in = wf_take_counted(test_scope(), odd->iter, slice(counts, 0, 1)), .out = again->iter,
                    .out_count = slice(counts, 1, 1), .cond = cond));
    int64_t expected = 0;
    for (int64_t i = 0; i < x->length; i++)
        expected += ITEMS(uint32_t, x)[i] & 1;
    CHECK_HOLDS(counts, VALUES(int64_t, expected, expected));
    CHECK_HOLDS(again, odd->host, expected);
}

TEST(refusals) {
    const wf_type *record = record_of(WF_U32, 3);
    const array *x = updated(WF_U32, NULL, 300), *wide = updated(record_of(WF_U64, 129), NULL, 2);
    const wf_iter *in = x->iter, *out = output(WF_U32, 300)->iter, *count = output(WF_I64, 1)->iter;
    const wf_iter *records = input(record, NULL, 300)->iter;
    CHECK_REFUSED(SELECT(.in = in, .out = out), "'out_count'");
    CHECK_REFUSED(SELECT(.in = in, .out_count = count), "'out'");
    CHECK_CALL_REFUSED(SELECT(.in = in, .out = out, .out_count = no_items(WF_I64)), "'out_count'");
    CHECK_CALL_REFUSED(SELECT(.in = in, .out = out, .out_count = output(WF_U8, 1)->iter), "cannot hold 300");
    CHECK_CALL_REFUSED(SELECT(.in = in, .out = out, .out_count = count, .flags = indices(299)), "'flags'");
    CHECK_REFUSED(SELECT(.in = in, .out = out, .out_count = count, .flags = records), "'cond'");
    CHECK_REFUSED(SELECT(.in = in, .out = out, .out_count = count, .cond = has_bits(record, 1)), "'cond'");
    CHECK_REFUSED(SELECT(.in = records, .out = out, .out_count = count, .flags = in), "'out'");
    CHECK_CALL_REFUSED(SELECT(.in = slice(x, 0, 299), .out = slice(x, 1, 299), .out_count = count), "overlaps");
    CHECK_CALL_REFUSED(SELECT(.in = in, .out = out, .out_count = slice(x, 7, 1)), "overlaps");
    CHECK_CALL_REFUSED(SELECT(.in = wide->iter, .out = wide->iter, .out_count = count, .flags = indices(2)),
                       "overlaps");
}

static void check_scratch_of(const wf_type *type) {
    wf_scope *s = test_scope();
    wf_select_args args = {WF_SELECT, .in = wf_constant(s, type, test_alloc(wf_type_size(type))), .out = wf_discard(s),
                           .out_count = wf_discard(s), .cond = has_bits(type, 1)};
    check_selecting_scratch(&args, &args.in, wf_type_size(type));
}

CASE(scratch_for_bytes, check_scratch_of(WF_U8))
CASE(scratch_for_wide_items, check_scratch_of(record_of(WF_U64, 128)))
