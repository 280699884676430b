/* The serial reference of the sorting tests agrees with plain comparisons. Nothing here runs a kernel. */
#include "numbers.h"
#include "orders.h"

static bool real_before(double a, double b) {
    return a < b || (isnan(b) && !isnan(a));
}

static bool before(number a, number b) {
    if (!is_floating_kind(a.kind))
        return is_signed_kind(a.kind) ? (wf_i128)a.bits < (wf_i128)b.bits : a.bits < b.bits;
    const int a_nans = 2 * !!isnan(a.re) + !!isnan(a.im), b_nans = 2 * !!isnan(b.re) + !!isnan(b.im);
    if (a_nans != b_nans)
        return a_nans < b_nans;
    return real_before(a.re, b.re) || (!real_before(b.re, a.re) && real_before(a.im, b.im));
}

static void check_reference(const order *o, const void *items, int64_t count) {
    const array x = {.type = o->type, .item_bytes = o->item_bytes, .host = (char *)items};
    const int64_t *positions = sorted_positions(o, items, count);
    const void *sorted = sorted_items(o, items, count);
    const int64_t *lower = ranks_among(o, sorted, count, items, count, false);
    const int64_t *upper = ranks_among(o, sorted, count, items, count, true);
    for (int64_t i = 0; i < count; i++) {
        int64_t earlier = 0, equal = 0, equal_before_it = 0;
        const number own = number_at(&x, i);
        for (int64_t j = 0; j < count; j++) {
            const number other = number_at(&x, j);
            const bool is_equal = !before(own, other) && !before(other, own);
            earlier += o->descending ? before(own, other) : before(other, own);
            equal += is_equal;
            equal_before_it += is_equal && j < i;
        }
        CHECK_INT(positions[earlier + equal_before_it], i);
        CHECK_INT(lower[i], earlier);
        CHECK_INT(upper[i], earlier + equal);
    }
}

TEST(every_kind_of_number) {
    for (wf_kind kind = WF_KIND_BOOL; kind <= WF_KIND_C128; kind++) {
        const order o = number_order(kind), reverse = descending(o);
        for (distribution shape = 0; shape < DISTRIBUTIONS; shape++)
            check_reference(shape % 2 ? &reverse : &o, distributed_items(&o, shape, 60), 60);
    }
}

TEST(fields_and_bits) {
    order o = STRUCT_ORDER("both", {"high", WF_I8, 0}, {"low", WF_U8, 0});
    const int8_t items[] = {1, 0x10, -1, 0x3f, 1, 0x0f, 0, 0x20};
    CHECK_ITEMS(sorted_positions(&o, items, 4), ((int64_t[]){1, 3, 2, 0}), 4, sizeof(int64_t));
    o.bits = &(wf_bit_range){5, 9};
    CHECK_ITEMS(sorted_positions(&o, items, 4), ((int64_t[]){3, 0, 2, 1}), 4, sizeof(int64_t));
}
