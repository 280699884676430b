/* The two inputs of a set operation: whole, and as the pieces of one tile. */
#pragma once
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/compared.cuh"
#include "kernels/cuda/sort/sets_launch.h"

WF_INLINE wf_item wf_load_either(const wf_state *s, bool is_other, int64_t i) {
    return is_other ? wf_load_other(s, i) : wf_load(s, i);
}

struct wf_inputs {
    const wf_state *s;
    int64_t length, other_length;
};

WF_INLINE bool wf_comes_before(const wf_inputs *in, bool is_other, int64_t i, bool then_other, int64_t j) {
#if defined(WF_IN_PLAIN) && defined(WF_OTHER_PLAIN) /* a wide key is not copied */
    const auto key_at = [&](bool other, int64_t at) {
        const wf_array_state &array = other ? in->s->WF_OTHER_PLAIN : in->s->WF_IN_PLAIN;
        return (const wf_item *)(array.data + at * array.stride);
    };
    return wf_less(in->s, key_at(is_other, i), key_at(then_other, j));
#else
    const wf_item first = wf_load_either(in->s, is_other, i), second = wf_load_either(in->s, then_other, j);
    return wf_less(in->s, &first, &second);
#endif
}

/* For a warp: notes any item from `begin` up to `end` that comes before the one before it. The second comparison is
 * for a comparator such as <=, which says that of equal items. */
WF_INLINE void wf_check_sorted(const wf_inputs &in, bool is_other, int64_t begin, int64_t end) {
    WF_NO_UNROLL
    for (int64_t i = (begin ? begin : 1) + wf_lane(); i < end; i += 32) {
        if (wf_comes_before(&in, is_other, i, is_other, i - 1) && !wf_comes_before(&in, is_other, i - 1, is_other, i))
            return wf_fault(&in.s->faults, WF_FAULT_UNSORTED, is_other ? WF_OTHER_IS_UNSORTED : WF_IN_IS_UNSORTED, i);
    }
}

/* A *place* counts through the first input's piece, a gap, and the other's. Narrow keys are staged at their places in
 * shared memory. Wide ones stay in the inputs, and the place stands for the key. */
struct wf_set_tile {
    wf_inputs in;
    wf_cut start;
    int length, other_length;
    int place, other_place; /* of each piece's first item */

    bool is_other(int at) const {
        return WF_KEEPS_UNPAIRED_OTHER && at >= other_place;
    }
    int64_t position(int at) const {
        return at >= other_place ? start.other + (at - other_place) : start.in + (at - place);
    }
#if WF_STAGES_KEYS
    typedef wf_compared key;
    static wf_item *keys() {
        return (wf_item *)(wf_shared_memory() + wf_set_keys_offset(WF_THREADS, WF_GRAIN));
    }
    wf_item item_at(int at) const {
        return keys()[at];
    }
    key key_at(int at) const {
        return wf_compared_of(keys()[at]);
    }
    bool precedes(const key &a, const key &b) const {
        return wf_precedes(in.s, a, b);
    }
#else
    typedef int key;
    wf_item item_at(int at) const {
        return wf_load_either(in.s, is_other(at), position(at));
    }
    key key_at(int at) const {
        return at;
    }
    bool precedes(key a, key b) const {
        return wf_comes_before(&in, a >= other_place, position(a), b >= other_place, position(b));
    }
#endif
};

WF_INLINE bool wf_comes_before(const wf_set_tile *tile, bool is_other, int i, bool then_other, int j) {
    return tile->precedes(tile->key_at((is_other ? tile->other_place : tile->place) + i),
                          tile->key_at((then_other ? tile->other_place : tile->place) + j));
}

#if WF_STAGES_KEYS
/* The address of item i, if the input is an array that can be copied in wide words; else NULL. */
WF_INLINE const wf_item *wf_copyable_keys(const wf_state *s, bool is_other, int64_t i) {
#if defined(WF_IN_PLAIN) && defined(WF_OTHER_PLAIN) && 16 % WF_ITEM_BYTES == 0
    const wf_array_state &array = is_other ? s->WF_OTHER_PLAIN : s->WF_IN_PLAIN;
    if (array.stride == WF_ITEM_BYTES && (uintptr_t)array.data % WF_ITEM_BYTES == 0)
        return (const wf_item *)array.data + i;
#endif
    return NULL;
}

/* For the block. Gives the piece's place: the first from `free` that lies as the array does, modulo 16. */
WF_INLINE int wf_stage_piece(const wf_state *s, bool is_other, int64_t first, int length, int free) {
    wf_item *keys = wf_set_tile::keys();
    if (const wf_item *array = wf_copyable_keys(s, is_other, first)) {
        const int place = free + (int)(((uintptr_t)array - free * WF_ITEM_BYTES) % 16 / WF_ITEM_BYTES);
        wf_start_copies(keys + place, array, length, wf_thread(), WF_THREADS);
        return place;
    }
    enum { BATCH = WF_ITEM_BYTES <= 8 ? 4 : 1 };
    WF_NO_UNROLL
    for (int lead = wf_thread(); lead < length; lead += BATCH * WF_THREADS) {
        wf_item loaded[BATCH];
        WF_UNROLL
        for (int k = 0; k < BATCH; k++)
            loaded[k] =
                wf_load_either(s, is_other, first + lead + (lead + k * WF_THREADS < length ? k * WF_THREADS : 0));
        WF_UNROLL
        for (int k = 0; k < BATCH; k++) {
            if (lead + k * WF_THREADS < length)
                keys[free + lead + k * WF_THREADS] = loaded[k];
        }
    }
    return free;
}
#else
WF_INLINE int wf_stage_piece(const wf_state *, bool, int64_t, int, int free) {
    return free;
}
#endif

/* For the block, which then finishes its copies. */
WF_INLINE wf_set_tile wf_start_tile(const wf_inputs &in, const wf_cut &start, int length, int other_length) {
    const int place = wf_stage_piece(in.s, false, start.in, length, 0);
    const int other_place = wf_stage_piece(in.s, true, start.other, other_length, place + length);
    return {in, start, length, other_length, place, other_place};
}

/* Whether this thread's share of either piece is out of order. */
WF_INLINE bool wf_share_falls(const wf_set_tile &tile) {
    int falls = 0;
    WF_NO_UNROLL
    for (int piece = 0; piece < 2; piece++) {
        const int length = piece ? tile.other_length : tile.length, share = (length / WF_THREADS + 1) | 1;
        const int first = (piece ? tile.other_place : tile.place) + wf_thread() * share;
        const int pairs = wf_within(length - 1 - wf_thread() * share, share);
        WF_UNROLL_BY(WF_STAGES_KEYS ? 4 : 1)
        for (int at = first; at < first + pairs; at++)
            falls += tile.precedes(tile.key_at(at + 1), tile.key_at(at));
    }
    return falls;
}
