/* The launch parameters of the engines that cut long segments into pieces. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

enum { WF_MOST_PIECES_SHIFT = 12 }; /* log2 of the pieces of one segment */

/* The pieces of a segment lie side by side in the list. */
typedef struct wf_listed_piece {
    int64_t segment, begin, length; /* of the whole segment */
    int32_t first;                  /* the place of its first piece */
    uint32_t finished;              /* in the first piece: how many have their outcome */
} wf_listed_piece;

typedef struct wf_pieces_launch {
    wf_count count, segments;
    wf_scratch scratch; /* a uint64_t: the pieces asked for, which may be more than there is room for */
    wf_listed_piece *pieces;
    int64_t most_unlisted; /* items of a segment */
    void *outcomes;        /* of the pieces */
    int32_t room;          /* for pieces */
    int32_t spread_shift;  /* log2 of the lanes from one segment of a warp to its next */
} wf_pieces_launch;
