/* Lower and upper bound. */
#include "sorts.h"

/* Seeks all the items among a sorted few or many of them, so that some are found and some are not. */
static void check_search(const order *o, const void *items, int64_t count, int64_t held, bool upper) {
    const array *x = input(o->type, items, count), *index = output(WF_I64, count + 1);
    const array *sorted = input(o->type, sorted_items(o, items, held), held);
    wf_bound_args args = {WF_LOWER_BOUND,           .in = x->iter,   .sorted = sorted->iter,
                          .out_index = index->iter, .less = o->less, .descending = o->descending};
    args.algorithm = upper ? WF_ALGORITHM_UPPER_BOUND : WF_ALGORITHM_LOWER_BOUND;
    RUN_ONCE(&args);
    check_holds(HERE, test_format("the bounds among %ld", held), index,
                ranks_among(o, sorted->host, held, items, count, upper), count);
}

static void check_lower(const order *o, const void *items, int64_t count) {
    check_search(o, items, count, random_below(2) ? count : random_below(count + 1) >> random_below(12), false);
}

static void check_upper(const order *o, const void *items, int64_t count) {
    check_search(o, items, count, random_below(2) ? count : random_below(count + 1) >> random_below(12), true);
}

CASE(upper_u32_at_every_count, at_every_count(number_order(WF_KIND_U32), check_upper))
CASE(lower_f32_descending, in_every_distribution(descending(number_order(WF_KIND_F32)), check_lower, SEVERAL_TILES))
EXTRA_CASE(upper_by_a_comparator,
           in_every_distribution(descending(shifted_order(WF_KIND_I64, 50)), check_upper, SEVERAL_TILES / 3))
CARD_CASE(lower_u64_at_every_count, at_every_count(number_order(WF_KIND_U64), check_lower))
CARD_CASE(lower_i8, at_some_counts(number_order(WF_KIND_I8), check_lower, SEVERAL_TILES))
CARD_CASE(upper_c128, at_some_counts(number_order(WF_KIND_C128), check_upper, SEVERAL_TILES))
EXTRA_CASE(lower_structs_of_20_bytes, at_some_counts(struct_of_20_bytes(), check_lower, SEVERAL_TILES / 3))
CARD_CASE(upper_records_of_64_kib, at_some_counts(record_order(WF_MAX_ITEM_BYTES), check_upper, 150))

/* Runs of sought numbers that rise slowly, rise fast, stand still, fall and jump about, from below 0 to past `most`. */
static int32_t *sought_in_runs(int64_t count, int64_t most) {
    int32_t *sought = test_alloc(count * sizeof *sought);
    for (int64_t i = 0, x = 0; i < count;) {
        const int64_t kind = random_below(5), pace = kind == 0 ? 3 : kind == 1 ? most / 300 + 2 : 1;
        x = random_below(2) ? x : random_below(most + 20) - 10;
        for (int64_t left = random_below(1500); left && i < count; left--) {
            x = kind == 4 ? random_below(most + 20) - 10 : kind == 3 ? x - 1 : x + random_below(pace);
            sought[i++] = (int32_t)x;
        }
        x %= most + 20;
    }
    return sought;
}

/* Item i of the sequence is i / 3, so the bounds have a formula. */
static void check_runs(int64_t count, int64_t held, int misalignment) {
    const int mark = test_mark();
    test_note("%ld sought among %ld, which start at item %d", count, held, misalignment);
    int32_t *items = test_alloc((held + misalignment) * sizeof *items);
    for (int64_t i = -misalignment; i < held; i++)
        items[i + misalignment] = (int32_t)(i / 3);
    const int32_t *sought = sought_in_runs(count, held / 3);
    const array *index = output(WF_I64, count);
    RUN_ONCE(LOWER_BOUND(.in = input(WF_I32, sought, count)->iter, .out_index = index->iter,
                         .sorted = slice(input(WF_I32, items, held + misalignment), misalignment, held)));
    int64_t *expected = test_alloc(count * sizeof *expected);
    for (int64_t i = 0; i < count; i++)
        expected[i] = sought[i] < 0 ? 0 : 3L * sought[i] < held ? 3L * sought[i] : held;
    CHECK_HOLDS(index, expected, count);
    test_unwind(mark);
}

TEST(items_that_are_partly_in_order) {
    for (int64_t held = 1; held < 500000; held = 3 * held + random_below(4))
        check_runs(SEVERAL_TILES, held, random_below(3) == 0);
}

/* Enough of both for a GPU to make an index. */
TEST(many_items_among_millions) {
    check_runs(by_device(1 << 18, 1 << 18, 3000001), 4200003, 0);
}

/* A GPU that finds its sample of the items in order makes no index. Some are out of order all the same. */
TEST(nearly_sorted_items_among_computed_ones) {
    const int64_t count = 1 << 18, held = 1 << 22;
    int64_t *sought = test_alloc(count * sizeof *sought);
    for (int64_t i = 0; i < count; i++)
        sought[i] = i % 4096 == 77 ? random_below(held) : 15 * i;
    const array *cells = updated(WF_I64, NULL, count + 1);
    RUN_ONCE(
        LOWER_BOUND(.in = input(WF_I64, sought, count)->iter, .sorted = indices(held), .out_index = ledger(cells)));
    check_ledger(cells, sought, count);
}

TEST(among_no_items_and_among_equal_ones) {
    const array *x = input(WF_U32, VALUES(uint32_t, 0, 1, 2, 5, UINT32_MAX)), *index = output(WF_I64, 5);
    RUN(UPPER_BOUND(.in = x->iter, .sorted = slice(x, 0, 0), .out_index = index->iter));
    CHECK_HOLDS(index, VALUES(int64_t, 0, 0, 0, 0, 0));
    RUN(UPPER_BOUND(.in = x->iter, .sorted = input(WF_U32, VALUES(uint32_t, 1, 2, 2, 2, 7))->iter,
                    .out_index = index->iter));
    CHECK_HOLDS(index, VALUES(int64_t, 0, 1, 4, 4, 5));
}

TEST(reals_are_sought_among_integers) {
    skip_on_standin();
    const array *index = output(WF_U8, 4);
    RUN(LOWER_BOUND(.in = input(WF_F32, VALUES(float, 2.5F, 2, -0.5F, 1e30F))->iter, .sorted = indices(255),
                    .out_index = index->iter, .less = wf_builtin_on(test_scope(), WF_LESS, WF_F64)));
    CHECK_HOLDS(index, VALUES(uint8_t, 3, 2, 0, 255));
}

TEST(strided_arrays_with_counts_in_device_memory) {
    wf_scope *s = test_scope();
    const int64_t length = SEVERAL_TILES, counts[][2] = {{0, 5}, {900, 0}, {length, length / 5}, {length / 2, length}};
    const array *x = input(WF_U32, counted_words(2 * length), 2 * length);
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const int mark = test_mark();
        const int64_t count = counts[i][0], held = counts[i][1];
        test_note("%ld sought among %ld", count, held);
        const array *index = output(WF_I64, length);
        RUN_ONCE(UPPER_BOUND(.in = first_of(wf_reverse(s, slice(x, 1, length)), count),
                             .sorted = first_of(wf_strided(s, x->data, WF_U32, length, 8), held),
                             .out_index = index->iter));
        int64_t *expected = test_alloc(count * sizeof *expected);
        for (int64_t j = 0; j < count; j++)
            expected[j] = (length - j) / 2 < held ? (length - j) / 2 + 1 : held;
        CHECK_HOLDS(index, expected, count);
        test_unwind(mark);
    }
}

/* The sequence is computed, so it costs no memory. */
TEST(positions_past_32_bits_are_written_once) {
    const int64_t sought[] = {(1L << 40) + 7, -5, 1L << 32, INT64_MAX};
    const array *cells = updated(WF_I64, NULL, 5);
    RUN(LOWER_BOUND(.in = input(WF_I64, sought, 4)->iter, .sorted = indices(1L << 41), .out_index = ledger(cells)));
    check_ledger(cells, VALUES(int64_t, (1L << 40) + 7, 0, 1L << 32, 1L << 41));
}

TEST(a_comparator_sees_no_padding_and_a_broken_one_stays_in_range) {
    const order o = number_order(WF_KIND_U32);
    const int64_t count = 3001, held = 1025;
    const array *x = input(WF_U32, marked_words(count), count), *index = output(WF_I64, count);
    const array *sorted = input(WF_U32, sorted_items(&o, x->host, held), held), *strays = updated(WF_U32, NULL, 1);
    wf_bound_args args = {WF_LOWER_BOUND, .in = x->iter, .sorted = sorted->iter, .out_index = index->iter,
                          .less = watchful_comparator(strays)};
    RUN(&args);
    CHECK_HOLDS(index, ranks_among(&o, sorted->host, held, x->host, count, false), count);
    CHECK_HOLDS(strays, VALUES(uint32_t, 0));
    for (int which = 0; which < BROKEN_COMPARATORS; which++) {
        args.less = broken_comparator(which);
        RUN_ONCE(&args);
        for (int64_t i = 0; i < count; i++)
            CHECK(ITEMS(int64_t, index)[i] >= 0 && ITEMS(int64_t, index)[i] <= held);
    }
}
