/* The launch parameters of selection by rank. The host includes this file too.
 *
 * A goal is a segment's first k entries, or one of its quantiles. A flat input is one segment. */
#pragma once
#include "kernels/cuda/block/launch.h"

enum { WF_MOST_QUANTILES = 16 }; /* of each segment, in one launch */
enum { WF_MOST_LEVELS = 2 };     /* of filtering */
enum { WF_FILTERED_BYTES = 128 };
enum { WF_STAGED_ENTRIES = 64 }; /* by each warp of a filter */

/* Of the list of entries in a block's shared memory. */
#define WF_LIST_OFFSET(entry_bytes) (768 + 48 * (entry_bytes))

/* Ragged segments are sorted into two lists on the device, for small blocks and for large ones. Starts as zeros. */
typedef struct wf_listing {
    uint64_t lengths[2], pieces;
} wf_listing;

/* Of a ragged segment that is filtered. The segment's pieces follow each other. */
typedef struct wf_listed_piece {
    int64_t goal; /* -1 if there was no room for all the pieces */
    int64_t first;
} wf_listed_piece;

typedef struct wf_selection_launch {
    wf_count count, segments;
    wf_scratch scratch; /* a wf_listing, for ragged segments */
    int32_t threads;    /* of a block, where the host chooses */
    int32_t batch;      /* goals that a warp of wf_select_short takes, up to 32 */

    /* Top-k. A block selects and sorts one slab of the k ranks. */
    int64_t k, slabs;
    int32_t slab_ranks;
    int32_t merges; /* whether filtered entries are sorted by merging instead */
    int32_t pass;

    /* Quantile j of segment r is result `first_result + j * segments.capacity + r`. */
    int32_t quantiles, method;
    int64_t first_result;
    int64_t step; /* from one item of a column to the next */
    double q[WF_MOST_QUANTILES];

    /* Ragged segments. The two lists share `listed`, from either end. It has goals, or the complement of the first
     * piece of one that is filtered. */
    int64_t *listed;
    wf_listed_piece *listed_pieces;
    int64_t most_for_small_blocks, least_filtered; /* items */
    int32_t list, piece_shift;

    /* Filtering. A slot has a record and a room for each level. There is one for each row, or for each piece of a
     * ragged segment, which then has the rooms of all its pieces. */
    int32_t level;        /* those before it are done */
    int32_t finds_bounds; /* wf_select_in_blocks works on the level's sample, and stores no results */
    int32_t least_stride, most_samples;
    int64_t slots;
    int64_t pieces; /* into which this launch cuts each row */
    char *records, *rooms[WF_MOST_LEVELS];
    int64_t room_entries[WF_MOST_LEVELS];
} wf_selection_launch;
