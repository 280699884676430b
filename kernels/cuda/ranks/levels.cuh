/* Goals that many blocks filter before one selects. Each level takes bounds from a sample of what the one before it
 * kept, and keeps the entries between them in its room. A level that misses, or overflows, ends that. */
#pragma once
#include "kernels/cuda/ranks/goals.cuh"

struct wf_filtered {
    wf_bounds bounds;
    uint64_t before, kept, skipped;
    uint32_t has_nan;
};
static_assert(sizeof(wf_filtered) <= WF_FILTERED_BYTES, "the host lays out records");

/* Where a goal's records and rooms are. It has none if `count` is 0. */
struct wf_slots {
    int64_t first, count;
};

WF_INLINE wf_filtered *wf_record(const wf_selection_launch &launch, const wf_slots &slots, int level) {
    return (wf_filtered *)(launch.levels[level].records + slots.first * WF_FILTERED_BYTES);
}

/* All of the room. A quantile's has positions only for its sample. */
WF_INLINE wf_source wf_room_of(const wf_selection_launch &launch, const wf_slots &slots, int level,
                               bool with_positions = !WF_FINDS_QUANTILES) {
    const wf_level &own = launch.levels[level];
    return {{(wf_stored_image *)own.images + slots.first * own.slot_images,
             with_positions ? (wf_position *)own.positions + slots.first * own.slot_positions : NULL},
            slots.count * (with_positions ? own.slot_positions : own.slot_images)};
}

/* What is left to select from. */
struct wf_remainder {
    wf_source source;
    int64_t before;  /* entries of the segment that precede the source's */
    int64_t present; /* in the segment, if the source is stored */
    bool has_nan;
};

WF_INLINE wf_remainder wf_remainder_of(const wf_selection_launch &launch, const wf_goal &goal, const wf_slots &slots) {
    wf_remainder left = {wf_items_of(launch, goal), 0, goal.length, false};
    WF_NO_UNROLL
    for (int level = 0; slots.count && level < launch.level; level++) {
        const wf_filtered *record = wf_record(launch, slots, level);
        if (!level) {
            left.present -= WF_SKIPS ? (int64_t)record->skipped : 0;
            left.has_nan = WF_SEEKS_NANS && record->has_nan;
        }
        const wf_ranks wanted = wf_wanted_ranks(launch, goal, left.present);
        const wf_source room = wf_room_of(launch, slots, level);
        const int64_t before = WF_FINDS_QUANTILES ? left.before + (int64_t)record->before : 0,
                      kept = (int64_t)record->kept;
        if (!kept || kept > room.length || before > wanted.first || wanted.last >= before + kept)
            break;
        left.source = {room.stored, kept};
        left.before = before;
    }
    return left;
}

/* Among the source's entries, of which `present` exist. */
WF_INLINE wf_ranks wf_wanted_of_remainder(const wf_selection_launch &launch, const wf_goal &goal,
                                          const wf_remainder &left, int64_t present) {
    const wf_ranks ranks = wf_wanted_ranks(launch, goal, left.source.stored.images ? left.present : present);
    return {ranks.first - left.before, ranks.last - left.before};
}

/* Of the launch's level. One that is not needed keeps nothing. */
WF_INLINE bool wf_needs_level(const wf_selection_launch &launch, const wf_remainder &left) {
    const bool follows_miss = launch.level && !left.source.stored.images;
    return left.source.length > (launch.level ? launch.most_items[WF_LISTS - 1] : 0) && !follows_miss && !left.has_nan;
}

/* The sample of the launch's level, which borrows its room. */
struct wf_sample {
    wf_source entries; /* one for each group */
    int64_t drawn, stride;
};

WF_INLINE wf_sample wf_sample_of(const wf_selection_launch &launch, const wf_slots &slots, int64_t length) {
    const wf_level &level = launch.levels[launch.level];
    const wf_source room = wf_room_of(launch, slots, launch.level, true);
    /* The host knows how long a segment may be, but only how long its remainders are likely to be. */
    const int64_t most = launch.level && room.length < level.most_samples ? room.length : level.most_samples;
    const int64_t sparsest = wf_quotient(length, most) + 1;
    const int64_t stride = sparsest < level.least_stride ? level.least_stride : sparsest;
    const int64_t drawn = wf_quotient(length, stride);
    const int64_t groups = WF_FINDS_QUANTILES ? drawn : 1L << wf_group_bits(wf_quotient(launch.k, stride), drawn);
    return {{room.stored, groups < drawn ? groups : drawn}, drawn, stride};
}

WF_INLINE int64_t wf_ragged_pieces(int64_t length) {
    return (length + WF_PIECE_ITEMS - 1) / WF_PIECE_ITEMS;
}

/* One of the `count` pieces of a goal that is filtered. Which entries a piece stands for is up to each kernel. */
struct wf_piece {
    wf_goal goal;
    wf_slots slots;
    int64_t index, count;
};

WF_INLINE int64_t wf_piece_count(const wf_selection_launch &launch) {
    if (!WF_RAGGED)
        return launch.slots * launch.pieces;
    const uint64_t listed = ((const wf_listing *)launch.scratch.zeroed)->pieces;
    return listed < (uint64_t)launch.slots ? (int64_t)listed : launch.slots;
}

/* Its `count` is 0 if its goal found no room. */
WF_INLINE wf_piece wf_piece_at(const wf_state *s, const wf_selection_launch &launch, int64_t number) {
    if (!WF_RAGGED) {
        const int64_t index = wf_split_off(&number, launch.pieces);
        return {wf_goal_at(s, launch, number), {number, 1}, index, launch.pieces};
    }
    const wf_listed_piece listed = launch.listed_pieces[number];
    if (listed.goal < 0)
        return {};
    const wf_goal goal = wf_goal_at(s, launch, listed.goal);
    const int64_t count = wf_ragged_pieces(goal.length);
    return {goal, {listed.first, count}, number - listed.first, count};
}

/* For a block. */
template <class VISIT>
WF_INLINE void wf_visit_pieces(const wf_state *s, const wf_selection_launch &launch, VISIT visit) {
    const int64_t pieces = wf_piece_count(launch);
    WF_NO_UNROLL
    for (int64_t number = wf_block(); number < pieces; number += wf_blocks()) {
        const wf_piece piece = wf_piece_at(s, launch, number);
        if (piece.count)
            visit(piece, wf_remainder_of(launch, piece.goal, piece.slots));
    }
}

/* Whether the entries are sorted by merge.cu, and not slab by slab. */
WF_INLINE bool wf_is_merged(const wf_selection_launch &launch, const wf_remainder &left) {
    return !WF_FINDS_QUANTILES && launch.merges && left.source.stored.images &&
           left.source.length > WF_MERGE_THREADS * WF_THREAD_ENTRIES;
}
