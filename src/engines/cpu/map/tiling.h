/* Cuts a map over a transposed array into patches that use whole cache lines of every array. */
#pragma once
#include "engines/engine.h"

#include "kernels/cpu/block/view_calls.h"

/* The items as matrices of `rows` by `period`, in which that array is dense down the columns. */
typedef struct wfi_tiling {
    int64_t rows, period;
    int64_t patch_rows, patch_length;
    int64_t patches;
} wfi_tiling;

/* False if the items are better taken in their order. */
bool wfi_plan_tiling(const wfi_run *run, int patch_items, wfi_tiling *tiling);
wf_patch wfi_patch_at(const wfi_tiling *tiling, int64_t index);
