/* The orders here are those of the result, so `smallest` is set for one that ascends. */
#include "segmented.h"

typedef struct picking {
    order o;
    int64_t k; /* -1: at random */
} picking;

#define PICKS(offsets, ...) ((cut_test){check_top_k, &(picking){__VA_ARGS__}, .offset_type = (offsets)})

/* Each octave is as likely as the next, up to where the results outnumber the items. */
static int64_t draw_k(const cut *c) {
    const int64_t most = 3 + 2 * c->items / (c->segments + 1);
    return 1 + (random_below(most) >> random_below(64 - __builtin_clzl(most)));
}

static const void *items_at(const cut *c, const int64_t *first, int64_t k, const char *items, size_t bytes) {
    char *picked = test_alloc(c->segments * k * bytes);
    for (int64_t i = 0; i < c->segments * k; i++) {
        const span s = span_of(c, c->kind == BY_COLUMNS ? i / (k * c->columns) * c->columns + i % c->columns : i / k);
        if (first[i] >= 0)
            memcpy(picked + i * bytes, items + (s.first + first[i] * s.step) * bytes, bytes);
    }
    return picked;
}

static void check_top_k(const void *subject, const cut *c) {
    const picking *p = subject;
    const int64_t k = p->k < 0 ? draw_k(c) : p->k, results = c->segments * k;
    const void *items = items_to_cut(&p->o, c);
    const arranged index = arranged_output(by_segment(c, k), WF_I64),
                   out = arranged_output(by_segment(c, k), p->o.type);
    RUN_ORDERING(c, SEGMENTED_TOP_K(.in = counted_if_ragged(c, arranged_input(by_item(c), p->o.type, items)),
                                    .segments = segments_of(c), .out_index = index.iter, .out = out.iter, .k = k,
                                    .key = p->o.key, .smallest = !p->o.descending));
    if (c->overlaps) /* the guards around the arrays are checked on their release */
        return;
    const int64_t *first = first_positions(c, positions_in_segments(&p->o, c, items), k);
    check_received(HERE, test_format("the positions of the first %ld", k), index, first, results, true);
    CHECK_RECEIVED(out, items_at(c, first, k, items, p->o.item_bytes), results);
}

#define LARGEST_WORDS(k) PICKS(WF_I32, descending(number_order(WF_KIND_U32)), k)

TEST(a_short_segment_is_padded_and_the_lower_position_wins_a_tie) {
    const array *index = output(WF_I64, 10), *out = output(WF_U32, 10);
    RUN(SEGMENTED_TOP_K(.in = input(WF_U32, VALUES(uint32_t, 99, 1, 7, 7, 3, 5, 6, 99))->iter,
                        .segments = OFFSETS(1, 5, 5, 7), .out_index = index->iter, .out = out->iter, .k = 3));
    CHECK_HOLDS(index, VALUES(int64_t, 1, 2, 3, -1, -1, -1, 1, 0, -1));
    CHECK_HOLDS(out, VALUES(uint32_t, 7, 7, 3, 0, 0, 0, 6, 5, 0));
}

CASE(u32_in_every_shape, try_every_shape(LARGEST_WORDS(-1)))
CASE(u32_with_bad_offsets, try_bad_offsets(LARGEST_WORDS(-1)))
CASE(u32_of_overlapping_ranges_stay_in_bounds, try_overlapping_ranges(LARGEST_WORDS(3)))
CARD_CASE(millions_of_u32, try_millions_of_items(LARGEST_WORDS(-1)))

TEST(k_from_none_to_past_the_longest) {
    const cut c = ragged_cut(BY_RANGES, AROUND_POWERS, by_device(8192, 32768, 131072));
    const int64_t ks[] = {0, 1, 2, 32, 33, 50, 257, 1024, 3000, by_device(4098, 16386, 65538)};
    for (int i = 0; i < COUNT_OF(ks); i++)
        try_cut(LARGEST_WORDS(ks[i]), c);
}

CASE(smallest_f32_of_rows, try_rows(PICKS(NULL, number_order(WF_KIND_F32), -1), MANY_TO_CUT))
CASE(fifty_of_long_rows, try_cut(PICKS(NULL, number_order(WF_KIND_F32), 50),
                                 row_cut(by_device(3, 5, 256), by_device(40000, 131072, 131072))))
CARD_CASE(most_of_long_rows, try_cut(PICKS(NULL, number_order(WF_KIND_F32), 35000), row_cut(3, 40001)))
EXTRA_CASE(i16_of_columns, try_columns(PICKS(NULL, descending(number_order(WF_KIND_I16)), -1), MANY_TO_CUT / 4))

static void check_type(order o, int64_t items) {
    try_mixed_lengths(PICKS(WF_U64, o, -1), items);
    try_mixed_lengths(PICKS(WF_U64, o, 3), items);
}

EXTRA_CASE(a_key_in_64_bytes, check_type(descending(keyed_record_order(64)), MANY_TO_CUT / 4))
CARD_CASE(i8, check_type(number_order(WF_KIND_I8), MANY_TO_CUT))
CARD_CASE(bf16, check_type(descending(number_order(WF_KIND_BF16)), MANY_TO_CUT))
CARD_CASE(f32, check_type(descending(number_order(WF_KIND_F32)), MANY_TO_CUT))
CARD_CASE(f64, check_type(number_order(WF_KIND_F64), MANY_TO_CUT))
CARD_CASE(c128, check_type(descending(number_order(WF_KIND_C128)), MANY_TO_CUT))
CARD_CASE(a_key_in_1_kib, check_type(keyed_record_order(1024), 30011))

/* So many are not cut into pieces. Each row is a permutation of the numbers below its length. */
TEST(many_long_rows_and_their_sums) {
    enum { ROWS = 1 << 14, LENGTH = 16411, K = 3 };
    skip_without_real_card();
    wf_scope *s = test_scope();
    const wf_op *item =
        wf_unary(s, WF_I32, "item", WF_I64, "int32_t item(int64_t i) { return (7919 * i + i / 16411) % 16411; }");
    const wf_iter *in = wf_map(s, indices((int64_t)ROWS * LENGTH), item);
    const wf_segments *rows = wf_row_segments(s, ROWS, LENGTH);
    const array *best = output(WF_I32, (int64_t)ROWS * K), *sums = output(WF_I32, ROWS);
    RUN((&(wf_segmented_top_k_args){WF_SEGMENTED_TOP_K, .in = in, .segments = rows, .out = best->iter, .k = K}));
    RUN((&(wf_segmented_reduce_args){WF_SEGMENTED_REDUCE, .in = in, .segments = rows, .out = sums->iter, .op = PLUS}));
    for (int i = 0; i < ROWS * K; i++) {
        CHECK_INT(ITEMS(int32_t, best)[i], LENGTH - 1 - i % K);
        CHECK_INT(ITEMS(int32_t, sums)[i / K], LENGTH * (LENGTH - 1) / 2);
    }
}
