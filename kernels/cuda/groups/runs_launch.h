/* Items that were partitioned tile by tile. The host includes this file too.
 *
 * Each tile stays where it is, with its items in the order of their buckets. A *run* is the items of one bucket in one
 * tile, so a bucket is a run of each tile in turn. That takes no counting pass, and no tile waits for another. */
#pragma once

typedef struct wf_runs {
    char *keys, *payloads;
    uint32_t *directory; /* for each bucket and then each tile: the run's start in the tile, plus its length << 16 */
    uint64_t *totals;    /* the items of each bucket; zeros at first */
} wf_runs;

static inline int64_t wf_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t wf_greatest(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* For a >= 0. */
static inline int64_t wf_divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}
