/* Selection by rank, which top-k and the quantiles share: the host's side of kernels/cuda/ranks/selection.cu. */
#pragma once
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/ranks/selection_launch.h"

typedef struct wfi_selection {
    bool finds_quantiles;
    int entry_bytes;                 /* in registers and in shared memory */
    int image_bytes, position_bytes; /* in scratch */
    int lane_entries;                /* that a lane of a team sorts */
    int thread_entries;              /* that a thread of a block sorts */
    int held;                        /* numbers that it bisects */
    int most_threads, merge_threads; /* of a block */
    int warp_items;                  /* that a warp of a filter loads at once */
    wfi_kernel *select_short, *select_in_blocks, *draw_samples, *find_bounds, *filter, *merge_kept, *pick_from_sorted;
} wfi_selection;

/* How the goals of a run are served. It follows from the lengths that the host knows. */
typedef struct wfi_selection_route {
    bool is_ragged;
    bool is_short;                         /* teams of lanes take every segment */
    int levels;                            /* of filtering */
    int64_t most_left[WF_MOST_LEVELS + 1]; /* of a segment, after so many levels that do not miss */
    int64_t most_sampled[WF_MOST_LEVELS];  /* entries of the sample of each level */
    int list_threads[WF_LISTS];
    wf_selection_launch launch; /* all but the addresses, and what each kernel has of its own */
} wfi_selection_route;

wfi_selection_route wfi_route_selection(const wfi_run *run);
/* For blocks that each bisect `length` entries, and sort `listed` of them. */
int wfi_selecting_threads(const wfi_selection *setup, int64_t tasks, int64_t length, int64_t listed);

/* The bounds of a bisection hold a few more entries than are wanted. */
static inline int64_t wfi_most_listed(int64_t length, int wanted) {
    return wfi_min(length, wanted + 2L * wf_slack_for(wanted));
}
