/* Reduces or scans rows in segments, through the tree of row_tree.h: one launch marks its nodes, one for each level
 * computes them, and the last writes the results. A thread folds one strip of a few dozen rows, and meets no other. */
#include "kernels/cuda/segments/row_strips.cuh"

/* Folds the nodes onto `total`. A reduce takes each batch as a balanced tree, which keeps sums of f32 accurate. A scan
 * folds strictly from the left, so that a total is the very value that its last row gets. */
WF_INLINE void wf_fold_nodes(const wf_columns &columns, wf_nodes nodes, bool has_total, wf_strip *total) {
    const wf_state *s = columns.s;
    WF_NO_UNROLL
    for (int64_t from = nodes.from; from < nodes.to; from += WF_GRAIN, has_total = true) {
        const int n = wf_within(nodes.to - from, WF_GRAIN);
        wf_strip x[WF_GRAIN];
        if (nodes.level)
            columns.load_totals(nodes.level, from, n, x);
        else
            columns.load_rows(from, n, x);
        WF_UNROLL
        for (int step = 1; !WF_SCANS && step < WF_GRAIN; step *= 2) {
            WF_UNROLL
            for (int b = 0; b < WF_GRAIN; b += 2 * step) {
                if (b + step < n)
                    x[b] = wf_combine_strips(s, x[b], x[b + step]);
            }
        }
        *total = has_total ? wf_combine_strips(s, *total, x[0]) : x[0];
        WF_UNROLL
        for (int b = 1; WF_SCANS && b < WF_GRAIN; b++) {
            if (b < n)
                *total = wf_combine_strips(s, *total, x[b]);
        }
    }
}

#if WF_IN_PART(0)
WF_KERNEL(wf_mark_rows, WF_THREADS, 0, wf_row_fold_launch) {
    wf_admit_next_launch();
    wf_zero_stale(launch.scratch);
    const int64_t count = wf_resolve_count(launch.count), segments = wf_resolve_count(launch.segments);
    const int64_t step = (int64_t)wf_blocks() * WF_THREADS;
    WF_NO_UNROLL
    for (int64_t r = (int64_t)wf_block() * WF_THREADS + wf_thread(); r < segments; r += step) {
        const wf_segment segment = wf_segment_at(&state, r, count);
        if (wf_is_long(segment))
            wf_mark_nodes(&launch.tree, r, segment);
    }
}

WF_KERNEL(wf_total_rows, WF_THREADS, 0, wf_row_fold_launch) {
    wf_admit_next_launch();
    wf_await_earlier_launch();
    const wf_row_tree *tree = &launch.tree;
    const int64_t count = wf_resolve_count(launch.count);
    const int64_t nodes = tree->owners[0] ? wf_nodes_in(count, launch.level) : 0;
    wf_visit_strips(&state, tree, count, nodes, [&](int64_t m, const wf_columns &columns) {
        const wf_nodes children = wf_children_of(&state, tree, launch.level, m, count);
        if (children.from >= children.to)
            return;
        wf_strip total = {};
        wf_fold_nodes(columns, children, false, &total);
        *columns.total_of(launch.level, m) = total;
    });
}
#endif

#if WF_IN_PART(1) && !WF_SCANS
WF_KERNEL(wf_finish_rows, WF_THREADS, 0, wf_row_fold_launch) {
    wf_await_earlier_launch();
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count), segments = wf_resolve_count(launch.segments);
    wf_visit_strips(s, &launch.tree, count, segments, [&](int64_t r, const wf_columns &columns) {
        const wf_segment segment = wf_segment_at(s, r, count);
        const int64_t end = segment.begin + segment.length;
        wf_strip total = {};
        WF_NO_UNROLL
        for (int64_t at = segment.begin; at < end;) {
            const wf_nodes nodes = wf_is_long(segment) ? wf_next_nodes(at, end) : wf_nodes{0, at, end};
            wf_fold_nodes(columns, nodes, at > segment.begin, &total);
            at = wf_rows_under(nodes.to, nodes.level);
        }
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++) {
            const int64_t result = r * launch.tree.row_length + columns.column(j);
            total.at[j] = wf_reduced(s, result, segment.begin, 1, segment.length, total.at[j]);
        }
        columns.store(r, total);
    });
}
#endif

#if WF_IN_PART(1) && WF_SCANS
/* What comes before a piece's rows, from the innermost. */
struct wf_prefixes {
    wf_strip strips[WF_MOST_PREFIXES];
    int count;

    void append(const wf_state *s, const wf_strip &x) {
        WF_UNROLL
        for (int k = WF_MOST_PREFIXES - 1; k > 0; k--)
            strips[k] = strips[k - 1];
        strips[0] = count == WF_MOST_PREFIXES ? wf_combine_strips(s, strips[0], x) : x;
        count += count < WF_MOST_PREFIXES;
    }
    wf_strip before(const wf_state *s, bool has_own, wf_strip own) const {
        WF_UNROLL
        for (int k = 0; k < WF_MOST_PREFIXES; k++) {
            if (k < count)
                own = k || has_own ? wf_combine_strips(s, strips[k], own) : strips[k];
        }
        return own;
    }
};

WF_INLINE wf_prefixes wf_prefixes_of(const wf_columns &columns, const wf_scanned &rows) {
    wf_prefixes prefixes = {};
    if (WF_HAS_INIT)
        prefixes.append(columns.s, columns.init(rows.r));
    WF_NO_UNROLL
    for (int level = rows.from > rows.begin ? WF_TOP_LEVEL : 0; level > 0; level--) {
        const wf_nodes elders = wf_elder_nodes(level, wf_nodes_in(rows.from, level), rows.begin);
        if (elders.from >= elders.to)
            continue;
        wf_strip total = {};
        wf_fold_nodes(columns, elders, false, &total);
        prefixes.append(columns.s, total);
    }
    return prefixes;
}

WF_KERNEL(wf_finish_rows, WF_THREADS, 0, wf_row_fold_launch) {
    wf_await_earlier_launch();
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count);
    const int64_t pieces = wf_scanned_pieces(count, wf_resolve_count(launch.segments));
    wf_visit_strips(s, &launch.tree, count, pieces, [&](int64_t piece, const wf_columns &columns) {
        const wf_scanned rows = wf_scanned_piece(s, &launch.tree, piece, count);
        if (rows.from >= rows.to)
            return;
        const wf_prefixes prefixes = wf_prefixes_of(columns, rows);
        wf_strip own = {};
        WF_NO_UNROLL
        for (int64_t from = rows.from; from < rows.to; from += WF_GRAIN) {
            const int n = wf_within(rows.to - from, WF_GRAIN);
            wf_strip x[WF_GRAIN];
            columns.load_rows(from, n, x);
            wf_for_wanted<WF_GRAIN>(n, [&](int b) {
                const bool has_own = b || from > rows.from;
                const wf_strip through = has_own ? wf_combine_strips(s, own, x[b]) : x[b];
                columns.store(wf_unmirrored(from + b, count),
                              prefixes.before(s, !WF_EXCLUSIVE || has_own, WF_EXCLUSIVE ? own : through));
                own = through;
            });
        }
    });
}
#endif
