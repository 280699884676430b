/* The orders here are those of the result, so `smallest` is set for one that ascends. */
#include "misleading.h"
#include "sorts.h"

static void check_ks(const order *o, const void *items, int64_t count, const int64_t *ks, int k_count) {
    const array *x = input(o->type, items, count);
    const int64_t *positions = sorted_positions(o, items, count);
    for (int i = 0; i < k_count; i++) {
        const int mark = test_mark();
        const int64_t k = ks[i] < count ? ks[i] : count;
        const array *index = output(WF_I64, k + 1), *out = output_for(o, k);
        RUN_ONCE(TOP_K(.in = x->iter, .out_index = index->iter, .out = out->iter, .k = k, .key = o->key,
                       .smallest = !o->descending));
        check_holds(HERE, test_format("the positions of the first %ld", k), index, positions, k);
        CHECK_HOLDS(out, gathered(items, o->item_bytes, positions, k), k);
        test_unwind(mark);
    }
}

/* Each octave of k is as likely as the next. */
static void check_some_k(const order *o, const void *items, int64_t count) {
    check_ks(o, items, count,
             VALUES(int64_t, 1 + (random_below(count + 1) >> random_below(64 - __builtin_clzl(count | 1)))));
}

static void check_few(const order *o, const void *items, int64_t count) {
    check_ks(o, items, count, VALUES(int64_t, 1 + random_below(10), 100));
}

static order largest_words(void) {
    return descending(number_order(WF_KIND_U32));
}

CASE(u32_at_every_count, at_every_count(largest_words(), check_some_k))
CASE(u32_in_every_distribution, in_every_distribution(largest_words(), check_few, by_device(9001, 200003, 1000003)))
CARD_CASE(millions_of_u32, at_millions(largest_words(), check_few))
CASE(smallest_f32, at_some_counts(number_order(WF_KIND_F32), check_few, SEVERAL_TILES))
CARD_CASE(f32_in_every_distribution, in_every_distribution(descending(number_order(WF_KIND_F32)), check_few, 1000003))
CARD_CASE(i8, at_some_counts(descending(number_order(WF_KIND_I8)), check_some_k, SEVERAL_TILES))
CARD_CASE(bf16, at_some_counts(descending(number_order(WF_KIND_BF16)), check_some_k, SEVERAL_TILES))
CARD_CASE(smallest_f64, at_some_counts(number_order(WF_KIND_F64), check_some_k, SEVERAL_TILES))
CARD_CASE(c128, at_some_counts(descending(number_order(WF_KIND_C128)), check_some_k, SEVERAL_TILES))
CARD_CASE(a_struct, at_some_counts(padded_struct(), check_some_k, SEVERAL_TILES))
EXTRA_CASE(a_key_in_64_bytes, at_some_counts(descending(keyed_record_order(64)), check_some_k, SEVERAL_TILES))
CARD_CASE(a_key_in_1_kib, at_some_counts(keyed_record_order(1024), check_some_k, 30011))

TEST(the_lower_position_wins_a_tie) {
    const array *index = output(WF_I64, 3), *out = output(WF_U32, 3);
    RUN(TOP_K(.in = input(WF_U32, VALUES(uint32_t, 1, 7, 7, 3))->iter, .out_index = index->iter, .out = out->iter,
              .k = 3));
    CHECK_HOLDS(index, VALUES(int64_t, 1, 2, 3));
    CHECK_HOLDS(out, VALUES(uint32_t, 7, 7, 3));
}

TEST(k_from_none_to_all) {
    const order o = largest_words();
    const int64_t count = SEVERAL_TILES;
    const void *items = distributed_items(&o, ZIPF, count);
    check_ks(&o, items, count, VALUES(int64_t, 0, 1, count - 1, count));
    for (int64_t k = 2; k < count; k *= by_device(8, 4, 2))
        check_ks(&o, items, count, VALUES(int64_t, k, k + 1));
}

TEST(the_best_lie_together) {
    const order o = largest_words();
    const int64_t count = SEVERAL_TILES, starts[] = {0, 4096 - 50, count - 100};
    for (int i = 0; i < COUNT_OF(starts); i++) {
        uint32_t *items = test_alloc(count * sizeof *items);
        for (int64_t j = 0; j < count; j++)
            items[j] = random_below(50) + (j >= starts[i] && j < starts[i] + 100 ? 50 : 0);
        check_ks(&o, items, count, VALUES(int64_t, 7, 101));
    }
}

/* On a GPU many blocks filter so many items, and the survivors of the largest k are merged. */
TEST(a_long_input_whatever_its_sample_holds) {
    enum { STRIDE = 64 };
    const int64_t count = by_device(20011, 270001, 270001);
    const order o = largest_words();
    uint32_t *items = test_alloc(count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = count + random_below(50000);
    check_ks(&o, items, count, VALUES(int64_t, 3, 3000, 17000));
    set_sampled(items, count, STRIDE, 1U << 31);
    check_ks(&o, items, count, VALUES(int64_t, count / 60, by_device(4200, 17000, 17000)));
    set_sampled(items, count, STRIDE, 0);
    check_ks(&o, items, count, VALUES(int64_t, 3));
}

/* So long that a GPU's sample is kept in groups, which the runs must not crowd. */
TEST(a_few_of_several_sorted_runs) {
    enum { COUNT = 300007 };
    const order o = largest_words();
    uint32_t *items = test_alloc(COUNT * sizeof *items);
    for (int64_t i = 0; i < COUNT; i++)
        items[i] = i % (COUNT / 4);
    check_ks(&o, items, COUNT, VALUES(int64_t, 1, 300));
}

TEST(a_large_share_of_a_long_input) {
    skip_without_real_card();
    const order o = largest_words();
    check_ks(&o, distributed_items(&o, ZIPF, 1100003), 1100003, VALUES(int64_t, 200000, 300000, 1100003));
}

static void check_counts_in_device_memory(int64_t length) {
    wf_scope *s = test_scope();
    const order o = largest_words();
    const int64_t k = 20, counts[] = {0, 1, k - 1, k, 1000, length - 1};
    const array *x = random_input(WF_U32, length), *index = output(WF_I64, k + 1), *out = output(WF_U32, k + 1);
    uint32_t *items = test_alloc(length * sizeof *items);
    for (int64_t i = 0; i < length; i++)
        items[i] = ITEMS(uint32_t, x)[length - 1 - i];
    for (int i = 0; i < COUNT_OF(counts); i++) {
        test_note("a count of %ld", counts[i]);
        RUN_ONCE(TOP_K(.in = first_of(wf_reverse(s, x->iter), counts[i]), .out_index = index->iter, .out = out->iter,
                       .k = k));
        const int64_t *positions = sorted_positions(&o, items, counts[i]);
        for (int64_t j = 0; j < k; j++) {
            CHECK_INT(ITEMS(int64_t, index)[j], j < counts[i] ? positions[j] : -1);
            CHECK_INT(ITEMS(uint32_t, out)[j], j < counts[i] ? items[positions[j]] : 0);
        }
    }
}

TEST(past_a_count_in_device_memory_come_minus_one_and_zeros) {
    check_counts_in_device_memory(SEVERAL_TILES);
    check_counts_in_device_memory(1003);
}

TEST(a_capacity_past_32_bits) {
    enum { COUNT = 50021, K = 300 };
    const wf_op *item = wf_unary(test_scope(), WF_U32, "item", WF_I64, "uint32_t item(int64_t i) { return i % 1000; }");
    const array *index = output(WF_I64, K);
    CHECK_OK(wf_top_k(test_context(), TOP_K(.in = first_of(wf_map(test_scope(), indices(5000000000), item), COUNT),
                                            .out_index = index->iter, .k = K)));
    fetch_outputs();
    for (int i = 0; i < K; i++)
        CHECK_INT(ITEMS(int64_t, index)[i], i % 50 * 1000 + 999 - i / 50);
}

TEST(positions_alone_are_written_once_and_never_read) {
    skip_on_standin();
    const order o = largest_words();
    const array *x = random_input(WF_U32, SEVERAL_TILES);
    const wf_iter *in = wf_map(test_scope(), x->iter, wf_builtin(WF_BIT_NOT));
    for (int64_t k = 30; k < x->length; k *= 70) {
        const array *cells = updated(WF_I64, NULL, k + 1);
        RUN_ONCE(TOP_K(.in = in, .out_index = ledger(cells), .k = k, .smallest = 1));
        check_ledger(cells, sorted_positions(&o, x->host, x->length), k);
    }
}

TEST(items_alone_are_converted) {
    skip_on_standin();
    const array *out = output(WF_F64, 3);
    CHECK_OK(wf_top_k(test_context(),
                      TOP_K(.in = input(WF_F32, VALUES(float, -0.0F, -1, -NAN, 0))->iter, .out = out->iter, .k = 3)));
    fetch_outputs();
    CHECK_REAL(ITEMS(double, out)[0], NAN);
    CHECK_REAL(ITEMS(double, out)[1], -0.0);
    CHECK_REAL(ITEMS(double, out)[2], 0);
}
