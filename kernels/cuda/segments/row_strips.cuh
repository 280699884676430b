/* A thread's share of a row: a strip of WF_PACK columns. They are neighbours where wide loads can bring them, and
 * otherwise lie apart so that neighbouring threads read neighbouring items. Columns never meet, so the choice does not
 * show in a result. */
#pragma once
#include "kernels/common/row_walk.h"
#include "kernels/cuda/block/row_places.cuh"
#include "kernels/cuda/segments/row_fold_launch.h"

struct WF_ALIGNED(wf_widest_word(sizeof(wf_item) * WF_PACK)) wf_strip {
    wf_item at[WF_PACK];
};

WF_INLINE wf_strip wf_combine_strips(const wf_state *s, wf_strip left, const wf_strip &right) {
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++)
        left.at[j] = wf_combine(s, left.at[j], right.at[j]);
    return left;
}

struct wf_columns {
    const wf_state *s;
    const wf_row_tree *tree;
    int64_t count, pack;
    bool is_wide;

    int64_t packs() const {
        return (int64_t)((uint64_t)tree->pitch / WF_PACK);
    }
    bool has(int j) const {
        return pack + j * packs() < tree->row_length;
    }
    /* One that the strip lacks repeats its first, so that the operator sees only real items. */
    int64_t column(int j) const {
        return is_wide ? pack * WF_PACK + j : has(j) ? pack + j * packs() : pack;
    }
    wf_strip *total_of(int level, int64_t m) const {
        return (wf_strip *)tree->totals + (tree->starts[level] + m) * packs() + pack;
    }

    /* The first `n` of a batch of rows, which are at least one, all in flight together. */
    void load_rows(int64_t from, int n, wf_strip *x) const {
        int64_t first[WF_GRAIN];
        wf_for_wanted<WF_GRAIN>(
            n, [&](int b) { first[b] = wf_load_position(s, wf_unmirrored(from + b, count)) * tree->row_length; });
        if (is_wide) {
            wf_in_pack in[WF_GRAIN];
            wf_for_wanted<WF_GRAIN>(n, [&](int b) { wf_fetch(s, first[b] + pack * WF_PACK, &in[b]); });
            wf_for_wanted<WF_GRAIN>(n, [&](int b) {
                WF_UNROLL
                for (int j = 0; j < WF_PACK; j++)
                    x[b].at[j] = wf_load_packed(s, first[b] + pack * WF_PACK + j, &in[b], j);
            });
            return;
        }
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            wf_for_wanted<WF_GRAIN>(n, [&](int b) { x[b].at[j] = wf_load(s, first[b] + column(j)); });
    }
    void load_totals(int level, int64_t from, int n, wf_strip *x) const {
        const wf_strip *totals = total_of(level, from);
        wf_for_wanted<WF_GRAIN>(n, [&](int b) { x[b] = totals[b * packs()]; });
    }
    void store(int64_t row, const wf_strip &x) const {
        const int64_t first = row * tree->row_length;
        if (is_wide && wf_out_is_wide(s)) {
            wf_out_pack out;
            WF_UNROLL
            for (int j = 0; j < WF_PACK; j++)
                wf_store_packed(s, first + pack * WF_PACK + j, &out, j, x.at[j]);
            return wf_flush(s, first + pack * WF_PACK, &out);
        }
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++) {
            if (has(j))
                wf_store(s, first + column(j), x.at[j]);
        }
    }
    wf_strip init(int64_t r) const {
        wf_strip x;
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            x.at[j] = wf_init(s, r * tree->row_length + column(j));
        return x;
    }
};

/* Calls visit(unit, columns) for each strip of so many units, in some thread of the grid. */
template <class VISIT>
WF_INLINE void wf_visit_strips(const wf_state *s, const wf_row_tree *tree, int64_t count, int64_t units, VISIT visit) {
    wf_columns columns = {s, tree, count, 0, wf_rows_are_wide(s, tree->row_length)};
    const int64_t strips = units * columns.packs(), step = (int64_t)wf_blocks() * WF_THREADS;
    WF_NO_UNROLL
    for (int64_t first = (int64_t)wf_block() * WF_THREADS; first + wf_thread() < strips; first += step) {
        const wf_place place = wf_tile_of_rows<WF_THREADS>(first, columns.packs()).place(wf_thread());
        columns.pack = place.pack;
        visit(place.row, columns);
    }
}
