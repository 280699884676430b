/* Scan in one pass. A block stages a tile in shared memory, a part for each warp; each thread folds a stretch of it;
 * the block learns what precedes the tile; and each thread scans its stretch in place. */
#include "kernels/cuda/block/before_stretch.cuh"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/look_back.cuh"
#include "kernels/cuda/block/stretch.cuh"
#include "kernels/cuda/block/tickets.cuh"
#include "kernels/cuda/block/tile.cuh"

WF_KERNEL(wf_scan, WF_THREADS, 0, wf_scan_launch) {
    const wf_state *s = &state;
    int64_t count = launch.count.capacity;
    int grain = launch.grain;
    if (WF_RARELY(launch.count.address)) {
        count = wf_resolve_count(launch.count);
        grain = wf_scan_grain(count, WF_THREADS * WF_CHUNK_ITEMS, WF_SPREAD_TILES, WF_LEAST_GRAIN, WF_GRAIN);
    }
    const int stretch_items = grain * WF_CHUNK_ITEMS;
    const int part_items = 32 * stretch_items, tile_items = WF_WARPS * part_items;
    const int lane = wf_lane(), warp = wf_warp(), role = WF_WARPS - 1 - warp;
    char *shared = wf_shared_memory();
    wf_item *warp_totals = (wf_item *)(shared + WF_SCAN_HEADER_BYTES);
    wf_staged *part = (wf_staged *)(shared + wf_scan_tile_offset(WF_THREADS, WF_ITEM_BYTES)) + warp * part_items;
    wf_staged *stretch = part + lane * stretch_items;

    const uint32_t tile = WF_RARELY(launch.takes_tickets)
                              ? wf_draw_tile(s, launch, (uint32_t *)shared, count, warp, tile_items)
                              : wf_block();
    const int64_t tile_first = (launch.first_tile + tile) * tile_items, first = tile_first + warp * part_items;
    const int left = wf_within(count - tile_first, tile_items + 1); /* one more if a tile follows */
    const int items = wf_within(left - warp * part_items, part_items);
    const int loaded = wf_load_wide(s, first, items, part);

    const int share = wf_within(items - lane * stretch_items, stretch_items);
    const wf_place place = wf_place_of(launch, tile, left > tile_items);
    if (!role)
        wf_warm_place(place);
    wf_zero_stale(launch.scratch);
    if (WF_RARELY(!left))
        return;
    wf_finish_load(s, first, loaded, items, part);

    wf_item total = {};
    if (share == stretch_items)
        total = wf_fold_stretch(s, stretch, stretch_items);
    wf_scan_from_before(s, launch, place, wf_thread_share{warp, share == stretch_items, share}, total, warp_totals,
                        [&](const wf_before &before) { wf_scan_stretch(s, before, stretch, share); });
    wf_store_part(s, first, items, part);
}
