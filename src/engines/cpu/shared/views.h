/* The defines of kernels/cpu/block/views.h. */
#pragma once
#include "engines/engine.h"

/* The most that one item of all copied arrays may have, and the room for the copies of either side of a map. */
enum { WFI_WIDEST_COPIED_BYTES = 32, WFI_MAP_COPIES_BYTES = 32 << 10 };

typedef struct wfi_cpu_views {
    wfi_workload workload; /* with its N-d arrays counted among the others */
    int items;             /* WF_VIEW_ITEMS, a power of two from 1,024 */
    bool copies;           /* WF_COPIES_ITEMS */
} wfi_cpu_views;

/* For the `tune` of an engine that reads through views. */
wfi_cpu_views wfi_cpu_tune_views(const wfi_workload *workload, bool is_map, wfi_text *defines);
