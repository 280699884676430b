/* The set operations. One launch cuts the balanced path into tiles. In the next, each thread walks WF_GRAIN items of a
 * tile and notes the places of those that stay. A warp gathers its places, and stores their items once the look-back
 * has told it where. */
#include "kernels/cuda/block/look_back.cuh"
#include "kernels/cuda/block/tickets.cuh"
#include "kernels/cuda/sort/set_tile.cuh"

#include "kernels/common/balanced_path.h"

enum { WF_TILE = WF_THREADS * WF_GRAIN };

WF_INLINE wf_inputs wf_inputs_of(const wf_state *s, const wf_sets_launch &launch) {
    return {s, wf_resolve_count(launch.scan.count), wf_resolve_count(launch.other_count)};
}

WF_KERNEL(wf_cut_sets, WF_CUTTING_THREADS, 0, wf_sets_launch) {
    wf_admit_next_launch();
    const wf_inputs in = wf_inputs_of(&state, launch);
    const int64_t tile = (int64_t)wf_block() * WF_CUTTING_THREADS + wf_thread(), total = in.length + in.other_length;
    if (tile > launch.tiles)
        return;
    wf_cut cut;
    wf_balanced_cut(&in, tile * WF_TILE < total ? tile * WF_TILE : total, &cut.in, &cut.other);
    launch.cuts[tile] = cut;
}

/* Notes the places of the items that this thread's share keeps, 32 apart, and gives their number. A step takes an
 * unpaired item or a pair. */
WF_INLINE int wf_walk_share(const wf_set_tile &tile, uint16_t *notes) {
    const int total = tile.length + tile.other_length, taken = wf_thread() * WF_GRAIN;
    int a, b;
    wf_balanced_cut(&tile, taken < total ? taken : total, &a, &b);
    a += tile.place;
    b += tile.other_place;
    const int a_end = tile.place + tile.length, b_end = tile.other_place + tile.other_length;
    const int stop = tile.place + tile.other_place + (taken + WF_GRAIN < total ? taken + WF_GRAIN : total);
    wf_set_tile::key from_a = tile.key_at(a), from_b = tile.key_at(b);
    int noted = 0;
    WF_NO_UNROLL
    while (a + b < stop) {
        const bool has_a = a < a_end, has_b = b < b_end;
        const bool compares = WF_IMAGE_BITS || (has_a && has_b); /* a user's comparator sees only items */
        const bool a_leads = !has_b | (has_a & (compares && tile.precedes(from_a, from_b)));
        const bool b_leads = !has_a | (!a_leads & (compares && tile.precedes(from_b, from_a)));
        if (a_leads ? WF_KEEPS_UNPAIRED_IN : b_leads ? WF_KEEPS_UNPAIRED_OTHER : WF_KEEPS_PAIRS)
            notes[32 * noted++] = (uint16_t)(WF_KEEPS_UNPAIRED_OTHER && b_leads ? b : a);
        if (!b_leads)
            from_a = tile.key_at(++a);
        if (!a_leads)
            from_b = tile.key_at(++b);
    }
    return noted;
}

/* For a warp: lists the places that it keeps, and gives their number. */
WF_INLINE int wf_list_places(const wf_set_tile &tile, uint16_t *list) {
    const int own = wf_walk_share(tile, list + wf_lane()), through = (int)wf_warp_sum_through(own);
    uint16_t places[WF_GRAIN];
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++)
        places[k] = list[32 * k + wf_lane()];
    wf_sync_warp();
    WF_UNROLL
    for (int k = 0; k < WF_GRAIN; k++) {
        if (k < own)
            list[through - own + k] = places[k];
    }
    wf_sync_warp();
    return (int)wf_shuffle_word(through, 31);
}

/* For the block: the results that precede this warp's. */
WF_INLINE int64_t wf_results_before(const wf_state *s, const wf_scan_launch &launch, const wf_place &place, int own) {
    wf_total *totals = (wf_total *)(wf_shared_memory() + WF_SCAN_HEADER_BYTES);
    const int warp = wf_warp();
    if (!wf_lane())
        totals[warp] = {{own}};
    wf_sync_block();
    const uint32_t of_lane = wf_lane() < WF_WARPS ? (uint32_t)totals[wf_lane()].tallies[0] : 0;
    const wf_total tile_total = {{wf_warp_sum(of_lane)}};
    const int within = (int)wf_warp_sum(wf_lane() < warp ? of_lane : 0);
    return wf_look_back(s, launch, place, WF_WARPS - 1 - warp, tile_total, totals + WF_WARPS).item.tallies[0] + within;
}

#if WF_VALUE_BYTES
WF_INLINE wf_value wf_value_at(const wf_set_tile &tile, int at) {
    if (tile.is_other(at))
        return wf_load_other_value(tile.in.s, tile.start.other + (at - tile.other_place));
    return wf_load_value(tile.in.s, tile.start.in + (at - tile.place));
}
#endif

WF_KERNEL(wf_pair_sets, WF_THREADS, WF_RESIDENT, wf_sets_launch) {
    const wf_state *s = &state;
    wf_await_earlier_launch();
    const wf_inputs in = wf_inputs_of(s, launch);
    const int64_t total = in.length + in.other_length;
    const int warp = wf_warp();
    const uint32_t number = launch.scan.takes_tickets
                                ? wf_draw_tile(s, launch.scan, (uint32_t *)wf_shared_memory(), 0, warp, WF_TILE)
                                : wf_block();
    wf_zero_stale(launch.scan.scratch);
    if (number && (int64_t)number * WF_TILE >= total)
        return;
    const bool is_last = (number + 1L) * WF_TILE >= total;
    const wf_place place = wf_place_of(launch.scan, number, !is_last);
    const wf_cut start = launch.cuts ? launch.cuts[number] : wf_cut{};
    const wf_cut end = launch.cuts ? launch.cuts[number + 1] : wf_cut{in.length, in.other_length};
    /* Only inputs in no order make cuts cross. The tile then has no results, but still looks for the fault. */
    const bool crosses = end.in < start.in || end.other < start.other;
    const wf_set_tile tile =
        wf_start_tile(in, start, crosses ? 0 : (int)(end.in - start.in), crosses ? 0 : (int)(end.other - start.other));
    if (warp == WF_WARPS - 1)
        wf_warm_place(place);
    bool is_suspect = crosses;
    if (wf_thread() < 2) { /* against the previous tile, while the pieces load */
        const int64_t first = wf_thread() ? start.other : start.in;
        is_suspect |= first && first < (wf_thread() ? end.other : end.in) &&
                      wf_comes_before(&in, wf_thread(), first, wf_thread(), first - 1);
    }
    wf_finish_copies();
    wf_sync_block();

    uint16_t *list =
        (uint16_t *)(wf_shared_memory() + wf_scan_tile_offset(WF_THREADS, WF_TOTAL_BYTES)) + warp * 32 * WF_GRAIN;
    const int listed = wf_list_places(tile, list);
#if WF_HOLDS_VALUES /* their loads hide behind the look-back */
    wf_value values[WF_GRAIN];
    WF_UNROLL
    for (int row = 0; row < WF_GRAIN; row++) {
        if (32 * row + wf_lane() < listed)
            values[row] = wf_value_at(tile, list[32 * row + wf_lane()]);
    }
#endif
    const int64_t before = wf_results_before(s, launch.scan, place, listed);

    const int stored =
        wf_within((launch.room < launch.most_results ? launch.room : launch.most_results) - before, listed);
    WF_UNROLL_BY(WF_STAGES_KEYS ? 4 : 1)
    for (int k = wf_lane(); k < stored; k += 32)
        wf_store(s, before + k, tile.item_at(list[k]));
#if WF_HOLDS_VALUES
    WF_UNROLL
    for (int row = 0; row < WF_GRAIN; row++) {
        if (32 * row + wf_lane() < stored)
            wf_store_value(s, before + wf_lane() + 32 * row, values[row]);
    }
#elif WF_VALUE_BYTES
    WF_NO_UNROLL
    for (int k = wf_lane(); k < stored; k += 32)
        wf_store_value(s, before + k, wf_value_at(tile, list[k]));
#endif
    if (WF_RARELY(wf_ballot(is_suspect || wf_share_falls(tile)))) {
        WF_NO_UNROLL
        for (int input = 0; input < 2; input++)
            wf_check_sorted(in, input, input ? start.other : start.in, input ? end.other : end.in);
    }
    if (is_last && wf_thread() == WF_THREADS - 1) {
        const int64_t results = before + listed < launch.most_results ? before + listed : launch.most_results;
        wf_store_tally(s, 0, results);
        wf_check_room(&s->faults, WF_OUT_IS_SHORT, results, launch.room);
    }
}
