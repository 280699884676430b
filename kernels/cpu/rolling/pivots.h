/* Windows of any length. All those that hold some row, the pivot, are a suffix of the rows before it and a prefix of
 * the rest (van Herk, 1992; Gil and Werman, 1993). The first row whose window starts later is the next pivot. So each
 * row is scanned once in each direction. A tile's first row is a pivot, whose suffixes come from earlier tiles. */
#pragma once
#include "kernels/cpu/rolling/scans.h"

typedef struct wf_buffers {
    wf_item items[WF_PART_ITEMS] WF_ALIGNED(128), folds[WF_PART_ITEMS] WF_ALIGNED(128);
    wf_item suffixes[WF_PART_ITEMS] WF_ALIGNED(128), room[WF_PART_ITEMS] WF_ALIGNED(128);
    wf_item shared[WF_STRIP_ITEMS]; /* the fold of what some windows all hold */
} wf_buffers;

/* ---- Starts ---- */

#if WF_BY_TIME
/* Of each row of a stretch. */
typedef struct wf_starts {
    int64_t of_row[WF_TILE_ROWS];
} wf_starts;

/* The first of the rows from `from` up to `end` whose window starts after `row`. These count from the stretch's first.
 */
WF_INLINE int wf_first_after(const wf_starts *starts, int from, int end, int64_t row) {
    while (from + 16 < end && starts->of_row[from + 16] <= row)
        from += 16;
    while (from < end && starts->of_row[from] <= row)
        from++;
    return from;
}

WF_INLINE int64_t wf_start_of(const wf_starts *starts, int row) {
    return starts->of_row[row];
}

#define WF_TIME_AT(row) wf_load_time(s, wf_index_at(&part->all->lines, row, part->column))

WF_INLINE void wf_check_times(wf_state_pointer s, const wf_part *part, wf_piece piece) {
    wf_time before = WF_TIME_AT(wf_later(piece.head, piece.first - 1));
    for (int64_t row = piece.first; row < piece.end; row++) {
        const wf_time now = WF_TIME_AT(row);
        if (__builtin_expect(!(before <= now), false))
            wf_check_time(s, wf_index_at(&part->all->lines, row, part->column), before, now);
        before = now;
    }
}

/* Like a merge, each step moves on either the start or the row, without a branch. */
typedef struct wf_walk {
    int64_t start, row, end;
} wf_walk;

WF_INLINE void wf_step(wf_state_pointer s, const wf_part *part, wf_age_limit limit, int64_t origin, wf_walk *walk,
                       wf_starts *starts) {
    const bool is_held =
        (walk->start == walk->row) | wf_is_recent(limit, WF_TIME_AT(walk->start), WF_TIME_AT(walk->row));
    starts->of_row[walk->row - origin] = walk->start - origin;
    walk->row += is_held;
    walk->start += !is_held;
}

/* Each step waits for a load, so a long piece is cut into several walks that take turns. */
WF_OUTLINE void wf_find_starts(wf_state_pointer s, const wf_part *restrict part, wf_stretch stretch, wf_piece piece,
                               wf_starts *restrict starts) {
    enum { WALKS = 4, LEAST_WALKED = 32 };
    const wf_age_limit limit = wf_read_age_limit(s);
    const int64_t share = (piece.end - piece.first) / WALKS;
    const int64_t count = share >= LEAST_WALKED ? WALKS : 1;
    wf_check_times(s, part, piece);
    wf_walk walks[WALKS];
    for (int64_t k = 0, low = piece.head; k < count; k++) {
        const int64_t row = piece.first + k * share;
        low = wf_start_by_time(s, &part->all->lines, low, row, part->column);
        walks[k] = (wf_walk){low, row, k == count - 1 ? piece.end : row + share};
    }
    if (count == WALKS) {
        wf_walk a = walks[0], b = walks[1], c = walks[2], d = walks[3];
        for (int64_t steps;
             (steps = wf_least(wf_least(a.end - a.row, b.end - b.row), wf_least(c.end - c.row, d.end - d.row)));) {
            for (; steps; steps--) {
                wf_step(s, part, limit, stretch.first, &a, starts);
                wf_step(s, part, limit, stretch.first, &b, starts);
                wf_step(s, part, limit, stretch.first, &c, starts);
                wf_step(s, part, limit, stretch.first, &d, starts);
            }
        }
        walks[0] = a, walks[1] = b, walks[2] = c, walks[3] = d;
    }
    for (int64_t k = 0; k < count; k++) {
        for (wf_walk walk = walks[k]; walk.row < walk.end;)
            wf_step(s, part, limit, stretch.first, &walk, starts);
    }
    /* If times fall, a walk may end past where the next one began. */
    for (int64_t k = 1; k < count; k++) {
        int64_t *own = starts->of_row + (piece.first - stretch.first + k * share);
        for (; own < starts->of_row + (piece.end - stretch.first) && own[0] < own[-1]; own++)
            own[0] = own[-1];
    }
}

#else
typedef struct wf_starts {
    int64_t head, reach;
} wf_starts;

WF_INLINE int wf_first_after(const wf_starts *starts, int from, int end, int64_t row) {
    return starts->head > row ? from : (int)wf_later(from, wf_least(row + starts->reach + 1, end));
}

WF_INLINE int64_t wf_start_of(const wf_starts *starts, int row) {
    return wf_later(starts->head, row - starts->reach);
}

WF_INLINE void wf_find_starts(wf_state_pointer s, const wf_part *part, wf_stretch stretch, wf_piece piece,
                              wf_starts *starts) {
    *starts = (wf_starts){piece.head - stretch.first, part->all->lines.reach};
}
#endif

/* Completes the windows of the rows from `from` up to `end`. `suffixes` begins with that of the first one's start. */
WF_OUTLINE void wf_join_suffixes(wf_state_pointer s, const wf_starts *starts, int from, int end, int width,
                                 const wf_item *restrict suffixes, wf_item *folds) {
    const int64_t first = wf_start_of(starts, from);
#if WF_BY_TIME
    for (int64_t r = from; r < end; r++)
        folds[r] = wf_combine(s, suffixes[starts->of_row[r] - first], folds[r]);
#else
    width = WF_HAS_STRIPS ? width : 1;
    const int moving = wf_first_after(starts, from, end, first) - 1; /* from here on each start is a row later */
    wf_carry_into(s, suffixes, moving - from, width, false, folds + (int64_t)from * width);
    folds += (int64_t)moving * width;
    wf_join_each(s, suffixes, folds, (int64_t)(end - moving) * width, folds);
#endif
}

/* ---- Earlier tiles ---- */

WF_INLINE wf_item *wf_node_at(const wf_parts *all, int level, int64_t node, int64_t column) {
    return (wf_item *)all->totals + wf_index_at(&all->lines, wf_nodes_below(all, level) + node, column);
}

/* Whether a node has a total. */
WF_INLINE bool wf_is_held(wf_state_pointer s, const wf_parts *all, int level, int64_t node, int64_t column) {
    const wf_lines *lines = &all->lines;
    const int64_t next_tile = (node + 1) << level, first = (node << level) * lines->tile_step;
    const int64_t next = next_tile * lines->tile_step;
    if (next_tile >= all->tiles || next - first > lines->reach || wf_head_of_tile(lines, next_tile) > first)
        return false;
#if WF_BY_TIME
    return wf_is_recent(wf_read_age_limit(s), wf_load_time(s, wf_index_at(lines, first, column)),
                        wf_load_time(s, wf_index_at(lines, next, column)));
#else
    return true;
#endif
}

/* Appends to `total` the tiles from `tile` up to the part's own. Gives whether it then has items. */
WF_INLINE bool wf_append_tiles(wf_state_pointer s, const wf_part *part, int64_t tile, bool has_items, wf_item *total) {
    for (; tile < part->tile; has_items = true) {
        const int level = (int)wf_least(__builtin_ctzl(tile), 63 - __builtin_clzl(part->tile - tile));
        const wf_item *node = wf_node_at(part->all, level, tile >> level, part->column);
        if (has_items)
            wf_join_each(s, total, node, part->width, total);
        else
            memcpy(total, node, part->width * sizeof *total);
        tile += 1L << level;
    }
    return has_items;
}

/* Completes the first `rows` windows of a tile, which start before it. It uses the buffer of items. */
WF_INLINE void wf_join_earlier_tiles(wf_state_pointer s, const wf_part *part, const wf_starts *starts, int rows,
                                     wf_buffers *buffers) {
    const int64_t step = part->all->lines.tile_step, origin = part->tile * step;
    for (int from = 0, end; from < rows; from = end) {
        const int64_t first = origin + wf_start_of(starts, from), next_tile = first / step + 1;
        const int loaded = (int)(next_tile * step - first);
        end = wf_first_after(starts, from, rows, next_tile * step - origin - 1);
        const int64_t used = origin + wf_start_of(starts, end - 1) - first + 1, width = wf_width_of(part);
        wf_load_rows(s, part, first, loaded, buffers->items);
        wf_find_suffixes(s, buffers->items, used, width, buffers->suffixes, buffers->room);
        if (used < loaded)
            memcpy(buffers->shared, wf_fold_rows(s, buffers->items + used * width, loaded - used, width, buffers->room),
                   width * sizeof(wf_item));
        if (wf_append_tiles(s, part, next_tile, used < loaded, buffers->shared))
            wf_carry_into(s, buffers->shared, used, width, true, buffers->suffixes);
        wf_join_suffixes(s, starts, from, end, part->width, buffers->suffixes, buffers->folds);
    }
}

/* ---- A stretch ---- */

/* Folds what the windows of a piece hold of its own rows. */
WF_INLINE void wf_roll_piece(wf_state_pointer s, const wf_starts *starts, int pivot, int end, int width,
                             wf_buffers *buffers) {
    for (int next; pivot < end; pivot = next) {
        next = wf_first_after(starts, pivot + 1, end, pivot);
        wf_find_prefixes(s, buffers->items + (int64_t)pivot * width, next - pivot, width,
                         buffers->folds + (int64_t)pivot * width, buffers->room);
        const int64_t first = wf_start_of(starts, pivot);
        if (first < 0 || first == pivot)
            continue;
        wf_find_suffixes(s, buffers->items + first * width, (int)(pivot - first), width, buffers->suffixes,
                         buffers->room);
        wf_join_suffixes(s, starts, pivot, wf_first_after(starts, pivot, next, pivot - 1), width, buffers->suffixes,
                         buffers->folds);
    }
}

WF_OUTLINE void wf_roll_by_pivots(wf_state_pointer s, const wf_part *part, wf_stretch stretch) {
    wf_buffers buffers;
    wf_starts starts;
    const wf_lines *lines = &part->all->lines;
    wf_load_rows(s, part, stretch.first, (int)(stretch.end - stretch.first), buffers.items);
    WF_EACH_PIECE(piece, lines, stretch) {
        wf_find_starts(s, part, stretch, piece, &starts);
        wf_roll_piece(s, &starts, (int)(piece.first - stretch.first), (int)(piece.end - stretch.first),
                      wf_width_of(part), &buffers);
    }
    if (stretch.head < stretch.first) {
        const wf_piece piece = wf_piece_at(lines, stretch.first, stretch.head, stretch.end);
        if (!WF_BY_TIME) /* the starts are those of the last piece */
            wf_find_starts(s, part, stretch, piece, &starts);
        wf_join_earlier_tiles(s, part, &starts, wf_first_after(&starts, 0, (int)(piece.end - piece.first), -1),
                              &buffers);
    }
    wf_store_stretch(s, part, stretch, buffers.folds);
}
