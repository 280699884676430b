/* A histogram of many bins and one channel. One kernel partitions the bins of each tile's samples, in no set order. The
 * other counts each bucket in shared memory. */
#include "kernels/common/ruler.h"
#include "kernels/cuda/groups/histogram_totals.cuh"
#include "kernels/cuda/groups/runs.cuh"

enum { WF_TILE = WF_PASS_THREADS * WF_PASS_ROWS, WF_BUCKETS_EACH = WF_MOST_BUCKETS / WF_PASS_THREADS };

/* In shared memory. */
struct wf_sample_tile {
    union {
        struct {
            wf_ruler ruler;
            uint32_t warp_totals[WF_PASS_THREADS / 32];
        } header;
        char padding[WF_PARTITION_HEADER_BYTES];
    };
    uint32_t counters[WF_MOST_BUCKETS];
    uint32_t bins[WF_TILE];
    uint16_t keys[WF_TILE];
#if WF_HAS_WEIGHT
    wf_counter weights[WF_TILE];
#endif
};

WF_INLINE int wf_round_count(const wf_histogram_launch &launch) {
    return wf_within(wf_resolve_count(launch.count) - launch.first_item, WF_ROUND_ITEMS);
}

WF_INLINE int wf_tiles_of(int64_t count) {
    return (int)wf_divide_up(count, WF_TILE);
}

/* Notes the bin of each of this thread's samples, and counts it for its bucket. */
WF_INLINE void wf_take_samples(const wf_state *s, const wf_histogram_launch &launch, wf_sample_tile *tile,
                               int64_t first, int length) {
    WF_NO_UNROLL
    for (int lead = wf_thread(); lead < length; lead += WF_PASS_BATCH * WF_PASS_THREADS) {
        wf_sample samples[WF_PASS_BATCH] = {};
        uint32_t bins[WF_PASS_BATCH];
        WF_EACH(b, WF_PASS_BATCH) {
            if (lead + b * WF_PASS_THREADS < length)
                samples[b] = wf_sample_of(wf_load(s, first + lead + b * WF_PASS_THREADS), 0);
        }
        wf_place(s, tile->header.ruler, 0, launch.bins, samples, bins, WF_PASS_BATCH);
        WF_EACH(b, WF_PASS_BATCH) {
            tile->bins[lead + b * WF_PASS_THREADS] = bins[b];
            if (lead + b * WF_PASS_THREADS < length && bins[b] < launch.bins)
                wf_atomic_add_u32(tile->counters + (bins[b] >> launch.bucket_bits), 1);
        }
    }
}

/* The same, for a ruler that cannot place several at once. */
WF_INLINE void wf_take_singly(const wf_state *s, const wf_histogram_launch &launch, wf_sample_tile *tile, int64_t first,
                              int length) {
    WF_NO_UNROLL
    for (int at = wf_thread(); at < length; at += WF_PASS_THREADS) {
        const uint32_t bin =
            wf_place_one(s, tile->header.ruler, 0, launch.bins, wf_sample_of(wf_load(s, first + at), 0));
        tile->bins[at] = bin;
        if (bin < launch.bins)
            wf_atomic_add_u32(tile->counters + (bin >> launch.bucket_bits), 1);
    }
}

/* For the block. Turns the counts into starts, lists the runs, and gives the tile's entries. */
WF_INLINE int wf_place_runs(const wf_histogram_launch &launch, wf_sample_tile *tile, int number, int tiles) {
    const int first = wf_thread() * WF_BUCKETS_EACH;
    uint32_t lengths[WF_BUCKETS_EACH], own = 0, entries = 0;
    wf_sync_block();
    WF_EACH(k, WF_BUCKETS_EACH) {
        own += lengths[k] = tile->counters[first + k];
    }
    uint32_t start = wf_warp_sum_through(own) - own;
    if (wf_lane() == 31)
        tile->header.warp_totals[wf_thread() / 32] = start + own;
    wf_sync_block();
    WF_EACH(warp, WF_PASS_THREADS / 32) {
        start += warp == wf_thread() / 32 ? entries : 0;
        entries += tile->header.warp_totals[warp];
    }
    WF_EACH(k, WF_BUCKETS_EACH) {
        const int64_t bucket = first + k;
        tile->counters[bucket] = start;
        if (bucket < launch.buckets)
            wf_list_run(launch.runs.directory + bucket * tiles + number, launch.runs.totals + bucket, start,
                        lengths[k]);
        start += lengths[k];
    }
    wf_sync_block();
    return (int)entries;
}

#if WF_IN_PART(1)
WF_KERNEL(wf_partition_samples, WF_PASS_THREADS, WF_PASS_RESIDENT, wf_histogram_launch) {
    const wf_state *s = &state;
    wf_admit_next_launch();
    wf_sample_tile *tile = (wf_sample_tile *)wf_shared_memory();
    if (!wf_thread())
        tile->header.ruler = wf_make_ruler(s, 0, launch.bins);
    wf_zero_stale<WF_PASS_THREADS>(launch.scratch);
    wf_check_edges(s, launch.bins, wf_block() * WF_PASS_THREADS + wf_thread(), wf_blocks() * WF_PASS_THREADS);
    const int count = wf_round_count(launch);
    const int tiles = wf_tiles_of(count);
    WF_NO_UNROLL
    for (int number = (int)wf_block(); number < tiles; number += (int)wf_blocks()) {
        const int64_t first = (int64_t)number * WF_TILE;
        const int length = wf_within(count - first, WF_TILE);
        wf_zero_in_block<WF_PASS_THREADS>(tile->counters, sizeof tile->counters);
        wf_sync_block();
        if (WF_RARELY(tile->header.ruler.is_odd))
            wf_take_singly(s, launch, tile, launch.first_item + first, length);
        else
            wf_take_samples(s, launch, tile, launch.first_item + first, length);
        const int entries = wf_place_runs(launch, tile, number, tiles);
        WF_UNROLL_BY(4)
        for (int at = wf_thread(); at < length; at += WF_PASS_THREADS) {
            const uint32_t bin = tile->bins[at];
            if (bin >= launch.bins)
                continue;
            const uint32_t place = wf_atomic_add_u32(tile->counters + (bin >> launch.bucket_bits), 1);
            tile->keys[place] = (uint16_t)bin;
#if WF_HAS_WEIGHT
            tile->weights[place] = wf_load_weight(s, launch.first_item + first + at);
#endif
        }
        wf_sync_block();
        wf_store_words<WF_PASS_THREADS>(launch.runs.keys + first * sizeof(uint16_t), tile->keys,
                                        entries * (int)sizeof(uint16_t));
#if WF_HAS_WEIGHT
        wf_store_words<WF_PASS_THREADS>(launch.runs.payloads + first * sizeof(wf_counter), tile->weights,
                                        entries * (int)sizeof(wf_counter));
#endif
    }
}

/* For a warp: counts those items of a bucket. Adding a weight is a loop, which equal addresses slow down, so a lane
 * holds weights back while its bin stays the same. */
WF_INLINE void wf_count_stretch(const wf_histogram_launch &launch, wf_run_reader reader, int64_t first, int left,
                                wf_counter *counters) {
    enum { ROWS = 8 };
    reader.seek(0, first);
    uint32_t latest = 0;
    wf_counter held = 0;
    WF_NO_UNROLL
    while (left) {
        const int length = wf_within(reader.available(), left < 32 * ROWS ? left : 32 * ROWS);
        const uint16_t *all_keys = (const uint16_t *)reader.origin(launch.runs.keys, sizeof(uint16_t));
        const wf_counter *all_weights =
            WF_WEIGHED ? (const wf_counter *)reader.origin(launch.runs.payloads, sizeof(wf_counter)) : NULL;
        uint32_t positions[ROWS], keys[ROWS];
        wf_counter weights[ROWS];
        reader.next_rows<ROWS>(positions);
        WF_EACH(row, ROWS) {
            keys[row] = all_keys[positions[row]];
            weights[row] = WF_WEIGHED ? all_weights[positions[row]] : 1;
        }
        WF_EACH(row, ROWS) {
            const uint32_t bin = keys[row] & ((1 << launch.bucket_bits) - 1);
            if (32 * row + wf_lane() >= length)
                continue;
            if (!WF_WEIGHED) {
                wf_add_to(counters + bin, 1);
            } else if (bin == latest) {
                held += weights[row];
            } else {
                if (held != 0)
                    wf_add_to(counters + latest, held);
                latest = bin;
                held = weights[row];
            }
        }
        left -= length;
    }
    if (held != 0)
        wf_add_to(counters + latest, held);
}

/* The buckets lie end to end on a line of work, each as long as its bins and then its items. This gives the one that
 * has a point of that line. */
WF_INLINE wf_bucket wf_bucket_at(const wf_histogram_launch &launch, int64_t point) {
    enum { EACH = 4, GROUP = 32 * EACH };
    int64_t before = 0;
    WF_NO_UNROLL
    for (int first = 0; first < launch.buckets; first += GROUP) {
        const auto has_point = [&](const wf_bucket &b) {
            return before + b.before + b.items + ((int64_t)(first + b.number + 1) << launch.bucket_bits) > point;
        };
        const int some = wf_within(launch.buckets - first, GROUP);
        const wf_bucket found = wf_find_bucket<EACH>(
            launch.runs.totals + first, some, [&](const wf_bucket &b) { return has_point(b) || b.number == some - 1; });
        if (has_point(found))
            return {first + found.number, before + found.before, found.items};
        before += found.before + found.items;
    }
    return {launch.buckets, before, 0};
}

/* Each block takes an equal stretch of that line. */
WF_KERNEL(wf_count_runs, WF_THREADS, 1, wf_histogram_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_counter *counters = (wf_counter *)wf_shared_memory();
    const int count = wf_round_count(launch);
    const int bins = 1 << launch.bucket_bits, tiles = wf_tiles_of(count), warp = wf_warp();
    const int64_t share = wf_divide_up(count + (int64_t)launch.buckets * bins, wf_blocks()), point = share * wf_block();
    const wf_bucket bucket = wf_bucket_at(launch, point);
    int64_t origin =
        bucket.before + (int64_t)bucket.number * bins - point; /* where items begin, from the stretch's start */
    wf_zero_in_block<WF_THREADS>(counters, bins * (int)sizeof(wf_counter));
    WF_NO_UNROLL
    for (int number = bucket.number; number < launch.buckets && (origin += bins) < share; number++) {
        const int64_t items = (int64_t)launch.runs.totals[number];
        const int64_t begin = wf_greatest(-origin, 0), end = wf_least(share - origin, items);
        origin += items;
        if (begin >= end)
            continue;
        const int each = (int)wf_divide_up(end - begin, WF_THREADS) * 32;
        const int64_t first = begin + (int64_t)warp * each;
        wf_sync_block();
        if (first < end)
            wf_count_stretch(launch, {launch.runs.directory + (int64_t)number * tiles, tiles, WF_TILE}, first,
                             wf_within(end - first, each), counters);
        wf_sync_block();
        WF_UNROLL_BY(4)
        for (int bin = wf_thread(); bin < bins; bin += WF_THREADS) {
            wf_add_total(launch, (uint32_t)number * bins + bin, 0, counters[bin]);
            counters[bin] = 0;
        }
    }
}
#endif
