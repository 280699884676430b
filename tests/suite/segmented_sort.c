#include "segmented.h"

#define WORDS SORTS(WF_I32, number_order(WF_KIND_U32))

TEST(the_first_segment_need_not_start_at_zero) {
    const array *x = updated(WF_U32, VALUES(uint32_t, 9, 8, 5, 3, 4, 1));
    RUN(SEGMENTED_SORT(.in = x->iter, .segments = OFFSETS(2, 5), .out = x->iter));
    CHECK_HOLDS(x, VALUES(uint32_t, 9, 8, 3, 4, 5, 1));
}

CASE(u32_in_every_shape, try_every_shape(WORDS))
CASE(u32_with_bad_offsets, try_bad_offsets(WORDS))
CASE(u32_of_overlapping_ranges_stay_in_bounds, try_overlapping_ranges(WORDS))
CARD_CASE(i64_of_overlapping_ranges_stay_in_bounds, try_overlapping_ranges(SORTS(WF_I32, number_order(WF_KIND_I64))))
EXTRA_CASE(u32_of_rows, try_rows(WORDS, MANY_TO_CUT))
CARD_CASE(u32_of_columns, try_columns(WORDS, MANY_TO_CUT))
CARD_CASE(millions_of_u32, try_millions_of_items(WORDS))

CASE(compared_pairs_in_every_shape, try_every_shape(SORTS(WF_I64, compared_pairs())))
CASE(compared_pairs_with_bad_offsets, try_bad_offsets(SORTS(WF_I64, compared_pairs())))
EXTRA_CASE(compared_pairs_of_columns, try_columns(SORTS(NULL, compared_pairs()), MANY_TO_CUT / 4))
CARD_CASE(millions_of_compared_pairs, try_millions_of_items(SORTS(WF_I64, compared_pairs())))
CARD_CASE(pairs_in_every_shape, try_every_shape(SORTS(WF_U32, radix_pairs())))

static void check_type(order o, int64_t items) {
    try_mixed_lengths(SORTS(WF_U32, o), items);
}

EXTRA_CASE(descending_f64_with_bytes,
           check_type(with_values(descending(number_order(WF_KIND_F64)), WF_U8), MANY_TO_CUT))
CARD_CASE(i8, check_type(number_order(WF_KIND_I8), MANY_TO_CUT))
CARD_CASE(bf16, check_type(descending(number_order(WF_KIND_BF16)), MANY_TO_CUT))
CARD_CASE(f32, check_type(number_order(WF_KIND_F32), MANY_TO_CUT))
CARD_CASE(i64, check_type(number_order(WF_KIND_I64), MANY_TO_CUT))
CARD_CASE(c128, check_type(number_order(WF_KIND_C128), MANY_TO_CUT))
CARD_CASE(structs_of_20_bytes, check_type(struct_of_20_bytes(), MANY_TO_CUT))
CARD_CASE(a_key_in_16_bytes, check_type(keyed_record_order(16), MANY_TO_CUT))
CASE(records_of_64_bytes, check_type(record_order(64), MANY_TO_CUT / 4))
EXTRA_CASE(u32_with_1_kib, check_type(with_values(number_order(WF_KIND_U32), blob(1024)), 10007))
CARD_CASE(records_of_64_kib, check_type(record_order(WF_MAX_ITEM_BYTES), 600))

/* ---- Comparators that are no order, or that watch their operands. Values are the items' positions. ---- */

static const array *sort_with_positions(const wf_op *less, const cut *c, const uint32_t *items) {
    const uint32_t *positions = counted_words(c->items);
    const array *x = updated(WF_U32, items, c->items), *from = updated(WF_U32, positions, c->items);
    RUN_ORDERING(c, SEGMENTED_SORT(.in = x->iter, .segments = segments_of(c), .out = x->iter, .in_values = from->iter,
                                   .out_values = from->iter, .less = less));
    check_permutation(from->host, positions, c->items, sizeof *positions);
    const int64_t *owners = owners_of(c);
    for (int64_t i = 0; i < c->items; i++) {
        const int64_t source = ITEMS(uint32_t, from)[i];
        CHECK_INT(ITEMS(uint32_t, x)[i], items[source]);
        CHECK(owners[i] < 0 ? source == i : owners[source] == owners[i]);
    }
    return x;
}

static void check_broken(const void *less, const cut *c) {
    sort_with_positions(less, c, random_bytes(c->items * sizeof(uint32_t)));
}

TEST(a_broken_comparator_gives_a_permutation_of_each_segment) {
    for (int which = 0; which < BROKEN_COMPARATORS; which++)
        try_cut((cut_test){check_broken, broken_comparator(which), .offset_type = WF_I32},
                ragged_cut(BY_RANGES, AROUND_POWERS, by_device(4096, 32768, 131072)));
}

static void check_watched(const void *unused, const cut *c) {
    (void)unused;
    const order plain = number_order(WF_KIND_U32);
    const array *strays = updated(WF_U32, NULL, 1);
    const int64_t *owners = owners_of(c);
    uint32_t *items = marked_words(c->items);
    for (int64_t i = 0; i < c->items; i++)
        items[i] = owners[i] < 0 ? 0 : items[i];
    const array *sorted = sort_with_positions(watchful_comparator(strays), c, items);
    CHECK_HOLDS(strays, VALUES(uint32_t, 0));
    uint32_t *expected = test_alloc(c->items * sizeof *expected);
    gather_in_segments(c, positions_in_segments(&plain, c, items), items, sizeof *items, expected);
    CHECK_HOLDS(sorted, expected, c->items);
}

CASE(a_comparator_sees_only_items_within_segments,
     try_mixed_lengths((cut_test){check_watched, .offset_type = WF_I32}, MANY_TO_CUT))

/* ---- Arg-sort ---- */

typedef struct ranking {
    order o;
    const wf_type *index;
    bool wants_items;
} ranking;

#define RANKS(offsets, ...) ((cut_test){check_arg_sort, &(ranking){__VA_ARGS__}, .offset_type = (offsets)})

static void check_arg_sort(const void *subject, const cut *c) {
    const ranking *r = subject;
    if (c->overlaps)
        expect_faults();
    const size_t index_bytes = wf_type_size(r->index);
    const void *items = items_to_cut(&r->o, c);
    const passage index = arrival_for(c, r->index), sorted = passage_for(c, r->o.type, items);
    RUN_ORDERING(c, SEGMENTED_ARG_SORT(.in = counted_if_ragged(c, sorted.in), .segments = segments_of(c),
                                       .out_index = index.out.iter, .out = r->wants_items ? sorted.out.iter : NULL,
                                       ORDERED_BY(&r->o)));
    const int64_t *positions = positions_in_segments(&r->o, c, items);
    for (int64_t i = 0; i < c->items; i++)
        if (positions[i] >= 0)
            memcpy(index.expected + i * index_bytes, positions + i, index_bytes);
    if (r->wants_items)
        gather_in_segments(c, positions, items, r->o.item_bytes, sorted.expected);
    CHECK_ARRIVED(c, index);
    CHECK_ARRIVED(c, sorted);
}

#define FLOAT_RANKS RANKS(WF_I32, descending(number_order(WF_KIND_F32)), WF_I64, false)

CASE(positions_of_f32, try_mixed_lengths(FLOAT_RANKS, MANY_TO_CUT))
EXTRA_CASE(positions_of_f32_with_bad_offsets, try_bad_offsets(FLOAT_RANKS))
CARD_CASE(positions_of_f32_in_every_shape, try_every_shape(FLOAT_RANKS), try_rows(FLOAT_RANKS, MANY_TO_CUT))
EXTRA_CASE(positions_and_items_of_columns,
           try_columns(RANKS(NULL, number_order(WF_KIND_I16), WF_I32, true), MANY_TO_CUT / 4))
EXTRA_CASE(positions_and_items_by_a_key,
           try_mixed_lengths(RANKS(WF_U64, keyed_record_order(16), WF_I32, true), MANY_TO_CUT / 2))
CARD_CASE(positions_by_a_key, try_mixed_lengths(RANKS(WF_I32, keyed_record_order(16), WF_U32, false), MANY_TO_CUT))
CARD_CASE(positions_and_wide_items_by_a_key,
          try_mixed_lengths(RANKS(WF_I32, keyed_record_order(256), WF_I64, true), MANY_TO_CUT / 8))
CARD_CASE(positions_of_wide_items, try_mixed_lengths(RANKS(WF_I32, record_order(64), WF_I64, true), MANY_TO_CUT))

TEST(positions_need_only_fit_a_row) {
    skip_on_standin();
    try_cut(RANKS(NULL, number_order(WF_KIND_U32), WF_U8, false), row_cut(300, 256));
}

TEST(a_saved_plan_transposes_many_columns) {
    skip_on_standin();
    const order o = number_order(WF_KIND_U32);
    const cut c = column_cut(3, 129, by_device(0, 101, 3001));
    const array *x = random_input(WF_U32, c.items), *index = output(WF_I64, c.items);
    RUN(SEGMENTED_ARG_SORT(.in = x->iter, .segments = segments_of(&c), .out_index = index->iter));
    CHECK_HOLDS(index, positions_in_segments(&o, &c, x->host), c.items);
}
