/* The launch parameters of the set operations. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"

/* The items of each input before a tile. */
typedef struct __attribute__((aligned(16))) wf_cut {
    int64_t in, other;
} wf_cut;

typedef struct wf_sets_launch {
    wf_scan_launch scan;
    wf_count other_count;
    wf_cut *cuts; /* one more than the tiles; NULL for a single tile */
    int64_t tiles;
    int64_t most_results, room;
} wf_sets_launch;

enum { WF_CUTTING_THREADS = 64 };

/* Shared memory is a scan's header, the place in the tile of each result, and the keys. Those have room for one more
 * that completes a pair, one that is read but never compared, and the gaps that align the two pieces. */
static inline int wf_set_keys_offset(int threads, int grain) {
    return wf_scan_tile_offset(threads, sizeof(int64_t)) + (threads * grain * 2 + 127) / 128 * 128;
}

static inline int wf_set_shared_bytes(int threads, int grain, int key_bytes) {
    return wf_set_keys_offset(threads, grain) + (threads * grain + 2) * key_bytes + 32;
}
