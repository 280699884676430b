/* Folding a span of items in a team of lanes, a power of two. In a round each takes WF_GRAIN packs, interleaved with
 * the others'. Packs count from the start of the span, so the grouping depends on its length alone; only an exact
 * operator's lie at multiples of WF_PACK, where they can always be loaded wide. */
#pragma once
#include "kernels/common/segments.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/segments/teams.cuh"

enum { WF_LANE_ITEMS = WF_GRAIN * WF_PACK };

WF_INLINE int wf_skipped_before(int64_t begin) {
    return WF_EXACT ? (int)begin & (WF_PACK - 1) : 0;
}

/* As wf_fetch, for any strides and alignment, and only the items whose bits, counted `from` there, are set. */
WF_INLINE void wf_fetch_narrow(const wf_state *s, int64_t i, uint32_t wanted, int from, wf_in_pack *pack) {
#define WF_FETCH_NARROW(name, type, hint)                         \
    {                                                             \
        const char *at = s->name.data + i * s->name.stride;       \
        WF_UNROLL                                                 \
        for (int j = 0; j < WF_PACK; j++, at += s->name.stride) { \
            if (wf_has_bit(wanted, from + j))                     \
                pack->name[j] = WF_READ(type, hint, at);          \
        }                                                         \
    }
    WF_IN_ARRAYS(WF_FETCH_NARROW)
}

/* This lane's packs begin at `first`, and are `step` apart. It has the first `share` of their items, less the first
 * `skipped`. Each pack gets a total where order is kept, and otherwise the first gets them all. */
template <int PACKS>
WF_INLINE void wf_fold_packs(const wf_state *s, int64_t first, int step, int skipped, int share, bool wide,
                             wf_item totals[PACKS]) {
    const uint32_t wanted = (uint32_t)((uint64_t)1 << share) - (share ? 1U << skipped : 1);
    wf_in_pack packs[PACKS];
    if (WF_USES_PACKS)
        memset(packs, 0, sizeof packs); /* or what is left unset would be live around the loops */
    if (WF_USES_PACKS && wide) {
        WF_UNROLL
        for (int g = 0; g < PACKS; g++) {
            if (g * WF_PACK < share)
                wf_fetch(s, first + g * step, &packs[g]);
        }
    } else if (WF_USES_PACKS) {
        WF_UNROLL
        for (int g = 0; g < PACKS; g++)
            wf_fetch_narrow(s, first + g * step, wanted, g * WF_PACK, &packs[g]);
    }
    WF_UNROLL
    for (int g = 0; g < PACKS; g++) {
        totals[g] = {};
        wf_item *total = &totals[WF_COMMUTATIVE ? 0 : g];
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++) {
            if (!wf_has_bit(wanted, g * WF_PACK + j))
                continue;
            wf_keep_branch<0>(); /* as a predicated add it stays off the integer pipe, which limits short segments */
            const int64_t i = first + g * step + j;
            const wf_item x = WF_USES_PACKS ? wf_load_packed(s, i, &packs[g], j) : wf_load(s, i);
            const bool begins = g ? !WF_COMMUTATIVE && j == 0 : j == skipped;
            *total = begins ? x : wf_combine(s, *total, x);
        }
    }
}

/* For a warp: one round over the `items` from `first`, less the first `skipped`. Where order is kept the first lane of
 * a team gets their fold, and otherwise each lane that of its own. */
template <int PACKS>
WF_INLINE wf_item wf_fold_round(const wf_state *s, int64_t first, int skipped, int items, int64_t count, int team) {
    const int step = team * WF_PACK, own = (wf_lane() & (team - 1)) * WF_PACK, left = items > own ? items - own : 0;
    const int packs = (int)((uint32_t)(items + WF_PACK - 1) / WF_PACK), in_last = left & (step - 1);
    const int share = (left >> wf_trailing_zeros32(step)) * WF_PACK + (in_last < WF_PACK ? in_last : WF_PACK);
    const bool wide = wf_in_is_wide(s) && (WF_EXACT || first % WF_PACK == 0) && first + packs * WF_PACK <= count;
    wf_item totals[PACKS];
    wf_fold_packs<PACKS>(s, first + own, step, own ? 0 : skipped, team > 1 ? share : items, wide, totals);
    WF_UNROLL
    for (int g = 0; g < PACKS && !WF_COMMUTATIVE; g++) {
        totals[g] = wf_fold_team(s, totals[g], packs - g * team < team ? packs - g * team : team, team);
        if (g && g * step < left)
            totals[0] = wf_combine(s, totals[0], totals[g]);
    }
    return totals[0];
}

/* Joins what the rounds left in the lanes of each team. */
WF_INLINE wf_item wf_fold_lanes(const wf_state *s, const wf_item &own, int items, int team) {
    const int packs = (int)((uint32_t)(items + WF_PACK - 1) / WF_PACK);
    return WF_COMMUTATIVE ? wf_fold_team(s, own, packs < team ? packs : team, team) : own;
}

/* For a warp: gives the first lane of each team the fold of its span, which must fit one round of PACKS. */
template <int PACKS>
WF_INLINE wf_item wf_fold_short_span(const wf_state *s, int64_t begin, int length, int64_t count, int team) {
    const int skipped = wf_skipped_before(begin), items = length ? skipped + length : 0;
    return wf_fold_lanes(s, wf_fold_round<PACKS>(s, begin - skipped, skipped, items, count, team), items, team);
}

/* Gives the first lane of a warp the fold of a span that has items. */
WF_INLINE wf_item wf_fold_span(const wf_state *s, const wf_segment &span, int64_t count) {
    const int skipped = wf_skipped_before(span.begin);
    const int64_t start = span.begin - skipped, end = span.begin + span.length;
    wf_item total = {};
    WF_NO_UNROLL
    for (int64_t first = start; first < end; first += 32 * WF_LANE_ITEMS) {
        const int items = wf_within(end - first, 32 * WF_LANE_ITEMS);
        const wf_item more = wf_fold_round<WF_GRAIN>(s, first, first == start ? skipped : 0, items, count, 32);
        if (wf_lane() * WF_PACK < items)
            total = first == start ? more : wf_combine(s, total, more);
    }
    return wf_fold_lanes(s, total, wf_within(end - start, 32 * WF_PACK), 32);
}
