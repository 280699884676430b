/* The launch parameter of the scan of ragged segments. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

enum { WF_MOST_STRETCH = 64 };

/* A bit for each item of a stretch: whether a segment begins with it, and whether one ended just before it. */
typedef struct wf_marks {
    uint64_t heads, stops;
} wf_marks;

typedef struct wf_segmented_scan_launch {
    wf_scan_launch scan;
    wf_count segments;
    /* The next two start as zeros. */
    wf_marks *marks;
    uint8_t *continued; /* for each warp's part: whether a segment runs into it */
    uint32_t *owners;   /* for each head, at its position: its segment. Only for initial values of their own. */
} wf_segmented_scan_launch;
