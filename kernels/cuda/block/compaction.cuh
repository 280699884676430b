/* What select and the by-key engine share. Each warp takes a part of a tile in rows, WF_ROWS_AT_ONCE at a time. A row
 * has WF_PACK items for each of WF_ROW_LANES lanes. The warp leaves its results in shared memory, which needs nothing
 * from other warps, and stores them once the look-back has told it where. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/look_back.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/block/tickets.cuh"
#include "kernels/cuda/block/total.cuh"
#include "kernels/cuda/block/warp.cuh"

#ifndef WF_HAS_KEY
typedef wf_item wf_key;
#define WF_KEY_BYTES WF_ITEM_BYTES
#define wf_load_key wf_load
#define wf_load_key_packed wf_load_packed
#ifdef WF_IN_PLAIN
#define WF_KEY_PLAIN WF_IN_PLAIN
#endif
#endif

/* Wider keys are read where they are used, and in an array not copied at all. A cell then has one item. */
#define WF_HOLDS_KEYS (WF_KEY_BYTES <= 1024)

#ifdef WF_KEY_PLAIN
WF_INLINE const wf_key &wf_key_at(const wf_state *s, int64_t i) {
    return *(const wf_key *)(s->WF_KEY_PLAIN.data + i * s->WF_KEY_PLAIN.stride);
}
#else
#define wf_key_at wf_load_key
#endif

/* Of a scan over the warps: log2(WF_WARPS), rounded up. */
enum { WF_WARP_STEPS = (WF_WARPS > 1) + (WF_WARPS > 2) + (WF_WARPS > 4) + (WF_WARPS > 8) };

enum { WF_ROW_ITEMS = WF_ROW_LANES * WF_PACK, WF_ITEMS_PER_GRAIN = WF_ROWS_AT_ONCE * WF_ROW_ITEMS };

struct wf_part {
    int64_t first;
    int items, capacity;
    bool is_last;
    int warp;
    wf_place place;
    char *stage;
};

/* False if the tile has no items. The tallies of an empty input are stored here. */
WF_INLINE bool wf_take_part(const wf_state *s, const wf_scan_launch &launch, wf_part *part) {
    int64_t count = launch.count.capacity;
    int grain = launch.grain;
    if (WF_RARELY(launch.count.address)) {
        count = wf_resolve_count(launch.count);
        grain = wf_scan_grain(count, WF_WARPS * WF_ITEMS_PER_GRAIN, WF_SPREAD_TILES, WF_LEAST_GRAIN, WF_GRAIN);
        /* A grid is made for the capacity. The blocks that this count leaves over draw no tickets. */
        if (wf_block() && (int64_t)wf_block() * (WF_WARPS * WF_ITEMS_PER_GRAIN * grain) >= count) {
            wf_zero_stale(launch.scratch);
            return false;
        }
    }
    const int warp = wf_warp(), capacity = grain * WF_ITEMS_PER_GRAIN, tile_items = WF_WARPS * capacity;
    char *shared = wf_shared_memory();
    const uint32_t tile =
        launch.takes_tickets ? wf_draw_tile(s, launch, (uint32_t *)shared, count, warp, tile_items) : wf_block();
    const int64_t first = (int64_t)tile * tile_items + warp * capacity;
    const int left = wf_within(count - (int64_t)tile * tile_items, tile_items + 1); /* one more if a tile follows */
    const int items = wf_within(left - warp * capacity, capacity);
    *part = {first,
             items,
             capacity,
             items && first + items == count,
             warp,
             wf_place_of(launch, tile, left > tile_items),
             shared + wf_scan_tile_offset(WF_THREADS, WF_TOTAL_BYTES) +
                 warp * wf_stage_bytes(capacity, WF_STAGED_BYTES)};
    if (!launch.takes_tickets && grain > 1)
        wf_prefetch_part(s, first, items);
    if (warp == WF_WARPS - 1)
        wf_warm_place(part->place);
    wf_zero_stale(launch.scratch);
    if (WF_RARELY(!count && !tile && !wf_thread())) {
#ifdef WF_HAS_TALLY
        wf_store_tally(s, 0, 0);
#endif
#ifdef WF_HAS_SECOND_TALLY
        wf_store_second_tally(s, 0, 0);
#endif
    }
    return left != 0;
}

WF_INLINE wf_total *wf_warp_totals() {
    return (wf_total *)(wf_shared_memory() + WF_SCAN_HEADER_BYTES);
}

/* For the block: the parts of the tile that precede this warp's, whose total is `own`. `total` becomes the tile's. */
WF_INLINE wf_maybe wf_parts_before(const wf_state *s, const wf_part &part, const wf_total &own, wf_total *total) {
    if (wf_lane() == 0)
        wf_warp_totals()[part.warp] = own;
    wf_sync_block();
    const bool is_needed = part.items && wf_lane() < part.warp + part.place.posts;
    const wf_total scanned =
        wf_scan_totals<WF_WARP_STEPS>(s, wf_warp_totals()[wf_lane() % WF_WARPS], part.warp, is_needed);
    const wf_maybe within = {wf_shuffle(scanned, part.warp - 1), part.warp && part.items};
    *total = wf_shuffle(scanned, WF_WARPS - 1);
    return within;
}

/* Likewise, all that precedes the part. Zeros if nothing does. */
WF_INLINE wf_total wf_total_before(const wf_state *s, const wf_scan_launch &launch, const wf_part &part,
                                   const wf_total &own) {
    wf_total total;
    const wf_maybe within = wf_parts_before(s, part, own, &total);
    wf_maybe before = wf_look_back(s, launch, part.place, WF_WARPS - 1 - part.warp, total, wf_warp_totals() + WF_WARPS);
    if (within.present)
        wf_append(s, &before, within.item);
    return before.item;
}

/* A lane's share of a row: up to WF_PACK consecutive items. */
struct wf_cell {
#if WF_HOLDS_KEYS
    wf_key keys[WF_PACK];
#endif
#if WF_STAGES_ITEMS
    wf_item items[WF_PACK];
#endif
};

/* `first` is the place in the part of the lane's first item, and `held` how many it has; `lanes` have any. */
struct wf_row {
    int first, held, lanes;
    bool is_first;
};

#if WF_HOLDS_KEYS
#define WF_CELL_KEY(j) cell.keys[j]
#else
#define WF_CELL_KEY(j) wf_key_at(s, part.first + row.first + (j))
#endif

template <bool WHOLE> WF_INLINE void wf_load_cell(const wf_state *s, int64_t first, int held, wf_cell *cell) {
    wf_in_pack pack;
    if (WHOLE)
        wf_fetch(s, first, &pack);
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++) {
        if (!WHOLE && j >= held)
            continue;
#if WF_HOLDS_KEYS
        cell->keys[j] = WHOLE ? wf_load_key_packed(s, first + j, &pack, j) : wf_load_key(s, first + j);
#endif
#if WF_STAGES_ITEMS && defined(WF_HAS_KEY)
        cell->items[j] = WHOLE ? wf_load_packed(s, first + j, &pack, j) : wf_load(s, first + j);
#elif WF_STAGES_ITEMS
        cell->items[j] = cell->keys[j];
#endif
    }
}

template <int ROWS, bool WHOLE, class VISIT>
WF_INLINE void wf_visit_rows(const wf_state *s, const wf_part &part, int lead, VISIT visit) {
    const int own = lead + wf_lane() * WF_PACK, ahead = wf_lane() < WF_ROW_LANES ? part.items - own : 0;
    wf_cell cells[ROWS];
    WF_UNROLL
    for (int row = 0; row < ROWS; row++)
        wf_load_cell<WHOLE>(s, part.first + own + row * WF_ROW_ITEMS, ahead - row * WF_ROW_ITEMS, &cells[row]);
    wf_sync_warp(); /* keeps the loads together */
    WF_UNROLL
    for (int row = 0; row < ROWS; row++) {
        const int items = WHOLE ? WF_ROW_ITEMS : wf_within(part.items - lead - row * WF_ROW_ITEMS, WF_ROW_ITEMS);
        if (!items)
            break;
        visit(cells[row],
              wf_row{own + row * WF_ROW_ITEMS, WHOLE ? WF_PACK : wf_within(ahead - row * WF_ROW_ITEMS, WF_PACK),
                     (items + WF_PACK - 1) / WF_PACK, !row && !lead});
    }
}

/* For a warp: calls visit(cell, row), row by row. Whole rows of dense arrays need no bounds and no strides. */
template <class VISIT> WF_INLINE void wf_visit_part(const wf_state *s, const wf_part &part, VISIT visit) {
    enum { FEW = WF_PACK == 1 && WF_ROWS_AT_ONCE >= 4 ? 4 : 1 };
    int lead = 0;
#if WF_ROW_LANES == 32 && WF_USES_PACKS
    WF_NO_UNROLL
    for (; wf_in_is_wide(s) && lead + WF_ITEMS_PER_GRAIN <= part.items; lead += WF_ITEMS_PER_GRAIN)
        wf_visit_rows<WF_ROWS_AT_ONCE, true>(s, part, lead, visit);
#endif
    WF_NO_UNROLL
    for (; lead < part.items; lead += FEW * WF_ROW_ITEMS)
        wf_visit_rows<FEW, false>(s, part, lead, visit);
}

#ifdef WF_HAS_EQUAL
/* Tells which keys begin runs. A lane gets the key before its own by shuffle if that is narrow, and else reads it. */
struct wf_head_finder {
#if WF_KEY_BYTES <= 16
    wf_key latest; /* this lane's last key of the previous row */

    wf_head_finder(const wf_state *s, const wf_part &part) : latest() {
        if (part.first && part.items)
            latest = wf_load_key(s, part.first - 1);
    }

    bool begins_cell(const wf_state *s, const wf_part &, const wf_cell &cell, const wf_row &, bool compares) {
        wf_key passed = cell.keys[WF_PACK - 1];
        if (wf_lane() == WF_ROW_LANES - 1)
            passed = latest;
        const wf_key previous = wf_shuffle_any(passed, (uint32_t)(wf_lane() - 1) % WF_ROW_LANES);
        latest = cell.keys[WF_PACK - 1];
        return !compares || !wf_equal(s, previous, cell.keys[0]);
    }
#else
    wf_head_finder(const wf_state *, const wf_part &) {}

    bool begins_cell(const wf_state *s, const wf_part &part, const wf_cell &cell, const wf_row &row, bool compares) {
        return !compares || !wf_equal(s, wf_key_at(s, part.first + row.first - 1), WF_CELL_KEY(0));
    }
#endif

    /* For the warp, row by row. */
    void find(const wf_state *s, const wf_part &part, const wf_cell &cell, const wf_row &row, bool heads[WF_PACK]) {
        const bool is_start = row.is_first && !part.first && !wf_lane();
        heads[0] = begins_cell(s, part, cell, row, row.held && !is_start) && row.held;
        WF_UNROLL
        for (int j = 1; j < WF_PACK; j++)
            heads[j] = j < row.held && !wf_equal(s, WF_CELL_KEY(j - 1), WF_CELL_KEY(j));
    }
};
#endif

/* For a warp: calls `store(base + k, k)` for each k from `from` below `count`, as far as an output of `room` goes. */
template <class STORE> WF_INLINE void wf_store_staged(int64_t base, int from, int count, int64_t room, STORE store) {
    const int end = room >= base + count ? count : wf_within(room - base, count);
    WF_NO_UNROLL
    for (int lead = from + wf_lane(); lead < end; lead += 32 * WF_STORE_STEP) {
        WF_UNROLL
        for (int row = 0; row < WF_STORE_STEP; row++) {
            if (lead + 32 * row < end)
                store(base + lead + 32 * row, lead + 32 * row);
        }
    }
}
