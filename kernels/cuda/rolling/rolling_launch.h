/* The launch of a rolling fold. The host includes this file too. */
#pragma once
#include "kernels/common/rolling_lines.h"
#include "kernels/cuda/block/launch.h"

typedef struct wf_rolling_launch {
    wf_count count, segments;
    wf_scratch scratch;
    wf_lines lines;
    int64_t tiles;        /* down the matrix, at its capacity */
    int32_t strips;       /* across it; a block takes one strip of one tile */
    int32_t shift;        /* a strip has 2^shift columns */
    int32_t levels;       /* of a block's table of runs */
    int32_t halo;         /* the first rows of a tile, whose results the tile before it stores */
    int32_t earlier_rows; /* that a block has room for, of those before its tile */
    int32_t first_level;  /* of the table of tiles, which this launch extends */

    /* These three have a row of the matrix's width for each entry. They are NULL where no window leaves its tile. */
    int64_t *starts; /* by time: of each tile's first window */
    void *suffixes;  /* for each run, the fold from there to its tile's end */
    void *spans;     /* for each level and tile, the fold of the 2^level tiles that end with it */
    int32_t tile_levels;
} wf_rolling_launch;

/* So many rows of any type fill whole words of 16 bytes. */
enum { WF_WORD_ROWS = 16, WF_LEVELS_AT_ONCE = 4, WF_WINDOW_HEADER_BYTES = 128 };
