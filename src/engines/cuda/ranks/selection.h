/* Selection by rank, which top-k and the quantiles share: the host's side of kernels/cuda/ranks/selection.cu. */
#pragma once
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/ranks/selection_launch.h"

typedef struct wfi_selection {
    bool finds_quantiles;
    int entry_bytes;
    int lane_entries, thread_entries; /* of a team's lane, and of a block's thread */
    int held;                         /* WF_HELD: images in the registers of a thread that bisects */
    int least_threads, most_threads;  /* of a block that selects */
    int merge_threads;
    int warp_items;  /* that a warp of a sweep loads at once */
    int card_blocks; /* of `most_threads`, on the whole card */
    wfi_kernel *select_short, *select_in_blocks, *draw_samples, *filter, *merge_kept;
} wfi_selection;

/* How the goals of a run are served. It follows from the lengths that the host knows. */
typedef struct wfi_selection_route {
    bool is_ragged;
    bool is_short;              /* teams of lanes take every segment */
    int64_t longest;            /* segment */
    int levels;                 /* of filtering */
    wf_selection_launch launch; /* all but the addresses, and what each kernel has of its own */
} wfi_selection_route;

/* More rows than this keep the card busy with a block for each. */
static inline int wfi_most_filtered_rows(const wfi_selection *setup) {
    return setup->card_blocks / 2;
}

wfi_selection_route wfi_route_selection(const wfi_run *run, int64_t segments);
/* For blocks that each select `wanted` ranks among `length` entries, in the middle of those if `is_central`. */
int wfi_selecting_threads(const wfi_selection *setup, int64_t tasks, int64_t length, int64_t wanted, bool is_central);

enum { WFI_SMALL_BLOCK_THREADS = 128 };
