/* The launch parameters of the engines that compare. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

/* What a sort moves is an entry: a key, a payload or both. The payload is the value, or else the position of what is
 * gathered afterwards. In global memory the two lie in dense arrays apart, and NULL stands for the job's iterator. */
typedef struct wf_columns {
    char *keys, *payloads;
} wf_columns;

/* The steps of a sort write to the two buffers in turn, and the last, whose turn is that of the first buffer, to the
 * sink. */
enum { WF_FIRST_BUFFER, WF_SECOND_BUFFER, WF_SOURCE, WF_SINK, WF_STOPS };

typedef struct wf_route {
    wf_columns stops[WF_STOPS];
} wf_route;

static inline int wf_stop_before(int later_steps) {
    return later_steps ? later_steps & 1 : WF_SINK;
}

/* ---- Merging ---- */

typedef struct wf_merge_launch {
    wf_count count, other_count;
    wf_scratch scratch; /* only for its stale part */
    wf_columns from, from_other, to;
    int64_t *splits;     /* for each tile and way */
    uint64_t *crossings; /* likewise; zeros between passes */
    uint32_t *disordered;
    int64_t run; /* entries in each sorted run */
    int32_t grain, ways;
} wf_merge_launch;

/* A merging block's shared memory is a header, a word for each thread, and a tile with room to spare, and then
 * any slots for keys, each with its position. */
enum { WF_MERGE_HEADER_BYTES = 128, WF_MOST_WAYS = 8 };

static inline int wf_merge_slots_offset(int threads, int grain, int entry_bytes) {
    return WF_MERGE_HEADER_BYTES + threads * 4 +
           ((threads + 2) * (grain + 1) * entry_bytes + WF_MOST_WAYS * 32 + 127) / 128 * 128;
}

/* ---- Gathering ---- */

/* Arrays of any stride; NULL stands for the job's iterator. */
typedef struct wf_strided_data {
    char *data;
    int64_t stride;
} wf_strided_data;

typedef struct wf_gathered_column {
    wf_strided_data from, from_other, to;
} wf_gathered_column;

typedef struct wf_gather_launch {
    wf_count count, other_count;
    const char *positions; /* NULL: each item keeps its own */
    wf_gathered_column keys, values;
#if !defined(__cplusplus) || defined(WF_SORTS_SEGMENTS) /* the other kernels take only what comes before */
    const char *sorted; /* the positions, in either gather of a sort in place; -1 outside every segment */
    const char *begins; /* of each item's segment, if its value holds a position */
#endif
} wf_gather_launch;
