/* A block's searches of one sorted sequence. Each warp takes consecutive tiles of the sought items, and picks a route
 * for each.
 *
 * Scattered items go down a tree in shared memory, whose nodes are evenly spaced samples of the sequence. If that is
 * long, they go on through an index, which fits in L2 and has an item for each leaf of a line or more. Last
 * comes the sequence itself.
 *
 * Items that lie between the tile's first and last, as sorted ones do, search only the stretch between those two. The
 * warp looks for it where the previous tile's ended, so it reads the sequence once, as a merge would. */
#pragma once

#include "kernels/cuda/sort/bisect.cuh"

enum { WF_TILE = 32 * WF_GRAIN };

/* ---- Scattered items ---- */

/* Node n has the children 2n and 2n + 1, so a level's nodes are neighbours and share few banks. Sample k, counting from
 * 1, is the last of the first k * spacing items, or the last of all. */
struct wf_tree {
    int levels;
    int64_t spacing; /* 1, or a multiple of WF_PACK */
};

/* For the block. */
template <class ITEMS> WF_INLINE wf_tree wf_plant_tree(const ITEMS &items, int64_t length, int levels) {
    levels = length ? levels : 0;
    const wf_tree tree = {levels, length >> levels ? ((length >> levels) / WF_PACK + 1) * WF_PACK : 1};
    WF_UNROLL_BY(WF_GRAIN)
    for (int k = 1 + wf_thread(); k < 1 << levels; k += WF_THREADS)
        ((wf_compared *)wf_shared_memory())[(k + (1 << levels)) >> (wf_trailing_zeros32(k) + 1)] =
            wf_compared_of(items[wf_at_most(k * tree.spacing, length) - 1]);
    wf_sync_block();
    return tree;
}

/* Each bound is among the `spacing` numbers from its `passed`, or else it is the length. */
WF_INLINE void wf_descend(const wf_state *s, const wf_tree &tree, const wf_compared *sought, int64_t *passed) {
    enum { NODE_BYTES = sizeof(wf_compared) };
    uint32_t at[WF_GRAIN]; /* in bytes */
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++)
        at[k] = NODE_BYTES;
    WF_UNROLL_BY(2)
    for (int level = tree.levels; level; level--) {
        WF_UNROLL
        for (int k = 0; k < WF_GRAIN; k++) {
            const bool passes = wf_passes(s, sought[k], *(const wf_compared *)(wf_shared_memory() + at[k]));
            at[k] = 2 * at[k] + (passes ? NODE_BYTES : 0);
        }
    }
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++)
        passed[k] = (at[k] / NODE_BYTES - (1U << tree.levels)) * tree.spacing;
}

/* The last steps, as one load. Items after the last whole pack are compared singly. */
WF_INLINE void wf_count_in_packs(const wf_state *s, const wf_item *items, int64_t length, const wf_compared *sought,
                                 int64_t *passed) {
    if constexpr (WF_PACK > 1) {
        wf_run<wf_item, WF_PACK> packs[WF_GRAIN];
        WF_UNROLL
        for (int k = 0; k < WF_GRAIN; k++)
            packs[k].read(items + passed[k]);
        bool reaches_end = false;
        WF_UNROLL
        for (int k = 0; k < WF_GRAIN; k++) {
            int within = 0;
            WF_UNROLL
            for (int j = 0; j < WF_PACK; j++)
                within += wf_passes(s, sought[k], wf_compared_of(packs[k][j]));
            passed[k] += within;
            reaches_end |= within == WF_PACK;
        }
        WF_NO_UNROLL
        for (int64_t i = length & -WF_PACK; WF_RARELY(reaches_end) && i < length; i++) {
            WF_UNROLL
            for (int k = 0; k < WF_GRAIN; k++)
                passed[k] += wf_passes(s, sought[k], wf_compared_of(items[i]));
        }
    }
}

/* Finds each bound among the `span` numbers from its `passed`. Both are multiples of WF_PACK, unless the span is 1. A
 * span that would pass the end starts earlier instead. */
template <class ITEMS>
WF_INLINE void wf_search_spans(const wf_state *s, const ITEMS &items, int64_t length, int64_t span,
                               const wf_compared *sought, int64_t *passed) {
    const wf_item *packs = span > 1 && length >= WF_PACK ? items.packs() : NULL;
    const int64_t end = packs ? length & -WF_PACK : length, probed = wf_at_most(packs ? span : span - 1, end);
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++)
        passed[k] = wf_at_most(passed[k], end - probed);
    wf_advance<WF_GRAIN, true>(s, items, packs ? probed / WF_PACK - 1 : probed, packs ? WF_PACK : 1, sought, passed);
    if (packs)
        wf_count_in_packs(s, packs, length, sought, passed);
}

/* A sequence, and the ways into it. */
struct wf_sequence {
    wf_sorted_items items;
    int64_t length;
    wf_stored_items index; /* without data for none */
    int leaf_shift;
    wf_tree tree;
};

/* For the block. `index` has the last of every 2^leaf_shift items, or is NULL. */
WF_INLINE wf_sequence wf_open_sequence(const wf_sorted_items &items, int64_t length, const char *index, int leaf_shift,
                                       int tree_levels) {
    const wf_stored_items leaves = {length ? index : NULL, sizeof(wf_item)};
    return {items, length, leaves, leaf_shift,
            leaves.data ? wf_plant_tree(leaves, length >> leaf_shift, tree_levels)
                        : wf_plant_tree(items, length, tree_levels)};
}

WF_INLINE void wf_search_scattered(const wf_state *s, const wf_sequence &sorted, const wf_compared *sought,
                                   int64_t *passed) {
    wf_descend(s, sorted.tree, sought, passed);
    int64_t span = sorted.tree.spacing;
    if (sorted.index.data) {
        wf_search_spans(s, sorted.index, sorted.length >> sorted.leaf_shift, span, sought, passed);
        span = (int64_t)1 << sorted.leaf_shift;
        WF_UNROLL
        for (int k = 0; k < WF_GRAIN; k++)
            passed[k] <<= sorted.leaf_shift;
    }
    wf_search_spans(s, sorted.items, sorted.length, span, sought, passed);
}

/* ---- Items in order ---- */

/* The bounds of a tile are from `low` to `high`. */
struct wf_stretch {
    int64_t low, high;
};

WF_INLINE wf_compared wf_key_of_lane(const wf_compared &key, int lane) {
    uint32_t words[(sizeof key + 3) / 4] = {};
    memcpy(words, &key, sizeof key);
    WF_UNROLL
    for (uint32_t &word : words)
        word = wf_shuffle_word(word, lane);
    wf_compared shuffled;
    memcpy(&shuffled, words, sizeof key);
    return shuffled;
}

/* For a warp. Each round probes 32 items, at first those from `probe` on, `step` apart, until that gains little. */
WF_INLINE wf_stretch wf_find_stretch(const wf_state *s, const wf_sequence &sorted, const wf_compared &least,
                                     const wf_compared &greatest, int64_t probe, int64_t step) {
    wf_stretch stretch = {0, sorted.length};
    for (int64_t most = sorted.length;;) {
        const wf_compared held = wf_compared_of(sorted.items[wf_at_most(probe + wf_lane() * step, sorted.length - 1)]);
        const int before = wf_popcount(wf_ballot(wf_passes(s, least, held)));
        const int within = wf_popcount(wf_ballot(wf_passes(s, greatest, held)));
        if (within < 32)
            stretch.high = wf_at_most(probe + within * step, stretch.high);
        if (before && probe + (before - 1) * step >= stretch.low)
            stretch.low = wf_at_most(probe + (before - 1) * step + 1, stretch.high);
        const int64_t width = stretch.high - stretch.low;
        if (width <= 32 || (within - before >= 4 && width <= 32 * step) || width > most)
            return stretch;
        most = width / 2; /* ends the rounds even if the sequence or the comparator is in no order */
        step = width / 32;
        probe = stretch.low + step - 1;
    }
}

/* For a warp: false if the tile is scattered. `latest` has the bounds of the previous tile's ends, and gets these. */
WF_INLINE bool wf_search_stretch(const wf_state *s, const wf_sequence &sorted, const wf_compared *sought,
                                 int64_t *passed, wf_stretch *latest) {
    const wf_compared least = wf_key_of_lane(sought[0], 0), greatest = wf_key_of_lane(sought[WF_GRAIN - 1], 31);
    bool strays = false;
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++)
        strays |= wf_precedes(s, sought[k], least) | wf_precedes(s, greatest, sought[k]);
    if (wf_ballot(strays))
        return false;
    const wf_stretch stretch = wf_find_stretch(s, sorted, least, greatest, latest->high ? latest->high - 1 : 0,
                                               (latest->high - latest->low) / 16 + 1);
    if (!sorted.items.has_nearby(stretch.high - stretch.low))
        return false;
    uint32_t offsets[WF_GRAIN];
    const auto items = sorted.items.nearby(stretch.low);
    const uint32_t width = (uint32_t)(stretch.high - stretch.low);
    if (WF_GRAIN == 4 && width > 8 * WF_TILE) { /* sparse items share no lines, and run faster two at a time */
        WF_UNROLL
        for (int k = 0; k + 1 < WF_GRAIN; k += 2)
            wf_bisect<2>(s, items, width, sought + k, offsets + k);
    } else {
        wf_bisect<WF_GRAIN>(s, items, width, sought, offsets);
    }
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++)
        passed[k] = stretch.low + offsets[k];
    *latest = {stretch.low, stretch.low + wf_shuffle_word(offsets[WF_GRAIN - 1], 31)};
    return true;
}

/* A short tile repeats its last item, which keeps it in order. */
WF_INLINE void wf_load_sought(const wf_state *s, int64_t first, int items, wf_compared *sought) {
    if (WF_GRAIN > 1 && items == WF_TILE) {
        WF_UNROLL
        for (int k = 0; k < WF_GRAIN; k++)
            sought[k] = wf_compared_of(wf_load(s, first + wf_lane() + 32 * k));
        return;
    }
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++)
        sought[k] = wf_compared_of(wf_load(s, first + wf_at_most(32 * k + wf_lane(), items - 1)));
}

WF_INLINE void wf_store_bounds(const wf_state *s, int64_t first, int items, const int64_t *passed) {
    if (WF_GRAIN > 1 && items == WF_TILE) {
        WF_UNROLL
        for (int k = 0; k < WF_GRAIN; k++)
            wf_store_value(s, first + wf_lane() + 32 * k, passed[k]);
        return;
    }
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++) {
        if (32 * k + wf_lane() < items)
            wf_store_value(s, first + wf_lane() + 32 * k, passed[k]);
    }
}

/* For a warp: stores the bounds of its share of the sought items from `begin` up to `end`, which it shares with others,
 * `warps` in all. */
WF_INLINE void wf_search_share(const wf_state *s, const wf_sequence &sorted, int64_t begin, int64_t end, int64_t warp,
                               int64_t warps) {
    const int64_t share = ((end - begin - 1) / (warps * WF_TILE) + 1) * WF_TILE;
    begin += warp * share;
    end = wf_at_most(begin + share, end);
    const bool seeks_stretches = sorted.index.data || sorted.tree.spacing > 1;
    wf_stretch latest = {0, 0};
    WF_NO_UNROLL
    for (int64_t first = begin; first < end; first += WF_TILE) {
        const int items = (int)wf_at_most(end - first, WF_TILE);
        wf_compared sought[WF_GRAIN];
        int64_t passed[WF_GRAIN];
        wf_load_sought(s, first, items, sought);
        if (!seeks_stretches || !wf_search_stretch(s, sorted, sought, passed, &latest))
            wf_search_scattered(s, sorted, sought, passed);
        wf_store_bounds(s, first, items, passed);
    }
}
