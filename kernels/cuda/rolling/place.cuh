/* Which rows a thread of a rolling fold takes, and which lines they lie in. A block takes a tile of WF_RUNS runs, each
 * of WF_RUN rows of one column. Successive threads take successive columns of the strip, and then successive runs. */
#pragma once
#include "kernels/common/rolling.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/rolling/rolling_launch.h"

enum : uint32_t { WF_WHOLE_RUN = (1U << WF_RUN) - 1 };

struct wf_place {
    const wf_rolling_launch &launch;
    int64_t height, tile, column;
    int64_t first_row; /* of the tile; other rows count from here, unless they are called absolute */
    int shift, run, runs;
    int rows; /* that the tile has in this thread's column */

    int own_row() const {
        return run * WF_RUN;
    }
    int own_column() const {
        return wf_thread() & ((1 << shift) - 1);
    }
    int64_t index(int64_t row) const {
        return wf_index_at(&launch.lines, first_row + row, column);
    }
    /* In a table with a row of the matrix's width for each entry. */
    int64_t slot(int64_t entry) const {
        return wf_index_at(&launch.lines, entry, column);
    }
};

WF_INLINE int64_t wf_height_of(const wf_rolling_launch &launch) {
    return WF_IN_COLUMNS ? launch.count.capacity / launch.lines.width : wf_resolve_count(launch.count);
}

WF_INLINE wf_place wf_place_of(const wf_rolling_launch &launch) {
    const int shift = WF_IN_COLUMNS ? launch.shift : 0, runs = WF_RUNS >> shift, run = wf_thread() >> shift;
    const uint32_t tile = WF_IN_COLUMNS ? wf_block() / launch.strips : wf_block();
    const int64_t strip = wf_block() - tile * (WF_IN_COLUMNS ? launch.strips : 1);
    const int64_t column = (strip << shift) + (wf_thread() & ((1 << shift) - 1));
    const int64_t height = wf_height_of(launch), first_row = tile * launch.lines.tile_step;
    const bool has_rows = (!WF_IN_COLUMNS || column < launch.lines.width) && (WF_RUNS == WF_THREADS || run < runs);
    return {launch, height,    tile,
            column, first_row, shift,
            run,    runs,      has_rows ? wf_within(height - first_row, runs * WF_RUN) : 0};
}

/* The rows before a tile that its first window holds. */
WF_INLINE int64_t wf_reach_of_tile(const wf_rolling_launch &launch, int64_t tile, int64_t column) {
    const int64_t row = tile * launch.lines.tile_step;
    if (!tile || row >= wf_height_of(launch) || column >= launch.lines.width)
        return 0;
    if (WF_BY_TIME)
        return row - launch.starts[wf_index_at(&launch.lines, tile, column)];
    return wf_earlier(row - wf_head_of_tile(&launch.lines, tile), launch.lines.reach);
}

/* Of a thread's run, with a bit for each row. */
struct wf_run_lines {
    uint32_t inside; /* it lies in a line */
    uint32_t begins; /* it does not continue the line of the row before it */
    int64_t head;    /* the first row of the line that runs into the run; else the run's own */
    bool has_gaps;   /* of the whole tile: some of its rows lie in no line */
};

WF_INLINE uint32_t wf_own_rows(const wf_place &place) {
    return (1U << wf_within(place.rows - place.own_row(), WF_RUN)) - 1;
}

#if WF_IN_RAGGED
/* The latest mark before the run says whether a segment runs into it. */
WF_INLINE wf_run_lines wf_find_lines(const wf_place &place) {
    uint32_t *marked_runs = (uint32_t *)wf_shared_memory(), *gaps = marked_runs + WF_WARPS;
    const wf_lines &lines = place.launch.lines;
    const uint32_t *marks = lines.marks + place.first_row / WF_RUN, own_rows = wf_own_rows(place);
    const uint32_t own = own_rows ? marks[place.run] : 0, marked = wf_ballot(own);
    int64_t head = own_rows ? wf_head_of_tile(&lines, place.tile) - place.first_row : 0;
    bool is_open = head < 0;
    if (wf_lane() == 0)
        marked_runs[wf_thread() / 32] = marked;
    if (wf_thread() == 0)
        *gaps = 0;
    wf_sync_block();

    int warp = wf_thread() / 32;
    uint32_t before = marked & ((1U << wf_lane()) - 1);
    while (!before && warp > 0)
        before = marked_runs[--warp];
    if (before) {
        const int run = 32 * warp + 31 - wf_leading_zeros32(before);
        const uint32_t latest = marks[run];
        const int row = 31 - wf_leading_zeros32((latest & 0xffff) | latest >> WF_END_MARKS_SHIFT);
        is_open = latest >> row & 1;
        head = run * WF_RUN + row;
    }

    /* Adding a bit to a stretch of unmarked rows carries through it, and so flips them all. */
    const uint32_t begins = own & WF_WHOLE_RUN, unmarked = ~(begins | own >> WF_END_MARKS_SHIFT) & WF_WHOLE_RUN;
    const uint32_t inside = (begins | (((begins << 1 | is_open) + unmarked) ^ unmarked) & unmarked) & own_rows;
    if (inside != own_rows)
        wf_atomic_max_u32(gaps, 1);
    wf_sync_block();
    const bool continues = is_open && (inside & ~begins & 1);
    return {inside, (begins | ~inside) & WF_WHOLE_RUN, continues ? head : place.own_row(), *gaps != 0};
}
#else
WF_INLINE wf_run_lines wf_find_lines(const wf_place &place) {
    const uint32_t inside = wf_own_rows(place);
    const int64_t row = place.first_row + place.own_row(), line_rows = place.launch.lines.line_rows;
    const int64_t past_head = WF_IN_REGULAR ? row % line_rows : row;
    uint32_t begins = (~inside & WF_WHOLE_RUN) | !past_head;
    if (WF_IN_REGULAR) {
        WF_NO_UNROLL
        for (int j = wf_within(line_rows - past_head, WF_RUN); j < WF_RUN; j += (int)line_rows)
            begins |= 1U << j;
    }
    return {inside, begins, place.own_row() - (inside ? past_head : 0), false};
}
#endif
