/* The route and the launch parameters of reduce by index. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/groups/runs_launch.h"

/* A warp's table has fewer levels than other subtotals, since the last takes only one entry for 4,096 rows.
 * With three, a skewed sum of 2 * 10^7 f32 would be off by 2e-6. */
enum { WF_TABLE_LEVELS = 4 };

/* Of a slot of a warp's table. The layout is in warp_table.cuh. */
static inline int wf_slot_bytes_of(int item_bytes, int subtotal_bytes, bool has_levels, bool counts) {
    return (has_levels ? WF_TABLE_LEVELS * item_bytes + (int)sizeof(uint16_t) : subtotal_bytes + 1) + (counts ? 4 : 0);
}

static inline int wf_warp_table_bytes(int table_bits, int slot_bytes) {
    return ((slot_bytes << table_bits) + 127) / 128 * 128;
}

enum { WF_LEAST_PART = 512, WF_LEAST_TILE = 2048 };

/* What follows from the types and the architecture. */
typedef struct wf_index_limits {
    int32_t table_bits;      /* a warp's table has 2^table_bits slots */
    int32_t quick_slot_bits; /* using fewer of them is no quicker */
    int32_t digit_bits;      /* the most that a pass partitions by */
    int32_t wanted_digit_bits;
    int32_t wave;          /* the warps that fill tables at once on an H100 or H200 */
    int32_t threads, rows; /* of a partition's block, and the most rows of a tile for each of its warps */
    int32_t item_bytes, partial_bytes;
} wf_index_limits;

/* Up to two passes partition the items into buckets of adjacent results. A *cell* is a slice of a bucket, with no more
 * results than a table has slots. One warp folds a light cell. The buckets' items, taken end to end, have a *cut* after
 * every `cut_items`; a bucket with more than that is heavy, and its cells are folded in as many parts as it has cuts.
 * All this decides the grouping, and so follows from the limits and the two counts alone. */
typedef struct wf_index_route {
    int64_t count, cut_items;
    uint32_t results;
    int32_t passes, tile_items, tiles; /* those of the first pass */
    int32_t bucket_bits, second_bits;  /* a result is its first digit, second digit, and place in its bucket */
    int32_t parents;                   /* the buckets of the first pass */
    int32_t slots, slices, cells, cuts;
} wf_index_route;

/* A round of launches takes so many results, and the input is read for each round. */
#define WF_ROUND_RESULTS ((int64_t)1 << 31)

static inline int wf_bits_for(int64_t values) {
    int bits = 0;
    while (values > (int64_t)1 << bits)
        bits++;
    return bits;
}

/* The bits of a result that are left after the most that `passes` can take. The last digit of a pass is kept for items
 * without a result, so the first pass has one bucket less, and the second half as many. */
static inline int wf_bits_left(const wf_index_limits *limits, int64_t results, int passes) {
    return passes ? wf_bits_for(wf_divide_up(results, (1 << limits->digit_bits) - 1)) -
                        (passes - 1) * (limits->digit_bits - 1)
                  : wf_bits_for(results);
}

/* Each slice reads its whole bucket, which for few items is quicker than a pass. Never fewer for larger counts. */
static inline int wf_index_passes(const wf_index_limits *limits, int64_t count, int64_t results) {
    int passes = 0;
    for (; passes < 2; passes++) {
        const int slice_bits = wf_bits_left(limits, results, passes) - limits->table_bits;
        const int64_t most_reads = (int64_t)(passes ? 512 : 32) * limits->threads * limits->rows;
        if (slice_bits <= 0 || count <= wf_greatest(2 * WF_LEAST_PART, most_reads >> slice_bits))
            break;
    }
    return passes;
}

/* Small tiles let a short input reach every multiprocessor. */
static inline int wf_index_tile_items(const wf_index_limits *limits, int64_t count) {
    return limits->threads * (int)wf_least(wf_greatest(count >> 8, WF_LEAST_TILE) / limits->threads, limits->rows);
}

/* A part must count its items in 32 bits. */
static inline int64_t wf_most_parts(const wf_index_limits *limits, int64_t count) {
    return wf_greatest(limits->wave, count >> 29);
}

/* For the tables of the parts. */
static inline int64_t wf_affordable_bytes(const wf_index_limits *limits, int64_t count, int64_t results) {
    return count <= 2 * WF_LEAST_PART ? 0 : (1 << 20) + 8 * count + results * limits->item_bytes;
}

static inline wf_index_route wf_index_route_of(const wf_index_limits *limits, int64_t count, int64_t results) {
    const int passes = wf_index_passes(limits, count, results), bits = wf_bits_for(results);
    const int64_t last = wf_greatest(results - 1, 0);
    const int wanted_bits = (int)wf_greatest(bits - passes * limits->wanted_digit_bits, limits->quick_slot_bits);
    const int slot_bits = (int)wf_least(wanted_bits, limits->table_bits);
    const int bucket_bits = (int)wf_greatest(slot_bits, wf_bits_left(limits, results, passes));
    const int second_bits = passes == 2 ? (int)wf_least((bits - bucket_bits) / 2, limits->digit_bits - 1) : 0;
    const int slots = (int)wf_least(last + 1, 1 << slot_bits), cells = (int)(last >> slot_bits) + 1;
    const int slices = passes ? 1 << (bucket_bits - slot_bits) : cells;

    /* Light cells share the wave with the parts. */
    const int64_t room = wf_most_parts(limits, count) - (passes == 1 ? wf_least(cells, limits->wave / 4) : 0);
    const int64_t parts = wf_least(room, wf_affordable_bytes(limits, count, results) / slots / limits->partial_bytes);
    const int64_t cuts = wf_least(parts / slices, count / WF_LEAST_PART);
    const int tile_items = wf_index_tile_items(limits, count);
    const wf_index_route route = {count,
                                  cuts > 1 ? wf_divide_up(count, cuts) : count + 1,
                                  (uint32_t)results,
                                  passes,
                                  tile_items,
                                  (int)wf_least(wf_divide_up(count, tile_items), INT32_MAX),
                                  bucket_bits,
                                  second_bits,
                                  (int)(last >> (bucket_bits + second_bits)) + 1,
                                  slots,
                                  slices,
                                  cells,
                                  cuts > 1 ? (int)cuts : 0};
    return route;
}

/* The second pass starts a tile, and an aligned word, for each bucket of the first. */
enum { WF_ALIGNED_ITEMS = 16 };

typedef struct wf_by_index_launch {
    wf_count count, results;
    wf_scratch scratch;
    wf_index_limits limits;
    wf_index_route route; /* for the capacities */
    wf_runs runs[2];      /* that each pass makes */
    char *partials;       /* a table for each cut and slice */
    int64_t first_result; /* of this round */
    int32_t ones;         /* for wf_lanes_with_byte */
} wf_by_index_launch;
