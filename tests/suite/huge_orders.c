/* Sorting and searching past 2^32 items, on a real card. The inputs follow a formula from which the results follow by
 * another, and the card counts the items that differ from it. Leave these out with the filter -huge. */
#include "on_card.h"
#include "sorts.h"

static const int64_t COUNT = (int64_t)33 << 27;

/* In each 1024 items, 16 have falling keys, and the rest share a greater one, more than 2^32 times in all. The high
 * byte of a key sorts as the whole does; the low one does not. `source` is the position that sorting puts at j. */
static const char *const formulas =
    "int64_t key(int64_t i) { return i % 1024 < 16 ? (15 - i % 1024) * 0x731 : 0xc8c8; }\n"
    "int64_t high(int64_t i) { return key(i) >> 8; }\n"
    "int64_t tag(int64_t i) { return (uint64_t)i * 0x9e3779b97f4a7c15u >> 56; }\n"
    "int64_t source(int64_t j) {\n"
    "    const int64_t groups = (int64_t)33 << 17, late = j - 16 * groups;\n"
    "    return late < 0 ? j % groups * 1024 + 15 - j / groups : late / 1008 * 1024 + 16 + late % 1008;\n"
    "}\n"
    /* Two rising inputs, with 2^25 and 2^20 of each key. A position in the second counts as negative. */
    "int64_t slow(int64_t i) { return i >> 25; }\n"
    "int64_t fast(int64_t i) { return i >> 20; }\n"
    "int64_t merged_key(int64_t j) { return j / (33 << 20); }\n"
    "int64_t merged_source(int64_t j) {\n"
    "    const int64_t k = merged_key(j), within = j % (33 << 20);\n"
    "    return within < 1 << 25 ? (k << 25) + within : ~((k << 20) + within - (1 << 25));\n"
    "}";

static const wf_iter *apply(const char *name, const wf_iter *in) {
    return wf_map(test_scope(), in, wf_unary(test_scope(), WF_I64, name, WF_I64, formulas));
}

static void check_huge_sort(const wf_type *type, const char *key, bool has_values, const wf_op *less) {
    const wf_iter *keys = stored(type, apply(key, indices(COUNT))), *sources = apply("source", indices(COUNT));
    const wf_iter *values = has_values ? stored(WF_U8, apply("tag", indices(COUNT))) : NULL;
    run_if_it_fits(SORT(.in = keys, .out = keys, .in_values = values, .out_values = values, .less = less));
    check_same(keys, apply(key, sources));
    if (values)
        check_same(values, apply("tag", sources));
}

CASE(a_sort_that_counts_bytes, check_huge_sort(WF_U8, "high", false, NULL))
CASE(a_sort_that_counts_u16, check_huge_sort(WF_U16, "key", false, NULL))
CASE(a_sort_in_radix_passes, check_huge_sort(WF_U16, "key", true, NULL))
CASE(a_sort_by_a_comparator, check_huge_sort(WF_U8, "high", true, shifted_order(WF_KIND_U8, 0).less))

TEST(a_sort_of_pairs_whose_bytes_pass_1_gib) {
    const wf_iter *rising = indices((1 << 28) + 5), *falling = wf_reverse(test_scope(), rising);
    const wf_iter *keys = stored(WF_U32, falling), *values = stored(WF_U64, rising);
    run_if_it_fits(SORT(.in = keys, .out = keys, .in_values = values, .out_values = values));
    check_same(keys, rising);
    check_same(values, falling);
}

TEST(an_arg_sort) {
    wf_scope *s = test_scope();
    const wf_iter *index = card_room(WF_I64, COUNT);
    const wf_iter *keys = wf_map(s, apply("high", indices(COUNT)), wf_builtin_on(s, WF_IDENTITY, WF_U8));
    run_if_it_fits(ARG_SORT(.in = keys, .out_index = index));
    check_same(index, apply("source", indices(COUNT)));
}

static const wf_iter *slowly_rising(void) {
    return stored(WF_U8, apply("slow", indices(COUNT)));
}

TEST(a_merge) {
    wf_scope *s = test_scope();
    const wf_iter *second = indices(COUNT >> 5), *all = indices(COUNT + (COUNT >> 5));
    const wf_iter *keys = card_room(WF_U8, wf_iter_length(all)), *values = card_room(WF_U8, wf_iter_length(all));
    run_if_it_fits(MERGE(.in = slowly_rising(), .other = stored(WF_U8, apply("fast", second)), .out = keys,
                         .in_values = stored(WF_U8, apply("tag", indices(COUNT))),
                         .other_values = stored(WF_U8, apply("tag", wf_map(s, second, wf_builtin(WF_BIT_NOT)))),
                         .out_values = values));
    check_same(keys, apply("merged_key", all));
    check_same(values, apply("tag", apply("merged_source", all)));
}

TEST(bounds_of_and_among) {
    wf_scope *s = test_scope();
    const wf_iter *many = slowly_rising(), *ranks = card_room(WF_U8, COUNT), *few = stored(WF_U8, indices(132));
    const array *ends = output(WF_I64, 132);
    RUN(UPPER_BOUND(.in = few, .sorted = many, .out_index = ends->iter));
    for (int64_t key = 0; key < ends->length; key++)
        CHECK_INT(ITEMS(int64_t, ends)[key], (key + 1) << 25);
    run_if_it_fits(LOWER_BOUND(.in = wf_reverse(s, many), .sorted = few, .out_index = ranks));
    check_same(ranks, wf_reverse(s, many));
}

TEST(a_top_k) {
    const wf_iter *x = slowly_rising();
    CHECK_OK(wf_fill(test_context(),
                     FILL(.out = wf_offset(test_scope(), x, COUNT - 1), .value = CONSTANT(WF_U8, uint8_t, 200))));
    const array *index = output(WF_I64, 3), *out = output(WF_U8, 3);
    RUN(TOP_K(.in = x, .out_index = index->iter, .out = out->iter, .k = 3));
    CHECK_HOLDS(index, VALUES(int64_t, COUNT - 1, 131L << 25, (131L << 25) + 1));
    CHECK_HOLDS(out, VALUES(uint8_t, 200, 131, 131));
}
