/* What a reduce by index moves and folds: *entries* of a key, which is the result's number, and a payload. */
#pragma once
#include "kernels/common/bin_of.h"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/groups/by_index_launch.h"
#include "kernels/cuda/groups/runs.cuh"

constexpr uint32_t wf_no_key = ~0U;
enum { WF_DIGITS = 1 << WF_DIGIT_BITS };

/* A payload is an item as it was given, or its position if it is too wide to move. */
#if WF_MOVES_POSITIONS
typedef int64_t wf_payload;
#define wf_payload_at(s, i, pack) (i)
#define wf_item_of(s, payload) wf_load(s, payload)
#elif defined(WF_STAGES_NARROW)
typedef wf_given wf_payload;
#define wf_payload_at(s, i, pack) wf_read_given(s, i, WF_USES_PACKS, pack, 0)
#define wf_item_of(s, payload) wf_widen(s, payload)
#else
typedef wf_item wf_payload;
#define WF_PAYLOAD_IS_ITEM true
#define wf_payload_at(s, i, pack) wf_load_fetched(s, i, pack, 0)
#define wf_item_of(s, payload) (payload)
#endif

#ifndef WF_PAYLOAD_IS_ITEM
#define WF_PAYLOAD_IS_ITEM false
#endif

/* A warp takes several rows through each step together, so that their latencies overlap. These are one lane's. */
template <int ROWS> struct wf_entries {
    uint32_t keys[ROWS];
    wf_payload payloads[ROWS];
};

/* Every kernel of a round begins so. */
WF_INLINE wf_index_route wf_await_route(const wf_by_index_launch &launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    return launch.found_route ? *launch.found_route : launch.route;
}

/* ---- From the input ---- */

/* Only starts the loads. Maps and conversions would wait for them, and so are left to wf_read_input. Whole rows need no
 * tests, and then share the arithmetic of their addresses. */
template <int ROWS> WF_INLINE void wf_fetch_input(const wf_state *s, int64_t first, int length, wf_in_pack *fetched) {
    const auto fetch = [&](bool is_whole) {
        WF_UNROLL
        for (int g = 0; g < ROWS; g++) {
            if (WF_USES_PACKS && (is_whole || g * 32 < length - wf_lane()))
                wf_fetch_strided(s, first + wf_lane() + g * 32, &fetched[g]);
        }
    };
    if (ROWS > 1 && length >= ROWS * 32)
        fetch(true);
    else
        fetch(false);
}

/* For an index that may be negative, out of range, or of another round. */
WF_INLINE uint32_t wf_key_of_stray(const wf_state *s, const wf_by_index_launch &launch, wf_bin given,
                                   uint32_t results) {
    const int64_t all = launch.results.capacity > WF_ROUND_RESULTS ? wf_resolve_count(launch.results) : results;
    const uint64_t key = wf_bin_of(s, given, all) - launch.first_result;
    return key < results ? (uint32_t)key : wf_no_key;
}

template <int ROWS>
WF_INLINE wf_entries<ROWS> wf_read_input(const wf_state *s, const wf_by_index_launch &launch, uint32_t results,
                                         int64_t first, int length, const wf_in_pack *fetched) {
    wf_entries<ROWS> entries = {};
    wf_bin given[ROWS] = {};
    const uint32_t plain = launch.first_result ? 0 : results;
    bool has_stray = false;
    WF_UNROLL
    for (int g = 0; g < ROWS; g++) {
        const int64_t i = first + wf_lane() + g * 32;
        entries.keys[g] = wf_no_key;
        if (g * 32 < length - wf_lane()) {
            entries.payloads[g] = wf_payload_at(s, i, &fetched[g]);
            given[g] = WF_USES_PACKS ? wf_load_bin_packed(s, i, &fetched[g], 0) : wf_load_bin(s, i);
            entries.keys[g] = (uint32_t)given[g];
            has_stray |= (uint64_t)given[g] >= plain;
        }
    }
    if (WF_RARELY(has_stray)) {
        WF_UNROLL
        for (int g = 0; g < ROWS; g++) {
            if (g * 32 < length - wf_lane())
                entries.keys[g] = wf_key_of_stray(s, launch, given[g], results);
        }
    }
    return entries;
}

/* ---- From a pass ---- */

/* The last pass keeps only the bytes of a key that tell the results of a bucket apart. */
WF_INLINE int wf_key_bytes(const wf_index_route &route, int pass) {
    return pass + 1 < route.passes || route.bucket_bits > 16 ? 4 : route.bucket_bits > 8 ? 2 : 1;
}

/* Calls visit() with a zero of the unsigned type of that width. */
template <class VISIT> WF_INLINE void wf_with_key_type(int key_bytes, VISIT visit) {
    if (key_bytes == 1)
        visit(uint8_t());
    else if (key_bytes == 2)
        visit(uint16_t());
    else
        visit(uint32_t());
}

/* The tiles into which the second pass cuts a bucket of the first. Their numbers and positions leave gaps. */
struct wf_tile_range {
    int first, count;
    int64_t origin;

    wf_tile_range(const wf_index_route &route, const wf_bucket &parent)
        : first((int)(parent.before / route.tile_items) + parent.number),
          count((int)wf_divide_up(parent.items, route.tile_items)),
          origin((parent.before / WF_ALIGNED_ITEMS + parent.number) * WF_ALIGNED_ITEMS) {}
};

WF_INLINE int wf_second_tiles(const wf_index_route &route) {
    return route.tiles + route.parents;
}

WF_INLINE wf_run_reader wf_reader_of_parent(const wf_by_index_launch &launch, const wf_index_route &route, int number) {
    return {launch.runs[0].directory + (int64_t)number * route.tiles, route.tiles, route.tile_items};
}
