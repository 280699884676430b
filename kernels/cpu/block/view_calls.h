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
    const wf_viewed_array *arrays;
} wf_viewed;

/* A pack that points at a patch's first row, and the bytes from there to the next. */
typedef struct wf_rows {
    char **pack;
    int64_t *pitches;
} wf_rows;

/* A run is the items along an array's innermost axis. */
typedef struct wf_view_calls {
    /* Points the pack at `n` items from position `i`: in an array where they are dense, else in `copies` from `at`. */
    void (*read)(const void *s, const wf_viewed *viewed, int64_t i, int64_t n, char *copies, int64_t at, char **pack);
    /* Cuts `n` items from position `i` down to what is left of any long run, which then needs no copy. */
    int64_t (*reach)(const void *s, const wf_viewed *viewed, int64_t i, int64_t n);
    /* How many rows of `length` items from position `i` are dense, and in N-d arrays whole runs at an even distance. */
    int64_t (*rows_in_place)(const void *s, const wf_viewed *viewed, int64_t i, int64_t length);
} wf_view_calls;
