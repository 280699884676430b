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

/* ---- Radix sort ---- */

enum { WF_DIGIT_BITS = 8, WF_BINS = 1 << WF_DIGIT_BITS, WF_MOST_PLACES = 16 };
enum { WF_LOOK_BACK_ROWS = 8 }; /* of status words before those of the first tile, so that reading ahead is safe */

/* Starts as zeros. A place is the position of a digit. */
typedef struct wf_radix_summary {
    uint32_t tickets[32]; /* for each pass */
    uint8_t varies[128];  /* for each place */
    uint64_t starts[WF_MOST_PLACES][WF_BINS];
} wf_radix_summary;

typedef struct wf_radix_launch {
    wf_count count;
    wf_scratch scratch; /* a wf_radix_summary; none if one block sorts alone */
    uint64_t *status;   /* a word for each tile and bin */
    wf_route route;
    int32_t begin_bit, end_bit;
    int32_t rows; /* of 32 entries, for each warp */
    int32_t pass;
    int32_t source_buffer; /* the one that may be the source itself, or -1 */
} wf_radix_launch;

/* A pass's shared memory is a header, 16 bytes for each bin, each warp's counters, the keys and the payloads. */
enum { WF_RADIX_HEADER_BYTES = 384 };

static inline int wf_radix_tile_offset(int threads) {
    return WF_RADIX_HEADER_BYTES + WF_BINS * (16 + threads / 32 * 4);
}

/* ---- Merging ---- */

typedef struct wf_merge_launch {
    wf_count count, other_count;
    wf_scratch scratch; /* only for its stale part */
    wf_columns from, from_other, to;
    int64_t *splits;     /* for each tile and way */
    uint64_t *crossings; /* likewise; zeros between passes */
    uint32_t *disordered;
    int64_t run;  /* entries in each sorted run */
    int64_t kept; /* of each run; a multiple of the tile */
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

/* ---- Top-k ---- */

enum { WF_RANKING_TEAM = 16 }; /* lanes for each item, where top-k has few */

typedef struct wf_top_k_launch {
    wf_count count;
    int64_t k;
    wf_columns from, to;
    int64_t *written;    /* how many entries there are in `to` */
    int32_t chunk_shift; /* log2 of the items in a chunk; 0: there are no chunks */
    int32_t team;        /* lanes that read a chunk, a power of two */
} wf_top_k_launch;
