/* The launch parameters of the engines that cut long segments into pieces. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

enum { WF_MOST_PIECES_SHIFT = 12 }; /* log2 of the pieces of one segment */

typedef struct wf_listed_piece {
    int64_t begin, length;
} wf_listed_piece;

typedef struct wf_listed_segment {
    int64_t segment, first_piece;
} wf_listed_segment;

/* Starts as zeros. More pieces may be asked for than there is room for. */
typedef struct wf_piece_counts {
    uint64_t pieces, segments;
} wf_piece_counts;

typedef struct wf_pieces_launch {
    wf_count count, segments;
    wf_scratch scratch; /* a wf_piece_counts */
    wf_listed_piece *pieces;
    wf_listed_segment *listed;
    void *outcomes;       /* of the pieces */
    int32_t room;         /* for pieces */
    int32_t spread_shift; /* log2 of the lanes from one segment of a warp to its next */
    int32_t k, capacity;  /* for top-k: the entries that a warp keeps, and that it has room for */
} wf_pieces_launch;

/* For a top-k that has sorted the segments instead. */
typedef struct wf_firsts_launch {
    wf_count count, segments;
    const void *positions;
    int64_t k;
} wf_firsts_launch;
