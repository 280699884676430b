/* The launch parameters of selection by rank. The host includes this file too.
 *
 * A goal is a segment's first k entries, or one of its quantiles. A flat input is one segment. */
#pragma once
#include "kernels/cuda/block/launch.h"

enum { WF_MOST_QUANTILES = 16 }; /* of each segment, in one launch */
enum { WF_MOST_LEVELS = 6 };     /* of filtering */
enum { WF_FILTERED_BYTES = 128 };
enum { WF_STAGED_BYTES_EACH = 2048 };            /* for each warp of a filter */
enum { WF_LISTS = 3, WF_PIECE_ITEMS = 1 << 13 }; /* of ragged segments */

/* Of the list of entries in a block's shared memory. */
#define WF_LIST_OFFSET(entry_bytes) (768 + 48 * (entry_bytes))

/* The entries that a block may sort on each side of those that it wants. */
static inline int wf_slack_for(int wanted) {
    return wanted < 96 ? 12 : wanted / 8;
}

/* Each bound of a filter may lie further out, by one in so many of the samples between the two. */
enum { WF_LOOSENESS = 48 };

/* Ragged segments are sorted into lists on the device, one for each size of block. Starts as zeros. */
typedef struct wf_listing {
    uint64_t lengths[WF_LISTS], pieces;
} wf_listing;

/* Of a ragged segment that is filtered. The segment's pieces follow each other. */
typedef struct wf_listed_piece {
    int64_t goal; /* -1 if there was no room for all the pieces */
    int64_t first;
} wf_listed_piece;

/* Of filtering. A slot has a record, and room for some entries. There is one for each row, or for each piece of a
 * ragged segment, which then has the room of all its pieces. */
typedef struct wf_level {
    char *records, *images, *positions;
    int64_t slot_images, slot_positions;
    int32_t least_stride, most_samples;
} wf_level;

/* The bound of a top-k with a small k is among the first few entries of its sample. So only the first entry of each of
 * some groups is kept, which lets the sample be far larger than a block holds. This gives log2 of the groups. They are
 * so many that the entries before the bound seldom share one. */
static inline int wf_group_bits(int64_t k_in_sample, int64_t samples) {
    int bits = 9;
    while (1L << bits < 32 * (2 * k_in_sample + 14) || 128L << bits < samples)
        bits++;
    return bits;
}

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
    int32_t quantiles, q_bits, method;
    int64_t first_result;
    int64_t step; /* from one item of a column to the next */
    double q[WF_MOST_QUANTILES];

    /* Ragged segments. A list has goals, or the complement of the first piece of one that is filtered. */
    int64_t *listed, list_room;
    wf_listed_piece *listed_pieces;
    int32_t list;
    int32_t most_items[WF_LISTS]; /* for the blocks of each list; longer sources are filtered */

    int32_t level; /* those before it are done */
    int64_t slots;
    int64_t pieces; /* into which this launch cuts each row */
    wf_level levels[WF_MOST_LEVELS];
} wf_selection_launch;
