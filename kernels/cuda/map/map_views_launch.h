/* The launch parameter of the map of N-d arrays. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

/* Where an array is dense across the others, the items are cut into rows, such that it is dense down their columns.
 * Adjacent threads then take a patch of a few packs across and many rows down, and use whole sectors of every array. */
typedef struct wf_map_views_launch {
    wf_count count;
    int64_t threads;
    int64_t row_items; /* 0 to take the packs in order */
    int64_t row_patches;
    int32_t across_shift, down_shift; /* of a patch, as powers of two */
} wf_map_views_launch;
