/* The calls of the kernels that work segment by segment. The host includes this file too.
 *
 * A unit of work is a segment, or for columns a strip: some neighbouring columns of one matrix. */
#pragma once

typedef struct wf_layout {
    int64_t count;         /* of all items */
    int64_t rows, columns; /* of each matrix, if the segments are columns */
    int64_t strip;         /* the columns of a strip, at most WF_STRIP */
    int64_t k;             /* of a top-k, and else 0 */
    int64_t longest;       /* the most items of a unit that one thread may take on */
    int64_t budget;        /* the items after which it reports back */
    bool large;            /* the output cannot stay in the caches */
} wf_layout;

/* One unit. Where a kernel is to take it for the whole input, this lies just before the state. */
typedef struct wf_window {
    _Alignas(16) int64_t unit;
    int64_t begin, length;
    int64_t results; /* where its outputs begin */
    const wf_layout *layout;
} wf_window;

/* A thread's own buffers, in which it puts one segment in order. Those for staging are NULL unless needed. */
typedef struct wf_room {
    char *keys[2], *carried[2], *staged_keys, *staged_values;
    int64_t entries;
} wf_room;

/* Each kernel sets the calls that its engine makes. */
typedef struct wf_segment_kernel {
    size_t state_bytes;
    wf_window (*locate)(const void *s, const wf_layout *layout, int64_t unit);
    /* Does units until the budget is spent or one is too long, and gives the first that it left. */
    int64_t (*work)(const void *s, const wf_layout *layout, int64_t first, int64_t end, const wf_room *room);
    /* A long unit of a reduce: the total of each of its `parts`, a power of two, and then its results from those. */
    void (*fold_part)(const void *s, const wf_window *window, int64_t parts, int64_t part, void *totals);
    void (*finish)(const void *s, const wf_window *window, int64_t parts, void *totals);
} wf_segment_kernel;

/* What a segment costs besides its items, counted in items. */
enum { WF_SEGMENT_COST = 2 };
