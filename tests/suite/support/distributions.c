#include "numbers.h"
#include "orders.h"

enum { POOL = 4096, FEW = 5, NARROW_BITS = 12 };

static const char *const names[DISTRIBUTIONS] = {"uniform",     "sorted",       "reversed", "all equal",
                                                 "one outlier", "few distinct", "Zipf",     "narrow"};

/* Zero, the least subnormal, the greatest number, infinity, or one of three NaNs; of either sign. */
static uint64_t special_real(wf_kind kind, size_t bytes) {
    const uint64_t sign = (uint64_t)1 << (8 * bytes - 1), infinity = sign - ((uint64_t)1 << fraction_bits(kind));
    const uint64_t magnitudes[] = {0, 0, 1, infinity - 1, infinity, infinity + 1, sign - 1, infinity | random_bits()};
    return (magnitudes[random_below(COUNT_OF(magnitudes))] & (sign - 1)) | (random_bits() & sign);
}

/* One time in `rarity`, the number is of those that padding or an image might be mistaken for. */
static wf_u128 draw_number(wf_kind kind, size_t bytes, uint64_t rarity) {
    CHECK(bytes > 0);
    wf_u128 bits = random_bits();
    if (bytes > 8)
        bits = bits << 64 | random_bits();
    if (kind == WF_KIND_BOOL)
        return bits & 1;
    if (!is_floating_kind(kind)) {
        if (random_bits() & (rarity - 1))
            return bits;
        return (bits & 1 ? (wf_u128)1 << (8 * bytes - 1) : 0) - (bits >> 1 & 1); /* the extremes, signed or not */
    }
    const size_t real_bytes = kind >= WF_KIND_C64 ? bytes / 2 : bytes;
    for (size_t at = 0; at < bytes; at += real_bytes)
        if (!(random_bits() & (rarity - 1)))
            memcpy((char *)&bits + at, &(uint64_t){special_real(kind, real_bytes)}, real_bytes);
    return bits;
}

static void fill_part(const order *o, key_part part, distribution shape, char *items, int64_t count) {
    const size_t bytes = wf_type_size(wf_primitive(part.kind));
    const int64_t pooled = shape == ZIPF ? POOL : FEW, outlier = count ? random_below(count) : 0;
    wf_u128 *pool = test_alloc(pooled * sizeof *pool);
    for (int64_t i = 0; i < pooled; i++)
        pool[i] = draw_number(part.kind, bytes, shape == FEW_DISTINCT ? 2 : 4);
    for (int64_t i = 0; i < count; i++) {
        wf_u128 bits = pool[0];
        if (shape == ONE_OUTLIER)
            bits = pool[i == outlier];
        else if (shape == FEW_DISTINCT)
            bits = pool[random_below(FEW)];
        else if (shape == ZIPF) /* each octave of the pool is as likely as the next */
            bits = pool[random_bits() % POOL >> random_below(12)];
        else if (shape == NARROW)
            bits ^= random_bits() >> (64 - (part.kind == WF_KIND_BOOL ? 1 : NARROW_BITS));
        else if (shape != ALL_EQUAL)
            bits = draw_number(part.kind, bytes, 32);
        if (o->ignored_bits)
            bits ^= random_bits() >> (64 - o->ignored_bits);
        memcpy(items + i * o->item_bytes + part.offset, &bits, bytes);
    }
}

void *drawn_items(const order *o, distribution shape, int64_t count) {
    char *items = random_bytes(count * o->item_bytes);
    for (int p = 0; p < o->part_count; p++)
        fill_part(o, o->parts[p], shape, items, count);
    if (shape != SORTED && shape != REVERSED)
        return items;
    order direction = *o;
    direction.descending ^= shape == REVERSED;
    return sorted_items(&direction, items, count);
}

void *distributed_items(const order *o, distribution shape, int64_t count) {
    test_note("%ld items, %s", count, names[shape]);
    return drawn_items(o, shape, count);
}

static void check_one(const order *o, order_check *check, distribution shape, int64_t count) {
    const int mark = test_mark();
    check(o, distributed_items(o, shape, count), count);
    test_unwind(mark);
}

distribution next_distribution(void) {
    return random_below(2) ? UNIFORM : random_below(DISTRIBUTIONS);
}

static void check_around(const order *o, order_check *check, int64_t edge, bool every_side) {
    for (int64_t count = edge - 1; count <= edge + 1; count++)
        if (every_side || count == edge + 1)
            check_one(o, check, next_distribution(), count);
}

void at_every_count(order o, order_check *check) {
    const int64_t most = by_device(40000, 1200000, 3300000) * 4 / (o.item_bytes > 4 ? o.item_bytes : 4);
    for (int64_t edge = 1; edge < most; edge *= edge < 256 ? 4 : 2)
        check_around(&o, check, edge, edge <= by_device(4096, 65536, 131072));
    for (int64_t edge = 3072; edge <= by_device(3072, 6144, 49152); edge += 1024)
        check_around(&o, check, edge, edge <= 24576);
    for (int64_t count = most; count > 0; count = count / by_device(5, 4, 2))
        check_one(&o, check, next_distribution(), count - random_below(count / 4 + 1));
}

void at_some_counts(order o, order_check *check, int64_t most) {
    check_one(&o, check, UNIFORM, most);
    check_one(&o, check, ZIPF, most / 2 + 1);
    check_one(&o, check, FEW_DISTINCT, most / 4);
    for (int64_t count = most / 8; count > 1; count /= by_device(8, 4, 2))
        check_one(&o, check, next_distribution(), count - random_below(count / 2));
    check_one(&o, check, UNIFORM, 1);
    check_one(&o, check, UNIFORM, 0);
}

void in_every_distribution(order o, order_check *check, int64_t most) {
    for (distribution shape = 0; shape < DISTRIBUTIONS; shape++) {
        check_one(&o, check, shape, 301);
        check_one(&o, check, shape, most);
    }
}

void at_millions(order o, order_check *check) {
    skip_on_standin();
    check_one(&o, check, UNIFORM, by_device(0, 4200001, 9000001));
}
