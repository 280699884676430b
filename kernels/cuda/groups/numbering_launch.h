/* What the host must agree on with key_survey.cu and key_hashing.cu. The host includes this file too. */
#pragma once
#include "kernels/common/key_codes.h"
#include "kernels/cuda/block/launch.h"

typedef struct wf_numbering_launch {
    wf_count count;
    wf_scratch scratch;
    wf_numbering *numbering;
    int64_t most_ranged_slots; /* for the survey */
    uint64_t *table;           /* for hashing, as is the next */
    int32_t bucket_bits;
} wf_numbering_launch;

enum { WF_GUESSING_BLOCKS = 128, WF_HASH_DRAWS = 1 << 14 };

/* The zeroed scratch of each. An *extreme* is the complement of a member's least image, or its greatest. */
typedef struct wf_survey_progress {
    uint64_t extremes[2 * WF_MOST_KEY_MEMBERS];
    uint64_t guessed[WF_GUESSING_BLOCKS][2]; /* each block's extremes of the first member */
    uint32_t finished_guessing, finished_surveying, has_route, unused;
} wf_survey_progress;

typedef struct wf_hashing_progress {
    uint64_t has_overflowed, has_zero_hash;
    uint32_t repeats, found, finished_listing, unused;
    uint32_t prints[2 * WF_HASH_DRAWS]; /* a set of the sampled keys' hashes */
} wf_hashing_progress;
