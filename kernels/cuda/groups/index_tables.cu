/* A block folds its share of a cell into a table in shared memory. Its warps take batches of a few rows of 32 entries
 * in rotation. If the share is the whole cell the block stores the results, and otherwise a second kernel folds the
 * tables of the parts. */
#include "kernels/cuda/groups/index_rows.cuh"
#include "kernels/cuda/groups/index_shares.cuh"

WF_INLINE void wf_store_result(const wf_state *s, int64_t result, const wf_item &total, int64_t length) {
    const auto after_init = [&] { return WF_HAS_INIT ? wf_combine(s, wf_init(s), total) : total; };
    wf_store(s, result, !length ? wf_init(s) : after_init());
#ifdef WF_HAS_LENGTH
    wf_store_length(s, result, length);
#endif
}

/* These two call enter() for each of a warp's batches, while the loads of its next are in flight. They give how many
 * other warps' turns come between the share's last batch and this warp's next turn. */
template <class ENTER>
WF_INLINE int wf_visit_input(const wf_state *s, const wf_by_index_launch &launch, const wf_index_route &route,
                             const wf_share &share, int warp, ENTER enter) {
    wf_in_pack fetched[WF_GRAIN] = {};
    int64_t first = share.first + warp * WF_BATCH;
    int left = share.items - warp * WF_BATCH;
    wf_fetch_input<WF_GRAIN>(s, first, left, fetched);
    WF_NO_UNROLL
    while (left > 0) {
        const auto entries = wf_read_input<WF_GRAIN>(s, launch, route.results, first, left, fetched);
        first += WF_WARPS * WF_BATCH;
        left -= WF_WARPS * WF_BATCH;
        wf_fetch_input<WF_GRAIN>(s, first, left, fetched);
        enter(entries, INT32_MAX, ~0U); /* a lane without an entry has no key */
    }
    return -left / WF_BATCH;
}

template <class ENTER>
WF_INLINE int wf_visit_runs(const wf_by_index_launch &launch, const wf_index_route &route, const wf_share &share,
                            int warp, ENTER enter) {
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
    reader.seek(0, share.first);
    wf_entries<WF_GRAIN> fetched = {};
    /* Batches end with a window. The share has `size` items of this one from `start`, and then `left` more. */
    int start = reader.at, size = wf_within(reader.items - start, share.items), left = share.items - size;
    int next = warp * WF_BATCH, length = 0; /* from `start` */
    WF_NO_UNROLL
    do {
        const wf_entries<WF_GRAIN> entries = fetched;
        const int taken = length;
        WF_NO_UNROLL
        while (next >= size && left) {
            next -= (size + WF_BATCH - 1) / WF_BATCH * WF_BATCH;
            reader.next_window();
            start = 0;
            size = reader.items < left ? reader.items : left;
            left -= size;
        }
        length = size - next;
        if (length > 0) {
            reader.move_to(start + next);
            next += WF_WARPS * WF_BATCH;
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
        if (taken)
            enter(entries, taken, (1U << route.bucket_bits) - 1);
    } while (length > 0);
    return -length / WF_BATCH;
}

/* Folds a share that has items. Of a key, only `kept_bits` may have come through the passes. */
WF_INLINE void wf_fill_table(const wf_state *s, const wf_by_index_launch &launch, const wf_index_route &route,
                             const wf_share &share, wf_table *table, wf_copies copies, int warp) {
    const auto enter = [&](const wf_entries<WF_GRAIN> &entries, int length, uint32_t kept_bits) {
        wf_rows rows = {};
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            const uint32_t slot = (entries.keys[g] - share.least) & kept_bits;
            rows.slots[g] = (32 * g < length - wf_lane()) & (slot < (uint32_t)share.results) ? slot : wf_no_slot;
            if (rows.holds(g) || WF_PAYLOAD_IS_ITEM)
                rows.items[g] = wf_item_of(s, entries.payloads[g]);
        }
        if (WF_COMMUTATIVE && copies.column_bits)
            wf_enter_columns(s, table, rows, copies, warp);
        else
            wf_enter_in_order(s, table, rows, copies, warp, launch.ones);
    };
    if (copies.count == 1 && warp == WF_WARPS - 1)
        wf_open_gate(table->gates, 1);
    const int turn = route.passes ? wf_visit_runs(launch, route, share, warp, enter)
                                  : wf_visit_input(s, launch, route, share, warp, enter);
    if (copies.count > 1)
        return;
    /* A last round shuts every gate, and lets no warp go on while another still enters items. */
    wf_pass_gate(table->gates, warp + 1);
    if (turn < WF_WARPS - 1)
        wf_open_gate(table->gates, wf_gate_after(warp));
}

WF_INLINE wf_partial *wf_partials_of(const wf_by_index_launch &launch, const wf_index_route &route, int64_t task,
                                     int side) {
    return (wf_partial *)launch.partials + (task * wf_parts_of_cut(route.passes) + side) * route.slots;
}

#if WF_IN_PART(0)
WF_KERNEL(wf_fill_tables, WF_THREADS, WF_RESIDENT, wf_by_index_launch) {
    const wf_state *s = &state;
    const wf_index_route route = wf_await_route(launch);
    const int warp = wf_warp();
    wf_table *table = (wf_table *)wf_held_shared_memory();
    if (wf_thread() < WF_GATES_BYTES)
        table->gates[wf_thread()] = 0;
    const uint32_t tasks = wf_tasks(&route);
    int side = 0;
    WF_NO_UNROLL
    for (uint32_t task = wf_block(); task < tasks;
         side = side + 1 < wf_sides_of(route, task), task += side ? 0 : wf_blocks()) {
        const wf_share share = wf_share_of(launch, route, task, side);
        if (!share.parts)
            continue;
        const wf_copies copies(share.items, share.results);
        wf_sync_block();
        table->clear(copies.place(WF_WARPS - 1, copies.slots));
        wf_sync_block();
        if (share.items)
            wf_fill_table(s, launch, route, share, table, copies, warp);
        wf_sync_block();
        wf_partial *partials = share.parts > 1 ? wf_partials_of(launch, route, task, side) : NULL;
        const int64_t least = launch.first_result + share.least;
        wf_empty_table(s, table, copies, warp, [&](int result, const wf_item &total, int64_t length) {
            if (partials)
                partials[result] = {total, (uint32_t)length};
            else
                wf_store_result(s, least + result, total, length);
        });
    }
}
#endif

#if WF_IN_PART(3)
/* The warps of a cell's parts share out its results. Where that leaves lanes over, a team takes adjacent parts. */
WF_KERNEL(wf_fold_tables, WF_THREADS, 0, wf_by_index_launch) {
    const wf_state *s = &state;
    const wf_index_route route = wf_await_route(launch);
    const uint32_t task = wf_block() / wf_parts_of_cut(route.passes);
    if (task >= wf_cut_tasks(&route))
        return;
    const wf_share share = wf_share_of(launch, route, task, (int)(wf_block() % wf_parts_of_cut(route.passes)));
    if (share.parts < 2)
        return;
    const int warps = share.parts * WF_WARPS,
              team = 32 >> wf_within(wf_bits_for((share.results + warps - 1) / warps), 5);
    const int member = wf_lane() % team, at_once = 32 / team;
    const wf_partial *partials = wf_partials_of(launch, route, task - share.part * route.slices, 0);
    const int64_t stride = (int64_t)route.slices * wf_parts_of_cut(route.passes) * route.slots;
    WF_NO_UNROLL
    for (int lead = (wf_warp() * share.parts + share.part) * at_once; lead < share.results; lead += warps * at_once) {
        const int result = lead + wf_lane() / team;
        const int end = result < share.results ? (member + 1) * share.parts / team : 0;
        wf_subtotal subtotal = {};
        int64_t length = 0;
        enum { BATCH = WF_GRAIN };
        WF_NO_UNROLL
        for (int part = member * share.parts / team; part < end; part += BATCH) {
            wf_partial batch[BATCH] = {};
            WF_UNROLL
            for (int b = 0; b < BATCH; b++) {
                if (part + b < end)
                    batch[b] = partials[(part + b ? (part + b) * stride : share.first_side * route.slots) + result];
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
