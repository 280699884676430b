/* As launch.h, for the segmented sort. A segment is short if a warp sorts it, medium if it fits a tile, else long. */

/* Starts as zeros. Overlapping segments can make the first two pass the room in their lists. */
typedef struct wf_list_lengths {
    uint64_t mediums, tiles;
    uint32_t passes; /* of the longest segment */
} wf_list_lengths;

/* Tile `index` of a segment. A segment's tiles follow each other in the list. */
typedef struct wf_segment_tile {
    int64_t begin, length, index;
} wf_segment_tile;

typedef struct wf_segment_sort_launch {
    wf_count count, segment_count;
    wf_scratch scratch; /* a wf_list_lengths, if there are lists */
    wf_route route;
    char *begins; /* optional: for the gather, the begin of each item's segment */

    /* Ragged segments are listed, but rows need not be. */
    uint64_t *mediums; /* each is a begin, with the length above it */
    wf_segment_tile *tiles;
    int64_t medium_room, tile_room;
    int64_t row_length, row_tiles;

    /* As in a wf_merge_launch, for the tiles of long segments. Each segment's flag is that of its first tile. */
    int64_t *splits;
    uint64_t *crossings;
    uint32_t *disordered;

    int32_t batch; /* segments that a warp takes at once, up to 32 */
    int32_t pass;
} wf_segment_sort_launch;

static inline int wf_merge_passes(int64_t length, int tile, int ways) {
    int passes = 0;
    for (int64_t run = tile; run < length; run *= ways)
        passes++;
    return passes;
}
