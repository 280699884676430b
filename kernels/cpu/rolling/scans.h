/* The prefixes, suffixes and totals of rows in a buffer. No chain of roundings is long. */
#pragma once
#include "kernels/cpu/rolling/parts.h"

/* `joined` may be either operand, but does not otherwise overlap them. */
WF_OUTLINE void wf_join_each(wf_state_pointer s, const wf_item *left, const wf_item *right, int64_t n,
                             wf_item *joined) {
    WF_INDEPENDENT
    for (int64_t k = 0; k < n; k++)
        joined[k] = wf_combine(s, left[k], right[k]);
}

/* `passed` is what a scan has met before `next`. */
WF_INLINE wf_item wf_scan_step(wf_state_pointer s, wf_item passed, wf_item next, bool is_backward) {
    return is_backward ? wf_combine(s, next, passed) : wf_combine(s, passed, next);
}

WF_INLINE void wf_scan_steps(wf_state_pointer s, const wf_item *passed, const wf_item *next, int64_t n,
                             bool is_backward, wf_item *folds) {
    wf_join_each(s, is_backward ? next : passed, is_backward ? passed : next, n, folds);
}

/* Joins one row, `passed`, to each of some others. */
WF_INLINE void wf_carry_into(wf_state_pointer s, const wf_item *restrict passed, int64_t rows, int64_t width,
                             bool is_backward, wf_item *restrict folds) {
    WF_VECTOR_LOOP
    for (int64_t r = 0; r < rows; r++) {
        if (WF_HAS_STRIPS)
            wf_scan_steps(s, passed, folds + r * width, width, is_backward, folds + r * width);
        else
            folds[r] = wf_scan_step(s, *passed, folds[r], is_backward);
    }
}

WF_INLINE void wf_copy_row(const wf_item *from, int64_t width, wf_item *to) {
    WF_INDEPENDENT
    for (int64_t k = 0; k < width; k++)
        to[k] = from[k];
}

/* One row after another. */
WF_INLINE void wf_scan_serially(wf_state_pointer s, const wf_item *items, int64_t rows, int64_t width, bool is_backward,
                                wf_item *folds) {
    const int64_t first = is_backward ? (rows - 1) * width : 0, step = is_backward ? -width : width;
    if (WF_HAS_STRIPS) {
        wf_copy_row(items + first, width, folds + first);
        for (int64_t r = 1, at = first + step; r < rows; r++, at += step)
            wf_scan_steps(s, folds + at - step, items + at, width, is_backward, folds + at);
        return;
    }
    wf_item passed = items[first];
    folds[first] = passed;
    WF_VECTOR_LOOP
    for (int64_t r = 1; r < rows; r++) {
        passed = wf_scan_step(s, passed, items[first + r * step], is_backward);
        folds[first + r * step] = passed;
    }
}

/* Of neighbouring rows. */
WF_OUTLINE void wf_join_pairs(wf_state_pointer s, const wf_item *restrict items, int64_t pairs, int64_t width,
                              wf_item *restrict joined) {
    for (int64_t r = 0; r < pairs; r++) {
        if (WF_HAS_STRIPS)
            wf_join_each(s, items + 2 * r * width, items + (2 * r + 1) * width, width, joined + r * width);
        else
            joined[r] = wf_combine(s, items[2 * r], items[2 * r + 1]);
    }
}

typedef void wf_scanner(wf_state_pointer s, const wf_item *items, int64_t rows, int64_t width, wf_item *folds,
                        wf_item *room);

/* A long scan joins pairs of rows, and scans those, which gives every other result. That takes twice the calls of the
 * operator, but they can go in vectors, and each result has few roundings. `folds` may be `items`. */
WF_INLINE void wf_scan_rows(wf_state_pointer s, const wf_item *items, int64_t rows, int64_t width, bool is_backward,
                            wf_item *folds, wf_item *room, wf_scanner *scan) {
    enum { MOST_SERIAL_ROWS = 32 };
    if (rows <= MOST_SERIAL_ROWS || !(WF_DRIFTS || (!WF_HAS_STRIPS && WF_ITEM_BYTES <= 8))) {
        wf_scan_serially(s, items, rows, width, is_backward, folds);
        return;
    }
    const int64_t pairs = rows / 2, odd = rows % 2, first = is_backward ? (rows - 1) * width : 0;
    wf_join_pairs(s, items + (is_backward ? odd * width : 0), pairs, width, room);
    scan(s, room, pairs, width, room, room + pairs * width);

    /* Each pair's fold is one result, and with the row that the scan meets next it is another. The last pair may lack
     * that row. */
    wf_copy_row(items + first, width, folds + first);
    if (!odd)
        wf_copy_row(room + (is_backward ? 0 : pairs - 1) * width, width, folds + (rows - 1) * width - first);
    const wf_item *passed = room + (is_backward && !odd ? width : 0);
    const int64_t skipped = is_backward && odd ? 0 : width, next = is_backward ? 0 : width;
    items += skipped;
    folds += skipped;
    WF_INDEPENDENT
    for (int64_t r = 0; r < (rows - 1) / 2; r++) {
        const int64_t at = 2 * r * width;
        if (WF_HAS_STRIPS) {
            wf_scan_steps(s, passed + r * width, items + at + next, width, is_backward, folds + at + next);
            wf_copy_row(passed + r * width, width, folds + at + width - next);
        } else {
            const wf_item own = passed[r], longer = wf_scan_step(s, own, items[at + next], is_backward);
            folds[at] = is_backward ? longer : own;
            folds[at + 1] = is_backward ? own : longer;
        }
    }
}

WF_OUTLINE void wf_find_prefixes(wf_state_pointer s, const wf_item *items, int64_t rows, int64_t width, wf_item *folds,
                                 wf_item *room) {
    wf_scan_rows(s, items, rows, WF_HAS_STRIPS ? width : 1, false, folds, room, wf_find_prefixes);
}

WF_OUTLINE void wf_find_suffixes(wf_state_pointer s, const wf_item *items, int64_t rows, int64_t width, wf_item *folds,
                                 wf_item *room) {
    wf_scan_rows(s, items, rows, WF_HAS_STRIPS ? width : 1, true, folds, room, wf_find_suffixes);
}

/* Joins neighbouring rows in pairs until one is left, and gives that. It spoils both buffers. */
WF_OUTLINE const wf_item *wf_fold_rows(wf_state_pointer s, wf_item *items, int64_t rows, int64_t width, wf_item *room) {
    width = WF_HAS_STRIPS ? width : 1;
    for (; rows > 1; rows = (rows + 1) / 2) {
        wf_item *paired = room;
        wf_join_pairs(s, items, rows / 2, width, paired);
        if (rows % 2)
            wf_copy_row(items + (rows - 1) * width, width, paired + rows / 2 * width);
        room = items;
        items = paired;
    }
    return items;
}
