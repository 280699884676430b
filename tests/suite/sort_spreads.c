/* Sorts of keys that are spread as unevenly as real ones, which decides how a GPU makes its buckets and bins. */
#include "segmented.h"
#include "sorts.h"

typedef enum spread {
    EVEN,
    TIMESTAMPS,
    HEAVY_TAILED,
    TENFOLD,
    HASHED_ZIPF,
    HALF_ONE_VALUE,
    FEW_CLUSTERS,
    WITH_SENTINELS,
    SMALL_OF_BOTH_SIGNS,
    MOSTLY_SMALL,
    IN_ORDER,
    IN_ORDER_BUT_ONE,
    SPREADS
} spread;

static uint64_t hashed(uint64_t x) {
    x = (x + 1) * 0x9e3779b97f4a7c15;
    return (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
}

static uint64_t draw(spread shape, int64_t i, int64_t count) {
    const uint64_t bits = random_bits();
    switch (shape) {
    case TIMESTAMPS:
        return 1798000000000000000 + bits % 86400000000000;
    case HEAVY_TAILED:
        return bits >> random_below(64);
    case TENFOLD:
        return hashed(bits % (count / 10 + 1));
    case HASHED_ZIPF:
        return hashed(bits % count >> random_below(16));
    case HALF_ONE_VALUE:
        return bits & 1 ? bits : hashed(0);
    case FEW_CLUSTERS:
        return hashed(bits % 3) + (bits >> 44);
    case WITH_SENTINELS:
        return bits % 500 ? bits >> 40 : INT64_MAX - bits % 2;
    case SMALL_OF_BOTH_SIGNS:
        return bits % 2001 - 1000;
    case MOSTLY_SMALL:
        return bits % 64 ? bits >> 52 : bits >> random_below(64);
    case IN_ORDER:
    case IN_ORDER_BUT_ONE:
        return i == count / 3 && shape == IN_ORDER_BUT_ONE ? 0 : (uint64_t)(i / 2) * (INT64_MAX / count);
    default:
        return bits;
    }
}

/* Narrower items take the high bytes, and wider ones the same word twice. */
static void *spread_items(const order *o, spread shape, int64_t count) {
    test_note("%ld items of spread %d", count, shape);
    char *items = test_alloc(count * o->item_bytes);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t word = draw(shape, i, count), words[] = {word, word};
        memcpy(items + i * o->item_bytes, (const char *)(words + 2) - o->item_bytes, o->item_bytes);
    }
    return items;
}

static void check_spreads(order o, int64_t count) {
    for (spread shape = 0; shape < SPREADS; shape++) {
        const int mark = test_mark();
        const void *items = spread_items(&o, shape, count);
        check_sort_placed(&o, items, count, shape % 2 ? COPYING : IN_PLACE);
        if (test_device_is("cuda") || shape % 3 == 0)
            check_sort_placed(&o, items, count, WITH_SPARES + random_below(PLACEMENTS - WITH_SPARES));
        test_unwind(mark);
    }
}

#define IN_BUCKETS by_device(33001, 70001, 300007)
#define WIDE_PAIRS with_values(number_order(WF_KIND_U64), WF_U64)

CASE(wide_pairs_in_buckets, check_spreads(WIDE_PAIRS, IN_BUCKETS))
CASE(wide_pairs_in_one_block, check_spreads(WIDE_PAIRS, 1401))
CASE(narrow_pairs_in_one_block, check_spreads(radix_pairs(), 2048))
CARD_CASE(f64_in_buckets, check_spreads(descending(number_order(WF_KIND_F64)), IN_BUCKETS))
CARD_CASE(u128_in_buckets, check_spreads(number_order(WF_KIND_U128), IN_BUCKETS))
CARD_CASE(gathered_values_in_buckets, check_spreads(with_values(number_order(WF_KIND_I64), blob(29)), IN_BUCKETS))

/* With this many, a GPU also looks for sorted input, and may part integers by their magnitudes. */
static void check_many(order o, const spread *shapes, int shape_count) {
    for (int i = 0; i < shape_count; i++) {
        const int mark = test_mark();
        const int64_t count = by_device(135001, 135001, 4400021);
        check_sort_placed(&o, spread_items(&o, shapes[i], count), count, random_below(PLACEMENTS));
        test_unwind(mark);
    }
}

CASE(many_wide_pairs, check_many(WIDE_PAIRS, VALUES(spread, MOSTLY_SMALL, IN_ORDER, IN_ORDER_BUT_ONE)))
CARD_CASE(many_signed,
          check_many(number_order(WF_KIND_I64), VALUES(spread, SMALL_OF_BOTH_SIGNS, HASHED_ZIPF, IN_ORDER)))
CARD_CASE(many_signed_descending,
          check_many(descending(number_order(WF_KIND_I64)), VALUES(spread, SMALL_OF_BOTH_SIGNS, MOSTLY_SMALL)))
CARD_CASE(many_unsigned_descending,
          check_many(descending(number_order(WF_KIND_U64)), VALUES(spread, MOSTLY_SMALL, EVEN)))

static void check_long_rows(order o, int64_t rows, int64_t length) {
    const cut c = row_cut(rows, length);
    char *items = test_alloc(c.items * o.item_bytes);
    for (int64_t row = 0; row < rows; row++)
        memcpy(items + row * length * o.item_bytes, spread_items(&o, (IN_ORDER + row) % SPREADS, length),
               length * o.item_bytes);
    const int64_t *positions = positions_in_segments(&o, &c, items);
    char *expected = test_alloc(c.items * o.item_bytes);
    gather_in_segments(&c, positions, items, o.item_bytes, expected);
    const array *x = updated(o.type, items, c.items), *out = output(o.type, c.items);
    RUN_ORDERING(&c, SEGMENTED_SORT(.in = x->iter, .segments = segments_of(&c), .out = out->iter));
    CHECK_HOLDS(out, expected, c.items);
    RUN_ORDERING(&c, SEGMENTED_SORT(.in = x->iter, .segments = segments_of(&c), .out = x->iter));
    CHECK_HOLDS(x, expected, c.items);
}

/* Each row takes its own number of passes, or none. */
CASE(long_rows_of_several_spreads,
     check_long_rows(number_order(WF_KIND_U32), by_device(4, SPREADS, SPREADS), by_device(5001, 17001, 17001)))
CARD_CASE(long_rows_of_wide_keys, check_long_rows(number_order(WF_KIND_I64), 3 * SPREADS, 40003))
