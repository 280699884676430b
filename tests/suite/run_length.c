#include "marked_items.h"

static void check_encoding(const void *subject, trial t) {
    const keying *k = subject;
    const bool *heads = run_heads(t);
    const void *keys = keys_for(*k, heads, t.count);
    int32_t *lengths = test_alloc(t.count * sizeof *lengths);
    int64_t runs = 0;
    for (int64_t i = 0; i < t.count; i++) {
        runs += heads[i];
        lengths[runs - 1]++;
    }
    const arranged out = arranged_room(t, k->type, runs), out_lengths = arranged_room(t, WF_I32, runs);
    const array *count = output(WF_I64, 2);
    RUN_ONCE(RUN_LENGTH_ENCODE(.in = as_counted(t, arranged_input(t, k->type, keys)), .out = out.iter,
                               .out_lengths = out_lengths.iter, .out_count = count->iter, .equal = k->equal,
                               .truncate = truncates(t)));
    CHECK_HOLDS(count, &runs, 1);
    CHECK_RECEIVED(out, marked_items(keys, wf_type_size(k->type), heads, t.count), runs);
    CHECK_RECEIVED(out_lengths, lengths, runs);
}

CASE(every_count, try_every_count(check_encoding, &(keying){.type = WF_U32}))
CASE(every_pattern, try_every_pattern(check_encoding, &(keying){.type = WF_U32}, MANY))
CARD_CASE(keys_of_1_byte, try_every_pattern(check_encoding, &(keying){.type = WF_U8}, MANY))
CARD_CASE(an_equality, try_every_pattern(check_encoding, (keying[]){counting_keys()}, MANY))
CARD_CASE(keys_of_200_bytes, try_every_pattern(check_encoding, &(keying){.type = record_of(WF_U64, 25)}, 30011))
CARD_CASE(millions, try_millions(check_encoding, &(keying){.type = WF_U32}))

TEST(a_leading_nan_is_one_run) {
    skip_on_standin();
    const array *lengths = output(WF_I64, 3), *count = output(WF_I64, 1);
    RUN(RUN_LENGTH_ENCODE(.in = input(WF_F32, VALUES(float, NAN, 3, 3))->iter, .out_lengths = lengths->iter,
                          .out_count = count->iter));
    CHECK_HOLDS(lengths, VALUES(int64_t, 1, 2));
    CHECK_HOLDS(count, VALUES(int64_t, 2));
}

TEST(a_run_is_named_by_its_first_key) {
    skip_on_standin();
    const wf_op *same_tens =
        FUNCTION(WF_BOOL, "same", "bool same(int a, int b) { return a / 10 == b / 10; }", WF_I32, WF_I32);
    const array *keys = output(WF_I32, 3), *lengths = output(WF_U8, 3), *count = output(WF_U8, 1);
    RUN(RUN_LENGTH_ENCODE(.in = input(WF_I32, VALUES(int32_t, 21, 25, 31))->iter, .out = keys->iter,
                          .out_lengths = lengths->iter, .out_count = count->iter, .equal = same_tens));
    CHECK_HOLDS(keys, VALUES(int32_t, 21, 31));
    CHECK_HOLDS(lengths, VALUES(uint8_t, 2, 1));
    CHECK_HOLDS(count, VALUES(uint8_t, 2));
}

TEST(no_items_give_a_count_of_zero) {
    const array *count = updated(WF_I64, VALUES(int64_t, 77));
    RUN(RUN_LENGTH_ENCODE(.in = no_items(WF_U32), .out = no_items(WF_U32), .out_lengths = no_items(WF_I32),
                          .out_count = count->iter));
    CHECK_HOLDS(count, VALUES(int64_t, 0));
}

TEST(refusals) {
    const wf_iter *in = updated(WF_U32, NULL, 300)->iter, *lengths = output(WF_I32, 300)->iter;
    const wf_iter *count = output(WF_I64, 1)->iter, *bytes = output(WF_U8, 300)->iter;
    CHECK_REFUSED(RUN_LENGTH_ENCODE(.in = in, .out_count = count), "'out_lengths'");
    CHECK_REFUSED(RUN_LENGTH_ENCODE(.in = in, .out_lengths = lengths), "'out_count'");
    CHECK_CALL_REFUSED(RUN_LENGTH_ENCODE(.in = in, .out_lengths = bytes, .out_count = count), "cannot hold 300");
    CHECK_CALL_REFUSED(RUN_LENGTH_ENCODE(.in = in, .out_lengths = lengths, .out_count = bytes), "cannot hold 300");
    CHECK_CALL_REFUSED(RUN_LENGTH_ENCODE(.in = in, .out = in, .out_lengths = lengths, .out_count = count), "overlaps");
}

TEST(scratch) {
    const wf_iter *nowhere = wf_discard(test_scope());
    wf_run_length_encode_args args = {WF_RUN_LENGTH_ENCODE, .in = CONSTANT(WF_U8, uint8_t, 1), .out_count = nowhere,
                                      .out_lengths = nowhere};
    check_selecting_scratch(&args, &args.in, 1);
}
