/* The tiles of a kernel that looks back, as the scans, select and the by-key engine share them. */
#pragma once
#include "engines/cuda/shared/launch.h"

/* A tile has `grain * grain_items` items. The grain is odd, and grows with the count. */
typedef struct wfi_chain {
    int grain_items;
    int least_grain, most_grain;
    int spread_tiles; /* the grain grows once there would be more tiles than this */
    int total_bytes;  /* of what a tile passes to those after it */
    wfi_kernel *kernel;
} wfi_chain;

static inline int wfi_odd_at_most(int64_t x) {
    return (int)(x > 0 ? x - 1 : 0) | 1;
}

static inline int wfi_chain_tile_items(const wfi_chain *chain, int grain) {
    return chain->grain_items * grain;
}

int wfi_chain_grain(const wfi_chain *chain, int64_t count);
/* The most tiles of any count up to `capacity`. Tiles grow in steps, so fewer items can make more of them. */
int64_t wfi_chain_most_tiles(const wfi_chain *chain, int64_t capacity);
int64_t wfi_chain_tiles(const wfi_chain *chain, const wfi_count *count);
/* The zeroed scratch of one launch. */
int64_t wfi_chain_bytes(const wfi_chain *chain, int64_t tiles);
/* For a first launch of `tiles`. It leaves out the grain, which a kernel may have fixed. */
wf_scan_launch wfi_chain_launch(const wfi_cuda_call *call, const wfi_run *run, const wfi_chain *chain, int64_t tiles);
