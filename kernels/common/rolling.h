/* Where the windows of a rolling fold start, on both devices. Starts never fall from one row to the next, so whatever
 * lies in a window also lies in that of its own last row. */
#pragma once
#include "kernels/common/rolling_lines.h"

WF_INLINE int64_t wf_later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

WF_INLINE int64_t wf_earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

WF_INLINE int64_t wf_index_at(const wf_lines *lines, int64_t row, int64_t column) {
    return WF_IN_COLUMNS ? row * lines->width + column : row;
}

/* ---- Lines ---- */

/* The first row of the line that runs into a tile; the tile's own first row if none does. */
WF_INLINE int64_t wf_head_of_tile(const wf_lines *lines, int64_t tile) {
    if (WF_IN_RAGGED)
        return lines->heads[tile] ? lines->heads[tile] - 1 : tile * lines->tile_step;
    return WF_IN_REGULAR ? tile * lines->tile_step / lines->line_rows * lines->line_rows : 0;
}

#if WF_IN_RAGGED
#include "kernels/common/segments.h"

/* Segments that do not overlap have different bits, so adding sets them. */
WF_INLINE void wf_mark_row(const wf_lines *lines, int64_t row, int shift) {
    wf_atomic_add_u32(lines->marks + row / WF_MARKED_ROWS, 1U << (row % WF_MARKED_ROWS + shift));
}

/* Marks segment r of so many `segments`, and gives it. Where offsets rise, a gap can begin only at the last one, or
 * with a faulty segment. */
WF_INLINE wf_segment wf_mark_segment(const wf_state *s, const wf_lines *lines, int64_t r, int64_t segments,
                                     int64_t count) {
    const wf_begin begin = wf_load_begin(s, r);
    const wf_end end = wf_load_end(s, r);
    const wf_segment segment = wf_segment_between(s, r, begin, end, count);
    if (segment.length)
        wf_mark_row(lines, segment.begin, 0);
    const uint64_t past = (uint64_t)begin + segment.length;
    const bool precedes_gap =
        s->faults.offsets_must_rise ? r == segments - 1 || past != (uint64_t)end : segment.length > 0;
    if (precedes_gap && past < (uint64_t)count)
        wf_mark_row(lines, (int64_t)past, WF_END_MARKS_SHIFT);
    return segment;
}
#endif

/* ---- From the fold of a window's items to its result ---- */

#ifdef WF_AGGREGATED_POSITIONS
/* Has positions count from the `head` of their line. One is -1 if every item was skipped. */
WF_INLINE wf_item wf_counted_from(const wf_lines *lines, wf_item total, int64_t head) {
#define WF_COUNT_FROM_HEAD(position) \
    (position) = (position) < 0 ? -1 : (WF_IN_COLUMNS ? (position) / lines->width : (position)) - head;
    WF_AGGREGATED_POSITIONS(WF_COUNT_FROM_HEAD, total)
    return total;
}
#endif

WF_INLINE wf_item wf_after_init(const wf_state *s, wf_item total) {
#if !WF_HAS_INIT
    return total;
#elif WF_IN_RAGGED || WF_IN_REGULAR
    return wf_combine(s, wf_init(s, 0), total);
#else
    return wf_combine(s, wf_init(s), total);
#endif
}

/* ---- Times ---- */

#if WF_BY_TIME
#define WF_IS_REAL(type) ((type)0.5 != 0)

/* What an item's age is compared with. Only the member for the kind of the times is set. */
typedef struct wf_age_limit {
    double span;
    uint64_t oldest;
} wf_age_limit;

WF_INLINE wf_age_limit wf_read_age_limit(const wf_state *s) {
    const wf_span span = wf_load_span(s, 0);
    wf_fault_if(!(span > 0), &s->faults, WF_FAULT_TIMES, WF_SPAN_IS_EMPTY, 0);
    wf_age_limit limit = {(double)span, (uint64_t)0};
    if (WF_IS_REAL(wf_time) || !(span > 0))
        return limit;
    if (WF_IS_REAL(wf_span))
        limit.oldest = limit.span >= 0x1p64 ? UINT64_MAX : (uint64_t)ceil(limit.span) - 1;
    else
        limit.oldest = (uint64_t)span - 1;
    return limit;
}

/* For `then` <= `now`. The difference of two integers always fits unsigned, and equal infinities have no age. */
WF_INLINE bool wf_is_recent(wf_age_limit limit, wf_time then, wf_time now) {
    if (WF_IS_REAL(wf_time))
        return !((double)now - (double)then >= limit.span);
    if (sizeof(wf_time) <= 4)
        return (uint32_t)now - (uint32_t)then <= limit.oldest;
    return (uint64_t)now - (uint64_t)then <= limit.oldest;
}

/* Of item i, whose time is `now`. `before` is that of the item before it in its line, or else `now` again. */
WF_INLINE void wf_check_time(const wf_state *s, int64_t i, wf_time before, wf_time now) {
    const bool is_nan = isnan((double)now);
    wf_fault_if(is_nan || now < before, &s->faults, WF_FAULT_TIMES, is_nan ? WF_TIME_IS_NAN : WF_TIME_FALLS, i);
}

/* Where the window of `row` starts, which is not before `low`. It looks further and further back, and then bisects. */
WF_INLINE int64_t wf_start_by_time(const wf_state *s, const wf_lines *lines, int64_t low, int64_t row, int64_t column) {
    if (low == row) /* the row may lie in a gap */
        return low;
    const wf_age_limit limit = wf_read_age_limit(s);
    const wf_time now = wf_load_time(s, wf_index_at(lines, row, column));
    for (int64_t high = row, step = 1; low < high; step *= 8) {
        step = wf_earlier(step, (high - low + 1) / 2);
        if (wf_is_recent(limit, wf_load_time(s, wf_index_at(lines, high - step, column)), now))
            high -= step;
        else
            low = high - step + 1;
    }
    return low;
}
#endif
