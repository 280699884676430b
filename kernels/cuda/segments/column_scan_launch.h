/* The launch parameter of the scan of columns. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

/* For numbers up to 2^15. */
typedef struct wf_small_divisor {
    int32_t value;
    uint32_t reciprocal; /* 2^31 / value, rounded up */
} wf_small_divisor;

/* An extent in pieces of one size, but for the last. */
typedef struct wf_cut {
    uint32_t pieces;
    int32_t last_size;
    uint64_t reciprocal; /* 2^63 / pieces, rounded up */
} wf_cut;

/* How far a thread goes from one load or store to its next: whole runs, so that every step is the same. */
typedef struct wf_stride {
    wf_small_divisor positions;
    int32_t staged;
    int64_t index;
} wf_stride;

/* A sum of reals keeps a prefix from each level of the look-back in a register. */
enum { WF_USUAL_BAND_LEVELS = 4 };

/* A tile is a band of rows by a strip of columns, or else several whole matrices. A line is one of its columns, and a
 * chain is the tiles that lie one below the other. */
typedef struct wf_column_scan_launch {
    wf_scratch scratch; /* a ticket counter, then a slot for each column of each band but the last */
    int64_t rows, columns, segments;
    wf_cut stacks, strips, bands; /* of the matrices, the columns and the rows */
    int32_t tile_matrices, band_rows;
    wf_small_divisor width, lines;
    wf_small_divisor stretches, stretch_rows; /* into which threads cut a line */

    /* A tile's items come in runs, each followed by a gap in the arrays and by padding in shared memory. */
    wf_small_divisor run;
    int64_t gap;
    int32_t padding;
    int32_t has_packs; /* no pack lies across a gap or padding */
    wf_stride pack_stride, item_stride;

    int32_t takes_tickets;
    uint32_t prefetched_ahead;              /* in tiles; 0 for no prefetching */
    int32_t levels, radix_bits;             /* of the look-back */
    int32_t prefixes_offset, staged_offset; /* in shared memory */
} wf_column_scan_launch;
