/* Binary searches of global memory. All take the same number of steps, so a thread runs several at once, to
 * hide their loads. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/sort/compared.cuh"
#include "kernels/cuda/sort/search_launch.h"

WF_INLINE int64_t wf_at_most(int64_t x, int64_t most) {
    return x < most ? x : most;
}

/* Whether the bound of `sought` lies after `held`. */
WF_INLINE bool wf_passes(const wf_state *s, const wf_compared &sought, const wf_compared &held) {
    return WF_UPPER ? !wf_precedes(s, sought, held) : wf_precedes(s, held, sought);
}

/* The items of an array, which are compared where they lie. */
template <class STRIDE> struct wf_strided_items {
    const char *data;
    STRIDE stride;

    const wf_item &operator[](STRIDE i) const {
        return *(const wf_item *)(data + (int64_t)i * stride);
    }
    wf_strided_items from(int64_t first) const {
        return {data + first * stride, stride};
    }
    /* Likewise for `length` items at 32-bit positions, each of whose addresses takes one instruction. */
    bool has_nearby(int64_t length) const {
        return length <= UINT32_MAX && stride == (uint32_t)stride;
    }
    wf_strided_items<uint32_t> nearby(int64_t first) const {
        return {(const char *)wf_opaque((uintptr_t)(data + first * stride)), (uint32_t)stride};
    }
    /* The address of the first item if packs can be loaded; else NULL. */
    const wf_item *packs() const {
        return WF_PACK > 1 && stride == sizeof(wf_item) && (uintptr_t)data % 16 == 0 ? (const wf_item *)data : NULL;
    }
};

typedef wf_strided_items<int64_t> wf_stored_items;

#ifdef WF_OTHER_PLAIN
typedef wf_stored_items wf_sorted_items;

WF_INLINE wf_sorted_items wf_sorted_items_of(const wf_state *s) {
    return {s->WF_OTHER_PLAIN.data, s->WF_OTHER_PLAIN.stride};
}
#else
struct wf_sorted_items {
    const wf_state *s;
    int64_t origin;

    wf_item operator[](int64_t i) const {
        return wf_load_other(s, origin + i);
    }
    wf_sorted_items from(int64_t first) const {
        return {s, origin + first};
    }
    bool has_nearby(int64_t length) const {
        return length <= UINT32_MAX;
    }
    wf_sorted_items nearby(int64_t first) const {
        return from(first);
    }
    const wf_item *packs() const {
        return NULL;
    }
};

WF_INLINE wf_sorted_items wf_sorted_items_of(const wf_state *s) {
    return {s, 0};
}
#endif

/* Advances each of `passed` by up to `open` steps of `unit` items. If the whole warp takes as many steps, a barrier
 * keeps a step's loads together, which the compiler would otherwise await one by one to spare registers. */
template <int SEARCHES, bool WHOLE_WARP, class ITEMS, class POSITION>
WF_INLINE void wf_advance(const wf_state *s, const ITEMS &items, POSITION open, int unit, const wf_compared *sought,
                          POSITION *passed) {
    WF_NO_UNROLL
    for (; open; open >>= 1) {
        const POSITION step = (open - (open >> 1)) * unit;
        if constexpr (SEARCHES == 1) { /* a wide item is compared where it lies */
            *passed += wf_passes(s, *sought, wf_compared_of(items[*passed + step - 1])) ? step : 0;
        } else {
            wf_item held[SEARCHES];
            WF_UNROLL
            for (int k = 0; k < SEARCHES; k++)
                held[k] = items[passed[k] + step - 1];
            if (WHOLE_WARP)
                wf_sync_warp();
            WF_UNROLL
            for (int k = 0; k < SEARCHES; k++)
                passed[k] += wf_passes(s, sought[k], wf_compared_of(held[k])) ? step : 0;
        }
    }
}

/* The bounds among the first `length` items. */
template <int SEARCHES, class ITEMS, class POSITION>
WF_INLINE void wf_bisect(const wf_state *s, const ITEMS &items, POSITION length, const wf_compared *sought,
                         POSITION *passed) {
    WF_UNROLL
    for (int k = 0; k < SEARCHES; k++)
        passed[k] = 0;
    wf_advance<SEARCHES, false>(s, items, length, 1, sought, passed);
}

/* For a warp, in which each team of 2^team_shift lanes seeks one key. A team's probes are all in flight together, so a
 * call with lanes to spare makes fewer trips to memory. */
WF_INLINE int64_t wf_bound_by_team(const wf_state *s, const wf_sorted_items &items, int64_t length,
                                   const wf_compared &sought, int team_shift) {
    int64_t low = 0, high = length;
    if (!team_shift) {
        wf_bisect<1>(s, items, length, &sought, &low);
        return low;
    }
    const int size = 1 << team_shift, member = wf_lane() & (size - 1);
    const uint32_t team = ~0U >> (32 - size) << (wf_lane() - member);
    while (wf_ballot(low < high)) {
        const int64_t step = ((high - low) >> team_shift) + 1, probe = low + (member + 1) * step - 1;
        low += wf_popcount(team & wf_ballot(probe < high && wf_passes(s, sought, wf_compared_of(items[probe])))) * step;
        high = wf_at_most(low + step - 1, high);
    }
    return low;
}

/* For a grid of WF_FEW_THREADS: stores the bounds of `count` sought items. `part_for(i)` gives the `begin` and `length`
 * of what item i is sought in. */
template <class PART_FOR>
WF_INLINE void wf_search_by_teams(const wf_state *s, int64_t count, int team_shift, PART_FOR part_for) {
    WF_NO_UNROLL
    for (int64_t lead = (int64_t)wf_block() * WF_FEW_THREADS; lead < count << team_shift;
         lead += (int64_t)wf_blocks() * WF_FEW_THREADS) {
        const int64_t thread = lead + wf_thread(), i = wf_at_most(thread >> team_shift, count - 1);
        const auto part = part_for(i);
        const int64_t bound = wf_bound_by_team(s, wf_sorted_items_of(s).from(part.begin), part.length,
                                               wf_compared_of(wf_load(s, i)), team_shift);
        if (thread == i << team_shift)
            wf_store_value(s, i, bound);
    }
}
