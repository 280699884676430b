/* Short windows by count, in a few passes of vectors. Joining each fold of m rows to the one m rows earlier gives folds
 * of 2m, and joining those to the next item gives 2m + 1. */
#pragma once
#include "kernels/cpu/rolling/scans.h"

/* How many rows of its line lie before a row. Compilers make the best vectors of numbers as wide as the items. */
#if WF_ITEM_BYTES <= 2
typedef int16_t wf_depth;
#elif WF_ITEM_BYTES <= 4
typedef int32_t wf_depth;
#else
typedef int64_t wf_depth;
#endif

enum { WF_DOUBLED_ITEMS = WF_PART_ITEMS + WF_HALO_ITEMS, WF_DEPTHS_AT_ONCE = 16 };

WF_INLINE void wf_find_depths(const wf_part *part, wf_stretch stretch, wf_depth *depths) {
    const int width = wf_width_of(part);
    WF_EACH_PIECE(piece, &part->all->lines, stretch) {
        wf_depth *own = depths + (piece.first - stretch.first) * width;
        const int rows = (int)(piece.end - piece.first);
        /* Without strips it overruns, so that short lines take no branch on their length. */
        for (int r = 0; r < rows; r += WF_HAS_STRIPS ? 1 : WF_DEPTHS_AT_ONCE) {
            WF_VECTOR_LOOP
            for (int64_t k = 0; k < (WF_HAS_STRIPS ? width : WF_DEPTHS_AT_ONCE); k++)
                own[r * width + k] = (wf_depth)(WF_HAS_STRIPS ? r : r + k);
        }
    }
}

/* Puts before each of `right` the one of `left` that lies `rows` earlier, if its line has that. Without `depths`, all
 * the rows are one line. */
WF_OUTLINE void wf_join_earlier(wf_state_pointer s, const wf_item *left, const wf_item *right,
                                const wf_depth *restrict depths, int rows, int width, int n, wf_item *restrict joined) {
    const int gap = (int)wf_least((int64_t)rows * width, n);
    memcpy(joined, right, gap * sizeof *right);
    if (!(WF_IN_RAGGED || WF_IN_REGULAR) || !depths) {
        wf_join_each(s, left, right + gap, n - gap, joined + gap);
        return;
    }
    for (int64_t k = gap; k < n; k++) {
        const wf_item earlier = left[k - gap], own = right[k];
        joined[k] = depths[k] >= (wf_depth)rows ? wf_combine(s, earlier, own) : own;
    }
}

WF_OUTLINE void wf_roll_by_doubling(wf_state_pointer s, const wf_part *part, wf_stretch stretch) {
    wf_item items[WF_DOUBLED_ITEMS] WF_ALIGNED(128), buffers[2][WF_DOUBLED_ITEMS] WF_ALIGNED(128);
    wf_depth room_for_depths[WF_DOUBLED_ITEMS + WF_DEPTHS_AT_ONCE] WF_ALIGNED(128), *depths = NULL;
    const wf_lines *lines = &part->all->lines;
    const int width = wf_width_of(part), window = (int)lines->reach + 1;
    const int64_t first = wf_later(stretch.head, stretch.first - lines->reach);
    const int rows = (int)(stretch.end - first);
    wf_load_rows(s, part, first, rows, items);
    if (wf_piece_at(lines, first, stretch.head, stretch.end).end < stretch.end) {
        depths = room_for_depths;
        wf_find_depths(part, (wf_stretch){first, stretch.end, stretch.head}, depths);
    }

    wf_item *folds = items;
    for (int bit = 30 - __builtin_clz(window), turn = 0; bit >= 0; bit--) {
        wf_join_earlier(s, folds, folds, depths, window >> (bit + 1), width, rows * width, buffers[turn]);
        if (window >> bit & 1) {
            wf_join_earlier(s, buffers[turn], items, depths, 1, width, rows * width, buffers[!turn]);
            turn = !turn;
        }
        folds = buffers[turn];
        turn = !turn;
    }
    wf_store_stretch(s, part, stretch, folds + (stretch.first - first) * width);
}
