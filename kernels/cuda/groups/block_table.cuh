/* A block's subtotal for each slot, in shared memory.
 *
 * An item is first `note`d, which any lanes may do at once, and then `enter`ed, by one lane at a time for a slot. */
#pragma once
#include "kernels/common/subtotals.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/groups/by_index_launch.h"

static_assert(WF_SLOTS % 16 == 0, "each array is whole words of 16 bytes");

template <class T> WF_INLINE void wf_clear_slots(T *array, int slots) {
    wf_zero_in_block<WF_THREADS>(array, slots * (int)sizeof(T) + 15);
}

#if WF_SUBTOTAL_LEVELS > 1
/* An array for each level, and then the numbers of entries. */
struct wf_subtotals {
    wf_item levels[WF_TABLE_LEVELS * WF_SLOTS];
    uint16_t entries[WF_SLOTS];

    void clear(int slots) {
        wf_clear_slots(entries, slots);
    }

    bool has(int slot) const {
        return entries[slot];
    }

    void note(int, const wf_item &) {}

    void enter(const wf_state *s, int slot, const wf_item &x) {
        const uint32_t earlier = entries[slot];
        entries[slot] = earlier < 0xFFFF ? earlier + 1 : 0x8000; /* the same digits below the last level */
        wf_enter_levels(s, levels + slot, WF_TABLE_LEVELS, WF_SLOTS, earlier, x);
    }

    wf_item value(const wf_state *s, int slot) const {
        return wf_fold_levels(s, levels + slot, WF_TABLE_LEVELS, WF_SLOTS, entries[slot]);
    }
};
#elif WF_SUMS_REALS
/* A sum starts from -0.0, which changes no item. Only items of -0.0 leave it so, and those are noted. */
struct wf_subtotals {
    double sums[WF_SLOTS];
    bool had_zero[WF_SLOTS];

    template <class REAL> static bool is_start(REAL x) {
        return sizeof x == 4 ? wf_f32_bits((float)x) == 1U << 31 : wf_f64_bits(x) == 1ULL << 63;
    }

    void clear(int slots) {
        WF_UNROLL_BY(4)
        for (int slot = wf_thread(); slot < slots; slot += WF_THREADS)
            sums[slot] = -0.0;
        wf_clear_slots(had_zero, slots);
    }

    bool has(int slot) const {
        return !is_start(sums[slot]) | had_zero[slot];
    }

    void note(int slot, wf_item x) {
        if (is_start(x))
            had_zero[slot] = true;
    }

    void enter(const wf_state *, int slot, double x) {
        sums[slot] += x;
    }

    wf_item value(const wf_state *, int slot) const {
        return (wf_item)sums[slot];
    }
};
#else
struct wf_subtotals {
    wf_item items[WF_SLOTS];
    bool has_begun[WF_SLOTS];

    void clear(int slots) {
        wf_clear_slots(has_begun, slots);
    }

    bool has(int slot) const {
        return has_begun[slot];
    }

    void note(int, const wf_item &) {}

    void enter(const wf_state *s, int slot, const wf_item &x) {
        wf_enter_subtotal(s, &items[slot], has_begun[slot], x);
        has_begun[slot] = true;
    }

    wf_item value(const wf_state *, int slot) const {
        return items[slot];
    }
};
#endif

/* A result so far. */
struct WF_ALIGNED(WF_ITEM_ALIGNMENT > 8 ? WF_ITEM_ALIGNMENT : 8) wf_partial {
    wf_item item; /* nothing while the length is 0 */
    uint32_t length;
};

struct wf_table {
    wf_subtotals subtotals;
    uint32_t lengths[WF_COUNTS ? WF_SLOTS : 1]; /* without WF_COUNTS, a length only tells whether it is 0 */
    uint8_t gates[WF_GATES_BYTES];

    /* For the block. */
    void clear(int slots) {
        subtotals.clear(slots);
        if (WF_COUNTS)
            wf_clear_slots(lengths, slots);
    }

    /* `x` is the fold of `length` items. */
    void note(int slot, const wf_item &x, uint32_t length) {
        subtotals.note(slot, x);
        if (WF_COUNTS)
            wf_atomic_add_u32(lengths + slot, length);
    }

    wf_partial partial(const wf_state *s, int slot) {
        const uint32_t length = WF_COUNTS ? lengths[slot] : subtotals.has(slot);
        return {length ? subtotals.value(s, slot) : wf_item(), length};
    }
};
static_assert(sizeof(wf_table) <= WF_TABLE_BYTES && sizeof(wf_partial) == WF_PARTIAL_BYTES, "layout");
