/* What views.h asks of the library, so that no kernel spends time compiling it. The host includes this file too. */
#pragma once

/* The positions `first + r * period + j`, for each r below `rows` and j below `length`. */
typedef struct wf_patch {
    int64_t first, length, rows, period;
} wf_patch;

typedef struct wf_viewed_array {
    int state_offset, item_bytes;
    int outer_axes; /* 0 unless it is an N-d array */
} wf_viewed_array;

/* The arrays of a pack, which holds a pointer for each. Their copies lie end to end, with room for `items` of each. */
typedef struct wf_viewed {
    int count, items;
    int least_run_items; /* for a loop over each run to be cheaper than a copy */
    const wf_viewed_array *arrays;
} wf_viewed;

/* A pack that points at a patch's first row, and the bytes from there to the next. */
typedef struct wf_rows {
    char **pack;
    int64_t *pitches;
} wf_rows;

/* A run is the items along an array's innermost axis. It is usually cheaper to copy shorter ones than these together
 * than to visit each. */
enum { WF_LONG_RUN_BYTES = 2048 };

typedef struct wf_view_calls {
    /* Points the pack at `n` items from position `i`: in an array where they are dense, else in `copies` from `at`. */
    void (*read)(const void *s, const wf_viewed *viewed, int64_t i, int64_t n, char *copies, int64_t at, char **pack);
    /* How many rows of `length` items from position `i` are dense, and in N-d arrays whole runs at an even distance. */
    int64_t (*rows_in_place)(const void *s, const wf_viewed *viewed, int64_t i, int64_t length);
    /* Points at the first columns of a patch where they lie, and gives how many; 0 if they are better copied. */
    int64_t (*place)(const void *s, const wf_viewed *viewed, const wf_patch *patch, wf_rows rows);
} wf_view_calls;
