/* Sorts in the built-in order. */
#include "sorts.h"

static void check_counts(order o) {
    at_every_count(o, check_sort);
}

static void check_type(order o) {
    at_some_counts(o, check_sort, SEVERAL_TILES);
}

TEST(a_few_words) {
    const array *out = output(WF_U32, 5);
    RUN(SORT(.in = input(WF_U32, VALUES(uint32_t, 70000, 3, UINT32_MAX, 0, 256))->iter, .out = out->iter));
    CHECK_HOLDS(out, VALUES(uint32_t, 0, 3, 256, 70000, UINT32_MAX));
}

CASE(u32_at_every_count, check_counts(number_order(WF_KIND_U32)))
CASE(pairs_at_every_count, check_counts(radix_pairs()))
EXTRA_CASE(u64_at_every_count, check_counts(number_order(WF_KIND_U64)))
EXTRA_CASE(f32_at_every_count, check_counts(number_order(WF_KIND_F32)))
EXTRA_CASE(u16_at_every_count, check_counts(number_order(WF_KIND_U16)))
CARD_CASE(u8_at_every_count, check_counts(number_order(WF_KIND_U8)))
CARD_CASE(wide_pairs_at_every_count, check_counts(with_values(number_order(WF_KIND_U64), WF_U64)))
CASE(millions_of_u32, at_millions(number_order(WF_KIND_U32), check_sort))
CARD_CASE(millions_of_pairs, at_millions(radix_pairs(), check_sort))

static void check_distributions(order o) {
    in_every_distribution(o, check_sort, by_device(5003, 300007, 1000003));
}

CASE(u32_in_every_distribution, check_distributions(number_order(WF_KIND_U32)))
CASE(pairs_in_every_distribution, check_distributions(radix_pairs()))
EXTRA_CASE(u64_in_every_distribution, check_distributions(number_order(WF_KIND_U64)))
EXTRA_CASE(f32_in_every_distribution, check_distributions(number_order(WF_KIND_F32)))

/* ---- Every kind of number. Without values, narrow numbers are counted and not moved. ---- */

CASE(i8_descending, check_distributions(descending(number_order(WF_KIND_I8))))
CASE(u16, check_type(number_order(WF_KIND_U16)))
EXTRA_CASE(u16_in_every_distribution, check_distributions(number_order(WF_KIND_U16)))
EXTRA_CASE(booleans, check_type(number_order(WF_KIND_BOOL)))
CARD_CASE(u8, check_type(number_order(WF_KIND_U8)))
EXTRA_CASE(i16_descending, check_type(descending(number_order(WF_KIND_I16))))
EXTRA_CASE(i32_descending, check_type(descending(number_order(WF_KIND_I32))))
CARD_CASE(i64, check_type(number_order(WF_KIND_I64)))
EXTRA_CASE(i128, check_type(number_order(WF_KIND_I128)))
CARD_CASE(u128_descending, check_type(descending(number_order(WF_KIND_U128))))
CARD_CASE(f16_is_counted, in_every_distribution(number_order(WF_KIND_F16), check_sort, 2100001))
CARD_CASE(bf16_is_counted, in_every_distribution(descending(number_order(WF_KIND_BF16)), check_sort, 2100001))
EXTRA_CASE(f16, check_type(number_order(WF_KIND_F16)))
EXTRA_CASE(bf16_descending, check_type(descending(number_order(WF_KIND_BF16))))
CASE(f32_descending, check_type(descending(number_order(WF_KIND_F32))))
EXTRA_CASE(f64, check_type(number_order(WF_KIND_F64)))
EXTRA_CASE(c64, check_type(number_order(WF_KIND_C64)))
CASE(c128_descending, at_some_counts(descending(number_order(WF_KIND_C128)), check_sort, SEVERAL_TILES / 3))

/* ---- Values ---- */

CASE(u8_with_8_bytes, check_type(with_values(number_order(WF_KIND_U8), WF_U64)))
EXTRA_CASE(i64_descending_with_1_byte, check_type(with_values(descending(number_order(WF_KIND_I64)), WF_U8)))
CARD_CASE(booleans_with_2_bytes, check_type(with_values(number_order(WF_KIND_BOOL), WF_U16)))
EXTRA_CASE(i16_with_3_bytes, check_type(with_values(number_order(WF_KIND_I16), blob(3))))
CARD_CASE(f64_descending_with_16_bytes, check_type(with_values(descending(number_order(WF_KIND_F64)), WF_U128)))
CARD_CASE(u128_with_16_bytes, check_type(with_values(number_order(WF_KIND_U128), WF_U128)))
CARD_CASE(f32_with_28_bytes, check_type(with_values(number_order(WF_KIND_F32), blob(28))))
CASE(u32_with_29_bytes, check_type(with_values(number_order(WF_KIND_U32), blob(29))))
CARD_CASE(u32_with_1_kib, at_some_counts(with_values(number_order(WF_KIND_U32), blob(1024)), check_sort, 30011))
EXTRA_CASE(u32_with_64_kib,
           at_some_counts(with_values(number_order(WF_KIND_U32), blob(WF_MAX_ITEM_BYTES)), check_sort, 150))

/* ---- Structs and key functions ---- */

CARD_CASE(a_struct_of_3_bytes, check_type(STRUCT_ORDER("triple", {"a", WF_I8, 0}, {"b", WF_U8, 2})))
EXTRA_CASE(a_struct_with_padding, check_type(descending(padded_struct())))
CARD_CASE(a_struct_of_12_bytes,
          check_type(with_values(STRUCT_ORDER("dozen", {"a", WF_F32, 0}, {"b", WF_I32, 2}), WF_U32)))
CASE(a_struct_of_20_bytes, check_type(descending(struct_of_20_bytes())))
EXTRA_CASE(a_struct_of_40_bytes,
           check_type(with_values(STRUCT_ORDER("row", {"a", WF_C64, 0}, {"b", WF_I64, 3}, {"c", WF_F64, 0}), WF_U16)))
CARD_CASE(a_key_in_16_bytes, check_type(descending(keyed_record_order(16))))
EXTRA_CASE(a_key_in_64_bytes, check_type(keyed_record_order(64)))
CARD_CASE(a_key_in_64_kib, at_some_counts(keyed_record_order(WF_MAX_ITEM_BYTES), check_sort, 150))

TEST(nested_structs) {
    skip_without_real_card();
    const wf_type *inner = STRUCT("inner", {"a", WF_I8, 0}, {"b", WF_BOOL, 0});
    check_type(
        (order){.type = STRUCT("outer", {"pairs", inner, 2}, {"c", WF_F16, 0}),
                .item_bytes = 6,
                .parts = {{WF_KIND_I8, 0}, {WF_KIND_BOOL, 1}, {WF_KIND_I8, 2}, {WF_KIND_BOOL, 3}, {WF_KIND_F16, 4}},
                .part_count = 5});
}

/* A narrow key must not be counted and refilled, since the items are more than their keys. */
TEST(a_narrow_key_of_items_with_values) {
    order o = radix_pairs();
    o.key = wf_unary(test_scope(), WF_I8, "second", WF_U32, "int8_t second(uint32_t x) { return (int8_t)(x >> 8); }");
    o.parts[0] = (key_part){WF_KIND_I8, 1};
    check_type(o);
}

TEST(a_built_in_comparator_is_the_built_in_order) {
    const order o = descending(number_order(WF_KIND_F32));
    const void *items = distributed_items(&o, UNIFORM, 1000);
    const array *x = input(WF_F32, items, 1000), *out = output(WF_F32, 1000);
    RUN(SORT(.in = x->iter, .out = out->iter, .less = wf_builtin(WF_GREATER)));
    CHECK_HOLDS(out, sorted_items(&o, items, 1000), 1000);
    RUN(SORT(.in = x->iter, .out = out->iter, .less = wf_builtin(WF_LESS), .descending = -1));
    CHECK_HOLDS(out, sorted_items(&o, items, 1000), 1000);
}

/* ---- Skipped passes: how many are left decides which buffer each one writes. ---- */

static void check_varying_bits(order o, const uint64_t *masks, int mask_count) {
    const int64_t counts[] = {by_device(4500, 70001, 70001), 700};
    for (int i = 0; i < mask_count * by_device(1, 2, 2); i++) {
        const int mark = test_mark();
        const int64_t count = counts[i / mask_count];
        const uint64_t mask = masks[i % mask_count], fixed = random_bits() & ~mask;
        test_note("%ld items that vary in the bits 0x%lx", count, mask);
        char *items = test_alloc(count * o.item_bytes);
        for (int64_t j = 0; j < count; j++)
            memcpy(items + j * o.item_bytes, &(uint64_t){fixed | (random_bits() & mask)}, o.item_bytes);
        check_sort_in_every_placement(&o, items, count);
        test_unwind(mark);
    }
}

CASE(pairs_skip_passes, check_varying_bits(radix_pairs(), VALUES(uint64_t, 0, 0xff00, 0x80000001, 0xff01ff00, ~0U)))
EXTRA_CASE(u32_skips_passes, check_varying_bits(number_order(WF_KIND_U32),
                                                VALUES(uint64_t, 0, 1, 0xff000000, 0x180, 0xff00ff, 0xfffff, ~0U)))
EXTRA_CASE(u64_skips_passes,
           check_varying_bits(number_order(WF_KIND_U64), VALUES(uint64_t, 0, 1UL << 63, 0xfffff, 3UL << 31,
                                                                0x0101010101000000, ~0xffUL, ~0xff0000ff00UL)))
CARD_CASE(gathered_values_skip_passes, check_varying_bits(with_values(number_order(WF_KIND_U32), blob(29)),
                                                          VALUES(uint64_t, 0, 0xff, 0xffff, 0xffffff)))

/* ---- Bit ranges ---- */

static void check_ranges(order o, const wf_bit_range *ranges, int range_count) {
    for (int i = 0; i < 2 * range_count; i++) {
        const int mark = test_mark();
        const int64_t count = i % 2 ? by_device(4500, 70001, 70001) : 300;
        o.bits = &ranges[i / 2];
        const void *items = distributed_items(&o, UNIFORM, count);
        test_note("%ld items, by the bits from %d to %d", count, o.bits->begin, o.bits->end);
        (count < 1000 || test_device_is("cuda") ? check_sort_in_every_placement : check_sort)(&o, items, count);
        test_unwind(mark);
    }
}

CASE(bits_of_pairs,
     check_ranges(radix_pairs(), VALUES(wf_bit_range, {0, 32}, {0, 0}, {13, 13}, {32, 32}, {31, 32}, {3, 12}, {5, 30})))
EXTRA_CASE(bits_of_u16, check_ranges(number_order(WF_KIND_U16), VALUES(wf_bit_range, {0, 16}, {4, 4}, {0, 8}, {7, 16})))
EXTRA_CASE(bits_of_i32_descending, check_ranges(descending(number_order(WF_KIND_I32)),
                                                VALUES(wf_bit_range, {0, 1}, {9, 9}, {8, 24}, {15, 32}, {0, 31})))
EXTRA_CASE(bits_of_f64, check_ranges(number_order(WF_KIND_F64), VALUES(wf_bit_range, {52, 64}, {29, 35}, {1, 63})))
CARD_CASE(bits_of_i128, check_ranges(number_order(WF_KIND_I128), VALUES(wf_bit_range, {60, 69}, {127, 128}, {3, 125})))
CARD_CASE(bits_of_a_key, check_ranges(keyed_record_order(64), VALUES(wf_bit_range, {0, 0}, {60, 64}, {7, 41})))
EXTRA_CASE(bits_of_a_struct_leave_out_its_padding,
           check_ranges(descending(padded_struct()), VALUES(wf_bit_range, {64, 80}, {59, 70})))
