/* The launch parameters of the fold of rows. The host includes this file too. */
#pragma once
#include "kernels/common/row_tree.h"
#include "kernels/cuda/block/launch.h"

typedef struct wf_row_fold_launch {
    wf_count count, segments;
    wf_scratch scratch;
    wf_row_tree tree;
    int32_t level; /* whose totals are to be computed */
} wf_row_fold_launch;
