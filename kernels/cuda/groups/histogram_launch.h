/* What the host and histogram.cu must agree on. */
#pragma once
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/groups/runs_launch.h"

typedef struct wf_histogram_launch {
    wf_count count;
    wf_scratch scratch;
    char *totals; /* for each bin and then each channel; zeros at first */
    int32_t total_bytes;
    uint32_t bins;
    /* A row stands for a bin, or for a value of a byte. Each block of a team counts one slice of the rows, which
     * is empty if samples go straight to the totals. */
    uint32_t slices, slice_rows;
    uint32_t columns; /* copies of each counter: a power of two, up to 32 */
    int32_t stores;   /* the last block writes the output too; a count of finished blocks follows the totals */
    /* Where there would be many slices, the bins of the samples are first partitioned into buckets of 2^bucket_bits. */
    wf_runs runs;
    int32_t bucket_bits, buckets;
    int64_t first_item; /* of this round */
} wf_histogram_launch;

/* Shared memory is a ruler for each channel, then the counters. */
enum { WF_RULER_BYTES = 80 };

/* A round partitions and counts so many items, which bounds the scratch. */
enum { WF_ROUND_ITEMS = 1 << 28 };

/* A partition's shared memory is a header, a counter for each bucket, and for each item of the tile its bin, and in
 * their new order the low bits of that and the weight. */
enum { WF_PARTITION_HEADER_BYTES = 256, WF_PARTITIONED_BYTES = sizeof(uint32_t) + sizeof(uint16_t) };
