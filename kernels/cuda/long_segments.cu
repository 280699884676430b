/* Sorts medium segments and the tiles of long ones, then merges those. Only the device knows how many there are, so the
 * blocks of one wave take them in turn. */

WF_INLINE int64_t wf_first_of(const wf_segment_tile &tile) {
    return tile.begin + tile.index * WF_TILE_ITEMS;
}

WF_INLINE int wf_count_of(const wf_segment_tile &tile) {
    return wf_within(tile.length - tile.index * WF_TILE_ITEMS, WF_TILE_ITEMS);
}

/* Where a segment lies once its tiles are sorted and it has had `passes`. Its own last one ends in the sink. */
WF_INLINE const wf_columns &wf_columns_after(const wf_segment_sort_launch &launch, int64_t length, int passes) {
    return launch.route.stops[wf_stop_before(wf_passes_of(length) - passes)];
}

#if WF_IN_PART(2)
/* The tiles come first, since they take longest. */
WF_INLINE wf_segment_tile wf_tile_or_medium(const wf_segment_sort_launch &launch, int64_t turn) {
    const int64_t tiles = wf_tile_count(launch);
    return !WF_RAGGED || turn < tiles ? wf_tile_at(launch, turn) : wf_medium_at(launch, turn - tiles);
}

WF_INLINE int64_t wf_turns(const wf_segment_sort_launch &launch) {
    return wf_tile_count(launch) + wf_medium_count(launch);
}

WF_INLINE int wf_least_grain_for(int count) {
    const int shares = (count + WF_THREADS - 1) / WF_THREADS;
    return shares <= WF_LEAST_GRAIN ? WF_LEAST_GRAIN : 1 << (32 - wf_leading_zeros32(shares - 1));
}

WF_INLINE void wf_prefetch_tile(const wf_columns &from, const wf_segment_tile &tile) {
    wf_prefetch_entries(from, wf_first_of(tile), wf_count_of(tile));
}

WF_KERNEL(wf_sort_segment_tiles, WF_THREADS, WF_RESIDENT, wf_segment_sort_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const wf_columns &from = launch.route.stops[WF_SOURCE];
    WF_NO_UNROLL
    for (int64_t turn = wf_block(); turn < wf_turns(launch); turn += wf_blocks()) {
        wf_segment_tile tile = wf_tile_or_medium(launch, turn);
        const int count = wf_count_of(tile), grain = wf_least_grain_for(count);
        if (tile.length > WF_TILE_ITEMS && wf_thread() < WF_WAYS) {
            launch.crossings[turn * WF_WAYS + wf_thread()] = 0;
            launch.disordered[turn] = 0;
        }
        if (!wf_thread())
            wf_open_tile(count);
        if (WF_PREFETCH_TILES && wf_thread() == WF_THREADS - 1 && turn + wf_blocks() < wf_turns(launch))
            wf_prefetch_tile(from, wf_tile_or_medium(launch, turn + wf_blocks()));
        wf_note_begins(launch, tile.begin, wf_first_of(tile), count, wf_thread(), WF_THREADS);
        wf_sort_tile({&state, 0, tile.begin}, from, wf_first_of(tile), count, grain,
                     [&](const wf_inputs &in, wf_entry *run, int entries) {
                         wf_sort_runs<WF_HALF>(in, run, entries, grain / 2);
                     });
        tile = wf_tile_or_medium(launch, turn); /* merging leaves no registers to keep it in */
        const wf_columns &to = wf_columns_after(launch, tile.length, 0);
        if (!wf_store_merged(&state, to, wf_first_of(tile), grain))
            wf_copy_entries({&state, 0, tile.begin}, from, wf_first_of(tile), to, wf_first_of(tile), wf_count_of(tile));
        wf_sync_block();
    }
}
#endif

#if WF_IN_PART(1)
/* A tile's part in a pass, told as if its segment were a whole input. */
struct wf_tile_pass {
    wf_merge_launch launch;
    wf_group group;

    bool is_wanted;
};

WF_INLINE wf_tile_pass wf_pass_of(const wf_state *s, const wf_segment_sort_launch &launch, int64_t turn) {
    const wf_segment_tile tile = wf_tile_at(launch, turn);
    const int64_t run = (int64_t)WF_TILE_ITEMS << launch.pass * wf_trailing_zeros32(WF_WAYS);
    const int64_t before = tile.index * WF_TILE_ITEMS & -(run * WF_WAYS), left = tile.length - before;
    wf_tile_pass pass = {};
    pass.is_wanted = tile.length > run;
    pass.launch.from = wf_columns_after(launch, tile.length, launch.pass);
    pass.launch.to = wf_columns_after(launch, tile.length, launch.pass + 1);
    pass.launch.splits = launch.splits;
    pass.launch.crossings = launch.crossings;
    pass.launch.disordered = launch.disordered + turn - tile.index;
    pass.launch.grain = WF_GRAIN;
    pass.launch.ways = left <= 2 * run ? 2 : left <= 4 * run && WF_WAYS > 4 ? 4 : WF_WAYS;
    pass.group = {
        {s}, tile.begin + before, left < run * WF_WAYS ? left : run * WF_WAYS, tile.index * WF_TILE_ITEMS - before, run,
        run, pass.launch.ways};
    return pass;
}

/* None, once even the longest segment is sorted. */
WF_INLINE int64_t wf_tiles_of_pass(const wf_segment_sort_launch &launch) {
    return !WF_RAGGED || launch.pass < (int)wf_lengths_of(launch)->passes ? wf_tile_count(launch) : 0;
}

WF_KERNEL(wf_find_segment_splits, WF_SPLIT_THREADS, 0, wf_segment_sort_launch) {
    enum { WARPS = WF_SPLIT_THREADS / 32 };
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const int64_t tiles = wf_tiles_of_pass(launch);
    WF_NO_UNROLL
    for (int64_t turn = (int64_t)wf_block() * WARPS + wf_warp(); turn < tiles; turn += (int64_t)wf_blocks() * WARPS) {
        const wf_tile_pass pass = wf_pass_of(&state, launch, turn);
        if (pass.is_wanted)
            wf_split_or_flag(pass.launch, pass.group, turn);
    }
}

WF_KERNEL(wf_merge_segment_tiles, WF_THREADS, WF_RESIDENT, wf_segment_sort_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    WF_NO_UNROLL
    for (int64_t turn = wf_block(); turn < wf_tiles_of_pass(launch); turn += wf_blocks()) {
        wf_tile_pass pass = wf_pass_of(&state, launch, turn);
        if (!pass.is_wanted)
            continue;
        if (wf_thread() < WF_WAYS)
            launch.crossings[turn * WF_WAYS + wf_thread()] = 0;
        wf_merge_tile(pass.launch, pass.group, turn, [&](int way) {
            if (turn + wf_blocks() >= wf_tile_count(launch))
                return;
            const wf_tile_pass next = wf_pass_of(&state, launch, turn + wf_blocks());
            if (next.is_wanted)
                wf_prefetch_piece(next.launch, next.group, turn + wf_blocks(), way);
        });
        pass = wf_pass_of(&state, launch, turn); /* merging leaves no registers to keep it in */
        if (!wf_store_merged(&state, pass.launch.to, pass.group.begin + pass.group.skipped, WF_GRAIN))
            wf_copy_pieces(pass.launch, pass.group, turn);
        wf_sync_block();
    }
}
#endif

#if WF_IN_PART(0) && WF_RAGGED && (WF_GATHERS_KEYS || WF_GATHERS_VALUES)
/* Comes first, so that the gather can tell the items that no segment holds. */
WF_KERNEL(wf_clear_positions, WF_THREADS, 0, wf_segment_sort_launch) {
    wf_zero_stale(launch.scratch);
    const int64_t count = wf_resolve_count(launch.count);
    WF_NO_UNROLL
    for (int64_t i = (int64_t)wf_block() * WF_THREADS + wf_thread(); i < count; i += (int64_t)wf_blocks() * WF_THREADS)
        ((wf_index *)launch.route.stops[WF_SINK].payloads)[i] = WF_NO_POSITION;
}
#endif
