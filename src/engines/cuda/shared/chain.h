/* The tiles of a kernel that looks back, as scan, select and runs share them. A tile is `grain` times `step` items. */
#pragma once
#include "engines/cuda/shared/launch.h"

static inline int wfi_odd_at_most(int64_t x) {
    return (int)(x > 0 ? x - 1 : 0) | 1;
}

int wfi_chain_grain(const wfi_shape *shape, int64_t count);
/* The most tiles of any count up to `capacity`. Tiles grow in steps, so fewer items can make more of them. */
int64_t wfi_chain_most_tiles(const wfi_shape *shape, int64_t capacity);
int64_t wfi_chain_tiles(const wfi_shape *shape, const wfi_count *count);
/* The zeroed scratch of one launch. */
int64_t wfi_chain_bytes(int64_t tiles, int total_bytes);
/* For a first launch of `tiles`. The first leaves out the grain, for a kernel whose own is fixed. */
wf_scan_launch wfi_chain_scratch(const wfi_cuda_call *call, const wfi_run *run, int64_t tiles, int total_bytes);
wf_scan_launch wfi_chain_launch(const wfi_cuda_call *call, const wfi_run *run, int64_t tiles, int total_bytes);
