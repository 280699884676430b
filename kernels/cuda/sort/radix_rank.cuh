/* Puts a tile in shared memory in the order of one digit, stably. Each warp holds a stretch of it in registers, as rows
 * of 32 entries. The warps count their digits first and rank afterwards, so that no rank is ever held in a register,
 * which is what allows so large a tile. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/radix_launch.h"

enum { WF_PASS_WARPS = WF_PASS_THREADS / 32 };

struct wf_digit {
    uint32_t shift, mask;

    uint32_t of(const wf_item &key) const {
        return (uint32_t)(wf_image_of(key) >> shift) & mask;
    }
};

struct wf_radix_tile {
    wf_item *keys;
#if WF_HAS_PAYLOAD
    wf_payloads::type *payloads;
#endif
};

/* A lane's part of a few rows. */
struct wf_row_group {
    wf_item keys[WF_ROW_GROUP];
#if WF_HAS_PAYLOAD
    wf_payloads::type payloads[WF_ROW_GROUP];
#endif
};

enum { WF_GROUPS = WF_PASS_ROWS / WF_ROW_GROUP, WF_GROUP_ENTRIES = 32 * WF_ROW_GROUP };

/* A short stretch is aligned to the end of its last group, so that only the first has entries to skip. */
struct wf_stretch {
    int count, skipped; /* groups; entries */
    wf_row_group groups[WF_GROUPS];
};

template <class DIGIT>
WF_INLINE void wf_take_and_count(wf_stretch *own, const wf_radix_tile &tile, int first, int entries, DIGIT digit,
                                 uint32_t *counters) {
    own->skipped = -entries & (WF_GROUP_ENTRIES - 1);
    own->count = (entries + own->skipped) / WF_GROUP_ENTRIES;
    const int origin = first - own->skipped + wf_lane();
    WF_UNROLL
    for (int index = 0; index < WF_GROUPS; index++) {
        if (index >= own->count)
            continue; /* after a break, the compiler zeroes all later groups anew at each */
        wf_row_group *group = &own->groups[index];
        WF_UNROLL
        for (int row = 0; row < WF_ROW_GROUP; row++) {
            const int at = origin + index * WF_GROUP_ENTRIES + row * 32, held = index || at >= first ? at : first;
            group->keys[row] = tile.keys[held];
#if WF_HAS_PAYLOAD
            group->payloads[row] = tile.payloads[held];
#endif
        }
        WF_UNROLL
        for (int row = 0; row < WF_ROW_GROUP; row++) {
            if (index || origin + row * 32 >= first)
                wf_atomic_add_u32(counters + digit.of(group->keys[row]), 1);
        }
    }
}

/* `counters` hold where the warp's next entry of each digit goes. Taking the place from the atomic's result would need
 * no ballots, but is stable only if lanes are served in order, which CUDA does not promise. */
template <bool SKIPS, class DIGIT>
WF_INLINE void wf_rank_group(const wf_row_group &group, int skipped, const wf_radix_tile &tile, DIGIT digit,
                             uint32_t *counters) {
    const uint32_t lower_lanes = (1U << wf_lane()) - 1;
    const int ones = ~(int)(digit.mask >> WF_DIGIT_BITS);
    WF_UNROLL
    for (int row = 0; row < WF_ROW_GROUP; row++) {
        const bool holds = !SKIPS || row * 32 + wf_lane() >= skipped;
        const uint32_t bin = digit.of(group.keys[row]), rivals = SKIPS ? lower_lanes & wf_ballot(holds) : lower_lanes;
        const uint32_t place = counters[bin] + wf_popcount(wf_lanes_with_byte(bin, rivals, ones));
        wf_sync_warp();
        if (holds) {
            wf_atomic_add_u32(counters + bin, 1);
            tile.keys[place] = group.keys[row];
#if WF_HAS_PAYLOAD
            tile.payloads[place] = group.payloads[row];
#endif
        }
        wf_sync_warp();
    }
}

/* Registers cannot be indexed, and unrolling the ranking of many rows instead would double the time to compile. */
template <int FROM, int TO> WF_INLINE void wf_pick_group(const wf_stretch &own, int index, wf_row_group *group) {
    if constexpr (TO - FROM == 1) {
        *group = own.groups[FROM];
        wf_keep_branch<FROM>();
    } else if constexpr (TO > FROM) {
        if (index < (FROM + TO) / 2)
            wf_pick_group<FROM, (FROM + TO) / 2>(own, index, group);
        else
            wf_pick_group<(FROM + TO) / 2, TO>(own, index, group);
    }
}

template <class DIGIT>
WF_INLINE void wf_rank(const wf_stretch &own, const wf_radix_tile &tile, DIGIT digit, uint32_t *counters) {
    if (own.count)
        wf_rank_group<true>(own.groups[0], own.skipped, tile, digit, counters);
#if WF_PASS_ROWS <= 24
    WF_UNROLL
#else
    WF_NO_UNROLL
#endif
    for (int index = 1; index < WF_GROUPS; index++) {
        if (index >= own.count)
            break;
        wf_row_group group;
        wf_pick_group<1, WF_GROUPS>(own, index, &group);
        wf_rank_group<false>(group, 0, tile, digit, counters);
    }
}
