/* Keys too wide to move are read once for each tile, into slots of shared memory, if those fit. An entry in a tile then
 * holds its slot, and its position waits beside that. Comparing them in global memory would take twice as long. */
#pragma once
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/entries.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/sort_launch.h"

#if WF_KEY_SLOT_BYTES
WF_INLINE wf_index *wf_slot_positions(int grain) {
    return (wf_index *)(wf_shared_memory() + wf_merge_slots_offset(WF_THREADS, grain, WF_ENTRY_BYTES));
}

WF_INLINE char *wf_slot_keys(int grain) {
    return (char *)(wf_slot_positions(grain) + WF_THREADS * grain);
}

WF_INLINE wf_entry wf_enter_tile(wf_entry entry, int slot, int grain) {
    wf_slot_positions(grain)[slot] = entry.payload;
    return {(wf_index)(wf_slot_keys(grain) - wf_shared_memory() + slot * WF_KEY_SLOT_BYTES)};
}

WF_INLINE wf_entry wf_leave_tile(wf_entry entry, int grain) {
    const uint32_t first = (uint32_t)(wf_slot_keys(grain) - wf_shared_memory());
    return {wf_slot_positions(grain)[((uint32_t)entry.payload - first) / WF_KEY_SLOT_BYTES]};
}

WF_INLINE bool wf_precedes_in_tile(const wf_inputs &in, const wf_entry &a, const wf_entry &b) {
    return wf_less(in.s, (const wf_item *)(wf_shared_memory() + (int)a.payload),
                   (const wf_item *)(wf_shared_memory() + (int)b.payload));
}

/* For a team that can see that `count` slots from `first` on have been entered. */
template <int TEAM> WF_INLINE void wf_copy_to_slots(const wf_inputs &in, int first, int count, int grain) {
    const wf_index *positions = wf_slot_positions(grain) + first;
    char *keys = wf_slot_keys(grain) + first * WF_KEY_SLOT_BYTES;
#ifdef WF_KEYS_ARE_PLAIN
    typedef wf_word<wf_widest_word(WF_ITEM_ALIGNMENT)>::type word;
    enum { WORDS = WF_ITEM_BYTES / sizeof(word) };
    WF_UNROLL_BY(4)
    for (uint32_t k = WF_MEMBER_OF(TEAM); k < (uint32_t)count * WORDS; k += TEAM)
        wf_start_copy((word *)(keys + k / WORDS * WF_KEY_SLOT_BYTES) + k % WORDS,
                      (const word *)&wf_key_at(in, positions[k / WORDS]) + k % WORDS);
    wf_finish_copies();
#else
    WF_NO_UNROLL
    for (int slot = WF_MEMBER_OF(TEAM); slot < count; slot += TEAM)
        *(wf_item *)(keys + slot * WF_KEY_SLOT_BYTES) = wf_key_at(in, positions[slot]);
#endif
}

/* For the block, once the first `count` slots have been entered. A barrier must follow. */
WF_INLINE void wf_fill_slots(const wf_inputs &in, int count, int grain) {
    wf_sync_block();
    wf_copy_to_slots<WF_THREADS>(in, 0, count, grain);
}

#else
WF_INLINE wf_entry wf_enter_tile(wf_entry entry, int, int) {
    return entry;
}

WF_INLINE wf_entry wf_leave_tile(wf_entry entry, int) {
    return entry;
}

/* The operands stay references down to the comparator: with copies, the compiler branches around it in a merge. */
WF_INLINE bool wf_precedes_in_tile(const wf_inputs &in, const wf_entry &a, const wf_entry &b) {
    return wf_precedes(in, a, b);
}

template <int TEAM> WF_INLINE void wf_copy_to_slots(const wf_inputs &, int, int, int) {}
WF_INLINE void wf_fill_slots(const wf_inputs &, int, int) {}
#endif
