/* What the host and the kernels must agree on: launch parameters and geometry. The host includes this file too. */
#pragma once

/* As wfi_count. */
typedef struct wf_count {
    int64_t capacity, skipped;
    const void *address;
    int32_t bytes, is_signed; /* of *address */
} wf_count;

/* A launch finds `zeroed` all zero. In return it zeroes `stale`, which an earlier launch dirtied and a later one will
 * be given, so that a call needs no second launch. */
typedef struct wf_scratch {
    char *zeroed, *stale;
    int64_t stale_bytes; /* a multiple of 16 */
} wf_scratch;

typedef struct wf_launch {
    wf_count count;
    wf_scratch scratch;
} wf_launch;

/* Blocks pass items to each other in slots, laid out in groups of this many; see slots.cuh. */
enum { WF_GROUP = 32 };

static inline int64_t wf_slot_bytes(int64_t slots, int item_bytes) {
    return (slots + WF_GROUP - 1) / WF_GROUP * WF_GROUP * ((item_bytes + 7) / 8) * 16;
}

/* A scan's scratch is a ticket counter, a slot for each group of tiles, then a slot for each tile. */
enum { WF_TICKET_BYTES = 128 };

typedef struct wf_scan_launch {
    wf_count count;
    wf_scratch scratch;
    /* A scan too long for its scratch takes several launches, each of whole groups. */
    int64_t first_tile;
    const void *carry_in;
    void *carry_out;
    int32_t grain; /* for the capacity */
    int32_t takes_tickets;
    int64_t group_slot_bytes;
} wf_scan_launch;

/* Select and the by-key engine. The last three are the lengths of the outputs. */
typedef struct wf_compaction_launch {
    wf_scan_launch scan;
    int64_t room, second_room, rest_room;
} wf_compaction_launch;

/* Where a warp of those keeps its results, in place of its part of the tile. */
static inline int wf_stage_bytes(int items, int staged_bytes) {
    return ((items + 1) * staged_bytes + 16 + 127) / 128 * 128;
}

/* A scan's shared memory is its ticket, two items for each warp and one more, then the tile. */
enum { WF_SCAN_HEADER_BYTES = 128 };

static inline int wf_scan_tile_offset(int threads, int item_bytes) {
    return WF_SCAN_HEADER_BYTES + ((threads / 16 + 1) * item_bytes + 127) / 128 * 128;
}

/* Chunks for each thread of a scan: enough to make about `spread` tiles. It depends on the count alone, and so does
 * the grouping. It is odd, which keeps the threads of a warp on different banks of shared memory. */
static inline int wf_scan_grain(int64_t count, int grain_items, int spread, int least, int most) {
    const int64_t wanted = (count - 1) / ((int64_t)grain_items * spread) + 1;
    const int at_most = wanted > most ? most : (int)wanted;
    return (wanted < least ? least : at_most) | 1;
}
