/* A warp folds its share of a cell into a table in shared memory, a row of 32 entries at a time. If the share is the
 * whole cell it stores the results, and otherwise a second kernel folds the tables of the parts. */
#include "kernels/cuda/block/warp.cuh"
#include "kernels/cuda/groups/index_shares.cuh"
#include "kernels/cuda/groups/warp_table.cuh"

/* Folds `x` over this lane and the `peers` before it. Each step doubles the stretch of peers that a lane has folded. */
WF_INLINE wf_item wf_fold_peers(const wf_state *s, wf_item x, uint32_t peers) {
    int before = 31 - wf_leading_zeros32(peers & ((1U << wf_lane()) - 1));
    WF_NO_UNROLL
    while (wf_ballot(before >= 0)) {
        const wf_item left = wf_shuffle(x, before);
        const int further = (int)wf_shuffle_word(before, before);
        if (before >= 0) {
            x = wf_combine(s, left, x);
            before = further;
        }
    }
    return x;
}

/* Folds over each team of adjacent lanes, whose size is a power of two. True for the one lane that has the team's. */
WF_INLINE bool wf_fold_team(const wf_state *s, int team, wf_item *x, int64_t *length) {
    const int lane = wf_lane(), first = lane & -team;
    const uint32_t peers = wf_ballot(*length != 0) & ~0U >> (32 - team) << first;
    *x = wf_fold_peers(s, *x, *length ? peers : 0);
    for (int distance = 1; WF_COUNTS && distance < team; distance *= 2)
        *length += wf_shuffle_length(*length, lane ^ distance);
    return (peers | 1U << first) >> lane == 1;
}

WF_INLINE void wf_store_result(const wf_state *s, int64_t result, const wf_item &total, int64_t length) {
    const auto after_init = [&] { return WF_HAS_INIT ? wf_combine(s, wf_init(s), total) : total; };
    wf_store(s, result, !length ? wf_init(s) : after_init());
#ifdef WF_HAS_LENGTH
    wf_store_length(s, result, length);
#endif
}

/* A lane's part of some rows. */
struct wf_rows {
    wf_item items[WF_GRAIN];
    uint32_t slots[WF_GRAIN];
    bool holds[WF_GRAIN];
};

/* A lane's peers in a row are the lanes with the same slot. The last of them enters their fold. */
WF_INLINE void wf_enter_in_order(const wf_state *s, wf_warp_table table, wf_rows rows, uint32_t results, int ones) {
    uint32_t peers[WF_GRAIN], others = 0;
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        const uint32_t alike = wf_lanes_with_byte(rows.slots[g], wf_ballot(rows.holds[g]), ones);
        peers[g] = rows.holds[g] ? alike : 0;
    }
    WF_UNROLL
    for (int bit = 8; bit < WF_TABLE_BITS; bit++) {
        if (results <= 1U << bit)
            break;
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            const bool is_set = wf_has_bit(rows.slots[g], bit);
            const uint32_t set = wf_ballot(is_set);
            peers[g] &= is_set ? set : set * ones + ones;
        }
    }
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++)
        others |= peers[g] & ~(1U << wf_lane());
    if (wf_ballot(others)) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++)
            rows.items[g] = wf_fold_peers(s, rows.items[g], peers[g]);
    }
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        if (peers[g] >> wf_lane() == 1) {
            table.note(rows.slots[g], rows.items[g], wf_popcount(peers[g]));
            table.subtotals->enter(s, rows.slots[g], rows.items[g]);
        }
        wf_sync_warp();
    }
}

/* Where the operator commutes and the table has room, each result has several slots, its *columns*. The lanes that
 * share a column take turns, and so need not look for their peers. */
WF_INLINE void wf_enter_by_turns(const wf_state *s, wf_warp_table table, wf_rows rows, int column_bits) {
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        rows.slots[g] = rows.slots[g] * (1 << column_bits) + (wf_lane() & ((1 << column_bits) - 1));
        if (rows.holds[g])
            table.note(rows.slots[g], rows.items[g], 1);
    }
    WF_NO_UNROLL
    for (int turn = 0; turn < 32 >> column_bits; turn++) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (rows.holds[g] && turn == wf_lane() >> column_bits)
                table.subtotals->enter(s, rows.slots[g], rows.items[g]);
        }
        wf_sync_warp();
    }
}

WF_INLINE int wf_column_bits(const wf_share &share) {
    const int bits = wf_within(WF_TABLE_BITS - wf_bits_for(share.results), 5);
    return WF_COMMUTATIVE && bits >= 2 && share.items >= 2 * WF_SLOTS ? bits : 0;
}

/* These two call enter(entries, length) for each batch of a share, while the loads of the next are in flight. */
template <class ENTER>
WF_INLINE void wf_visit_input(const wf_state *s, const wf_by_index_launch &launch, const wf_index_route &route,
                              const wf_share &share, ENTER enter) {
    wf_in_pack fetched[WF_GRAIN] = {};
    int64_t first = share.first;
    int length = 0, left = share.items;
    WF_NO_UNROLL
    do {
        const auto entries = wf_read_input<WF_GRAIN>(s, launch, route.results, first, length, fetched);
        const int taken = length;
        first += taken;
        length = left < 32 * WF_GRAIN ? left : 32 * WF_GRAIN;
        left -= length;
        wf_fetch_input<WF_GRAIN>(s, first, length, fetched);
        enter(entries, taken, ~0U);
    } while (length);
}

template <class ENTER>
WF_INLINE void wf_visit_runs(const wf_by_index_launch &launch, const wf_index_route &route, const wf_share &share,
                             ENTER enter) {
    const int key_bytes = wf_key_bytes(route, route.passes - 1);
    wf_run_reader reader = wf_reader_of_parent(launch, route, share.parent.number);
    const char *all_keys = launch.runs[0].keys, *all_payloads = launch.runs[0].payloads;
    if (route.passes == 2) {
        const wf_tile_range range(route, share.parent);
        reader.directory = launch.runs[1].directory + (int64_t)share.digit * wf_second_tiles(route) + range.first;
        reader.tiles = range.count;
        all_keys = launch.runs[1].keys + range.origin * key_bytes;
        all_payloads = launch.runs[1].payloads + range.origin * sizeof(wf_payload);
    }
    wf_bookmark start = {0, 0};
    reader.seek(&start, share.first);
    wf_entries<WF_GRAIN> fetched = {};
    int length = 0, left = share.items;
    WF_NO_UNROLL
    do {
        const wf_entries<WF_GRAIN> entries = fetched;
        const int taken = length;
        length = left < 32 * WF_GRAIN ? left : 32 * WF_GRAIN;
        if (length) {
            const int available = reader.available();
            length = available < length ? available : length;
            left -= length;
            uint32_t positions[WF_GRAIN];
            reader.next_rows<WF_GRAIN>(positions);
            const char *keys = reader.origin(all_keys, key_bytes);
            const wf_payload *payloads = (const wf_payload *)reader.origin(all_payloads, sizeof(wf_payload));
            WF_UNROLL
            for (int g = 0; g < WF_GRAIN; g++)
                fetched.payloads[g] = payloads[positions[g]];
            wf_with_key_type(key_bytes, [&](auto zero) {
                WF_UNROLL
                for (int g = 0; g < WF_GRAIN; g++)
                    fetched.keys[g] = ((const decltype(zero) *)keys)[positions[g]];
            });
        }
        enter(entries, taken, (1U << route.bucket_bits) - 1);
    } while (length);
}

/* Folds a share that has items. */
WF_INLINE void wf_fill_table(const wf_state *s, const wf_by_index_launch &launch, const wf_index_route &route,
                             const wf_share &share, wf_warp_table table, int column_bits) {
    const auto enter = [&](const wf_entries<WF_GRAIN> &entries, int length, uint32_t kept_bits) {
        wf_rows rows = {};
        bool holds_any = false;
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            rows.slots[g] = (entries.keys[g] - share.least) & kept_bits;
            rows.holds[g] = (32 * g < length - wf_lane()) & (rows.slots[g] < (uint32_t)share.results);
            if (rows.holds[g] || WF_PAYLOAD_IS_ITEM)
                rows.items[g] = wf_item_of(s, entries.payloads[g]);
            holds_any |= rows.holds[g];
        }
        if (column_bits)
            wf_enter_by_turns(s, table, rows, column_bits);
        else if (wf_ballot(holds_any))
            wf_enter_in_order(s, table, rows, share.results, launch.ones);
    };
    if (route.passes)
        wf_visit_runs(launch, route, share, enter);
    else
        wf_visit_input(s, launch, route, share, enter);
}

WF_INLINE wf_partial *wf_partials_of(const wf_by_index_launch &launch, const wf_index_route &route, int64_t task) {
    return (wf_partial *)launch.partials + task * route.slots;
}

#if WF_IN_PART(0)
WF_KERNEL(wf_fill_tables, WF_THREADS, WF_RESIDENT, wf_by_index_launch) {
    const wf_state *s = &state;
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const wf_index_route route = wf_resolve_route(launch);
    const int warp = wf_warp();
    const wf_warp_table table(warp);
    const uint32_t tasks = (uint32_t)wf_part_tasks(route) + route.cells;
    WF_NO_UNROLL
    for (uint32_t task = wf_block() * WF_WARPS + warp; task < tasks; task += wf_blocks() * WF_WARPS) {
        const wf_share share = wf_share_of(launch, route, task);
        if (!share.parts)
            continue;
        const int column_bits = wf_column_bits(share), slots = share.results << column_bits;
        wf_sync_warp();
        WF_UNROLL_BY(4)
        for (int slot = wf_lane(); slot < slots; slot += 32)
            table.clear(slot);
        wf_sync_warp();
        if (share.items)
            wf_fill_table(s, launch, route, share, table, column_bits);

        wf_partial *partials = share.parts > 1 ? wf_partials_of(launch, route, task) : NULL;
        WF_NO_UNROLL
        for (int lead = 0; lead < slots; lead += 32) {
            const int slot = lead + wf_lane();
            wf_partial own = slot < slots ? table.partial(s, slot) : wf_partial();
            int64_t length = own.length;
            if ((column_bits && !wf_fold_team(s, 1 << column_bits, &own.item, &length)) || slot >= slots)
                continue;
            if (partials)
                partials[slot >> column_bits] = {own.item, (uint32_t)length};
            else
                wf_store_result(s, launch.first_result + share.least + (slot >> column_bits), own.item, length);
        }
    }
}
#endif

#if WF_IN_PART(3)
/* The warps of a cell's parts share out its results. Where that leaves lanes over, a team takes adjacent parts. */
WF_KERNEL(wf_fold_tables, WF_THREADS, 0, wf_by_index_launch) {
    const wf_state *s = &state;
    const wf_index_route route = wf_resolve_route(launch);
    const uint32_t task = wf_block() * WF_WARPS + wf_warp();
    if (task >= (uint32_t)wf_part_tasks(route))
        return;
    const wf_share share = wf_share_of(launch, route, task);
    if (share.parts < 2)
        return;
    const int team = 32 >> wf_within(wf_bits_for((share.results + share.parts - 1) / share.parts), 5);
    const int member = wf_lane() % team, at_once = 32 / team;
    const wf_partial *partials = wf_partials_of(launch, route, task - share.part * route.slices);
    WF_NO_UNROLL
    for (int lead = share.part * at_once; lead < share.results; lead += share.parts * at_once) {
        const int result = lead + wf_lane() / team;
        const int end = result < share.results ? (member + 1) * share.parts / team : 0;
        wf_subtotal subtotal = {};
        int64_t length = 0;
        enum { BATCH = 2 * WF_GRAIN };
        WF_NO_UNROLL
        for (int part = member * share.parts / team; part < end; part += BATCH) {
            wf_partial batch[BATCH] = {};
            WF_UNROLL
            for (int b = 0; b < BATCH; b++) {
                if (part + b < end)
                    batch[b] = partials[(int64_t)(part + b) * route.slices * route.slots + result];
            }
            WF_UNROLL
            for (const wf_partial &next : batch) {
                if (next.length)
                    wf_enter_subtotal(s, &subtotal, length, next.item);
                length += next.length;
            }
        }
        wf_item total = wf_subtotal_value(s, &subtotal);
        if (wf_fold_team(s, team, &total, &length) && result < share.results)
            wf_store_result(s, launch.first_result + share.least + result, total, length);
    }
}
#endif
