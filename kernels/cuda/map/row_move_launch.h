/* The launch parameters of the move of rows. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

typedef struct wf_row_move_launch {
    wf_count count;
    int64_t row_length;
} wf_row_move_launch;
