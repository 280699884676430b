/* The segments that radix passes sort, which are rows or are listed, and their tiles. */
#pragma once
#include "kernels/cuda/sort/digits.cuh"
#include "kernels/cuda/sort/medium_list.cuh"

#define WF_NO_OWNER UINT32_MAX

WF_INLINE uint32_t wf_tiles_in(int64_t length, int tile_entries) {
    return (uint32_t)((uint64_t)(length + tile_entries - 1) / (uint32_t)tile_entries);
}

WF_INLINE char *wf_starts_of(const wf_long_segments &segments, uint32_t number, int place) {
    return segments.starts + ((size_t)number * WF_PLACES + place) * WF_BINS * segments.start_bytes;
}

WF_INLINE uint64_t wf_start_at(const wf_long_segments &segments, uint32_t number, int place, int bin) {
    const char *starts = wf_starts_of(segments, number, place);
    return segments.start_bytes == 4 ? ((const uint32_t *)starts)[bin] : ((const uint64_t *)starts)[bin];
}

WF_INLINE void wf_add_to_start(const wf_long_segments &segments, uint32_t number, int place, int bin, uint32_t amount) {
    char *starts = wf_starts_of(segments, number, place);
    if (segments.start_bytes == 4)
        wf_atomic_add_u32((uint32_t *)starts + bin, amount);
    else
        wf_atomic_add_u64((uint64_t *)starts + bin, amount);
}

WF_INLINE void wf_zero_starts(const wf_long_segments &segments, uint32_t number, int member, int team) {
    wf_word<16>::type *words = (wf_word<16>::type *)wf_starts_of(segments, number, 0);
    WF_NO_UNROLL
    for (int k = member; k < WF_PLACES * WF_BINS / 16 * segments.start_bytes; k += team)
        words[k] = wf_word<16>::type();
}

/* For a warp, whose lanes agree. Segments that overlap may find no room, and are then passed over. */
WF_INLINE void wf_list_long(const wf_long_segments &segments, int64_t begin, int64_t length, int source) {
    const int64_t number = wf_reserve(&segments.progress->listed_segments, 1);
    if (number >= segments.room)
        return;
    const uint32_t tiles = wf_tiles_in(length, segments.tile_entries);
    const int64_t first = wf_reserve(&segments.progress->listed_tiles, tiles), room = segments.tile_room - first;
    if (!wf_lane()) {
        segments.listed[number] = {begin, length, (uint32_t)number, (uint32_t)first, source};
        segments.findings[number] = {};
    }
    wf_zero_starts(segments, (uint32_t)number, wf_lane(), 32);
    WF_NO_UNROLL
    for (uint32_t index = wf_lane(); index < tiles && index < room; index += 32)
        segments.owners[first + index] = tiles <= room ? (uint32_t)number : WF_NO_OWNER;
}

WF_INLINE bool wf_is_flat(const wf_long_segments &segments) {
    return !segments.listed && segments.room == 1;
}

WF_INLINE uint32_t wf_all_tiles(const wf_radix_launch &launch) {
    const wf_long_segments &segments = launch.segments;
    if (wf_is_flat(segments) && launch.count.address)
        return wf_tiles_in(wf_resolve_count(launch.count), segments.tile_entries);
    const uint64_t tiles = segments.listed ? segments.progress->listed_tiles : segments.tile_room;
    return tiles < segments.tile_room ? (uint32_t)tiles : segments.tile_room;
}

/* A tile without an owner is an empty segment of its own. */
WF_INLINE wf_long_segment wf_segment_of_tile(const wf_radix_launch &launch, uint32_t tile) {
    const wf_long_segments &segments = launch.segments;
    if (wf_is_flat(segments))
        return {0, wf_resolve_count(launch.count), 0, 0, WF_SOURCE};
    if (segments.listed) {
        const uint32_t owner = segments.owners[tile];
        return owner == WF_NO_OWNER ? wf_long_segment{0, 0, 0, tile, WF_SOURCE} : segments.listed[owner];
    }
    const uint32_t row_tiles = segments.tile_room / segments.room, row = tile / row_tiles;
    return {row * segments.row_length, segments.row_length, row, row * row_tiles, WF_SOURCE};
}

/* Shares the tiles among the blocks in one run each, and calls `visit(segment, first, count)` for each part of a
 * segment in this block's run. */
template <class VISIT> WF_INLINE void wf_visit_own_parts(const wf_radix_launch &launch, VISIT visit) {
    const int tile_entries = launch.segments.tile_entries;
    /* Every thread does this, so that even a division would show in a short sort. */
    const uint32_t tiles = wf_all_tiles(launch);
    const uint32_t run =
        tiles == launch.segments.tile_room ? launch.block_tiles : (tiles + wf_blocks() - 1) / wf_blocks();
    const uint32_t stop = (wf_block() + 1) * run < tiles ? (wf_block() + 1) * run : tiles;
    WF_NO_UNROLL
    for (uint32_t tile = wf_block() * run; tile < stop;) {
        const wf_long_segment segment = wf_segment_of_tile(launch, tile);
        const int64_t skipped = (int64_t)(tile - segment.first_tile) * tile_entries;
        const int64_t most = (int64_t)(stop - tile) * tile_entries, left = segment.length - skipped;
        const int64_t count = left < most ? left : most;
        if (count)
            visit(segment, segment.begin + skipped, count);
        if (count == most || wf_is_flat(launch.segments))
            return;
        tile += count ? wf_tiles_in(count, tile_entries) : 1;
    }
}
