/* The launch parameters of repeat and the copy of ranges. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

typedef struct wf_expand_launch {
    wf_count count, source;
    int64_t room, length_of_out;
    int64_t *starts; /* of each tile's output, and then the total */
} wf_expand_launch;
