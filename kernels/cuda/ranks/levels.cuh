/* Goals that many blocks filter before one selects. Each level takes bounds from a sample of what the one before it
 * kept, and keeps the entries between them in its room. A level that missed, or overflowed, is passed over. */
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
    return (wf_filtered *)(launch.records + (slots.first * WF_MOST_LEVELS + level) * WF_FILTERED_BYTES);
}

WF_INLINE wf_source wf_room_of(const wf_selection_launch &launch, const wf_slots &slots, int level) {
    const int64_t each = launch.room_entries[level];
    return {(const wf_entry *)launch.rooms[level] + slots.first * each, 0, slots.count * each};
}

/* What is left to select from. */
struct wf_remainder {
    wf_source source;
    int64_t before;  /* entries of the segment that precede the source's */
    int64_t present; /* in the segment; -1 if that is not known yet */
    bool has_nan;
};

WF_INLINE wf_remainder wf_remainder_of(const wf_selection_launch &launch, const wf_goal &goal, const wf_slots &slots) {
    wf_remainder left = {wf_items_of(launch, goal), 0, WF_SKIPS && goal.length ? -1 : goal.length, false};
    WF_NO_UNROLL
    for (int level = 0; slots.count && level < launch.level; level++) {
        const wf_filtered *record = wf_record(launch, slots, level);
        if (!level) {
            left.present = goal.length - (WF_SKIPS ? (int64_t)record->skipped : 0);
            left.has_nan = WF_SEEKS_NANS && record->has_nan;
        }
        const wf_ranks wanted = wf_wanted_ranks(launch, goal, left.present);
        const wf_source room = wf_room_of(launch, slots, level);
        const int64_t before = left.before + (int64_t)record->before, kept = (int64_t)record->kept;
        if (kept <= room.length && before <= wanted.first && wanted.last < before + kept) {
            left.source = {room.entries, 0, kept};
            left.before = before;
        }
    }
    return left;
}

/* The sample of the launch's level, which borrows its room. */
struct wf_sample {
    wf_source entries;
    int64_t stride;
};

WF_INLINE wf_sample wf_sample_of(const wf_selection_launch &launch, const wf_slots &slots, int64_t length) {
    wf_source room = wf_room_of(launch, slots, launch.level);
    const int64_t sparsest =
        wf_quotient(length, room.length < launch.most_samples ? room.length : launch.most_samples) + 1;
    const int64_t stride = sparsest < launch.least_stride ? launch.least_stride : sparsest;
    room.length = wf_quotient(length, stride);
    return {room, stride};
}

WF_INLINE int64_t wf_ragged_pieces(const wf_selection_launch &launch, int64_t length) {
    return ((length - 1) >> launch.piece_shift) + 1;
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
    const int64_t count = wf_ragged_pieces(launch, goal.length);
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
    return launch.merges && left.source.entries && left.source.length > WF_MERGE_THREADS * WF_THREAD_ENTRIES;
}
