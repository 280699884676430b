/* The route and the launch parameters of reduce by index. The host includes this file too. */
#pragma once
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/groups/runs_launch.h"

/* A table has fewer levels than other subtotals, since the last takes only one entry for 4,096 rows. With three, a
 * skewed sum of 2 * 10^7 f32 would be off by 2e-6. */
enum { WF_TABLE_LEVELS = 4 };
enum { WF_GATES_BYTES = 16 };
/* A table skips 17 slots for every 512, so that results a power of two apart lie in different banks. */
enum { WF_SPREAD = 17, WF_SPREAD_UNIT = 512 };
/* Less is not worth a block: the items of a tile and of a part, and the results of a slice. */
enum { WF_LEAST_TILE = 2048, WF_LEAST_PART = 2048, WF_LEAST_SLICE = 1024 };
/* To spare a pass, slices may together read so many items for each slot of a table. */
enum { WF_MOST_READS = 256 };

/* Of a slot of a table. The layout is in block_table.cuh. */
static inline int wf_table_slot_bytes(int item_bytes, int subtotal_bytes, bool has_levels, bool counts) {
    return (has_levels ? WF_TABLE_LEVELS * item_bytes + (int)sizeof(uint16_t) : subtotal_bytes + 1) + (counts ? 4 : 0);
}

/* What follows from the types and the architecture. */
typedef struct wf_index_limits {
    int32_t slots, slot_bits; /* the most results of a block's table, and the greatest power of two up to that */
    int32_t digit_bits;       /* of a pass */
    int32_t wave;             /* the blocks that fill tables at once on an H100 or H200 */
    int32_t threads, rows;    /* of a partition's block, and the most rows of a tile for each of its warps */
    int32_t item_bytes, partial_bytes;
} wf_index_limits;

/* Up to two passes partition the items into buckets of adjacent results. A *cell* is a slice of a bucket, with no more
 * results than a table has slots. The buckets' items, taken end to end, are *cut* after every `cut_items`. A bucket
 * with more than that is heavy, and is folded in parts that end at the cuts; any other is folded whole.
 *
 * All this decides the grouping, and so follows from the limits and the two counts alone. */
typedef struct wf_index_route {
    int64_t count, cut_items;
    uint32_t results;
    int32_t passes, tile_items, tiles; /* those of the first pass */
    int32_t bucket_bits, second_bits;  /* a result is its first digit, its second, and its place in the bucket */
    int32_t parents;                   /* the buckets of the first pass */
    int32_t slots, slices, cells, cuts;
} wf_index_route;

/* A round of launches takes so many results, and the input is read for each round. */
#define WF_ROUND_RESULTS ((int64_t)1 << 31)

#ifdef __cplusplus
#define wf_index_leading_zeros wf_leading_zeros64
#else
#define wf_index_leading_zeros __builtin_clzl
#endif

static inline int wf_bits_for(int64_t values) {
    return values > 1 ? 64 - wf_index_leading_zeros((uint64_t)values - 1) : 0;
}

/* The bits of a result that are left after the most that one or two passes take. The last digit of a pass is kept for
 * items without a result, so the first pass makes one bucket less, and the second half as many. */
static inline int wf_bits_left(const wf_index_limits *limits, int64_t results, int passes) {
    return wf_bits_for(wf_divide_up(results, (1 << limits->digit_bits) - 1)) - (passes - 1) * (limits->digit_bits - 1);
}

/* Each slice reads its whole bucket, which for few items is quicker than a pass. Never fewer for larger counts. */
static inline int wf_index_passes(const wf_index_limits *limits, int64_t count, int64_t results) {
    const int64_t most_reads = (int64_t)WF_MOST_READS * limits->slots;
    if (results <= limits->slots ||
        (wf_least(count, results) <= 2 * limits->slots && count <= most_reads / wf_divide_up(results, limits->slots)))
        return 0;
    const int slice_bits = wf_bits_left(limits, results, 1) - limits->slot_bits;
    return slice_bits <= 0 || count <= most_reads >> slice_bits ? 1 : 2;
}

/* Small tiles let a short input reach every multiprocessor. */
static inline int wf_index_tile_items(const wf_index_limits *limits, int64_t count) {
    return limits->threads *
           (int)wf_least(wf_divide_up(wf_greatest(count >> 8, WF_LEAST_TILE), limits->threads), limits->rows);
}

/* A part counts its items in 31 bits. */
static inline int64_t wf_most_cuts(const wf_index_limits *limits, int64_t count) {
    return count <= 2 * WF_LEAST_PART ? 0 : wf_least(count / WF_LEAST_PART, wf_greatest(limits->wave, count >> 29));
}

/* For the tables of the parts. */
static inline int64_t wf_affordable_bytes(const wf_index_limits *limits, int64_t count, int64_t results) {
    return (1 << 20) + 8 * count + results * limits->item_bytes;
}

/* Without a pass there is one bucket. Blocks that would be idle take thinner slices of it. */
static inline void wf_slice_input(const wf_index_limits *limits, wf_index_route *route) {
    const int64_t results = wf_greatest(route->results, 1);
    const int64_t affordable = wf_affordable_bytes(limits, route->count, results) / (results * limits->partial_bytes);
    const int64_t cuts = wf_greatest(wf_least(wf_most_cuts(limits, route->count), affordable), 1);
    const int64_t wanted = wf_greatest(wf_least(limits->wave / cuts, results / WF_LEAST_SLICE), 1);
    const int64_t slices = wf_greatest(wf_divide_up(results, limits->slots), wanted);
    route->slots = (int)wf_divide_up(results, slices);
    route->cells = route->slices = (int)wf_divide_up(results, route->slots);
}

/* A long input is quickest in few buckets, whose runs are long. A short one is in many, which then need no cuts. */
static inline void wf_slice_buckets(const wf_index_limits *limits, wf_index_route *route) {
    enum { FEW_DIGIT_BITS = 5, LEAST_LONG_BITS = 11 };
    const int bits = wf_bits_for(route->results);
    const bool is_short = route->count < (int64_t)limits->wave << limits->slot_bits;
    const int wanted_bits = route->passes == 2 ? limits->slot_bits
                            : is_short         ? wf_bits_left(limits, route->results, 1)
                                               : (int)wf_greatest(bits - FEW_DIGIT_BITS, LEAST_LONG_BITS);
    const int slot_bits = (int)wf_least(wanted_bits, limits->slot_bits);
    route->bucket_bits = (int)wf_greatest(slot_bits, wf_bits_left(limits, route->results, route->passes));
    route->second_bits =
        route->passes == 2 ? (int)wf_least((bits - route->bucket_bits) / 2, limits->digit_bits - 1) : 0;
    route->parents = (int)((route->results - 1) >> (route->bucket_bits + route->second_bits)) + 1;
    route->tile_items = wf_index_tile_items(limits, route->count);
    route->tiles = (int)wf_least(wf_divide_up(route->count, route->tile_items), INT32_MAX);
    route->slots = 1 << slot_bits;
    route->slices = 1 << (route->bucket_bits - slot_bits);
    route->cells = (int)((route->results - 1) >> slot_bits) + 1;
}

/* The items up to a cut may end one heavy bucket and begin another. */
static inline int wf_parts_of_cut(int passes) {
    return passes ? 2 : 1;
}

static inline wf_index_route wf_index_route_of(const wf_index_limits *limits, int64_t count, int64_t results) {
    wf_index_route route = {0};
    route.count = count;
    route.results = (uint32_t)results;
    route.passes = wf_index_passes(limits, count, results);
    if (route.passes)
        wf_slice_buckets(limits, &route);
    else
        wf_slice_input(limits, &route);
    const int64_t cut_bytes = (int64_t)wf_parts_of_cut(route.passes) * route.slots * limits->partial_bytes;
    const int64_t blocks =
        wf_least(wf_affordable_bytes(limits, count, results) / cut_bytes, wf_greatest(limits->wave, count >> 29));
    const int64_t worthwhile = route.passes ? count / (2 << limits->slot_bits) : count;
    const int64_t cuts = wf_least(wf_least(wf_most_cuts(limits, count), worthwhile), blocks / route.slices);
    route.cut_items = cuts > 1 ? wf_divide_up(count, 32 * cuts) * 32 : count;
    route.cuts = cuts > 1 ? (int)wf_divide_up(count, route.cut_items) : 0;
    return route;
}

/* A block's tasks: see index_shares.cuh. */
static inline uint32_t wf_cut_tasks(const wf_index_route *route) {
    return (uint32_t)route->cuts * (uint32_t)route->slices;
}

static inline uint32_t wf_tasks(const wf_index_route *route) {
    return wf_cut_tasks(route) + (route->passes || !route->cuts ? (uint32_t)route->cells : 0);
}

/* The second pass starts a tile, and an aligned word, for each bucket of the first. */
enum { WF_ALIGNED_ITEMS = 16 };

typedef struct wf_by_index_launch {
    wf_count count, results;
    wf_scratch scratch;
    wf_index_limits limits;
    wf_index_route route;        /* for the capacities */
    wf_index_route *found_route; /* which holds instead, if a count is in device memory */
    wf_runs runs[2];             /* that each pass makes */
    char *partials;              /* a table for each part */
    int64_t first_result;        /* of this round */
    int32_t ones;                /* for wf_lanes_with_byte */
} wf_by_index_launch;
