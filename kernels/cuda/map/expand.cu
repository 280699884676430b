/* Repeat, and the copy of ranges. A position counts the items of all ranges, one after another. One kernel sums each
 * tile of lengths, and a second scans the sums. In the third, blocks take equal pieces of the work, in which a tile
 * weighs WF_TILE_WEIGHT besides its output, and scan the lengths of their tiles anew in shared memory. */
#include "kernels/common/ranges.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/map/copy_bytes.cuh"
#include "kernels/cuda/map/expand_launch.h"

enum {
    WF_BATCH = 32 * WF_GRAIN,
    /* From this length on, a warp writes a range on its own. */
    WF_LONG = WF_ITEM_BYTES <= 16 ? 128 : 2047 / WF_ITEM_BYTES + 1,
    WF_ROW = WF_LONG < 32 ? WF_LONG : 32,
    WF_MOST_PIECE = (1 << 30) / WF_ITEM_BYTES /* so that 32 bits count within one */
};

template <class T> WF_INLINE T wf_lesser(T a, T b) {
    return a < b ? a : b;
}

WF_INLINE int64_t wf_lengths_through(int64_t x) {
    WF_UNROLL
    for (int distance = 1; distance < 32; distance *= 2) {
        const int64_t left = wf_shuffle_length(x, wf_lane() - distance);
        x = wf_add_lengths(x, wf_lane() >= distance ? left : 0);
    }
    return x;
}

/* For a block: calls place(k, begin, end) for k below `n`, where range k has length(k) and the first begins at `start`.
 * A warp takes adjacent rows, and keeps their `lengths` between its two passes. */
template <int WARPS, class INDEX, class LENGTH, class PLACE>
WF_INLINE void wf_scan_lengths(int64_t *lengths, INDEX n, int64_t start, int64_t *warp_sums, LENGTH length,
                               PLACE place) {
    const int warp = wf_warp(), lane = wf_lane();
    const INDEX share = (n + WARPS * 32 - 1) / (WARPS * 32) * 32, stop = wf_lesser((warp + 1) * share, n);
    int64_t sum = 0;
    WF_UNROLL_BY(4)
    for (INDEX k = warp * share + lane; k < stop; k += 32)
        sum = wf_add_lengths(sum, lengths[k] = length(k));
    sum = wf_lengths_through(sum);
    if (lane == 31)
        warp_sums[warp] = sum;
    wf_sync_block();
    start = wf_add_lengths(start, wf_shuffle_length(wf_lengths_through(lane < warp ? warp_sums[lane] : 0), 31));
    int64_t next = warp * share + lane < stop ? lengths[warp * share + lane] : 0;
    WF_NO_UNROLL
    for (INDEX k = warp * share + lane; k - lane < stop; k += 32) {
        const int64_t end = wf_add_lengths(start, wf_lengths_through(next)), before = wf_shuffle_length(end, lane - 1);
        next = k + 32 < stop ? lengths[k + 32] : 0;
        if (k < stop)
            place(k, lane ? before : start, end);
        start = wf_shuffle_length(end, 31);
    }
    wf_sync_block();
}

WF_INLINE int64_t wf_tiles_of(int64_t count) {
    return (count + WF_TILE - 1) / WF_TILE;
}

#if WF_IN_PART(0)
/* For a warp, in place of wf_scan_tiles where one block has summed all tiles. */
WF_INLINE void wf_scan_few_tiles(const wf_state *s, const wf_expand_launch &launch, int tiles) {
    const int t = wf_lane();
    const int64_t start = wf_lengths_through(t && t <= tiles ? launch.starts[t] : 0);
    if (t <= tiles)
        launch.starts[t] = start;
    if (t == tiles)
        wf_report_total(s, start, launch.length_of_out);
}

/* A warp for each tile. */
WF_KERNEL(wf_sum_tiles, WF_THREADS, 0, wf_expand_launch) {
    wf_admit_next_launch();
    const int64_t count = wf_resolve_count(launch.count), source = wf_resolve_count(launch.source);
    WF_NO_UNROLL
    for (int64_t t = (int64_t)wf_block() * WF_WARPS + wf_warp(); t * WF_TILE < count; t += wf_blocks() * WF_WARPS) {
        const int n = wf_within(count - t * WF_TILE, WF_TILE);
        int64_t sum = 0;
        int faulty = -1; /* noted after the loop, whose loads could not pass a store */
        WF_UNROLL_BY(4)
        for (int k = wf_lane(); k < n; k += 32) {
            const wf_range range = wf_range_at(&state, t * WF_TILE + k, source, launch.room);
            sum = wf_add_lengths(sum, range.length);
            faulty = range.fault == WF_RANGE_IS_SOUND ? faulty : k;
        }
        if (WF_RARELY(faulty >= 0))
            wf_checked_range_at(&state, t * WF_TILE + faulty, source, launch.room);
        sum = wf_lengths_through(sum);
        if (wf_lane() == 31)
            launch.starts[t + 1] = sum;
    }
    if (wf_blocks() == 1) {
        wf_sync_block();
        if (wf_warp() == 0)
            wf_scan_few_tiles(&state, launch, (int)wf_tiles_of(count));
    }
}

/* One block. */
WF_KERNEL(wf_scan_tiles, WF_SCAN_THREADS, 1, wf_expand_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    int64_t *starts = launch.starts;
    const int64_t tiles = wf_tiles_of(wf_resolve_count(launch.count));
    wf_scan_lengths<WF_SCAN_THREADS / 32>(
        starts + 1, tiles, 0, (int64_t *)wf_shared_memory(), [&](int64_t t) { return starts[t + 1]; },
        [&](int64_t t, int64_t, int64_t end) { starts[t + 1] = end; });
    if (wf_thread() == 0) {
        starts[0] = 0;
        wf_report_total(&state, starts[tiles], launch.length_of_out);
    }
}
#endif

#if WF_IN_PART(1)
/* The part of a tile that a block writes. Its positions count from 0 at `low`, and range k has those from starts[k] up
 * to starts[k + 1]. Nothing reads starts[0]. */
struct wf_tile {
    int64_t warp_sums[32], lengths[WF_TILE];
#ifdef WF_HAS_FROM
    int64_t from[WF_TILE], to[WF_TILE]; /* less the range's first position */
#elif WF_KEEPS_ITEMS
    wf_item items[WF_TILE];
#endif
    int32_t starts[WF_TILE + 1];
};

struct wf_window {
    wf_tile *tile;
    int64_t first, low; /* range and position */
};

WF_INLINE wf_item wf_item_at(const wf_state *s, const wf_window &window, int k, int at) {
#ifdef WF_HAS_FROM
    return wf_load(s, window.tile->from[k] + at);
#elif WF_KEEPS_ITEMS
    return window.tile->items[k];
#else
    return wf_load(s, window.first + k);
#endif
}

WF_INLINE int64_t wf_origin_of(const wf_window &window, int k) {
#ifdef WF_HAS_FROM
    return window.tile->to[k];
#else
    return window.low;
#endif
}

/* For a block: fills the tile from its `n` ranges, which begin at `start`, for `positions` positions. */
WF_INLINE void wf_open_window(const wf_state *s, const wf_window &window, int n, int64_t start, int positions,
                              int64_t source, int64_t room) {
    wf_tile *tile = window.tile;
    const auto length = [&](int k) {
        const int64_t r = window.first + (k < n ? k : 0); /* a branch would keep the loads from overlapping */
        const wf_range range = wf_range_at(s, r, source, room);
#ifdef WF_HAS_FROM
        tile->from[k] = range.from;
        tile->to[k] = range.to;
#elif WF_KEEPS_ITEMS
        tile->items[k] = wf_load(s, r);
#endif
        return k < n ? range.length : 0;
    };
    const auto place = [&](int k, int64_t begin, int64_t end) {
        tile->starts[k + 1] = wf_within(end - window.low, positions);
#ifdef WF_HAS_FROM
        tile->from[k] = (int64_t)((uint64_t)tile->from[k] - (begin - window.low));
        tile->to[k] = (int64_t)((uint64_t)tile->to[k] - (begin - window.low));
#endif
    };
    wf_scan_lengths<WF_WARPS>(tile->lengths, WF_TILE, start, tile->warp_sums, length, place);
}

/* For a warp: writes `n` items of range k from position `at`, in words. False if the iterators do not allow that. */
WF_INLINE bool wf_write_long(const wf_state *s, const wf_window &window, int k, int at, int n) {
    const int64_t to = wf_origin_of(window, k) + at;
#if !defined(WF_HAS_FROM) && WF_USES_PACKS
    const wf_item x = wf_item_at(s, window, k, at);
    const int head = wf_out_is_wide(s) ? wf_within(-to & (WF_PACK - 1), n) : n;
    const int end = head + (n - head) / WF_PACK * WF_PACK;
    WF_NO_UNROLL
    for (int i = head + wf_lane() * WF_PACK; i < end; i += 32 * WF_PACK) {
        wf_out_pack out;
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            wf_store_packed(s, to + i + j, &out, j, x);
        wf_flush(s, to + i, &out);
    }
    WF_NO_UNROLL
    for (int i = wf_lane(); i < n - (end - head); i += 32)
        wf_store(s, to + (i < head ? i : i + end - head), x);
    return true;
#elif defined(WF_HAS_FROM) && defined(WF_IN_PLAIN) && defined(WF_OUT_PLAIN)
    const bool dense = s->WF_IN_PLAIN.stride == WF_ITEM_BYTES && s->WF_OUT_PLAIN.stride == WF_ITEM_BYTES;
    if (dense)
        wf_copy_bytes(s->WF_OUT_PLAIN.data + to * WF_ITEM_BYTES,
                      s->WF_IN_PLAIN.data + (window.tile->from[k] + at) * WF_ITEM_BYTES, n * WF_ITEM_BYTES);
    return dense;
#else
    return false;
#endif
}

/* For a warp: writes the WF_BATCH positions from `at`, which lies in range k, as far as `stop`. A lane past that reads
 * the last item again. Each searches the fewest ranges, a power of two, that reach past the batch. */
WF_INLINE void wf_write_batch(const wf_state *s, const wf_window &window, int k, int at, int stop) {
    const int32_t *starts = window.tile->starts;
    const int lane = wf_lane(), last = wf_lesser(at + WF_BATCH, stop) - 1;
    const int span = 1 << wf_popcount(wf_ballot(starts[wf_lesser(k + (1 << wf_lesser(lane, 16)), WF_TILE)] <= last));
    uint32_t own[WF_GRAIN]; /* in bytes of `starts`, which saves a multiplication at each step */
    int positions[WF_GRAIN];
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        own[g] = 4 * wf_lesser(k, WF_TILE - span); /* so as to end within the tile */
        positions[g] = wf_lesser(at + g * 32 + lane, last);
    }
    WF_NO_UNROLL
    for (uint32_t step = 2 * span; step >= 4; step /= 2) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            const uint32_t further = own[g] + step;
            own[g] = *(const int32_t *)((const char *)starts + further) <= positions[g] ? further : own[g];
        }
    }
    const auto place_of = [&](int g) { return wf_origin_of(window, own[g] / 4) + (at + lane) + g * 32; };
#if WF_GRAIN == 1 /* a wide item would wait in local memory */
    if (at + lane < stop)
        wf_store(s, place_of(0), wf_item_at(s, window, own[0] / 4, at + lane));
#else
    wf_item items[WF_GRAIN];
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++)
        items[g] = wf_item_at(s, window, own[g] / 4, positions[g]);
    if (stop - at >= WF_BATCH) { /* without tests, the stores share the arithmetic of their addresses */
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++)
            wf_store(s, place_of(g), items[g]);
        return;
    }
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        if (g * 32 < stop - at - lane)
            wf_store(s, place_of(g), items[g]);
    }
#endif
}

/* For a warp: writes the positions from `at` up to `stop`. */
WF_INLINE void wf_write_positions(const wf_state *s, const wf_window &window, int at, int stop) {
    static_assert(WF_TILE <= 32 * 32, "a warp finds a range in two steps");
    const int32_t *starts = window.tile->starts;
    const auto begun = [&](int k) { return starts[wf_lesser(k, WF_TILE)] <= at; };
    WF_NO_UNROLL
    for (int k = 0; at < stop;) {
        if (begun(k + 32))
            k += 32 * wf_popcount(wf_ballot(begun(k + 32 * (wf_lane() + 1))));
        k += wf_popcount(wf_ballot(begun(k + wf_lane() + 1)));
        const int length = wf_lesser(starts[k + 1], stop) - at;
        if (length >= WF_LONG && wf_write_long(s, window, k, at, length)) {
            at += length;
        } else {
            wf_write_batch(s, window, k, at, stop);
            at += WF_BATCH;
        }
    }
}

WF_KERNEL(wf_expand, WF_THREADS, WF_RESIDENT, wf_expand_launch) {
    wf_await_earlier_launch();
    const int64_t count = wf_resolve_count(launch.count), source = wf_resolve_count(launch.source);
    const int64_t tiles = wf_tiles_of(count);
#ifdef WF_HAS_FROM
    const int64_t most = INT64_MAX / 2;
#else
    const int64_t most = launch.room;
#endif
    const auto start_of = [&](int64_t t) { return wf_lesser(launch.starts[t], most); };
    const int64_t work = start_of(tiles) + tiles * WF_TILE_WEIGHT;
    const int piece = wf_within((work / wf_blocks() / WF_LEAST_PIECE + 1) * WF_LEAST_PIECE, WF_MOST_PIECE);
    WF_NO_UNROLL
    for (int64_t begin = (int64_t)piece * wf_block(); begin < work; begin += (int64_t)piece * wf_blocks()) {
        int64_t t = 0;
        WF_NO_UNROLL
        for (int shift = (63 - wf_leading_zeros64(tiles)) / 5 * 5; shift >= 0; shift -= 5) {
            const int64_t probe = t + ((int64_t)(wf_lane() + 1) << shift);
            const bool begun = probe < tiles && start_of(probe) + probe * WF_TILE_WEIGHT <= begin;
            t += (int64_t)wf_popcount(wf_ballot(begun)) << shift;
        }
        WF_NO_UNROLL
        for (; t < tiles; t++) {
            const int64_t start = start_of(t), end = start_of(t + 1), mine = begin - (t + 1) * WF_TILE_WEIGHT;
            const wf_window window = {(wf_tile *)wf_shared_memory(), t * WF_TILE, start > mine ? start : mine};
            const int positions = wf_within(wf_lesser(mine + piece, end) - window.low, piece);
            if (start >= mine + piece)
                break;
            if (!positions)
                continue;
            wf_open_window(&state, window, wf_within(count - window.first, WF_TILE), start, positions, source,
                           launch.room);
            const int share = (positions + WF_WARPS * WF_ROW - 1) / (WF_WARPS * WF_ROW) * WF_ROW,
                      at = wf_warp() * share;
            wf_write_positions(&state, window, at, wf_lesser(at + share, positions));
            wf_sync_block();
        }
    }
}
#endif
