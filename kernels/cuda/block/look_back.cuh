/* Finds what precedes a tile: decoupled look-back (Merrill and Garland, 2016) in two levels.
 *
 * Tiles post their totals. The last tile of each group of 32 also posts the group's total, and then the prefix that
 * ends with the group. A tile's prefix is the nearest such prefix, then the totals of the groups since, folded from
 * left to right, then the scan of its own group up to it. That is the same fold wherever the search stops, so timing
 * cannot change the bits; and a warp sees 1,024 tiles back in one poll.
 *
 * Waiting for the total of a group just finished would be a second trip through L2. So while one warp serves the tile's
 * own group, others each work out the total of a near group from its tiles, as that group's last tile would. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/slots.cuh"
#include "kernels/cuda/block/total.cuh"
#include "kernels/cuda/block/warp.cuh"

/* Polls slow a card that is saturated, so a long scan looks no further than it usually has to. */
enum { WF_BUSY_NEAR_GROUPS = 2, WF_FIRST_WATCHED = 8 };

#if WF_RISES
constexpr wf_item wf_nothing = -(wf_item)0; /* +0.0 would change a sum of -0.0 */
#endif

/* An item, or nothing yet. */
struct wf_maybe {
    wf_total item;
    bool present;
};

WF_INLINE void wf_append(const wf_state *s, wf_maybe *left, const wf_total &right) {
    left->item = left->present ? wf_join(s, left->item, right) : right;
    left->present = true;
}

/* For a warp. Gives lane `earlier - 1` the fold of the totals up to its own, and likewise lane `earlier` if that
 * `is_needed`. A sum that must rise is folded strictly from the left, by every lane alike. */
template <int STEPS = 5>
WF_INLINE wf_total wf_scan_totals(const wf_state *s, const wf_total &x, int earlier, bool is_needed) {
#if WF_RISES
    const int lane = wf_lane();
    const uint32_t heads = wf_ballot(lane < earlier && wf_has_head(x));
    const int last_head = 31 - wf_leading_zeros32(heads | 1);
    const wf_item term = lane >= last_head && lane < earlier ? wf_tail_of(x) : wf_nothing;
    wf_item sum = wf_nothing;
    WF_NO_UNROLL
    for (int first = last_head & -16; first < earlier; first += 16) {
        WF_UNROLL
        for (int k = 0; k < 16 && k < 1 << STEPS; k++)
            sum += wf_shuffle_any(term, first + k);
    }
    const wf_total folded = wf_total_ending_in(sum, heads != 0);
    return lane == earlier ? wf_join(s, folded, x) : folded;
#else
    return wf_warp_scan<STEPS>(s, x, is_needed);
#endif
}

/* What precedes a warp within its tile, if it `has_items`. For the last warp of a tile that posts, `total` becomes the
 * tile's. */
WF_INLINE wf_maybe wf_fold_warps(const wf_state *s, const wf_total *warp_totals, int warp, bool has_items, bool posts,
                                 wf_total *total) {
    wf_maybe before = {warp_totals[0], warp > 0};
    WF_UNROLL_BY(WF_TOTAL_BYTES <= WF_MOST_UNROLLED_BYTES ? WF_WARPS : 1)
    for (int w = 1; w < WF_WARPS - 1; w++) {
        if (w < warp && has_items)
            before.item = wf_join(s, before.item, warp_totals[w]);
    }
    if (warp == WF_WARPS - 1 && posts)
        *total = WF_WARPS > 1 ? wf_join(s, before.item, warp_totals[warp]) : before.item;
    return before;
}

/* A tile's place among those of its launch. */
struct wf_place {
    char *group_slots, *tile_slots;
    int group, rank;
    int near_groups; /* how many the other warps work out */
    bool is_busy;    /* the grid fills the card many times */
    bool posts;      /* a later tile needs its total */
};

WF_INLINE wf_place wf_place_of(const wf_scan_launch &launch, uint32_t tile, bool posts) {
    wf_place place;
    place.group_slots = launch.scratch.zeroed + WF_TICKET_BYTES;
    place.tile_slots = place.group_slots + launch.group_slot_bytes;
    place.group = (int)(tile / WF_GROUP);
    place.rank = (int)(tile % WF_GROUP);
    place.near_groups = wf_within(
        place.group, launch.takes_tickets && WF_WARPS > WF_BUSY_NEAR_GROUPS ? WF_BUSY_NEAR_GROUPS : WF_WARPS - 1);
    place.is_busy = launch.takes_tickets;
    place.posts = posts;
    return place;
}

WF_INLINE uint64_t *wf_tile_slot(const wf_place &place, int groups_back, int rank) {
    return wf_slot(place.tile_slots, (place.group - groups_back) * WF_GROUP + rank);
}

WF_INLINE bool wf_closes_group(const wf_place &place) {
    return place.posts && place.rank == WF_GROUP - 1;
}

/* For one warp. */
WF_INLINE void wf_warm_place(const wf_place &place) {
    if (place.posts)
        wf_warm_slot(wf_tile_slot(place, 0, place.rank));
    if (wf_closes_group(place))
        wf_warm_slot(wf_slot(place.group_slots, place.group));
}

WF_INLINE bool wf_has_origin(const wf_scan_launch &launch) {
    return WF_HAS_FIRST_TOTAL || launch.carry_in;
}

/* What precedes the launch's first tile, if it has an origin. */
WF_INLINE wf_total wf_origin(const wf_state *s, const wf_scan_launch &launch) {
    return WF_HAS_FIRST_TOTAL && !WF_RARELY(launch.carry_in) ? wf_first_total(s) : *(const wf_total *)launch.carry_in;
}

/* The fold of the origin and the groups before `end`, which is at least 1. Lane l watches the group l + 1 before `end`,
 * and the origin stands in as the prefix of group -1. */
WF_INLINE wf_total wf_await_groups(const wf_state *s, const wf_scan_launch &launch, const wf_place &place, int end) {
    const int lane = wf_lane();
    wf_words seen = {};
    wf_tag tag = lane < end ? WF_EMPTY : WF_PREFIX;
    if (lane == end && wf_has_origin(launch))
        seen = wf_words_of(wf_origin(s, launch));
    int nearest;
    for (bool lacking = lane < end && lane < WF_FIRST_WATCHED;; wf_pause()) {
        if (lacking)
            tag = wf_peek(wf_slot(place.group_slots, end - 1 - lane), &seen);
        nearest = wf_trailing_zeros32(wf_ballot(tag == WF_PREFIX));
        lacking = nearest == 32 || (lane < nearest && tag == WF_EMPTY);
        if (!wf_ballot(lacking))
            break;
    }
    const bool is_missing_origin = nearest == end && !wf_has_origin(launch);
    nearest -= is_missing_origin; /* the fold then starts from the total of group 0 */
    wf_total prefix = wf_shuffle(wf_total_of(seen), nearest);
    WF_NO_UNROLL
    while (nearest--)
        prefix = wf_join(s, prefix, wf_shuffle(wf_total_of(seen), nearest));
    return prefix;
}

/* The scan of the totals in the tile's own group, its own included if it closes the group, or of a near group's. */
WF_INLINE wf_total wf_scan_group(const wf_state *s, const wf_place &place, int groups_back, const wf_total &total,
                                 wf_total *pieces) {
    const int lane = wf_lane(), earlier = groups_back ? WF_GROUP : place.rank;
    const bool closes = !groups_back && wf_closes_group(place);
    if (!groups_back && place.posts && lane == 0)
        wf_post(wf_tile_slot(place, 0, place.rank), total, WF_TOTAL);
    if (WF_FIRST_POLL_NS && place.is_busy) /* polls that come too soon only delay the posts that they wait for */
        wf_sleep(WF_FIRST_POLL_NS);
    wf_words mine = wf_words_of(total);
    if (lane < earlier)
        while (wf_peek(wf_tile_slot(place, groups_back, lane), &mine) == WF_EMPTY)
            wf_pause();
    const wf_total scanned = wf_scan_totals(s, wf_total_of(mine), earlier, lane < earlier || closes);
    if (lane == earlier - 1)
        pieces[groups_back] = scanned;
    if (closes && lane == WF_GROUP - 1)
        wf_post(wf_slot(place.group_slots, place.group), scanned, WF_TOTAL);
    return scanned;
}

/* What precedes the tile's group, for every thread of the block. Each warp has a different `role`, and that of role 0
 * has the tile's `total` if the tile posts. `pieces`, in shared memory, gets the parts of the tile's prefix from right
 * to left: that in its own group, the near groups, and all before those. */
WF_INLINE wf_maybe wf_groups_before(const wf_state *s, const wf_scan_launch &launch, const wf_place &place, int role,
                                    const wf_total &total, wf_total *pieces) {
    const int far_groups = place.group - place.near_groups;
    const bool has_far = far_groups || wf_has_origin(launch);
    const wf_total scanned = role <= place.near_groups ? wf_scan_group(s, place, role, total, pieces) : total;
    if (role == WF_WARPS - 1 && has_far) {
        const wf_total far =
            WF_RARELY(far_groups) ? wf_await_groups(s, launch, place, far_groups) : wf_origin(s, launch);
        if (wf_lane() == 0)
            pieces[place.near_groups + 1] = far;
    }
    wf_sync_block();

    wf_maybe prefix = {{}, has_far};
    if (has_far)
        prefix.item = pieces[place.near_groups + 1];
    WF_NO_UNROLL
    for (int k = place.near_groups; k > 0; k--)
        wf_append(s, &prefix, pieces[k]);
    if (WF_RARELY(!role && wf_closes_group(place) && wf_lane() == WF_GROUP - 1)) {
        wf_maybe closed = prefix;
        wf_append(s, &closed, scanned);
        wf_post(wf_slot(place.group_slots, place.group), closed.item, WF_PREFIX);
        if (launch.carry_out && (uint32_t)(place.group + 1) * WF_GROUP == wf_blocks())
            *(wf_total *)launch.carry_out = closed.item;
    }
    return prefix;
}

/* Likewise, all that precedes the tile. */
WF_INLINE wf_maybe wf_look_back(const wf_state *s, const wf_scan_launch &launch, const wf_place &place, int role,
                                const wf_total &total, wf_total *pieces) {
    wf_maybe prefix = wf_groups_before(s, launch, place, role, total, pieces);
    if (place.rank)
        wf_append(s, &prefix, pieces[0]);
    return prefix;
}
