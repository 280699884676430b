/* The launch parameters of reduce by index. The host includes this file too. */
#pragma once
#include "kernels/common/index_tables.h"
#include "kernels/cuda/block/launch.h"

typedef struct wf_by_index_launch {
    wf_count count;
    wf_tables tables;
    char *scratch;
    int32_t slice, slices; /* a warp's table holds one slice of the bins */
    int32_t ones;          /* for wf_lanes_with_byte */
} wf_by_index_launch;
