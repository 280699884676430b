/* The launch parameters of the reduces along an axis. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

/* Where one block would take too long, several take a part each, and the last to finish joins their totals. */
typedef struct wf_parts {
    wf_scratch finished; /* a uint32_t for each set of parts */
    void *totals;
    int32_t count; /* of a set */
} wf_parts;

/* A thread takes this many rows if each is no longer than a pack. */
enum { WF_TINY_ROWS_AT_ONCE = 4 };

typedef struct wf_row_reduce_launch {
    int64_t rows, length;
    int64_t piece_items;  /* that one warp takes of a row */
    int32_t sharer_shift; /* the threads of a block that share a row, as a power of two */
    uint32_t full_blocks; /* of tiny rows, whose threads take several. Those of later blocks take one. */
    wf_parts parts;
} wf_row_reduce_launch;

/* A strip is the WF_PACK columns of a matrix that a thread takes. A block takes `across` strips, which may be of
 * several matrices, with `down` threads for each. */
typedef struct wf_column_reduce_launch {
    int64_t rows, columns, items;
    int64_t matrix_strips, strips;
    int64_t part_rows, thread_rows;
    int32_t across, down;
    uint32_t part_blocks; /* that one part of every strip takes */
    wf_parts parts;
} wf_column_reduce_launch;
