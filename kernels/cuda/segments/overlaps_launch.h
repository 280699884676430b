/* The launch parameters of the search for overlaps. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

enum { WF_OVERLAP_THREADS = 256 };

/* Starts as zeros. */
typedef struct wf_overlap_progress {
    uint64_t drawn, done; /* tickets */
    uint64_t is_unordered, has_found, levels;
} wf_overlap_progress;

typedef struct wf_overlap_launch {
    wf_count intervals, items;
    int64_t room;
    wf_scratch scratch; /* a wf_overlap_progress */
    void *filing;
} wf_overlap_launch;
