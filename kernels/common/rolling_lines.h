/* How both devices see the input of a rolling fold. The host includes this file too. */
#pragma once

/* The input is one tall matrix, with a single column unless the segments are columns. A line is a segment, or else the
 * whole input, and windows run down it. The rows are cut into tiles without regard to the lines. */
typedef struct wf_lines {
    int64_t width;
    int64_t line_rows; /* of a row or column; else the most that there can be */
    int64_t reach;     /* the most rows that a window can hold before its last */
    int64_t tile_step; /* the rows from one tile's first to the next one's */

    /* Where ragged segments lie. Both start as zeros. */
    uint32_t *marks; /* for each WF_MARKED_ROWS, a bit for a row that begins a segment, and one for a row past an end */
    int64_t *heads;  /* for each tile, 1 + the first row of a segment that runs into it */
} wf_lines;

enum { WF_END_MARKS_SHIFT = 16 };
