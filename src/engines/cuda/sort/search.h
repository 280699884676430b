/* What the searches of a whole sequence and of segments share. */
#pragma once
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/sort/search_launch.h"

enum { WFI_TREE_THREADS = 1024 };

typedef struct wfi_search_setup {
    int grain, pack_items;
    int node_bytes, most_levels;     /* of the tree; no levels for wide keys, which get no index either */
    wfi_kernel *search, *search_few; /* with a tree and without */
    wfi_kernel *make_index;          /* of a whole sequence */
    wfi_kernel *search_short;        /* of segments */
} wfi_search_setup;

void wfi_tune_search(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines);

int wfi_search_tree_bytes(const wfi_search_setup *setup, int levels);
/* Whether so many sought items leave the card part empty, so that the time is that of their trips to memory. */
bool wfi_search_is_small(const wfi_search_setup *setup, int64_t count);
/* The grid of `search_few`, and log2 of the lanes that it gives each item. */
wfi_grid wfi_search_teams(const wfi_search_setup *setup, int64_t count, int32_t *team_shift);
/* The grid of `search`, and the levels of its trees. A tree samples `length` items, and serves at most `tree_count`. */
wfi_grid wfi_search_trees(const wfi_search_setup *setup, int64_t count, int64_t length, int64_t tree_count,
                          int32_t *levels);
