/* A warp's subtotal for each slot, in shared memory. The bytes of a slot decide how many warps fit a multiprocessor,
 * and so the speed of a reduce by index.
 *
 * An item is first `note`d, which any lanes may do at once, and then `enter`ed, by one lane at a time for a slot. */
#pragma once
#include "kernels/common/subtotals.h"
#include "kernels/cuda/groups/by_index_launch.h"

#ifdef WF_HAS_LENGTH
enum { WF_COUNTS = 1 };
#else
enum { WF_COUNTS = 0 }; /* a length only tells whether it is 0 */
#endif
enum { WF_SLOTS = 1 << WF_TABLE_BITS };

#if WF_SUBTOTAL_LEVELS > 1
/* An array for each level, and then the numbers of entries. */
struct wf_subtotals {
    wf_item levels[WF_TABLE_LEVELS * WF_SLOTS];
    uint16_t entries[WF_SLOTS];

    void clear(int slot) {
        entries[slot] = 0;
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

    void clear(int slot) {
        sums[slot] = -0.0;
        had_zero[slot] = false;
    }

    bool has(int slot) const {
        return !is_start(sums[slot]) | had_zero[slot];
    }

    void note(int slot, wf_item x) {
        if (is_start(x))
            had_zero[slot] = true;
    }

    void enter(const wf_state *, int slot, wf_item x) {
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

    void clear(int slot) {
        has_begun[slot] = false;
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
struct wf_partial {
    wf_item item; /* nothing while the length is 0 */
    uint32_t length;
};

struct wf_warp_table {
    wf_subtotals *subtotals;
    uint32_t *lengths;

    wf_warp_table(int warp) {
        char *memory = wf_shared_memory() + warp * WF_WARP_TABLE_BYTES;
        subtotals = (wf_subtotals *)memory;
        lengths = (uint32_t *)(memory + WF_WARP_TABLE_BYTES) - WF_SLOTS;
    }

    void clear(int slot) const {
        subtotals->clear(slot);
        if (WF_COUNTS)
            lengths[slot] = 0;
    }

    /* `x` is the fold of `length` items. */
    void note(int slot, const wf_item &x, uint32_t length) const {
        subtotals->note(slot, x);
        if (WF_COUNTS)
            wf_atomic_add_u32(lengths + slot, length);
    }

    wf_partial partial(const wf_state *s, int slot) const {
        const uint32_t length = WF_COUNTS ? lengths[slot] : subtotals->has(slot);
        return {length ? subtotals->value(s, slot) : wf_item(), length};
    }
};
static_assert(sizeof(wf_subtotals) + WF_COUNTS * sizeof(uint32_t) * WF_SLOTS <= WF_WARP_TABLE_BYTES, "layout");
static_assert(sizeof(wf_partial) == WF_PARTIAL_BYTES, "layout");
