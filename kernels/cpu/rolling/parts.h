/* The rows of a part of a rolling fold: which lines they lie in, and moving them to and from buffers. */
#pragma once
#include "kernels/common/rolling.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/rolling/rolling_calls.h"

typedef struct wf_part {
    const wf_parts *all;
    int64_t tile, column;
    int width; /* of a row in a buffer */
    wf_copies *copies;
} wf_part;

/* By time, each column has its own starts, and so is a strip by itself. */
enum { WF_HAS_STRIPS = WF_IN_COLUMNS && !WF_BY_TIME };

WF_INLINE int wf_width_of(const wf_part *part) {
    return WF_HAS_STRIPS ? part->width : 1;
}

WF_INLINE wf_part wf_part_at(const wf_parts *all, int64_t number, wf_copies *copies) {
    const int64_t tile = number / all->strips, column = (number - tile * all->strips) * all->strip_width;
    return (wf_part){all, tile, column, (int)wf_least(all->strip_width, all->lines.width - column), copies};
}

/* ---- Lines ---- */

/* Successive rows of one line, which begins at `head`, or of a gap. */
typedef struct wf_piece {
    int64_t first, end, head;
    bool is_gap;
} wf_piece;

#if WF_IN_RAGGED
WF_INLINE bool wf_is_marked(const wf_lines *lines, uint64_t row, int shift) {
    return lines->marks[row / WF_MARKED_ROWS] >> (row % WF_MARKED_ROWS + shift) & 1;
}

/* The first marked row from `row` on, or `limit`. */
WF_INLINE int64_t wf_next_mark(const wf_lines *lines, uint64_t row, uint64_t limit) {
    for (; row < limit; row += WF_MARKED_ROWS - row % WF_MARKED_ROWS) {
        const uint32_t marks = lines->marks[row / WF_MARKED_ROWS];
        const uint32_t later = (uint16_t)(marks | marks >> WF_END_MARKS_SHIFT) >> row % WF_MARKED_ROWS;
        if (later)
            return wf_least((int64_t)(row + __builtin_ctz(later)), (int64_t)limit);
    }
    return (int64_t)limit;
}
#endif

/* The piece from `row`, which continues the line from `head` if that is earlier. It ends by `limit`. */
WF_INLINE wf_piece wf_piece_at(const wf_lines *lines, int64_t row, int64_t head, int64_t limit) {
    if (row >= limit)
        return (wf_piece){limit, limit, limit, true};
#if WF_IN_RAGGED
    return (wf_piece){row, wf_next_mark(lines, row + 1, limit), head, head == row && !wf_is_marked(lines, row, 0)};
#else
    return (wf_piece){row, wf_least(head + lines->line_rows, limit), head, false};
#endif
}

/* Rows of one tile, with no gap among them. */
typedef struct wf_stretch {
    int64_t first, end, head; /* `head` is that of the first */
} wf_stretch;

#define WF_EACH_PIECE(piece, lines, stretch)                                                  \
    for (wf_piece piece = wf_piece_at(lines, (stretch).first, (stretch).head, (stretch).end); \
         (piece).first < (stretch).end; (piece) = wf_piece_at(lines, (piece).end, (piece).end, (stretch).end))

/* The first stretch from `row` up to `limit`; it is empty if there is none. `head` is as for wf_piece_at. */
WF_INLINE wf_stretch wf_stretch_from(const wf_lines *lines, int64_t row, int64_t head, int64_t limit) {
#if WF_IN_RAGGED
    while (row < limit && head == row && !wf_is_marked(lines, row, 0))
        head = row = wf_next_mark(lines, row + 1, limit);
    for (int64_t at = row + 1; at < limit; at += WF_MARKED_ROWS - at % WF_MARKED_ROWS) {
        const uint32_t marks = lines->marks[at / WF_MARKED_ROWS];
        const uint32_t gaps = (marks >> WF_END_MARKS_SHIFT & ~marks) >> at % WF_MARKED_ROWS;
        if (gaps)
            limit = wf_least(at + __builtin_ctz(gaps), limit);
    }
#endif
    return (wf_stretch){row, limit, head};
}

/* ---- Buffers ---- */

WF_OUTLINE void wf_load_items(wf_state_pointer s, int64_t i, int n, wf_copies *copies, wf_item *restrict items) {
    for (int64_t done = 0, some; done < n; done += some) {
        some = wf_reach(s, i + done, n - done, WF_LONG_RUN_BYTES);
        const wf_view view = wf_view_of(s, i + done, some, copies, 0);
        for (int64_t j = 0; j < some; j++)
            items[done + j] = wf_seen(s, view, i + done, j);
    }
}

WF_OUTLINE void wf_store_items(wf_state_pointer s, int64_t i, int n, const wf_item *restrict items) {
    if (wf_out_is_dense(s)) {
        wf_store_row(s, i, wf_out_at(s, i), items, n);
        return;
    }
    for (int j = 0; j < n; j++)
        wf_store(s, i + j, items[j]);
}

WF_INLINE bool wf_is_whole_width(const wf_part *part) {
    return !WF_IN_COLUMNS || part->width == part->all->lines.width;
}

WF_INLINE void wf_load_rows(wf_state_pointer s, const wf_part *part, int64_t first, int rows, wf_item *items) {
    const wf_lines *lines = &part->all->lines;
    const int width = wf_width_of(part);
    if (wf_is_whole_width(part)) {
        wf_load_items(s, wf_index_at(lines, first, 0), rows * width, part->copies, items);
        return;
    }
    for (int r = 0; r < rows; r++, items += width) {
        if (WF_HAS_STRIPS)
            wf_load_items(s, wf_index_at(lines, first + r, part->column), width, part->copies, items);
        else
            *items = wf_load(s, wf_index_at(lines, first + r, part->column));
    }
}

/* Stores the results of a stretch, from the folds of its windows. */
WF_INLINE void wf_store_stretch(wf_state_pointer s, const wf_part *part, wf_stretch stretch, wf_item *folds) {
    const wf_lines *lines = &part->all->lines;
    const int width = wf_width_of(part), rows = (int)(stretch.end - stretch.first);
#ifdef WF_AGGREGATED_POSITIONS
    WF_EACH_PIECE(piece, lines, stretch) {
        for (int64_t k = (piece.first - stretch.first) * width; k < (piece.end - stretch.first) * width; k++)
            folds[k] = wf_counted_from(lines, folds[k], piece.head);
    }
#endif
    for (int64_t k = 0; WF_HAS_INIT && k < rows * width; k++)
        folds[k] = wf_after_init(s, folds[k]);
    if (wf_is_whole_width(part)) {
        wf_store_items(s, wf_index_at(lines, stretch.first, 0), rows * width, folds);
        return;
    }
    for (int r = 0; r < rows; r++, folds += width)
        wf_store_items(s, wf_index_at(lines, stretch.first + r, part->column), width, folds);
}
