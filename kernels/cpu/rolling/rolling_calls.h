/* What the engine of a rolling fold and its kernel agree on. The host includes this file too. */
#pragma once
#include "kernels/common/rolling_lines.h"

/* A part is one strip of one tile. Parts are numbered across the strips first. */
typedef struct wf_parts {
    wf_lines lines;
    int64_t height, tiles;
    int64_t strip_width, strips;
    /* A binary tree over the tiles. Node k of a level has a row of the matrix's width, and is the fold of the 2^level
     * tiles from k * 2^level. It is made only if the next tile's first window holds them all. */
    void *totals;
    int levels;
} wf_parts;

/* Each takes the segments, parts or nodes from `first` up to `end`. */
typedef struct wf_rolling_calls {
    void (*mark_segments)(const void *s, const wf_parts *all, int64_t first, int64_t end, int64_t segments);
    void (*total_parts)(const void *s, const wf_parts *all, int64_t first, int64_t end);
    void (*join_totals)(const void *s, const wf_parts *all, int64_t first, int64_t end, int level);
    void (*roll_parts)(const void *s, const wf_parts *all, int64_t first, int64_t end);
} wf_rolling_calls;

/* The nodes of the levels below `level`. */
static inline int64_t wf_nodes_below(const wf_parts *all, int level) {
    int64_t nodes = 0;
    while (level--)
        nodes += all->tiles >> level;
    return nodes;
}
