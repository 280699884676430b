/* A table of a reduce by index: a slot for each bin, and then for each a byte that marks it as used. Lengths stand in
 * for the marks where they are kept, and some folds need neither. */
#pragma once
#include "kernels/common/subtotals.h"
#include "kernels/cpu/groups/table_calls.h"

/* A slot can start with a value that changes nothing, so no item is tested for being its first. */
#if WF_SEEKS || (WF_EXACT && WF_ITEM_IS_NUMBER && !WF_HAS_INIT)
#define WF_STARTS_AT_INIT 1 /* the identity, or a value that may enter any number of times */
#else
#define WF_STARTS_AT_INIT 0
#endif
#if WF_STARTS_AT_INIT || (WF_OP_IS_PLUS && WF_ITEM_IS_NUMBER)
#define WF_STARTS_NEUTRAL 1
#else
#define WF_STARTS_NEUTRAL 0
#endif

typedef struct wf_slot {
    wf_subtotal subtotal;
#ifdef WF_HAS_LENGTH
    int64_t length;
#endif
} wf_slot;

#ifdef WF_HAS_LENGTH
enum { WF_MARK_BYTES = 0 };
#else
enum { WF_MARK_BYTES = WF_SUMS_REALS || !WF_STARTS_NEUTRAL };
#endif

typedef struct wf_table {
    wf_slot *slots;
    uint8_t *marks;
} wf_table;

WF_INLINE wf_table wf_table_at(char *memory, int64_t bins) {
    return (wf_table){(wf_slot *)memory, (uint8_t *)((wf_slot *)memory + bins + WF_SPARE_BINS)};
}

/* Of a sum of reals, it may be false unless every item was -0.0. */
WF_INLINE bool wf_is_used(wf_table table, int64_t bin) {
#ifdef WF_HAS_LENGTH
    return table.slots[bin].length != 0;
#else
    return !WF_MARK_BYTES || table.marks[bin];
#endif
}

WF_INLINE void wf_clear_bins(const wf_state *s, wf_table table, int64_t begin, int64_t end) {
#if WF_SUMS_REALS
    const wf_slot empty = {-0.0};
#elif WF_STARTS_AT_INIT
    const wf_slot empty = {wf_init(s)};
#else
    const wf_slot empty = {0};
#endif
    for (int64_t bin = begin; (WF_STARTS_NEUTRAL || !WF_MARK_BYTES) && bin < end; bin++)
        table.slots[bin] = empty;
    memset(table.marks + begin, 0, (end - begin) * WF_MARK_BYTES);
}

WF_INLINE void wf_enter(const wf_state *s, wf_table table, int64_t bin, wf_item x) {
    wf_slot *slot = &table.slots[bin];
    const bool has_begun = WF_STARTS_NEUTRAL || __builtin_expect(wf_is_used(table, bin), true);
    wf_enter_subtotal(s, &slot->subtotal, has_begun, x);
#ifdef WF_HAS_LENGTH
    slot->length++;
#elif WF_SUMS_REALS
    if (__builtin_expect(__builtin_memcmp(&x, &(wf_item){-0.0F}, sizeof x) == 0, false))
        table.marks[bin] = true;
#else
    if (!has_begun)
        table.marks[bin] = true;
#endif
}

/* Enters all that a bin of a later part holds. */
WF_INLINE void wf_join(const wf_state *s, wf_table table, int64_t bin, wf_table later, int64_t later_bin) {
    wf_slot *slot = &table.slots[bin];
    const wf_slot *more = &later.slots[later_bin];
#if WF_SUMS_REALS
    slot->subtotal += more->subtotal;
#else
    if (WF_STARTS_NEUTRAL || wf_is_used(later, later_bin))
        wf_enter_subtotal(s, &slot->subtotal, WF_STARTS_NEUTRAL || wf_is_used(table, bin),
                          wf_subtotal_value(s, &more->subtotal));
#endif
#ifdef WF_HAS_LENGTH
    slot->length += more->length;
#endif
    if (WF_MARK_BYTES)
        table.marks[bin] |= later.marks[later_bin];
}

WF_INLINE wf_item wf_result(const wf_state *s, wf_table table, int64_t bin) {
    const wf_subtotal *subtotal = &table.slots[bin].subtotal;
#if WF_SUMS_REALS
    /* A sum of no items is +0.0. */
    return (wf_item)((WF_HAS_INIT ? wf_init(s) : wf_f64_from_bits((uint64_t)wf_is_used(table, bin) << 63)) + *subtotal);
#else
    if (!WF_STARTS_NEUTRAL && !wf_is_used(table, bin))
        return wf_init(s);
    const wf_item x = wf_subtotal_value(s, subtotal);
    return WF_HAS_INIT && !WF_STARTS_AT_INIT ? wf_combine(s, wf_init(s), x) : x;
#endif
}
