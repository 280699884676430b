/* The launch parameters of a search. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

typedef struct wf_search_launch {
    wf_count count, sorted_count;
    char *index;         /* the last item of each whole leaf; NULL for none */
    int32_t leaf_shift;  /* log2 of the items in a leaf; 0 without an index */
    int32_t tree_levels; /* in shared memory */
    int32_t team_shift;  /* without a tree: log2 of the lanes for each sought item */
} wf_search_launch;

typedef struct wf_segmented_search_launch {
    wf_count sorted_count, segments;
    int64_t k;                       /* sought items for each segment */
    int32_t tree_levels, team_shift; /* as above; a short segment gets fewer levels */
} wf_segmented_search_launch;

enum { WF_FEW_THREADS = 256 }; /* of a block without a tree */
