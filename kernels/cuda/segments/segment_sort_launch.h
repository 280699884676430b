/* The launch parameters of the segmented sort. The host includes this file too.
 *
 * A segment is short if a warp sorts it, medium if it fits a tile, else long. */
#pragma once
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/sort/radix_launch.h"

/* The first list has the tiles of long segments. The next has the medium segments that fill more than half a tile, and
 * each further one those half as long. */
enum { WF_LIST_OF_TILES, WF_MOST_LISTS = 8 };

/* Starts as zeros. Overlapping segments can make a length pass the list's room. */
typedef struct wf_list_lengths {
    uint64_t of[WF_MOST_LISTS];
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

    /* Rows are not written to lists. They count as filling the one for their length, and the others have no room. */
    void *lists[WF_MOST_LISTS];
    uint32_t rooms[WF_MOST_LISTS];
    int64_t row_length;
    uint32_t row_tiles;
    int32_t batch; /* segments that a warp takes at once, up to 32 */

    /* As in a wf_merge_launch, for the tiles of long segments. Each segment's flag is that of its first tile. */
    int64_t *splits;
    uint64_t *crossings;
    uint32_t *disordered;
    int32_t pass;

    wf_long_segments longs; /* in place of the first list, where radix passes sort the long segments */
} wf_segment_sort_launch;

static inline wf_medium_list wf_medium_list_of(const wf_segment_sort_launch *launch, int list) {
    const wf_medium_list made = {(wf_medium *)launch->lists[list],
                                 ((wf_list_lengths *)launch->scratch.zeroed)->of + list, launch->rooms[list]};
    return made;
}

static inline int wf_merge_passes(int64_t length, int tile, int ways) {
    int passes = 0;
    for (int64_t run = tile; run < length; run *= ways)
        passes++;
    return passes;
}
