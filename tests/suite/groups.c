/* wf_group_reduce and wf_distinct. Keys are drawn as ranks in an ascending list, so the reference needs no order. */
#include "folds.h"
#include "marked_items.h"

#define GROUP_REDUCE(...) (&(wf_group_reduce_args){WF_GROUP_REDUCE, __VA_ARGS__})
#define DISTINCT(...) (&(wf_distinct_args){WF_DISTINCT, __VA_ARGS__})

/* Both devices number the keys of an input that may be this long. */
enum { LONG_INPUT = 1 << 22 };

/* ---- Keys ---- */

/* Writes a key that ascends with `rank`. Equal keys may differ in their bits, as `i` says. */
typedef void key_writer(void *key, int64_t rank, int64_t i);

static void write_near(void *key, int64_t rank, int64_t i) {
    (void)i;
    *(int64_t *)key = 3 * rank - 100;
}

/* From the least i64 to the greatest, whose image is the mark of an empty bucket. */
static void write_spread(void *key, int64_t rank, int64_t i) {
    (void)i;
    *(int64_t *)key = rank == 0 ? INT64_MIN : rank == 1 << 20 ? INT64_MAX : (rank - 500) * 4398046511093;
}

/* Even a large sample is unlikely to meet the last rank, which `draw` gives to one item. */
static void write_with_stray(void *key, int64_t rank, int64_t i) {
    write_near(key, rank == 1 << 20 ? 50000 : rank, i);
}

static void write_byte(void *key, int64_t rank, int64_t i) {
    (void)i;
    *(int8_t *)key = (int8_t)(rank - 128);
}

static void write_short(void *key, int64_t rank, int64_t i) {
    (void)i;
    *(int16_t *)key = (int16_t)(rank - 32768);
}

static void write_real(void *key, int64_t rank, int64_t i) {
    const double sign = i % 3 ? 1 : -1;
    *(double *)key = rank == 5 ? sign * 0 : rank == 1 << 20 ? copysign(NAN, sign) : (double)(rank - 5) / 3;
}

static void write_complex(void *key, int64_t rank, int64_t i) {
    float *parts = key;
    parts[0] = (float)(rank >> 2);
    parts[1] = (float)(rank & 3);
    if (rank == 1 << 20) {
        parts[i % 2] = NAN;
        parts[1 - i % 2] = (float)(i % 7);
    }
}

static void write_near_pair(void *key, int64_t rank, int64_t i) {
    (void)i;
    ((int64_t *)key)[0] = rank / 7 - 3;
    ((int64_t *)key)[1] = rank % 7 * 2 + INT64_MIN;
}

static void write_spread_pair(void *key, int64_t rank, int64_t i) {
    write_near_pair(key, rank, i);
    ((int64_t *)key)[0] *= 1000000007;
}

static void write_huge_pair(void *key, int64_t rank, int64_t i) {
    write_spread(key, rank / 7, i);
    write_spread((int64_t *)key + 1, rank % 7, i);
}

static const wf_type *pair(void) {
    return STRUCT("pair", {"first", WF_I64, 0}, {"rest", WF_I64, 1});
}

typedef struct drawing {
    const wf_type *type;
    key_writer *write;
    int64_t count, ranks;
    bool has_last; /* the greatest rank is written as 2^20 */
    bool is_last_rare;
    int64_t capacity; /* if not 0, the count is in device memory */
} drawing;

typedef struct drawn {
    const wf_iter *keys;
    const char *bytes;
    size_t key_bytes;
    int64_t *ranks, capacity;
} drawn;

static const wf_iter *padded_input(const wf_type *type, const void *items, int64_t count, int64_t capacity) {
    char *padded = test_alloc((size_t)capacity * wf_type_size(type));
    memcpy(padded, items, (size_t)count * wf_type_size(type));
    return input(type, padded, capacity)->iter;
}

static drawn draw(drawing how) {
    const size_t key_bytes = wf_type_size(how.type);
    char *bytes = test_alloc((size_t)how.count * key_bytes);
    int64_t *ranks = test_alloc((size_t)how.count * sizeof *ranks);
    for (int64_t i = 0; i < how.count; i++) {
        ranks[i] = i && random_below(4) == 0 ? ranks[i - 1] : random_below(how.ranks - how.is_last_rare);
        if (how.is_last_rare && i == how.count - 1)
            ranks[i] = how.ranks - 1;
        how.write(bytes + i * key_bytes, how.has_last && ranks[i] == how.ranks - 1 ? 1 << 20 : ranks[i], i);
    }
    const int64_t capacity = how.capacity ? how.capacity : how.count;
    const wf_iter *keys = padded_input(how.type, bytes, how.count, capacity);
    return (drawn){how.capacity ? first_of(keys, how.count) : keys, bytes, key_bytes, ranks, capacity};
}

/* ---- The reference ---- */

typedef struct groups {
    int64_t count;
    int64_t *firsts, *lengths, *inverse;
    char *keys;
} groups;

/* `passes` may be NULL. The inverse of an item that fails is -1. */
static groups groups_of(drawing how, drawn all, const bool *passes) {
    int64_t *numbers = test_alloc((size_t)how.ranks * sizeof *numbers);
    for (int64_t i = 0; i < how.count; i++)
        numbers[all.ranks[i]] |= !passes || passes[i];
    groups found = {0};
    for (int64_t rank = 0; rank < how.ranks; rank++)
        numbers[rank] = numbers[rank] ? found.count++ : -1;
    found.firsts = test_alloc((size_t)found.count * sizeof(int64_t));
    found.lengths = test_alloc((size_t)found.count * sizeof(int64_t));
    found.inverse = test_alloc((size_t)how.count * sizeof(int64_t));
    found.keys = test_alloc((size_t)found.count * all.key_bytes);
    for (int64_t i = 0; i < how.count; i++) {
        const int64_t group = found.inverse[i] = !passes || passes[i] ? numbers[all.ranks[i]] : -1;
        if (group >= 0 && !found.lengths[group]++) {
            found.firsts[group] = i;
            memcpy(found.keys + group * all.key_bytes, all.bytes + i * all.key_bytes, all.key_bytes);
        }
    }
    return found;
}

/* ---- Checks. They make single calls, since a plan compiles every route. ---- */

static void run_call(const void *args) {
    check_outcome(HERE, "one call", wf_run(test_context(), args));
    fetch_outputs();
}

static void check_distinct(drawing how) {
    const drawn all = draw(how);
    const groups expected = groups_of(how, all, NULL);
    const array *keys = output(how.type, expected.count + 1), *firsts = output(WF_I64, expected.count);
    const array *lengths = output(WF_I64, expected.count + 2), *inverse = output(WF_I64, all.capacity);
    const array *count = output(WF_I64, 1);
    run_call(DISTINCT(.in = all.keys, .out = keys->iter, .out_index = firsts->iter, .out_inverse = inverse->iter,
                      .out_lengths = lengths->iter, .out_count = count->iter));
    CHECK_HOLDS(count, &expected.count, 1);
    CHECK_HOLDS(keys, expected.keys, expected.count);
    CHECK_HOLDS(firsts, expected.firsts, expected.count);
    CHECK_HOLDS(lengths, expected.lengths, expected.count);
    CHECK_HOLDS(inverse, expected.inverse, how.count);
}

typedef struct dropping {
    bool by_flags;
    int64_t least_rank, greatest_rank; /* a range, unless both are 0 */
} dropping;

static const wf_iter *key_of_rank(drawing how, int64_t rank) {
    int64_t key[2];
    how.write(key, rank, 0);
    return wf_constant(test_scope(), how.type, key);
}

/* The operator does not commute. */
static void check_reduce(drawing how, dropping drops) {
    const drawn all = draw(how);
    const bool has_range = drops.least_rank || drops.greatest_rank, *flags = marks_in(HALF_MARKED, how.count);
    bool *passes = test_alloc((size_t)how.count);
    for (int64_t i = 0; i < how.count; i++)
        passes[i] = (!drops.by_flags || flags[i]) &&
                    (!has_range || (all.ranks[i] >= drops.least_rank && all.ranks[i] <= drops.greatest_rank));
    const groups expected = groups_of(how, all, passes);
    const fold f = packed_affine_fold(WF_U64);
    const uint64_t *items = fold_items(&f, how.count + 1), *init = items + how.count;
    uint64_t *totals = test_alloc((size_t)expected.count * sizeof *totals);
    for (int64_t group = 0; group < expected.count; group++)
        totals[group] = *init;
    for (int64_t i = 0; i < how.count; i++)
        if (passes[i])
            f.combine(&f, (char *)&totals[expected.inverse[i]], (const char *)&items[i]);

    const array *keys = output(how.type, expected.count), *out = output(WF_U64, expected.count + 1);
    const array *count = output(WF_I64, 1);
    run_call(GROUP_REDUCE(.keys = all.keys, .in = padded_input(WF_U64, items, how.count, all.capacity), .op = f.op,
                          .init = wf_constant(test_scope(), WF_U64, init), .out_keys = keys->iter, .out = out->iter,
                          .flags = drops.by_flags ? padded_input(WF_BOOL, flags, how.count, all.capacity) : NULL,
                          .least_key = has_range ? key_of_rank(how, drops.least_rank) : NULL,
                          .greatest_key = has_range ? key_of_rank(how, drops.greatest_rank) : NULL,
                          .out_count = count->iter));
    CHECK_HOLDS(count, &expected.count, 1);
    CHECK_HOLDS(keys, expected.keys, expected.count);
    CHECK_HOLDS(out, totals, expected.count);
}

static void check_both(drawing how) {
    check_distinct(how);
    check_reduce(how, (dropping){0});
}

/* Short and then long, for the same keys. */
static void check_every_length(drawing how) {
    how.count = 5003;
    check_both(how);
    how.capacity = LONG_INPUT;
    check_both(how);
}

/* ---- Tests ---- */

TEST(short_inputs) {
    skip_on_standin();
    const int64_t counts[] = {0, 1, 2, 1000, 20011};
    for (int c = 0; c < COUNT_OF(counts); c++)
        check_both((drawing){WF_I64, write_spread, counts[c], counts[c] / 10 + 1, .has_last = true});
}

TEST(a_long_input_of_near_keys_or_spread_ones) {
    skip_on_standin();
    check_reduce((drawing){WF_I64, write_near, 3001, 300, .capacity = LONG_INPUT}, (dropping){0});
    check_reduce((drawing){WF_I64, write_spread, 3001, 300, .has_last = true, .capacity = LONG_INPUT}, (dropping){0});
    check_reduce((drawing){WF_I64, write_spread, 0, 1, .capacity = LONG_INPUT}, (dropping){0});
}

CARD_CASE(near_keys, check_every_length((drawing){WF_I64, write_near, .ranks = 3000}))
CARD_CASE(spread_keys, check_every_length((drawing){WF_I64, write_spread, .ranks = 900, .has_last = true}))
CARD_CASE(few_spread_keys, check_every_length((drawing){WF_I64, write_spread, .ranks = 64, .has_last = true}))
CARD_CASE(bytes, check_both((drawing){WF_I8, write_byte, 700, .ranks = 256}),
          check_both((drawing){WF_I8, write_byte, 0, .ranks = 1}))
CARD_CASE(keys_of_two_bytes, check_every_length((drawing){WF_I16, write_short, .ranks = 65536}))
CARD_CASE(reals, check_every_length((drawing){WF_F64, write_real, .ranks = 40, .has_last = true}))
CARD_CASE(complex_keys, check_every_length((drawing){WF_C64, write_complex, .ranks = 40, .has_last = true}))

TEST(pairs) {
    skip_without_real_card();
    check_every_length((drawing){pair(), write_near_pair, .ranks = 500});
    check_every_length((drawing){pair(), write_spread_pair, .ranks = 500});
    check_every_length((drawing){pair(), write_huge_pair, .ranks = 500});
}

TEST(dropped_items) {
    skip_without_real_card();
    const dropping ways[] = {{true, 0, 0}, {true, 10, 500}, {true, 10, 1 << 20}, {true, 11, 10}};
    for (int w = 0; w < COUNT_OF(ways); w++) {
        check_reduce((drawing){WF_I64, write_near, 2003, .ranks = 1000}, ways[w]);
        check_reduce((drawing){WF_I64, write_near, 2003, 1000, .capacity = LONG_INPUT}, ways[w]);
        check_reduce((drawing){WF_I64, write_spread, 2003, 1000, .capacity = LONG_INPUT}, ways[w]);
    }
}

/* The last are too many for the hash table. */
TEST(millions) {
    skip_without_real_card();
    skip_on_standin();
    const int64_t ranks[] = {1, 10, 10007, 200003, 1 << 20};
    for (int r = 0; r < COUNT_OF(ranks); r++) {
        check_both((drawing){WF_I64, write_near, LONG_INPUT + 77, .ranks = ranks[r]});
        check_both((drawing){WF_I64, write_spread, LONG_INPUT + 77, ranks[r], .has_last = true});
    }
}

TEST(one_key_is_missing_from_a_sample) {
    skip_without_real_card();
    drawing how = {WF_I64,
                   write_with_stray,
                   by_device(300007, LONG_INPUT, LONG_INPUT),
                   100,
                   .has_last = true,
                   .is_last_rare = true,
                   .capacity = LONG_INPUT};
    check_both(how);
    how.write = write_spread;
    how.ranks = 10;
    check_both(how);
}

TEST(a_condition_on_the_values_and_a_range_for_each_member) {
    skip_without_real_card();
    const wf_iter *keys = ZIP(input(WF_I16, VALUES(int16_t, 7, -3, 7, 7, 9, -3))->iter,
                              input(WF_BOOL, VALUES(bool, true, true, false, true, true, false))->iter);
    const array *shops = output(WF_I16, 4), *flags = output(WF_BOOL, 4), *out = output(WF_I64, 4);
    const array *lengths = output(WF_U8, 4), *count = output(WF_I32, 1);
    run_call(GROUP_REDUCE(.keys = keys, .in = input(WF_U8, VALUES(uint8_t, 200, 1, 2, 100, 4, 0))->iter, .op = PLUS,
                          .cond = wf_builtin(WF_IDENTITY), .out_keys = ZIP(shops->iter, flags->iter), .out = out->iter,
                          .least_key = ZIP(CONSTANT(WF_I16, int16_t, -3), CONSTANT(WF_BOOL, bool, false)),
                          .greatest_key = ZIP(CONSTANT(WF_I16, int16_t, 8), CONSTANT(WF_BOOL, bool, true)),
                          .out_lengths = lengths->iter, .out_count = count->iter));
    CHECK_HOLDS(count, VALUES(int32_t, 3));
    CHECK_HOLDS(shops, VALUES(int16_t, -3, 7, 7));
    CHECK_HOLDS(flags, VALUES(bool, true, false, true));
    CHECK_HOLDS(out, VALUES(int64_t, 1, 2, 300));
    CHECK_HOLDS(lengths, VALUES(uint8_t, 1, 1, 2));
}

TEST(an_output_that_is_too_short) {
    skip_without_real_card();
    for (int64_t capacity = 0; capacity <= LONG_INPUT; capacity += LONG_INPUT) {
        const drawing how = {WF_I64, write_near, 500, 20, .capacity = capacity};
        const drawn all = draw(how);
        const groups expected = groups_of(how, all, NULL);
        const array *keys = output(WF_I64, 5), *count = output(WF_I64, 1);
        CHECK_FAULT(DISTINCT(.in = all.keys, .out = keys->iter, .out_count = count->iter), WF_FAULT_NO_ROOM, "short");
        run_call(DISTINCT(.in = all.keys, .out = keys->iter, .out_count = count->iter, .truncate = true));
        CHECK_HOLDS(count, &expected.count, 1);
        CHECK_HOLDS(keys, expected.keys, 5);
    }
}

/* `*keys` and `*values`, which may be NULL, are fields of `args`. */
static void check_scratch(const void *args, const wf_iter **keys, const wf_iter **values, const wf_iter **inverse) {
    const wf_plan *plan = plan_for(args);
    const wf_type *key = wf_iter_type(*keys), *value = values ? wf_iter_type(*values) : NULL;
    const size_t item_bytes = wf_type_size(key) + (value ? wf_type_size(value) : 0);
    size_t before = 0;
    for (int bits = 10; bits < 32; bits++) {
        for (int64_t count = (1L << bits) - 1; count <= 1L << bits; count++) {
            *keys = imaginary(1, key, count);
            if (values)
                *values = imaginary(2, value, count);
            if (inverse)
                *inverse = imaginary(3, WF_I64, count);
            const size_t bytes = scratch_bytes(plan, args);
            test_note("%ld items of %zu bytes take %zu, after %zu", count, item_bytes, bytes, before);
            CHECK(bytes >= before);
            /* The table is half a copy. The stand-in has too little shared memory for such a bound. */
            CHECK(test_device_is("standin") || bytes <= 3 * item_bytes * (size_t)count + (128 << 20));
            before = bytes;
        }
    }
}

TEST(scratch) {
    skip_without_real_card();
    const wf_iter *nowhere = wf_discard(test_scope());
    const wf_type *const keys[] = {WF_I64, WF_I32, WF_I16};
    for (int k = 0; k < COUNT_OF(keys); k++) {
        wf_group_reduce_args sums = {WF_GROUP_REDUCE, .keys = no_items(keys[k]), .in = no_items(WF_F32), .op = PLUS,
                                     .out = nowhere,  .out_count = nowhere};
        check_scratch(&sums, &sums.keys, &sums.in, NULL);
        wf_distinct_args counts = {WF_DISTINCT, .in = no_items(keys[k]), .out_lengths = nowhere, .out_count = nowhere};
        check_scratch(&counts, &counts.in, NULL, NULL);
    }
    wf_distinct_args all = {WF_DISTINCT, .in = no_items(WF_I64), .out_inverse = no_items(WF_I64),
                            .out_lengths = nowhere, .out_count = nowhere};
    check_scratch(&all, &all.in, NULL, &all.out_inverse);
}

TEST(refusals) {
    const wf_iter *keys = updated(WF_I32, NULL, 300)->iter, *reals = updated(WF_F32, NULL, 300)->iter;
    const wf_iter *count = output(WF_I64, 1)->iter, *bytes = output(WF_U8, 300)->iter;
    const wf_iter *one = CONSTANT(WF_I32, int32_t, 1), *pointers = no_items(wf_pointer(test_scope(), WF_U8));
    CHECK_REFUSED(GROUP_REDUCE(.keys = keys, .in = reals, .out = bytes, .out_count = count), "'op' is NULL");
    CHECK_REFUSED(GROUP_REDUCE(.keys = keys, .init = one, .out_count = count), "there are no values");
    CHECK_REFUSED(GROUP_REDUCE(.keys = keys, .cond = times_ten(), .out_count = count), "no values to test");
    CHECK_REFUSED(GROUP_REDUCE(.keys = keys, .out_keys = bytes, .out_count = count), "'out_keys' stores u8");
    CHECK_REFUSED(GROUP_REDUCE(.keys = keys, .least_key = one, .out_count = count), "'greatest_key' is NULL");
    CHECK_REFUSED(GROUP_REDUCE(.keys = keys, .least_key = one, .greatest_key = keys, .out_count = count), "constant");
    CHECK_REFUSED(GROUP_REDUCE(.keys = reals, .least_key = one, .greatest_key = one, .out_count = count), "integers");
    CHECK_REFUSED(DISTINCT(.in = pointers, .out_count = count), "no built-in order");
    CHECK_CALL_REFUSED(DISTINCT(.in = keys, .out_inverse = bytes, .out_count = count), "cannot hold 299");
    CHECK_CALL_REFUSED(DISTINCT(.in = keys, .out_inverse = count, .out_count = count), "'out_inverse' has length 1");
    CHECK_CALL_REFUSED(DISTINCT(.in = keys, .out = keys, .out_count = count), "overlaps");
}
