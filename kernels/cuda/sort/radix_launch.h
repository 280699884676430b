/* The launch parameters of the sorts in the built-in order. The host includes this file too.
 *
 * A segment is medium if one block can sort it in shared memory, and long otherwise. A flat input is one row. Radix
 * passes sort a long segment by every place, which is the position of a digit, or only by the leading ones. A bucket is
 * then a run of keys that agree in those, and is sorted as a segment of its own. */
#pragma once
#include "kernels/cuda/sort/sort_launch.h"

typedef struct wf_bit_choice {
    int32_t begin, width;
} wf_bit_choice;

/* ---- Medium segments ---- */

enum { WF_THREAD_ENTRIES = 16, WF_MOST_BLOCK_THREADS = 1024 };

typedef struct wf_medium {
    int64_t begin;
    int32_t length;
    int16_t source;     /* the stop of the route at which it lies */
    int16_t loose_bits; /* of buckets that are in order but for so many low bits; else 0 */
} wf_medium;

typedef struct wf_medium_list {
    wf_medium *entries;
    uint64_t *length;
    int64_t room; /* segments that overlap can make the length pass this */
} wf_medium_list;

typedef struct wf_block_sort_launch {
    wf_count count;
    wf_bit_choice bits;
    wf_route route;
    wf_medium_list list; /* without entries, `room` counts rows */
    int32_t row_length, threads;
} wf_block_sort_launch;

/* Shared memory is a header, a word for each entry, and the keys, which the payloads later replace. */
enum { WF_BLOCK_SORT_HEADER_BYTES = 1792, WF_BLOCK_SORT_SPARE_BYTES = 16 };

/* ---- Long segments ---- */

enum { WF_DIGIT_BITS = 8, WF_BINS = 1 << WF_DIGIT_BITS, WF_MOST_PLACES = 16 };
enum { WF_BUCKET_LISTS = 3 };   /* each for blocks of one size */
enum { WF_LOOK_BACK_ROWS = 8 }; /* of status words before those of the first tile, so that reading ahead is safe */

/* What is known of a segment. It starts as zeros. */
typedef struct wf_findings {
    uint64_t is_disordered;
    uint64_t varying;         /* a bit for each place that varies */
    uint32_t loose_places;    /* the low places that passes leave to the sorts of buckets */
    uint32_t magnitudes_stop; /* 1 + the buffer that a pass by magnitudes writes; 0 without one */
    uint64_t counted_entries;
    uint32_t expects_order; /* its buckets will mostly hold one value each */
} wf_findings;

/* Starts as zeros. */
typedef struct wf_radix_progress {
    uint32_t tickets[2];         /* of the passes by places, and by magnitudes */
    uint32_t steps, has_buckets; /* the most of any segment */
    uint64_t listed_segments, listed_tiles, listed_mediums[WF_BUCKET_LISTS];
    uint64_t apart[16];                          /* keeps polls from delaying tickets */
    uint64_t finished_tiles[WF_MOST_PLACES + 1]; /* of each step */
} wf_radix_progress;

typedef struct wf_long_segment {
    int64_t begin, length;
    uint32_t number, first_tile;
    int32_t source; /* the stop of the route at which it lies */
} wf_long_segment;

typedef struct wf_long_segments {
    wf_radix_progress *progress;
    wf_long_segment *listed; /* NULL for rows */
    uint32_t *owners;        /* the number of each listed tile's segment */
    wf_findings *findings;   /* for each segment */
    char *starts;            /* where each bin begins, for each segment and place */
    int64_t row_length;
    uint32_t room, tile_room; /* for rows, exactly as many as there are */
    int32_t tile_entries;
    int32_t start_bytes; /* 4 or 8 */
} wf_long_segments;

typedef struct wf_radix_launch {
    wf_count count;
    wf_scratch scratch; /* only for its stale part */
    wf_bit_choice bits;
    wf_route route;
    wf_long_segments segments;
    uint64_t *status;      /* a word for each tile and bin */
    int32_t rows;          /* of 32 entries, for each warp */
    int32_t source_buffer; /* the one that may be the source itself, or -1 */
    uint32_t block_tiles;  /* of the survey or the counts, if there are as many tiles as there is room for */
    int32_t is_surveyed;
    int32_t survey_copies;       /* a sorted segment reaches the sink in the survey */
    int32_t is_sink[WF_STOPS];   /* whether that stop is the sink under another name */
    int32_t most_bucket_entries; /* 0 if passes must sort by every place */
    int32_t may_use_magnitudes;
    int32_t by_magnitudes; /* it is the pass by those */
} wf_radix_launch;

/* Lists the buckets of the segments of `passes`. */
typedef struct wf_cut_launch {
    wf_radix_launch passes;
    wf_medium_list mediums[WF_BUCKET_LISTS]; /* all but the first are for single buckets */
    int32_t most_entries[WF_BUCKET_LISTS];   /* of a segment in each; they never fall */
    wf_long_segments longs;
    int32_t tile_cuts;
} wf_cut_launch;

/* A pass's shared memory is a header, 16 bytes for each bin, each warp's counters, the keys and the payloads. */
enum { WF_RADIX_HEADER_BYTES = 384 };

static inline int wf_radix_tile_offset(int threads) {
    return WF_RADIX_HEADER_BYTES + WF_BINS * (16 + threads / 32 * 4);
}

/* ---- Counting ---- */

typedef struct wf_counting_launch {
    wf_count count;
    wf_scratch scratch; /* for each image, where its run ends */
    int64_t stretch_items;
    uint32_t *loose_counts; /* of reals: each stretch's zeros and NaNs */
    char *set_aside;        /* those, at their places in the output */
} wf_counting_launch;
