/* Which nodes of row_tree.h make up a segment, on both devices. */
#pragma once
#include "kernels/common/row_tree.h"
#include "kernels/common/segments.h"

/* Neighbouring nodes of one level. */
typedef struct wf_nodes {
    int level;
    int64_t from, to;
} wf_nodes;

WF_INLINE int64_t wf_rows_under(int64_t nodes, int level) {
    return nodes << level * WF_FAN_SHIFT;
}

WF_INLINE bool wf_is_long(wf_segment segment) {
    return segment.length > WF_MOST_SHORT_ROWS;
}

/* The first of the fewest runs of nodes that cover the rows from `at` up to `end`. */
WF_INLINE wf_nodes wf_next_nodes(int64_t at, int64_t end) {
    for (int level = 0;; level++) {
        const int64_t above = wf_rows_under(WF_FAN, level), boundary = (at + above - 1) & -above;
        const bool climbs = level < WF_TOP_LEVEL && boundary + above <= end;
        if (!climbs || boundary > at) {
            const wf_nodes nodes = {level, wf_nodes_in(at, level), wf_nodes_in(climbs ? boundary : end, level)};
            return nodes;
        }
    }
}

WF_INLINE void wf_set_mark(int64_t *owner, int64_t mark) {
#ifdef __cplusplus
    wf_post_word((uint64_t *)owner, (uint64_t)mark);
#else
    __atomic_store_n(owner, mark, __ATOMIC_RELAXED);
#endif
}

/* For a long segment. A reduce uses the nodes that lie within it. A scan uses those that it runs past the end of, and
 * their totals then start with the segment. Segments that overlap may race, and either mark serves a reduce. */
WF_INLINE void wf_mark_nodes(const wf_row_tree *tree, int64_t r, wf_segment segment) {
    const int64_t end = (segment.begin + segment.length - WF_SCANS) & -WF_FAN;
    wf_set_mark(tree->owners, 1);
    for (int64_t at = (segment.begin + (WF_SCANS ? 0 : WF_FAN - 1)) & -WF_FAN; at < end;) {
        const wf_nodes nodes = wf_next_nodes(at, end);
        for (int64_t m = nodes.from; m < nodes.to; m++)
            wf_set_mark(tree->owners + tree->starts[nodes.level] + m, r + 1);
        at = wf_rows_under(nodes.to, nodes.level);
    }
}

/* The segment that uses node m, or -1. */
WF_INLINE int64_t wf_owner_of(const wf_row_tree *tree, int level, int64_t m) {
    const int64_t last_row = wf_rows_under(m + 1, level) - 1;
    int64_t mark = 0;
    for (int above = 1; above <= WF_TOP_LEVEL; above++) {
        const int64_t found = tree->owners[tree->starts[above] + wf_nodes_in(last_row, above)];
        mark = found && (WF_SCANS || above >= level) ? found : mark;
    }
    return mark - 1;
}

/* Those before node m among its siblings that have rows from `begin` on. */
WF_INLINE wf_nodes wf_elder_nodes(int level, int64_t m, int64_t begin) {
    const int64_t eldest = level < WF_TOP_LEVEL ? m & -WF_FAN : 0, first = wf_nodes_in(begin, level);
    const wf_nodes nodes = {level, first > eldest ? first : eldest, m};
    return nodes;
}

/* What makes the total of node m. None if no segment uses it. */
WF_INLINE wf_nodes wf_children_of(const wf_state *s, const wf_row_tree *tree, int level, int64_t m, int64_t count) {
    const int64_t owner = wf_owner_of(tree, level, m);
    const int64_t begin = WF_SCANS && owner >= 0 ? wf_segment_at(s, owner, count).begin : 0;
    wf_nodes nodes = wf_elder_nodes(level - 1, m * WF_FAN + WF_FAN - 1, begin);
    nodes.to = owner < 0 ? nodes.from : nodes.to + 1;
    return nodes;
}

/* The rows that one piece of a scan writes, in segment r, which starts at `begin`. */
typedef struct wf_scanned {
    int64_t r, begin, from, to;
} wf_scanned;

/* There is a piece for the rows that follow each node of level 1, and then one for the first rows of each segment. */
WF_INLINE int64_t wf_scanned_pieces(int64_t count, int64_t segments) {
    return (count > WF_MOST_SHORT_ROWS ? wf_nodes_in(count, 1) : 0) + segments;
}

WF_INLINE wf_scanned wf_scanned_piece(const wf_state *s, const wf_row_tree *tree, int64_t piece, int64_t count) {
    const int64_t nodes = wf_scanned_pieces(count, 0);
    wf_scanned rows = {piece < nodes ? wf_owner_of(tree, 1, piece) : piece - nodes, 0, 0, 0};
    if (rows.r < 0)
        return rows;
    const wf_segment segment = wf_segment_at(s, rows.r, count);
    rows.begin = segment.begin;
    rows.from = piece < nodes ? wf_rows_under(piece + 1, 1) : segment.begin;
    const int64_t end = segment.begin + segment.length, boundary = (rows.from | (WF_FAN - 1)) + 1;
    rows.to = wf_is_long(segment) && boundary < end ? boundary : end;
    return rows;
}

/* A running sum of reals adds its prefixes one by one, from the innermost, and so cannot fall. Others join them. */
enum { WF_MOST_PREFIXES = WF_SUMS_REALS ? WF_TOP_LEVEL + 1 : 1 };

WF_INLINE int64_t wf_unmirrored(int64_t row, int64_t count) {
    return WF_MIRRORED ? count - 1 - row : row;
}
