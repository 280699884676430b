/* The launch parameters of the scan of segments, and of columns. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

/* ---- Scan ---- */

enum { WF_MOST_STRETCH = 64 };

/* A bit for each item of a stretch: whether a segment begins with it, and whether one ended just before it. */
typedef struct wf_marks {
    uint64_t heads, stops;
} wf_marks;

typedef struct wf_segmented_scan_launch {
    wf_scan_launch scan;
    wf_count segments;
    int64_t row_length;
    /* For ragged segments. The first two start as zeros. */
    wf_marks *marks;
    uint8_t *continued; /* for each warp's part: whether a segment runs into it */
    uint32_t *owners;   /* for each head, at its position: its segment. Only for initial values of their own. */
} wf_segmented_scan_launch;

/* ---- Columns ---- */

/* Matrices are cut into bands of rows. The totals of the bands form matrices too, and those the next level. */
typedef struct wf_columns_launch {
    int64_t matrices, rows, columns;
    int64_t bands, band_rows;
    int64_t item_rows; /* the rows of the first level */
    void *level;       /* NULL for the first, which is the job's input */
    void *next_level;  /* NULL if there is one band */
    int32_t depth;     /* rows that a warp takes at once, or 0 if its lanes work apart */
} wf_columns_launch;

enum { WF_MOST_UPPER_LEVELS = 4 };

/* Once a scan has folded a level above the first, each of its rows holds what precedes it in its band. */
typedef struct wf_upper_level {
    const void *prefixes; /* NULL past the last level */
    uint32_t rows, band_rows;
} wf_upper_level;

typedef struct wf_column_scan_launch {
    wf_columns_launch first;
    wf_upper_level upper[WF_MOST_UPPER_LEVELS];
} wf_column_scan_launch;
