/* Scans ragged segments in one pass over all items, in the steps of fold/scan.cu. The scan starts anew at each head,
 * and passes over the items that no segment covers. */
#include "kernels/cuda/block/before_stretch.cuh"
#include "kernels/cuda/block/chunks.cuh"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/block/look_back.cuh"
#include "kernels/cuda/block/stretch.cuh"
#include "kernels/cuda/block/tickets.cuh"
#include "kernels/cuda/block/tile.cuh"
#include "kernels/cuda/block/total.cuh"
#include "kernels/cuda/segments/segment_marks.cu"
#include "kernels/cuda/segments/segmented_scan_launch.h"

#if WF_IN_PART(0)

/* The items of a stretch to go through, as a bit for each. A loose item has nothing to its left. */
struct wf_walk {
    int first_chunk;
    uint64_t covered, heads;
    bool first_is_loose;
};

/* Gives the fold of the covered items since the last head. init_at(k) gives the initial value of a head, and around(x)
 * the result of an item that no head precedes. */
template <bool WRITES, class INIT_AT, class AROUND>
WF_INLINE wf_item wf_walk_stretch(const wf_state *s, wf_staged *stretch, wf_walk walk, wf_item running, INIT_AT init_at,
                                  AROUND around) {
    const uint64_t covered = walk.covered, heads = walk.heads;
    const uint64_t lead = ~heads & (heads - 1); /* the items before the first head */
    const uint64_t loose = (WF_HAS_INIT ? 0 : heads) | (walk.first_is_loose & ~heads);
    WF_NO_UNROLL
    for (int k = walk.first_chunk * WF_CHUNK_ITEMS; k < WF_STRETCH && covered >> k; k += WF_CHUNK_ITEMS) {
        const uint32_t own_covered = (uint32_t)(covered >> k), own_heads = (uint32_t)(heads >> k),
                       own_loose = (uint32_t)(loose >> k);
#if defined(WF_STAGES_NARROW) && !WF_RISES
        /* Many items share the time that their bytes take, so a chunk within a segment goes without a test for each. */
        if (!((~own_covered | own_heads | own_loose) & ((1 << WF_CHUNK_ITEMS) - 1))) {
            wf_before before = {running, true};
            if (WRITES)
                wf_scan_chunks<1>(s, &before, stretch + k);
            running = WRITES ? before.item : wf_append_chunk(s, running, stretch + k);
            continue;
        }
#endif
        wf_chunk chunk = wf_read_chunk(stretch + k);
        WF_UNROLL
        for (int j = 0; j < WF_CHUNK_ITEMS; j++) {
            if (!(own_covered >> j & 1))
                continue;
            if (WF_HAS_INIT && own_heads >> j & 1)
                running = init_at(k + j);
            const wf_item &x = wf_staged_item(s, chunk.items[j]);
            const wf_item next = own_loose >> j & 1 ? x
                                 : WRITES           ? wf_extend_prefix(s, running, x)
                                                    : wf_combine(s, running, x);
            const wf_item result = WF_EXCLUSIVE ? running : next;
            chunk.items[j] = wf_staged_result(s, result);
            if (WF_RISES && (uint32_t)(lead >> k) >> j & 1)
                chunk.items[j] = wf_staged_result(s, around(result));
            running = next;
        }
        if (WRITES)
            wf_write_chunk(stretch + k, chunk);
    }
    return running;
}

template <class INIT_AT>
WF_INLINE wf_total wf_stretch_total(const wf_state *s, wf_staged *stretch, const wf_flags &flags, INIT_AT init_at) {
    if (!(flags.covered >> (WF_STRETCH - 1)))
        return {};
    const int last_head = 63 - wf_leading_zeros64(flags.heads | 1);
    const wf_walk walk = {last_head / WF_CHUNK_ITEMS, flags.covered & ~wf_bits_below(last_head), flags.heads, true};
    const wf_item tail =
        wf_walk_stretch<false>(s, stretch, walk, wf_item(), init_at, [](const wf_item &x) { return x; });
    return {tail, flags.heads ? WF_ENDS_IN_OWN : WF_ENDS_IN_EARLIER};
}

/* For a warp: calls visit(k) for each covered item k of its part. */
template <class VISIT> WF_INLINE void wf_visit_covered(uint64_t covered, VISIT visit) {
    WF_NO_UNROLL
    for (int lead = 0; lead < WF_PART_ITEMS; lead += 32) {
        const int k = lead + wf_lane();
        if ((uint64_t)wf_shuffle_length((int64_t)covered, k / WF_STRETCH) >> k % WF_STRETCH & 1)
            visit(k);
    }
}

WF_KERNEL(wf_scan_segments, WF_THREADS, 0, wf_segmented_scan_launch) {
    enum { TILE = WF_WARPS * WF_PART_ITEMS };
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.scan.count);
    const int lane = wf_lane(), warp = wf_warp(), role = WF_WARPS - 1 - warp;
    char *shared = wf_shared_memory();
    wf_total *warp_totals = (wf_total *)(shared + WF_SCAN_HEADER_BYTES);
    wf_staged *part = (wf_staged *)(shared + wf_scan_tile_offset(WF_THREADS, WF_TOTAL_BYTES)) + warp * WF_PART_ITEMS;
    wf_staged *stretch = part + lane * WF_STRETCH;

    const uint32_t tile =
        launch.scan.takes_tickets ? wf_draw_tile(s, launch.scan, (uint32_t *)shared, count, warp, TILE) : wf_block();
    const int64_t first = (int64_t)tile * TILE + warp * WF_PART_ITEMS, own_first = first + lane * WF_STRETCH;
    const int left = wf_within(count - (int64_t)tile * TILE, TILE + 1); /* one more if a tile follows */
    const int items = wf_within(left - warp * WF_PART_ITEMS, WF_PART_ITEMS);
    const int share = wf_within(items - lane * WF_STRETCH, WF_STRETCH);
#ifdef WF_STAGED_FROM
    const bool loads_all = true; /* no operator sees what lies in the gaps */
#else
    const bool loads_all = false;
#endif
    int loaded = loads_all ? wf_load_wide(s, first, items, part) : 0;
    const wf_place place = wf_place_of(launch.scan, tile, left > TILE);
    if (!role)
        wf_warm_place(place);
    wf_await_earlier_launch();
    if (WF_RARELY(!left))
        return;

    const wf_flags flags = wf_flags_of(launch, own_first, share);
    const bool has_gaps = wf_ballot(flags.covered != wf_bits_below(share));
    if (!loads_all && has_gaps) {
        wf_visit_covered(flags.covered, [&](int k) { part[k] = wf_load_staged(s, first + k); });
        loaded = items;
    } else if (!loads_all) {
        loaded = wf_load_wide(s, first, items, part);
    }
    wf_finish_load(s, first, loaded, items, part);

    const auto init_at = [&](int k) { return wf_init(s, WF_OWN_INITS ? launch.owners[own_first + k] : 0); };
    const wf_total total = wf_stretch_total(s, stretch, flags, init_at);
    const auto scan = [&](const wf_before &before) {
        const wf_walk walk = {0, flags.covered, flags.heads, !before.present};
        wf_walk_stretch<true>(s, stretch, walk, before.item, init_at,
                              [&](const wf_item &x) { return before.around(x); });
    };
    wf_scan_from_before(s, launch.scan, place, wf_thread_share{warp, true, WF_STRETCH}, total, warp_totals, scan);
    if (has_gaps) {
        wf_sync_warp();
        wf_visit_covered(flags.covered, [&](int k) { wf_store_staged(s, first + k, part[k]); });
    } else {
        wf_store_part(s, first, items, part);
    }
}
#endif
