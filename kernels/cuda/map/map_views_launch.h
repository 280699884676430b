/* The launch parameter of the map of N-d arrays. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

/* For numbers whose product with it is below 2^63. */
typedef struct wf_divisor {
    int64_t value;
    uint64_t reciprocal; /* 2^63 / value, rounded up */
} wf_divisor;

/* Where an array is dense across the others, the items are cut into rows, such that it is dense down their columns.
 * Adjacent threads then take a patch of a few packs across and many rows down, and use whole sectors of every array. */
typedef struct wf_map_views_launch {
    wf_count count;
    int64_t threads;
    int64_t row_items; /* 0 to take the packs in order */
    wf_divisor row_patches;
    wf_divisor down;      /* the rows of a patch */
    int32_t across_shift; /* its packs across, as a power of two */
} wf_map_views_launch;
