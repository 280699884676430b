/* The lists of the segments that are too long for a warp. Their order varies, but cannot show in the results. */
enum { WF_SHORT_ITEMS = 32 * WF_LANE_GRAIN, WF_TILE_ITEMS = WF_THREADS * WF_GRAIN, WF_LENGTH_SHIFT = 48 };
static_assert(WF_TILE_ITEMS >> (64 - WF_LENGTH_SHIFT) == 0, "a medium segment must fit a word");

WF_INLINE wf_list_lengths *wf_lengths_of(const wf_segment_sort_launch &launch) {
    return (wf_list_lengths *)launch.scratch.zeroed;
}

WF_INLINE int wf_passes_of(int64_t length) {
    return wf_merge_passes(length, WF_TILE_ITEMS, WF_WAYS);
}

/* For a warp, whose lanes agree. */
WF_INLINE int64_t wf_reserve(uint64_t *length, int64_t wanted) {
    return wf_shuffle_length(wf_lane() ? 0 : (int64_t)wf_atomic_add_u64(length, wanted), 0);
}

/* For a warp, whose lanes agree. Segments that overlap may find no room, and are then listed as empty. */
WF_INLINE void wf_list_tiles(const wf_segment_sort_launch &launch, wf_segment segment) {
    const int64_t tiles = (uint64_t)(segment.length + WF_TILE_ITEMS - 1) / WF_TILE_ITEMS;
    const int64_t first = wf_reserve(&wf_lengths_of(launch)->tiles, tiles), room = launch.tile_room - first;
    if (!wf_lane())
        wf_atomic_max_u32(&wf_lengths_of(launch)->passes, wf_passes_of(segment.length));
    WF_NO_UNROLL
    for (int64_t index = wf_lane(); index < tiles && index < room; index += 32)
        launch.tiles[first + index] = {segment.begin, tiles <= room ? segment.length : 0, index};
}

/* For a warp. Lists those of its lanes' segments that are not short. */
WF_INLINE void wf_list_segments(const wf_segment_sort_launch &launch, wf_segment own) {
    const bool is_medium = own.length > WF_SHORT_ITEMS && own.length <= WF_TILE_ITEMS;
    if (const uint32_t mediums = wf_ballot(is_medium)) {
        const int64_t at = wf_reserve(&wf_lengths_of(launch)->mediums, wf_popcount(mediums)) +
                           wf_popcount(mediums & ((1U << wf_lane()) - 1));
        if (is_medium && at < launch.medium_room)
            launch.mediums[at] = own.begin | (uint64_t)own.length << WF_LENGTH_SHIFT;
    }
    WF_NO_UNROLL
    for (uint32_t longs = wf_ballot(own.length > WF_TILE_ITEMS); longs; longs &= longs - 1) {
        const int lane = wf_trailing_zeros32(longs);
        wf_list_tiles(launch, {wf_shuffle_length(own.begin, lane), wf_shuffle_length(own.length, lane)});
    }
}

WF_INLINE int64_t wf_listed(uint64_t length, int64_t room) {
    return length < (uint64_t)room ? (int64_t)length : room;
}

/* Of long segments, or of any rows. */
WF_INLINE int64_t wf_tile_count(const wf_segment_sort_launch &launch) {
    return WF_RAGGED ? wf_listed(wf_lengths_of(launch)->tiles, launch.tile_room)
                     : launch.segment_count.capacity * launch.row_tiles;
}

WF_INLINE int64_t wf_medium_count(const wf_segment_sort_launch &launch) {
    return WF_RAGGED ? wf_listed(wf_lengths_of(launch)->mediums, launch.medium_room) : 0;
}

WF_INLINE wf_segment_tile wf_tile_at(const wf_segment_sort_launch &launch, int64_t tile) {
    if (WF_RAGGED)
        return launch.tiles[tile];
    const int64_t row = (uint64_t)tile / (uint64_t)launch.row_tiles;
    return {row * launch.row_length, launch.row_length, tile - row * launch.row_tiles};
}

WF_INLINE wf_segment_tile wf_medium_at(const wf_segment_sort_launch &launch, int64_t medium) {
    const uint64_t word = launch.mediums[medium];
    return {(int64_t)(word & ((1UL << WF_LENGTH_SHIFT) - 1)), (int64_t)(word >> WF_LENGTH_SHIFT), 0};
}

/* Positions that are gathered count from the start of the input, so the gather must be told what to subtract. */
WF_INLINE void wf_note_begins(const wf_segment_sort_launch &launch, int64_t begin, int64_t first, int count, int member,
                              int team) {
#if WF_GATHERS_VALUES && defined(WF_POSITION_IN)
    WF_NO_UNROLL
    for (int k = member; k < count; k += team)
        ((wf_index *)launch.begins)[first + k] = (wf_index)begin;
#endif
}
