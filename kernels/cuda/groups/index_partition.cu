/* A pass of a reduce by index, which partitions each tile stably by one digit of its keys. The first pass reads the
 * input, and the second each bucket of the first. A warp stages a stretch of the tile, takes it into registers while it
 * counts the digits, and puts it back in order once all warps have counted. */
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/groups/index_entries.cuh"

enum { WF_PASS_WARPS = WF_PASS_THREADS / 32, WF_STRETCH = 32 * WF_PASS_ROWS };
enum { WF_ROW_GROUP = 4 }; /* a short stretch skips whole groups of rows */

/* In shared memory. */
struct wf_pass_tile {
    uint32_t warp_totals[32];
    uint32_t counters[WF_PASS_WARPS][WF_DIGITS];
    uint32_t keys[WF_PASS_THREADS * WF_PASS_ROWS];
    wf_payload payloads[WF_PASS_THREADS * WF_PASS_ROWS];
};

/* Where a tile and its runs go. */
struct wf_destination {
    int64_t position;
    uint32_t *entry; /* of the directory, for digit 0 */
    int64_t entry_stride;
    uint64_t *totals;
    int digits, key_bytes;
};

/* That of wf_no_key is the last, which no result has. Those entries thus gather at the end of the tile, and stay
 * behind. */
struct wf_digit {
    uint32_t least;
    int shift;

    uint32_t of(uint32_t key) const {
        const uint32_t digit = (key - least) >> shift;
        return digit < WF_DIGITS - 1 ? digit : WF_DIGITS - 1;
    }
};

/* These two are for a warp. */
WF_INLINE void wf_stage_input(const wf_state *s, const wf_by_index_launch &launch, uint32_t results, int64_t first,
                              int length, uint32_t *keys, wf_payload *payloads) {
    WF_NO_UNROLL
    for (int at = 0; at < length; at += 32 * WF_PASS_BATCH) {
        wf_in_pack fetched[WF_PASS_BATCH] = {};
        wf_fetch_input<WF_PASS_BATCH>(s, first + at, length - at, fetched);
        const auto entries = wf_read_input<WF_PASS_BATCH>(s, launch, results, first + at, length - at, fetched);
        WF_UNROLL
        for (int g = 0; g < WF_PASS_BATCH; g++) {
            keys[at + g * 32 + wf_lane()] = entries.keys[g];
            payloads[at + g * 32 + wf_lane()] = entries.payloads[g];
        }
    }
}

WF_INLINE void wf_stage_runs(const wf_runs &from, wf_run_reader reader, int length, uint32_t *keys,
                             wf_payload *payloads) {
    WF_NO_UNROLL
    for (int at = 0; at < length;) {
        const int end = at + wf_within(reader.available(), length - at);
        const uint32_t *from_keys = (const uint32_t *)reader.origin(from.keys, sizeof(uint32_t));
        const wf_payload *from_payloads = (const wf_payload *)reader.origin(from.payloads, sizeof(wf_payload));
        WF_NO_UNROLL
        for (; at < end; at += 32 * WF_ROW_GROUP) {
            uint32_t positions[WF_ROW_GROUP];
            reader.next_rows<WF_ROW_GROUP>(positions);
            WF_UNROLL
            for (int row = 0; row < WF_ROW_GROUP; row++) {
                const int to = at + wf_lane() + 32 * row;
                if (to < end) {
                    wf_start_copy(keys + to, from_keys + positions[row]);
                    wf_start_copy(payloads + to, from_payloads + positions[row]);
                }
            }
        }
        at = end;
    }
    wf_finish_copies();
}

/* For the block. Turns the warps' counts into their starts, lists the runs, and gives the tile's entries. */
WF_INLINE int wf_place_runs(wf_pass_tile *tile, const wf_destination &to) {
    const int digit = wf_thread();
    uint32_t length = 0, through = 0;
    wf_sync_block();
    if (digit < WF_DIGITS) {
        WF_UNROLL
        for (int warp = 0; warp < WF_PASS_WARPS; warp++)
            length += tile->counters[warp][digit];
        length = digit < WF_DIGITS - 1 ? length : 0;
        through = wf_warp_sum_through(length);
        if (wf_lane() == 31)
            tile->warp_totals[digit / 32] = through;
    }
    wf_sync_block();
    uint32_t entries = 0;
    WF_UNROLL
    for (int warp = 0; warp < WF_DIGITS / 32; warp++) {
        through += warp == digit / 32 ? entries : 0;
        entries += tile->warp_totals[warp];
    }
    if (digit < WF_DIGITS) {
        uint32_t start = through - length;
        if (digit < to.digits)
            wf_list_run(to.entry + digit * to.entry_stride, to.totals + digit, start, length);
        WF_UNROLL
        for (int warp = 0; warp < WF_PASS_WARPS; warp++) {
            const uint32_t count = tile->counters[warp][digit];
            tile->counters[warp][digit] = start;
            start += count;
        }
    }
    wf_sync_block();
    return (int)entries;
}

/* For the block. */
WF_INLINE void wf_store_keys(char *global, const uint32_t *keys, int count, int key_bytes) {
    wf_with_key_type(key_bytes, [&](auto zero) {
        typedef decltype(zero) key;
        struct WF_ALIGNED(4 * sizeof(key)) quad {
            key keys[4];
        };
        WF_UNROLL_BY(2)
        for (int k = wf_thread(); 4 * k < count; k += WF_PASS_THREADS) {
            const wf_word<16>::type wide = wf_load_uncut((const wf_word<16>::type *)keys + k);
            ((quad *)global)[k] = {{(key)wide.x, (key)wide.y, (key)wide.z, (key)wide.w}};
        }
    });
}

/* Calls visit(row) for the groups of rows that hold any of `length` entries. */
template <class VISIT> WF_INLINE void wf_visit_rows(int length, VISIT visit) {
    WF_UNROLL
    for (int lead = 0; lead < WF_PASS_ROWS; lead += WF_ROW_GROUP) {
        if (lead * 32 < length) {
            WF_UNROLL
            for (int row = lead; row < lead + WF_ROW_GROUP && row < WF_PASS_ROWS; row++)
                visit(row);
        }
    }
}

/* For the block, once each warp has staged `length` entries. */
WF_INLINE void wf_partition_tile(wf_pass_tile *tile, int warp, int length, wf_digit digit, int ones,
                                 const wf_runs &runs, const wf_destination &to) {
    const int lane = wf_lane(), first = warp * WF_STRETCH + lane;
    uint32_t *counters = tile->counters[warp];
    WF_UNROLL
    for (int k = 0; k < WF_DIGITS / 32; k++)
        counters[32 * k + lane] = 0;
    WF_NO_UNROLL
    for (int at = length; at + lane < wf_within(length + (-length & (32 * WF_ROW_GROUP - 1)), WF_STRETCH); at += 32) {
        tile->keys[first + at] = wf_no_key;
        tile->payloads[first + at] = wf_payload();
    }
    wf_sync_warp();
    wf_entries<WF_PASS_ROWS> own = {};
    wf_visit_rows(length, [&](int row) {
        own.keys[row] = tile->keys[first + 32 * row];
        own.payloads[row] = tile->payloads[first + 32 * row];
    });
    wf_visit_rows(length, [&](int row) { wf_atomic_add_u32(counters + digit.of(own.keys[row]), 1); });
    const int entries = wf_place_runs(tile, to);
    wf_visit_rows(length, [&](int row) {
        const uint32_t own_digit = digit.of(own.keys[row]);
        const uint32_t place = counters[own_digit] + wf_popcount(wf_lanes_with_byte(own_digit, (1U << lane) - 1, ones));
        wf_sync_warp();
        wf_atomic_add_u32(counters + own_digit, 1);
        tile->keys[place] = own.keys[row];
        tile->payloads[place] = own.payloads[row];
        wf_sync_warp();
    });
    wf_sync_block();
    wf_store_keys(runs.keys + to.position * to.key_bytes, tile->keys, entries, to.key_bytes);
    wf_store_words<WF_PASS_THREADS>(runs.payloads + to.position * sizeof(wf_payload), tile->payloads,
                                    entries * (int)sizeof(wf_payload));
    wf_sync_block();
}

#if WF_IN_PART(1)
WF_KERNEL(wf_partition_input, WF_PASS_THREADS, WF_PASS_RESIDENT, wf_by_index_launch) {
    const wf_state *s = &state;
    const wf_index_route route = wf_await_route(launch);
    wf_zero_stale<WF_PASS_THREADS>(launch.scratch);
    if (!route.passes)
        return;
    if (route.passes == 2)
        wf_zero_in_grid<WF_PASS_THREADS>((char *)launch.runs[1].totals, (route.parents << route.second_bits) * 8 + 8);
    wf_pass_tile *tile = (wf_pass_tile *)wf_shared_memory();
    const wf_runs &runs = launch.runs[0];
    const int warp = wf_warp(), stretch = (uint32_t)route.tile_items / WF_PASS_WARPS;
    WF_NO_UNROLL
    for (int number = (int)wf_block(); number < route.tiles; number += (int)wf_blocks()) {
        const int64_t position = (uint64_t)(uint32_t)number * (uint32_t)route.tile_items,
                      first = position + warp * stretch;
        const int length = wf_within(route.count - first, stretch);
        wf_stage_input(s, launch, route.results, first, length, tile->keys + warp * WF_STRETCH,
                       tile->payloads + warp * WF_STRETCH);
        wf_partition_tile(
            tile, warp, length, {0, route.bucket_bits + route.second_bits}, launch.ones, runs,
            {position, runs.directory + number, route.tiles, runs.totals, route.parents, wf_key_bytes(route, 0)});
    }
}
#endif

#if WF_IN_PART(2)
/* A block's tiles are adjacent, so that it seeks far only once in a bucket. */
WF_KERNEL(wf_partition_buckets, WF_PASS_THREADS, WF_PASS_RESIDENT, wf_by_index_launch) {
    const wf_index_route route = wf_await_route(launch);
    if (route.passes < 2)
        return;
    wf_pass_tile *tile = (wf_pass_tile *)wf_shared_memory();
    const wf_runs &runs = launch.runs[1];
    const int warp = wf_warp(), tiles = wf_second_tiles(route);
    const int end = (int)(tiles * (wf_block() + 1LL) / wf_blocks());
    WF_NO_UNROLL
    for (int number = (int)((int64_t)tiles * wf_block() / wf_blocks()); number < end;) {
        const wf_bucket parent =
            wf_find_bucket<WF_DIGITS / 32>(launch.runs[0].totals, route.parents, [&](const wf_bucket &b) {
                return b.items && b.before + b.items >= (int64_t)(number - b.number) * route.tile_items;
            });
        if (parent.number < 0)
            return;
        const wf_tile_range range(route, parent);
        const wf_digit digit = {(uint32_t)parent.number << route.second_bits << route.bucket_bits, route.bucket_bits};
        const int after = (int)((parent.before + parent.items) / route.tile_items) + parent.number + 1;
        const int last = range.first + range.count - 1;
        const int last_items = (int)(parent.items - (int64_t)(range.count - 1) * route.tile_items);
        number = number > range.first ? number : range.first;
        int64_t skipped = (int64_t)(number - range.first) * route.tile_items; /* of the items from this window on */
        int64_t position = range.origin + skipped;
        int window = 0;
        WF_NO_UNROLL
        for (; number <= last && number < end; number++, position += route.tile_items) {
            /* The few items of a cold bucket lie in as many runs, so all warps help to gather them. */
            const int items = number < last ? route.tile_items : last_items;
            const int stretch = (items + WF_PASS_WARPS - 1) / WF_PASS_WARPS,
                      length = wf_within(items - warp * stretch, stretch);
            if (length) {
                wf_run_reader reader = wf_reader_of_parent(launch, route, parent.number);
                reader.seek(window, skipped + warp * stretch);
                window = reader.tile;
                skipped = reader.at - warp * stretch + items;
                wf_stage_runs(launch.runs[0], reader, length, tile->keys + warp * WF_STRETCH,
                              tile->payloads + warp * WF_STRETCH);
            }
            wf_partition_tile(tile, warp, length, digit, launch.ones, runs,
                              {position, runs.directory + number, tiles,
                               runs.totals + (parent.number << route.second_bits), 1 << route.second_bits,
                               wf_key_bytes(route, 1)});
        }
        number = after;
    }
}
#endif
