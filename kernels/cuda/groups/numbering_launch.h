/* What the host and numbering.cu must agree on. The host includes this file too. */
#pragma once
#include "kernels/common/key_codes.h"
#include "kernels/cuda/block/launch.h"

/* The zeroed scratch. */
typedef struct wf_numbering_progress {
    uint64_t least_inverted[WF_MOST_KEY_MEMBERS], greatest[WF_MOST_KEY_MEMBERS];
    uint64_t has_given_up, has_zero_hash;
    uint32_t found, finished_surveying, finished_listing, unused;
} wf_numbering_progress;

typedef struct wf_numbering_launch {
    wf_count count;
    wf_scratch scratch;
    wf_numbering *numbering;
    uint64_t *table;
    int64_t most_ranged_slots;
    int32_t bucket_bits;
} wf_numbering_launch;

/* A thread that lists the table takes this many buckets at a time. */
enum { WF_LISTED_AT_ONCE = 8 };
