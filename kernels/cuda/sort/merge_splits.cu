/* Finds where each tile of a merge begins in each of its runs, or ways. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/entries.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/sort_launch.h"

struct wf_range {
    int64_t begin, end;
};

/* The runs that are merged with each other, of which a tile makes the entries from `skipped` on. */
struct wf_group {
    wf_inputs in;
    int64_t begin, count, skipped;
    int64_t run;
    int ways;

    wf_range way(int index) const {
#if WF_HAS_OTHER
        return {index ? in.first_count : 0, index ? count : in.first_count};
#else
        const int64_t from = index < ways && index * run < count ? index * run : count;
        return {begin + from, begin + (count - from < run ? count : from + run)};
#endif
    }
};

WF_INLINE wf_group wf_group_of(const wf_state *s, const wf_merge_launch &launch, int64_t tile) {
    const int64_t count = wf_resolve_count(launch.count), first = tile * WF_THREADS * launch.grain;
#if WF_HAS_OTHER
    return {{s, count}, 0, count + wf_resolve_count(launch.other_count), first};
#else
    const int64_t most = launch.run * launch.ways, begin = first & -most, left = count > begin ? count - begin : 0;
    return {{s, count}, begin, left < most ? left : most, first - begin, launch.run, launch.ways};
#endif
}

/* The arrays of a way, as its positions index them. */
WF_INLINE wf_columns wf_columns_of(const wf_merge_launch &launch, const wf_group &group, int way) {
    wf_columns columns = WF_HAS_OTHER && way ? launch.from_other : launch.from;
#if WF_HAS_OTHER && WF_HAS_KEY
    if (way && columns.keys)
        columns.keys -= group.in.first_count * (int64_t)sizeof(wf_entry::key);
#endif
#if WF_HAS_OTHER && WF_HAS_PAYLOAD
    if (way && columns.payloads)
        columns.payloads -= group.in.first_count * (int64_t)sizeof(wf_entry::payload);
#endif
#if !WF_HAS_OTHER
    WF_ASSUME((!WF_HAS_KEY || columns.keys) && (!WF_HAS_PAYLOAD || columns.payloads));
#endif
    return columns;
}

WF_INLINE int64_t wf_shuffle_position(int64_t x, int lane) {
    return (int64_t)((uint64_t)wf_shuffle_word((uint32_t)(x >> 32), lane) << 32 | wf_shuffle_word((uint32_t)x, lane));
}

/* How many of the warp's samples come before this lane's. Those of a way are in order, and `held` marks real ones. */
template <int WAYS> WF_INLINE int wf_rank_sample(const wf_inputs &in, const wf_entry *samples, uint32_t held) {
    enum { SAMPLES = 32 / WAYS };
    const int way = wf_lane() / SAMPLES;
    const wf_entry own = samples[wf_lane()];
    int rank = wf_lane() % SAMPLES;
    WF_UNROLL_BY(WF_HAS_KEY ? WAYS : 1)
    for (int turn = 1; turn < WAYS; turn++) {
        const int rival = way ^ turn;
        int at = rival * SAMPLES;
        WF_UNROLL
        for (int step = SAMPLES; step; step /= 2) {
            const int stride = step > 1 ? step / 2 : 1, probe = at + stride - 1;
            const bool exists = held >> probe & 1;
            const bool earlier = rival < way; /* and so wins a tie */
            wf_entry first = samples[exists ? probe : wf_lane()], second = own;
            if (earlier) {
                second = first;
                first = own;
            }
            if (exists & (wf_precedes(in, first, second) != earlier))
                at += stride;
        }
        rank += at - rival * SAMPLES;
    }
    return rank;
}

/* For a warp: moves each way's `begin` past its part of the first `skipped` entries. Each round samples every way at
 * one stride. Before the q-th least sample lie at most q strides and less than one more in each other way, so that many
 * can be passed as leave this within `skipped`. Strides are powers of two, so that neighbouring tiles sample the same
 * entries and find them in cache. False if the comparator contradicted itself. */
template <int WAYS>
WF_INLINE bool wf_find_split(const wf_inputs &in, const wf_columns &from, wf_range *way, int64_t skipped) {
    enum { SAMPLES = 32 / WAYS, STRIDES = 16 };
    wf_entry *samples = (wf_entry *)wf_shared_memory() + wf_warp() * 32;
    const int lane = wf_lane(), own_lanes = lane & -SAMPLES;
    WF_NO_UNROLL
    while (skipped) {
        const int shift = skipped < STRIDES ? 0 : 63 - wf_leading_zeros64(skipped / STRIDES);
        const int64_t stride = (int64_t)1 << shift, at = way->begin + (lane % SAMPLES + 1) * stride - 1;
        const bool holds = at < way->end;
        if (holds)
            samples[lane] = wf_get_entry(in, from, at);
        wf_sync_warp();
        const uint32_t held = wf_ballot(holds);
        const int rank = holds ? wf_rank_sample<WAYS>(in, samples, held) : 32;
        wf_sync_warp();

        /* Ranks are sure only up to the least of the ways' last samples. */
        int passed = (int)((skipped - (WAYS - 1) * (stride - 1)) >> shift);
        WF_UNROLL
        for (int last = SAMPLES - 1; last < 32; last += SAMPLES) {
            const int sure = (int)wf_shuffle_word(rank + 1, last);
            passed = sure < passed ? sure : passed;
        }
        const uint32_t passing = wf_ballot(holds && rank < passed);
        if (wf_popcount(passing) != passed)
            return false;
        way->begin += (int64_t)wf_popcount(passing >> own_lanes & ((1U << SAMPLES) - 1)) << shift;
        skipped -= (int64_t)passed << shift;
    }
    return true;
}

/* A tile's two ends each add their position to its word, with opposite signs, and the later one sees if they cross. */
WF_INLINE bool wf_ends_cross(uint64_t *crossing, int64_t position) {
    const int64_t earlier = (int64_t)wf_atomic_add_u64(crossing, (uint64_t)(2 * position + 1));
    return earlier && (earlier >> 1) + position < 0;
}

template <int WAYS> WF_INLINE bool wf_split_tile(const wf_merge_launch &launch, const wf_group &group, int64_t tile) {
    const int index = wf_lane() / (32 / WAYS), role = wf_lane() % (32 / WAYS);
    wf_range way = group.way(index);
    if (!wf_find_split<WAYS>(group.in, wf_columns_of(launch, group, index), &way, group.skipped))
        return false;
    const size_t slot = (size_t)tile * WF_MERGE_WAYS + index;
    if (role == 0)
        launch.splits[slot] = way.begin;
    return role >= 2 || !group.skipped ||
           !wf_ends_cross(launch.crossings + slot - role * WF_MERGE_WAYS, role ? way.begin : -way.begin);
}

/* For a warp. If any fails, the pass and those after it merge only within tiles, which loses no entry. */
WF_INLINE void wf_split_or_flag(const wf_merge_launch &launch, const wf_group &group, int64_t tile) {
    /* Fewer ways leave each more samples, which takes fewer rounds. */
    enum { FEW = WF_MERGE_WAYS < 4 ? WF_MERGE_WAYS : 4 };
    if (!(launch.ways <= FEW ? wf_split_tile<FEW>(launch, group, tile)
                             : wf_split_tile<WF_MERGE_WAYS>(launch, group, tile)))
        *launch.disordered = 1;
}

#if WF_IN_PART(0) && !defined(WF_SORTS_SEGMENTS)
/* A warp for each tile. */
WF_KERNEL(wf_find_splits, WF_SPLIT_THREADS, 0, wf_merge_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    if (WF_HAS_OTHER)
        wf_zero_stale<WF_SPLIT_THREADS>(launch.scratch);
    const int64_t tile = (int64_t)wf_block() * (WF_SPLIT_THREADS / 32) + wf_warp();
    const wf_group group = wf_group_of(&state, launch, tile);
    if (group.skipped >= group.count)
        return;
    wf_split_or_flag(launch, group, tile);
}
#endif
