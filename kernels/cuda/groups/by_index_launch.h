/* The launch parameters of reduce by index. The host includes this file too. */
#pragma once
#include "kernels/common/index_tables.h"
#include "kernels/cuda/block/launch.h"

typedef struct wf_by_index_launch {
    wf_count count, results;
    wf_tables tables;
    char *scratch;
    int32_t slice, slices; /* a warp's table holds one slice of the bins */
    int32_t ones;          /* for wf_lanes_with_byte */
} wf_by_index_launch;

/* A warp's table has fewer levels than other subtotals, since the last takes only one entry for 4,096 rows.
 * With three, a skewed sum of 2 * 10^7 f32 would be off by 2e-6 where there are many slices. */
enum { WF_TABLE_LEVELS = 4 };

/* The layout is in warp_table.cuh. */
static inline int wf_warp_bin_bytes(int item_bytes, int subtotal_bytes, bool has_levels) {
    return has_levels ? WF_TABLE_LEVELS * item_bytes + (int)sizeof(uint16_t) : subtotal_bytes + 1;
}

static inline int wf_warp_table_bytes(int slice, int bin_bytes) {
    return (slice * bin_bytes + 127) / 128 * 128;
}
