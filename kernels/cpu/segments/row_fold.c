/* Reduces or scans rows in segments, through the tree of row_tree.h. The inner loops run along a strip of a row. */
#include "kernels/common/row_walk.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/row_arrays.h"
#include "kernels/cpu/segments/row_fold_calls.h"

/* A reduce takes this many nodes as a balanced tree, which keeps sums of f32 accurate. A scan folds strictly from the
 * left, so that a total is the very value that its last row gets. */
enum { WF_BATCH = 4 };
enum { WF_ROWS_AHEAD = 8, WF_MOST_NARROW = 4 };

/* One task's columns. */
typedef struct wf_strip {
    const wf_row_fold *fold;
    int64_t column;
    int n;
    wf_state ahead; /* for reading positions ahead, which may lie in no segment, and whose faults are thus dropped */
    wf_fault_record dropped;
    wf_item copies[WF_BATCH][WF_STRIP];
} wf_strip;

#define WF_EACH_COLUMN(j) WF_INDEPENDENT for (int j = 0; j < n; j++)

WF_INLINE void wf_begin_strip(wf_strip *strip, const wf_row_fold *fold, int64_t column, int64_t n) {
    strip->fold = fold;
    strip->column = column;
    strip->n = (int)n;
    strip->ahead = *(const wf_state *)fold->state;
    strip->dropped.what = 0;
    strip->ahead.faults.record = &strip->dropped;
}

WF_INLINE int64_t wf_first_item(const wf_state *s, const wf_strip *strip, int64_t row) {
    const wf_row_fold *fold = strip->fold;
    return wf_load_position(s, wf_unmirrored(row, fold->count)) * fold->tree.row_length + strip->column;
}

/* The same, for the next row to be read. */
WF_INLINE int64_t wf_reach_row(const wf_state *s, const wf_strip *strip, int64_t row) {
    if (WF_GATHERS && row + WF_ROWS_AHEAD < strip->fold->count)
        wf_prefetch_row(s, wf_first_item(&strip->ahead, strip, row + WF_ROWS_AHEAD), strip->n);
    return wf_first_item(s, strip, row);
}

WF_INLINE wf_item *wf_total_of(const wf_strip *strip, int level, int64_t m) {
    const wf_row_tree *tree = &strip->fold->tree;
    return (wf_item *)tree->totals + (tree->starts[level] + m) * tree->pitch + strip->column;
}

/* The items of a total, or else of a row, which are first copied to `copy`. */
WF_OUTLINE const wf_item *wf_items_of(wf_state_pointer s, const wf_strip *strip, int level, int64_t m, wf_item *copy) {
    if (level)
        return wf_total_of(strip, level, m);
    const int n = strip->n;
    const int64_t first = wf_reach_row(s, strip, m);
    if (wf_in_is_dense(s)) {
        const wf_in_pack in = wf_in_at(s, first);
        WF_EACH_COLUMN(j) copy[j] = wf_load_packed(s, first + j, &in, j);
    } else {
        for (int j = 0; j < n; j++)
            copy[j] = wf_load(s, first + j);
    }
    return copy;
}

/* `into` may be either of the others. */
WF_OUTLINE void wf_join_rows(wf_state_pointer s, int n, const wf_item *left, const wf_item *right, wf_item *into) {
    WF_EACH_COLUMN(j) into[j] = wf_join(s, left[j], right[j]);
}

WF_INLINE wf_item wf_join_batch(const wf_state *s, wf_item total, wf_item a, wf_item b, wf_item c, wf_item d) {
    if (WF_SCANS)
        return wf_join(s, wf_join(s, wf_join(s, wf_join(s, total, a), b), c), d);
    return wf_join(s, total, wf_join(s, wf_join(s, a, b), wf_join(s, c, d)));
}

/* Folds dense rows without copying them, grouped as wf_fold_nodes does. */
WF_INLINE void wf_fold_dense_rows(const wf_state *s, const wf_strip *strip, int n, int64_t m, int64_t to,
                                  wf_item *total) {
    for (; m + WF_BATCH <= to; m += WF_BATCH) {
        int64_t first[WF_BATCH];
        wf_in_pack in[WF_BATCH];
        for (int b = 0; b < WF_BATCH; b++) {
            first[b] = wf_reach_row(s, strip, m + b);
            in[b] = wf_in_at(s, first[b]);
        }
#define WF_ITEM(b) wf_load_packed(s, first[b] + j, &in[b], j)
        WF_EACH_COLUMN(j) total[j] = wf_join_batch(s, total[j], WF_ITEM(0), WF_ITEM(1), WF_ITEM(2), WF_ITEM(3));
    }
    for (; m < to; m++) {
        const int64_t first = wf_reach_row(s, strip, m);
        const wf_in_pack in = wf_in_at(s, first);
        WF_EACH_COLUMN(j) total[j] = wf_join(s, total[j], wf_load_packed(s, first + j, &in, j));
    }
}

/* Folds one node or more onto `total`. */
WF_OUTLINE void wf_fold_nodes(wf_state_pointer s, wf_strip *strip, wf_nodes nodes, bool has_total, wf_item *total) {
    const int n = strip->n;
    int64_t m = nodes.from;
    if (!has_total) {
        const wf_item *first = wf_items_of(s, strip, nodes.level, m++, total);
        if (first != total)
            memcpy(total, first, n * sizeof *total);
    }
    if (!nodes.level && wf_in_is_dense(s)) {
        wf_fold_dense_rows(s, strip, n, m, nodes.to, total);
        return;
    }
    for (; m + WF_BATCH <= nodes.to; m += WF_BATCH) {
        const wf_item *x[WF_BATCH];
        for (int b = 0; b < WF_BATCH; b++)
            x[b] = wf_items_of(s, strip, nodes.level, m + b, strip->copies[b]);
        WF_EACH_COLUMN(j) total[j] = wf_join_batch(s, total[j], x[0][j], x[1][j], x[2][j], x[3][j]);
    }
    for (; m < nodes.to; m++)
        wf_join_rows(s, n, total, wf_items_of(s, strip, nodes.level, m, strip->copies[0]), total);
}

WF_OUTLINE void wf_store_row(wf_state_pointer s, const wf_strip *strip, int64_t row, const wf_item *x) {
    const int n = strip->n;
    const int64_t first = row * strip->fold->tree.row_length + strip->column;
    if (wf_out_is_dense(s)) {
        wf_out_pack out = wf_out_at(s, first);
        WF_EACH_COLUMN(j) wf_store_packed(s, first + j, &out, j, x[j]);
    } else {
        for (int j = 0; j < n; j++)
            wf_store(s, first + j, x[j]);
    }
}

WF_OUTLINE void wf_load_inits(wf_state_pointer s, const wf_strip *strip, int64_t r, wf_item *x) {
    const int n = strip->n;
    const int64_t first = r * strip->fold->tree.row_length + strip->column;
    WF_EACH_COLUMN(j) x[j] = wf_init(s, first + j);
}

static void wf_mark(const void *given, int64_t begin, int64_t end, int64_t column, int64_t n) {
    const wf_row_fold *fold = given;
    for (int64_t r = begin; r < end; r++) {
        const wf_segment segment = wf_segment_at(fold->state, r, fold->count);
        if (wf_is_long(segment))
            wf_mark_nodes(&fold->tree, r, segment);
    }
}

static void wf_total(const void *given, int64_t begin, int64_t end, int64_t column, int64_t n) {
    const wf_row_fold *fold = given;
    wf_strip strip;
    wf_begin_strip(&strip, fold, column, n);
    for (int64_t m = begin; m < end; m++) {
        const wf_nodes children = wf_children_of(fold->state, &fold->tree, fold->level, m, fold->count);
        if (children.from < children.to)
            wf_fold_nodes(fold->state, &strip, children, false, wf_total_of(&strip, fold->level, m));
    }
}

#if WF_SCANS
/* What comes before a piece's rows, from the outermost. Gives their number. */
WF_INLINE int wf_find_prefixes(const wf_state *s, wf_strip *strip, wf_scanned rows, wf_item (*prefixes)[WF_STRIP]) {
    int count = WF_HAS_INIT;
    if (WF_HAS_INIT)
        wf_load_inits(s, strip, rows.r, prefixes[0]);
    for (int level = rows.from > rows.begin ? WF_TOP_LEVEL : 0; level > 0; level--) {
        const wf_nodes elders = wf_elder_nodes(level, wf_nodes_in(rows.from, level), rows.begin);
        if (elders.from >= elders.to)
            continue;
        wf_fold_nodes(s, strip, elders, false, prefixes[count]);
        if (count < WF_MOST_PREFIXES)
            count++;
        else
            wf_join_rows(s, strip->n, prefixes[count - 1], prefixes[count], prefixes[count - 1]);
    }
    return count;
}

WF_INLINE void wf_finish_unit(const wf_state *s, wf_strip *strip, int64_t piece) {
    const wf_row_fold *fold = strip->fold;
    const wf_scanned rows = wf_scanned_piece(s, &fold->tree, piece, fold->count);
    if (rows.from >= rows.to)
        return;
    wf_item prefixes[WF_MOST_PREFIXES + 1][WF_STRIP];
    const int count = wf_find_prefixes(s, strip, rows, prefixes);
    wf_item *joined = strip->copies[2];
    const wf_item *earlier = NULL;
    for (int64_t row = rows.from; row < rows.to; row++) {
        wf_item *own = strip->copies[row & 1];
        wf_items_of(s, strip, 0, row, own);
        if (earlier)
            wf_join_rows(s, strip->n, earlier, own, own);
        const wf_item *result = WF_EXCLUSIVE ? earlier : own;
        for (int k = count - 1; k >= 0; k--) {
            if (result)
                wf_join_rows(s, strip->n, prefixes[k], result, joined);
            result = result ? joined : prefixes[k];
        }
        wf_store_row(s, strip, wf_unmirrored(row, fold->count), result);
        earlier = own;
    }
}
#else
WF_OUTLINE void wf_finish_unit(const wf_state *s, wf_strip *strip, int64_t r) {
    const wf_segment segment = wf_segment_at(s, r, strip->fold->count);
    const int64_t end = segment.begin + segment.length;
    wf_item total[WF_STRIP];
    for (int64_t at = segment.begin; at < end;) {
        const wf_nodes nodes = wf_is_long(segment) ? wf_next_nodes(at, end) : (wf_nodes){0, at, end};
        wf_fold_nodes(s, strip, nodes, at > segment.begin, total);
        at = wf_rows_under(nodes.to, nodes.level);
    }
    const int n = strip->n;
    const int64_t first = r * strip->fold->tree.row_length + strip->column;
    if (segment.length)
        WF_EACH_COLUMN(j) total[j] = wf_reduced(s, first + j, segment.begin, 1, true, total[j]);
    else
        wf_load_inits(s, strip, r, total);
    wf_store_row(s, strip, r, total);
}

/* The same for dense rows of a few columns, where calls and loops would cost more than the work. `n` is a constant. */
WF_INLINE void wf_finish_narrow(const wf_state *s, wf_strip *strip, int n, int64_t begin, int64_t end) {
    for (int64_t r = begin; r < end; r++) {
        const wf_segment segment = wf_segment_at(s, r, strip->fold->count);
        if (wf_is_long(segment)) {
            wf_finish_unit(strip->fold->state, strip, r);
            continue;
        }
        wf_item total[WF_MOST_NARROW] = {0};
        if (segment.length) {
            const int64_t first = wf_reach_row(s, strip, segment.begin);
            WF_EACH_COLUMN(j) total[j] = wf_load_either(s, first + j, true);
            wf_fold_dense_rows(s, strip, n, segment.begin + 1, segment.begin + segment.length, total);
        }
        for (int j = 0; j < n; j++)
            wf_store(s, r * n + j, wf_reduced(s, r * n + j, segment.begin, 1, segment.length, total[j]));
    }
}
#endif

static void wf_finish(const void *given, int64_t begin, int64_t end, int64_t column, int64_t n) {
    const wf_row_fold *fold = given;
    wf_strip strip;
    wf_begin_strip(&strip, fold, column, n);
#if !WF_SCANS && WF_OP_IS_BUILTIN && WF_ITEM_BYTES <= 8
    const wf_state own = *(const wf_state *)fold->state; /* a copy stays in registers */
    const int64_t dense_length = wf_in_is_dense(&own) ? fold->tree.row_length : 0;
    if (dense_length == 2)
        return wf_finish_narrow(&own, &strip, 2, begin, end);
    if (dense_length == 3)
        return wf_finish_narrow(&own, &strip, 3, begin, end);
    if (dense_length == 4)
        return wf_finish_narrow(&own, &strip, 4, begin, end);
#endif
    for (int64_t unit = begin; unit < end; unit++)
        wf_finish_unit(fold->state, &strip, unit);
}

WF_ENTRY const wf_row_fold_calls wf_row_fold_kernel = {wf_mark, wf_total, wf_finish};
