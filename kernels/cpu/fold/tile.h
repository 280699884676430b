/* The tile of scan.c, for any operator but that of a linear recurrence.
 *
 * Blocks are short and scanned apart, so the processor overlaps them and hides the operator's latency. A result is
 * (tile's prefix + earlier blocks) + (items of the block): the outer sum vectorises, and small values meet large last.
 *
 * A sum of reals adds prefix + (earlier blocks + items of the block) instead. Each of those is a strict fold from the
 * left, so a piece starts from the very value that the one before it ended with, and no rounding makes the sums fall.
 * In f32 a turn is a level too, which keeps every such fold short.
 *
 * An exclusive scan is the inclusive one of the items a place earlier. The item before a tile belongs to another
 * thread, which may overwrite it, so it goes into the prefix and the tile's first slot stays empty. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/product_scan.h"
#include "kernels/cpu/fold/vector_scan.h"

#ifndef WF_COMPOSES_MAPS
enum { WF_ADDS_TURNS = WF_SUMS_REALS && WF_DRIFTS };

typedef struct wf_tile {
    wf_item slots[WF_TILE];                               /* each joined to those before it in its block */
    wf_item before[WF_TILE / WF_BLOCK];                   /* the earlier blocks of the tile or turn */
    wf_item total;                                        /* of the blocks so far in the tile or turn */
    wf_item turns[WF_ADDS_TURNS ? WF_TILE / WF_TURN : 1]; /* the earlier turns of the tile */
    wf_prefix prefix;                                     /* all before the tile */
#if WF_MULTIPLIES_REALS
    bool is_plain[WF_TILE / WF_BLOCK]; /* see product_scan.h */
    double plain[WF_TILE];             /* instead of such a block's slots */
#endif
} wf_tile;

WF_INLINE wf_item wf_slot(const wf_tile *tile, size_t at) {
#if WF_MULTIPLIES_REALS
    if (tile->is_plain[at / WF_BLOCK])
        return (wf_item){tile->plain[at], 0};
#endif
    return tile->slots[at];
}

/* In what follows the tile starts at item `begin`, and `at` and `end` count its slots. A whole block has WF_BLOCK items
 * and is not the tile's first. */

/* Returns the block's total. The view starts at the block's first item, `i`. */
WF_INLINE wf_item wf_fill_whole(const wf_state *s, wf_tile *tile, wf_view view, int64_t i, size_t at) {
    wf_item *slots = tile->slots + at;
#if WF_SCANS_VECTORS
    wf_item items[WF_BLOCK];
    for (int j = 0; j < WF_BLOCK; j++)
        items[j] = wf_seen(s, view, i, j);
    wf_scan_vectors(s, items, slots);
#else
#if WF_MULTIPLIES_REALS
    if ((tile->is_plain[at / WF_BLOCK] = wf_scan_plainly(s, view, i, tile->plain + at)))
        return (wf_item){tile->plain[at + WF_BLOCK - 1], 0};
#endif
    wf_item sum = slots[0] = wf_seen(s, view, i, 0);
    for (int j = 1; j < WF_BLOCK; j++)
        slots[j] = sum = wf_join(s, sum, wf_seen(s, view, i, j));
#endif
    return slots[WF_BLOCK - 1];
}

/* A block that is not whole. */
WF_OUTLINE void wf_fill_block(wf_state_pointer s, wf_tile *restrict tile, int64_t begin, size_t at, size_t end) {
    size_t slot = at ? at : WF_EXCLUSIVE;
    if (slot == end)
        return;
#if WF_MULTIPLIES_REALS
    tile->is_plain[at / WF_BLOCK] = false;
#endif
    wf_item sum = tile->slots[slot] = wf_load(s, begin + slot - WF_EXCLUSIVE);
    while (++slot < end)
        tile->slots[slot] = sum = wf_join(s, sum, wf_load(s, begin + slot - WF_EXCLUSIVE));
    if (at)
        tile->before[at / WF_BLOCK] = tile->total;
    tile->total = at ? wf_join_seldom(s, tile->total, sum) : sum;
}

/* Of at most a turn. */
WF_INLINE void wf_fill(const wf_state *s, wf_tile *tile, int64_t begin, size_t at, size_t end, wf_copies *copies) {
    for (; at < end; at += WF_BLOCK) {
        if (at && at + WF_BLOCK <= end) {
            const int64_t first = begin + at - WF_EXCLUSIVE;
            const wf_view view = wf_view_of(s, first, end - at, copies, 0);
            wf_item total = tile->total;
            for (int64_t j = 0; at + WF_BLOCK <= end; at += WF_BLOCK, j += WF_BLOCK) {
                wf_prefetch_past(view, j, WF_BLOCK);
                tile->before[at / WF_BLOCK] = total;
                total = wf_join(s, total, wf_fill_whole(s, tile, wf_view_after(view, j), first + j, at));
            }
            tile->total = total;
        }
        if (at < end)
            wf_fill_block(s, tile, begin, at, wf_least(at + WF_BLOCK, end));
    }
}

/* All that a block's results are made of, besides its slots. */
typedef struct wf_start {
    wf_item before, turns;
    wf_prefix prefix;
} wf_start;

WF_INLINE wf_start wf_start_of(const wf_tile *tile, size_t at) {
    return (wf_start){tile->before[at / WF_BLOCK], tile->turns[WF_ADDS_TURNS ? at / WF_TURN : 0], tile->prefix};
}

#if WF_SUMS_REALS
/* -0.0 is nothing, where +0.0 would change a sum of -0.0. */
WF_INLINE void wf_add_prefix(const wf_state *s, wf_tile *tile, int64_t begin, size_t count) {
    tile->before[0] = -0.0F;
    if (!wf_has_prefix(begin))
        tile->prefix = wf_prefix_of(-0.0F);
}

WF_INLINE void wf_begin_turn(wf_tile *tile, size_t at) {
    if (!WF_ADDS_TURNS)
        return;
    tile->turns[at / WF_TURN] = at ? tile->turns[at / WF_TURN - 1] + tile->total : -0.0F;
    tile->total = -0.0F;
}

WF_INLINE wf_item wf_tile_total(const wf_tile *tile) {
    return WF_ADDS_TURNS ? tile->turns[sizeof tile->turns / sizeof(wf_item) - 1] + tile->total : tile->total;
}

WF_INLINE wf_item wf_result(const wf_state *s, wf_start start, wf_item slot) {
    const wf_item within = start.before + slot;
    return wf_after(s, start.prefix, WF_ADDS_TURNS ? start.turns + within : within);
}
#else
/* Makes `before` count from the start of the input. */
WF_INLINE void wf_add_prefix(const wf_state *s, wf_tile *tile, int64_t begin, size_t count) {
    if (!wf_has_prefix(begin))
        return;
    const wf_item prefix = tile->before[0] = tile->prefix;
    for (size_t block = 1; block * WF_BLOCK < count; block++)
        tile->before[block] = wf_join(s, prefix, tile->before[block]);
}

#define wf_begin_turn(tile, at) (void)0
#define wf_tile_total(tile) (tile)->total
#define wf_result(s, start, slot) wf_join(s, (start).before, slot)
#endif

/* Any block, with any strides. */
WF_OUTLINE void wf_drain_block(wf_state_pointer s, const wf_tile *restrict tile, int64_t begin, size_t at, size_t end) {
    if (!at && !wf_has_prefix(begin)) {
        for (; at < end; at++)
            wf_store(s, at, tile->slots[at]);
        return;
    }
    const wf_start start = wf_start_of(tile, at);
    if (WF_EXCLUSIVE && !at)
        wf_store(s, begin + at++, wf_prefix_value(start.prefix));
    for (; at < end; at++)
        wf_store(s, begin + at, wf_result(s, start, wf_slot(tile, at)));
}

WF_INLINE void wf_drain_whole(const wf_state *s, const wf_tile *tile, int64_t begin, size_t at, wf_out_pack out) {
    const wf_start start = wf_start_of(tile, at);
#if WF_MULTIPLIES_REALS
    if (tile->is_plain[at / WF_BLOCK]) {
        wf_store_plainly(s, begin + at, &out, start.before, tile->plain + at);
        return;
    }
#endif
#if WF_NARROWS_HALVES
    float results[WF_BLOCK];
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_BLOCK; j++)
        results[j] = wf_result(s, start, wf_slot(tile, at + j));
    for (int j = 0; j < WF_BLOCK; j += 8)
        wf_narrow_eight(results + j, out.WF_OUT_ARRAYS(WF_NAME_ALONE) + j);
#else
    WF_INDEPENDENT
#if WF_SUMS_REALS
    WF_VECTOR_LOOP
#endif
    for (int j = 0; j < WF_BLOCK; j++)
        wf_store_packed(s, begin + at + j, &out, j, wf_result(s, start, wf_slot(tile, at + j)));
#endif
}
#endif
