/* The lists of the segments that are too long for a warp. Their order varies, but cannot show in the results. */
#pragma once
#include "kernels/common/segments.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/segments/segment_sort_launch.h"
#include "kernels/cuda/sort/medium_list.cuh"
#ifdef WF_LISTS_FOR_PASSES
#include "kernels/cuda/sort/long_segments.cuh"
#endif

enum { WF_SHORT_ITEMS = 32 * WF_LANE_GRAIN };
static_assert(WF_LISTS <= WF_MOST_LISTS, "layout");

WF_INLINE wf_list_lengths *wf_lengths_of(const wf_segment_sort_launch &launch) {
    return (wf_list_lengths *)launch.scratch.zeroed;
}

WF_INLINE int wf_passes_of(int64_t length) {
    return wf_merge_passes(length, WF_TILE_ITEMS, WF_MERGE_WAYS);
}

/* For a warp, whose lanes agree. Segments that overlap may find no room, and are then listed as empty. */
WF_INLINE void wf_list_tiles(const wf_segment_sort_launch &launch, wf_segment segment) {
    const int64_t tiles = (uint64_t)(segment.length + WF_TILE_ITEMS - 1) / WF_TILE_ITEMS;
    const int64_t first = wf_reserve(&wf_lengths_of(launch)->of[WF_LIST_OF_TILES], tiles),
                  room = launch.rooms[WF_LIST_OF_TILES] - first;
    wf_segment_tile *list = (wf_segment_tile *)launch.lists[WF_LIST_OF_TILES];
    if (!wf_lane())
        wf_atomic_max_u32(&wf_lengths_of(launch)->passes, wf_passes_of(segment.length));
    WF_NO_UNROLL
    for (int64_t index = wf_lane(); index < tiles && index < room; index += 32)
        list[first + index] = {segment.begin, tiles <= room ? segment.length : 0, index};
}

/* For a warp. Lists those of its lanes' segments that are not short. */
WF_INLINE void wf_list_segments(const wf_segment_sort_launch &launch, wf_segment own) {
    const bool is_medium = own.length > WF_SHORT_ITEMS && own.length <= WF_TILE_ITEMS;
    const int own_list = wf_leading_zeros32((uint32_t)own.length - 1) - wf_leading_zeros32(WF_TILE_ITEMS);
    WF_NO_UNROLL
    for (uint32_t mediums = wf_ballot(is_medium); mediums;) {
        const int list = (int)wf_shuffle_word(own_list, wf_trailing_zeros32(mediums));
        const uint32_t alike = wf_ballot(is_medium && own_list == list);
        wf_list_mediums(wf_medium_list_of(&launch, list), alike, {own.begin, (int)own.length, WF_SOURCE});
        mediums ^= alike;
    }
    WF_NO_UNROLL
    for (uint32_t longs = wf_ballot(own.length > WF_TILE_ITEMS); longs; longs &= longs - 1) {
        const int lane = wf_trailing_zeros32(longs);
        const wf_segment segment = {wf_shuffle_length(own.begin, lane), wf_shuffle_length(own.length, lane)};
#ifdef WF_LISTS_FOR_PASSES
        wf_list_long(launch.longs, segment.begin, segment.length, WF_SOURCE);
#else
        wf_list_tiles(launch, segment);
#endif
    }
}

WF_INLINE uint32_t wf_list_length(const wf_segment_sort_launch &launch, int list) {
    const uint32_t room = launch.rooms[list];
    const uint64_t length = WF_RAGGED ? wf_lengths_of(launch)->of[list] : room;
    return length < room ? (uint32_t)length : room;
}

WF_INLINE wf_segment_tile wf_listed_at(const wf_segment_sort_launch &launch, int list, uint32_t at) {
    if (!WF_RAGGED)
        return {at / launch.row_tiles * launch.row_length, launch.row_length, at % launch.row_tiles};
    if (list == WF_LIST_OF_TILES)
        return ((const wf_segment_tile *)launch.lists[list])[at];
    const wf_medium medium = ((const wf_medium *)launch.lists[list])[at];
    return {medium.begin, medium.length, 0};
}

WF_INLINE int wf_count_of(const wf_segment_tile &tile) {
    return wf_within(tile.length - tile.index * WF_TILE_ITEMS, WF_TILE_ITEMS);
}

/* Where a segment lies once its tiles are sorted and it has had `passes`. Its own last one ends in the sink. */
WF_INLINE const wf_columns &wf_columns_after(const wf_segment_sort_launch &launch, int64_t length, int passes) {
    return launch.route.stops[wf_stop_before(wf_passes_of(length) - passes)];
}

/* Positions that are gathered count from the start of the input, so the gather must be told what to subtract. */
WF_INLINE void wf_note_begins(const wf_segment_sort_launch &launch, int64_t begin, int64_t first, int count, int member,
                              int team) {
#if defined(WF_GATHER_ITEMS) && WF_GATHERS_VALUES && defined(WF_POSITION_IN)
    WF_NO_UNROLL
    for (int k = member; k < count; k += team)
        ((wf_index *)launch.begins)[first + k] = (wf_index)begin;
#endif
}
