/* The set operations. The reference counts: the r-th repeat of a key is paired if the other input has more than r. */
#include "sorts.h"

enum { OPERATIONS = 4 };

static wf_algorithm operation(int which) {
    return (wf_algorithm[]){WF_ALGORITHM_SET_UNION, WF_ALGORITHM_SET_INTERSECTION, WF_ALGORITHM_SET_DIFFERENCE,
                            WF_ALGORITHM_SET_SYMMETRIC_DIFFERENCE}[which];
}

/* The positions of the results in `both`, which has the first input up to `split` and then the other. Where items with
 * one key stay from both inputs, the other's are its last, so a stable sort has the results in order. */
static int64_t *kept_positions(const order *o, const char *both, int64_t split, int64_t count, wf_algorithm algorithm,
                               int64_t *results) {
    const char *inputs[] = {both, both + split * o->item_bytes};
    const int64_t lengths[] = {split, count - split};
    bool *stays = test_alloc(count);
    for (int own = 0; own < 2; own++) {
        const char *items = inputs[own], *rest = inputs[!own];
        const int64_t *first = ranks_among(o, items, lengths[own], items, lengths[own], false);
        const int64_t *low = ranks_among(o, rest, lengths[!own], items, lengths[own], false);
        const int64_t *high = ranks_among(o, rest, lengths[!own], items, lengths[own], true);
        for (int64_t i = 0; i < lengths[own]; i++) {
            const bool is_paired = i - first[i] < high[i] - low[i];
            stays[own * split + i] = algorithm == WF_ALGORITHM_SET_UNION          ? !own || !is_paired
                                     : algorithm == WF_ALGORITHM_SET_INTERSECTION ? !own && is_paired
                                     : algorithm == WF_ALGORITHM_SET_DIFFERENCE   ? !own && !is_paired
                                                                                  : !is_paired;
        }
    }
    int64_t *positions = sorted_positions(o, both, count);
    *results = 0;
    for (int64_t j = 0; j < count; j++)
        if (stays[positions[j]])
            positions[(*results)++] = positions[j];
    return positions;
}

/* The second input repeats some items of the first, so that there are pairs in any distribution. */
static char *sorted_inputs(const order *o, const char *items, int64_t split, int64_t count) {
    const size_t size = o->item_bytes;
    char *both = test_alloc(count * size);
    memcpy(both, items, count * size);
    for (int64_t i = split; split && i < count; i += 1 + random_below(3))
        memcpy(both + i * size, items + random_below(split) * size, size);
    memcpy(both, sorted_items(o, both, split), split * size);
    memcpy(both + split * size, sorted_items(o, both + split * size, count - split), (count - split) * size);
    return both;
}

static void check_split(const order *o, const void *items, int64_t count, int64_t split, wf_algorithm algorithm) {
    const int mark = test_mark();
    const array *x = input(o->type, sorted_inputs(o, items, split, count), count), *out = output_for(o, count);
    const array *values = o->value ? random_input(o->value, count) : NULL, *tally = output(WF_I64, 1);
    const array *out_values = values ? output(o->value, count + 1) : NULL;
    wf_set_args args = {WF_SET_UNION,     .in = slice(x, 0, split), .other = slice(x, split, count - split),
                        .out = out->iter, .out_count = tally->iter, ORDERED_BY(o)};
    args.algorithm = algorithm;
    if (values) {
        args.in_values = slice(values, 0, split);
        args.other_values = slice(values, split, count - split);
        args.out_values = out_values->iter;
    }
    RUN_ONCE(&args);
    int64_t results;
    const int64_t *positions = kept_positions(o, x->host, split, count, algorithm, &results);
    check_holds(HERE, test_format("operation %d on the first %ld and the rest", algorithm, split), out,
                gathered(x->host, o->item_bytes, positions, results), results);
    CHECK_HOLDS(tally, &results, 1);
    if (values)
        CHECK_HOLDS(out_values, gathered(values->host, values->item_bytes, positions, results), results);
    test_unwind(mark);
}

static void check_union(const order *o, const void *items, int64_t count) {
    check_split(o, items, count, random_below(count + 1), WF_ALGORITHM_SET_UNION);
}

static void check_intersection(const order *o, const void *items, int64_t count) {
    check_split(o, items, count, random_below(count + 1), WF_ALGORITHM_SET_INTERSECTION);
}

static void check_each_operation(const order *o, const void *items, int64_t count) {
    for (int which = 0; which < OPERATIONS; which++)
        check_split(o, items, count, random_below(2) ? count / 2 : random_below(count + 1), operation(which));
}

static void check_uneven(const order *o, const void *items, int64_t count) {
    const int64_t splits[] = {0, 1, count - 3, count};
    for (int i = 0; i < COUNT_OF(splits); i++)
        check_split(o, items, count, splits[i], WF_ALGORITHM_SET_SYMMETRIC_DIFFERENCE);
}

static order pairs(void) {
    return with_values(descending(shifted_order(WF_KIND_I32, 20)), WF_U16);
}

#define SET_TILES by_device(20011, 70001, 300007)

CASE(u32_at_every_count, at_every_count(number_order(WF_KIND_U32), check_union))
CASE(pairs_in_every_distribution, in_every_distribution(pairs(), check_each_operation, SET_TILES))
CASE(uneven_pairs, in_every_distribution(pairs(), check_uneven, SET_TILES / 2))
CASE(records_of_64_bytes_with_3, at_some_counts(with_values(record_order(64), blob(3)), check_union, SET_TILES / 5))
EXTRA_CASE(f64_descending, at_some_counts(descending(number_order(WF_KIND_F64)), check_intersection, SET_TILES))
EXTRA_CASE(a_key_in_16_bytes_with_4,
           at_some_counts(with_values(keyed_record_order(16), WF_U32), check_union, SET_TILES))
CARD_CASE(millions_of_pairs, at_millions(radix_pairs(), check_each_operation))
CARD_CASE(i8, at_some_counts(number_order(WF_KIND_I8), check_each_operation, SET_TILES))
CARD_CASE(c64_with_16_bytes, at_some_counts(with_values(number_order(WF_KIND_C64), WF_U128), check_union, SET_TILES))
CARD_CASE(a_struct_of_20_bytes, at_some_counts(struct_of_20_bytes(), check_intersection, SET_TILES))
CARD_CASE(u32_with_64_kib,
          at_some_counts(with_values(number_order(WF_KIND_U32), blob(WF_MAX_ITEM_BYTES)), check_union, 150))
CARD_CASE(records_of_64_kib, at_some_counts(record_order(WF_MAX_ITEM_BYTES), check_union, 150))

/* The keys are the top 12 bits, in falling order. */
TEST(which_repeats_stay) {
    static const char *const expected[OPERATIONS] = {"abcdzeY", "abd", "ce", "czeY"};
    const array *in = input(WF_I32, VALUES(int32_t, 3 << 20, 3 << 20, 3 << 20, 2 << 20, 1 << 20));
    const array *other = input(WF_I32, VALUES(int32_t, 3 << 20, 3 << 20, 2 << 20, 2 << 20, 0));
    for (int which = 0; which < OPERATIONS; which++) {
        const array *names = output(WF_U16, 8), *tally = output(WF_I64, 1);
        wf_set_args args = {WF_SET_UNION,
                            .in = in->iter,
                            .other = other->iter,
                            .out = output(WF_I32, 8)->iter,
                            .out_count = tally->iter,
                            .out_values = names->iter,
                            .less = pairs().less,
                            .descending = 1,
                            .in_values = input(WF_U16, VALUES(uint16_t, 'a', 'b', 'c', 'd', 'e'))->iter,
                            .other_values = input(WF_U16, VALUES(uint16_t, 'w', 'x', 'y', 'z', 'Y'))->iter};
        args.algorithm = operation(which);
        RUN(&args);
        uint16_t letters[8];
        const int64_t results = (int64_t)strlen(expected[which]);
        for (int i = 0; i < results; i++)
            letters[i] = (uint16_t)expected[which][i];
        CHECK_HOLDS(names, letters, results);
        CHECK_HOLDS(tally, &results, 1);
    }
}

TEST(strided_inputs_with_counts_in_device_memory) {
    const order o = number_order(WF_KIND_U32);
    const int64_t half = SET_TILES, counts[][2] = {{0, 0}, {0, 700}, {half / 2, 1}, {half, half / 3}};
    const array *x = input(WF_U32, counted_words(2 * half), 2 * half);
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const int mark = test_mark();
        const int64_t evens = counts[i][0], total = evens + counts[i][1];
        test_note("%ld and %ld items", evens, total - evens);
        const array *out = output(WF_U32, 2 * half), *tally = output(WF_I64, 1);
        RUN_ONCE(SET_UNION(.in = first_of(wf_strided(test_scope(), x->data, WF_U32, half, 8), evens),
                           .other = first_of(slice(x, 1, half), total - evens), .out = out->iter,
                           .out_count = tally->iter));
        uint32_t *both = test_alloc(total * sizeof *both);
        for (int64_t j = 0; j < total; j++)
            both[j] = j < evens ? 2 * j : 1 + j - evens;
        int64_t results;
        const int64_t *positions = kept_positions(&o, (char *)both, evens, total, WF_ALGORITHM_SET_UNION, &results);
        CHECK_HOLDS(out, gathered(both, sizeof *both, positions, results), results);
        CHECK_HOLDS(tally, &results, 1);
        test_unwind(mark);
    }
}

/* The inputs are computed, the keys are dropped, and the second input has no values. */
TEST(values_alone_are_written_once_and_never_read) {
    const int64_t count = SET_TILES, results = (count + 2) / 3;
    const array *cells = updated(WF_I64, NULL, results + 1), *tally = output(WF_I32, 1);
    const wf_iter *threes = wf_take(test_scope(), wf_counting(test_scope(), WF_I64, NULL, &(int64_t){3}), count);
    RUN(SET_INTERSECTION(.in = indices(count), .other = threes, .in_values = indices(count),
                         .out_values = ledger(cells), .out_count = tally->iter));
    int64_t *positions = test_alloc(results * sizeof *positions);
    for (int64_t j = 0; j < results; j++)
        positions[j] = 3 * j;
    check_ledger(cells, positions, results);
    CHECK_HOLDS(tally, VALUES(int32_t, (int32_t)results));
}

TEST(a_short_output_is_a_fault_unless_it_truncates) {
    const int64_t count = SET_TILES, room = count / 2;
    const array *x = input(WF_U32, counted_words(count), count), *out = output(WF_U32, room + 1),
                *tally = output(WF_I64, 1);
    wf_set_args args = {WF_SET_UNION, .in = x->iter, .other = x->iter, .out = slice(out, 0, room),
                        .out_count = tally->iter};
    CHECK_FAULT(&args, WF_FAULT_NO_ROOM, "too short");
    args.truncate = 1;
    RUN(&args);
    CHECK_HOLDS(out, x->host, room);
    CHECK_HOLDS(tally, &count, 1);
}

TEST(inputs_in_no_order_are_a_fault_and_stay_in_bounds) {
    const int64_t counts[] = {40, 1000, SET_TILES};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const int64_t count = counts[i], split = count / 3;
        const array *x = random_input(WF_U32, count), *tally = output(WF_I64, 1);
        CHECK_FAULT(SET_UNION(.in = slice(x, 0, split), .other = slice(x, split, count - split),
                              .out = output(WF_U32, count)->iter, .out_count = tally->iter),
                    WF_FAULT_UNSORTED, "is not sorted");
        CHECK(ITEMS(int64_t, tally)[0] >= 0 && ITEMS(int64_t, tally)[0] <= count);
    }
}

/* Whether such a comparator finds the inputs unsorted is its own affair. */
TEST(a_broken_comparator_stays_in_bounds) {
    const int64_t count = SET_TILES, split = count / 3;
    const array *x = random_input(WF_U32, count), *out = output(WF_U32, count), *tally = output(WF_I64, 1);
    for (int which = 0; which < BROKEN_COMPARATORS; which++) {
        const wf_set_args args = {
            WF_SET_INTERSECTION, .in = slice(x, 0, split), .other = slice(x, split, count - split),
            .out = out->iter,    .out_count = tally->iter, .less = broken_comparator(which)};
        const wf_status status = wf_run(test_context(), &args), waited = wf_wait(test_context(), NULL);
        CHECK((status == WF_OK || status == WF_ERROR_DATA) && (waited == WF_OK || waited == WF_ERROR_DATA));
        fetch_outputs();
        CHECK(ITEMS(int64_t, tally)[0] >= 0 && ITEMS(int64_t, tally)[0] <= split);
    }
}

TEST(a_comparator_never_sees_padding) {
    order o = number_order(WF_KIND_U32);
    const array *strays = updated(WF_U32, NULL, 1);
    o.less = watchful_comparator(strays);
    for (int64_t count = 1; count < SET_TILES; count = 3 * count + random_below(3))
        check_union(&o, marked_words(count), count);
    CHECK_HOLDS(strays, VALUES(uint32_t, 0));
}

TEST(refusals) {
    const wf_iter *x = imaginary(1, WF_U32, 300), *out = imaginary(2, WF_U32, 600), *tally = imaginary(3, WF_I64, 1);
    CHECK_REFUSED(SET_UNION(.in = x, .other = x, .out = out), "'out_count'");
    CHECK_REFUSED(SET_UNION(.in = x, .other = x, .out_count = tally), "'out'");
    CHECK_REFUSED(SET_UNION(.in = x, .other = imaginary(4, WF_F32, 9), .out = out, .out_count = tally),
                  "'other' gives f32");
    CHECK_REFUSED(SET_UNION(.in = x, .other = x, .in_values = x, .out_values = out, .out_count = tally),
                  "'other_values' is NULL");
    CHECK_REFUSED(SET_INTERSECTION(.in = x, .other = x, .other_values = x, .out = out, .out_count = tally),
                  "'in_values' is NULL");
    CHECK_FAILS(wf_check_args(SET_UNION(.in = x, .other = x, .out = x, .out_count = tally)), WF_ERROR_ARGUMENT,
                "overlaps");
    CHECK_FAILS(wf_check_args(SET_UNION(.in = x, .other = x, .out = out, .out_count = imaginary(3, WF_U8, 1))),
                WF_ERROR_ARGUMENT, "cannot hold 600");
}
