/* Copies row from(i) to row to(i). A thread issues all its loads before its first store. */
#include "kernels/cuda/block/row_places.cuh"
#include "kernels/cuda/map/row_move_launch.h"

/* Each thread takes BATCH runs of ITEMS at a time: load(b, i) is called for all, and then store(b, i, the new i). */
template <int ITEMS, int BATCH, class LOAD, class STORE>
WF_INLINE void wf_move_runs(const wf_state *s, int64_t count, int64_t row_length, LOAD load, STORE store) {
    enum { TILE = WF_THREADS * BATCH };
    const int64_t runs = (int64_t)((uint64_t)row_length / ITEMS), step = (int64_t)wf_blocks() * TILE;
    WF_NO_UNROLL
    for (int64_t first = (int64_t)wf_block() * TILE; first < count * runs; first += step) {
        const wf_tile_of_rows<TILE> tile(first, runs);
        int64_t from[BATCH], to[BATCH];
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            const wf_place place = tile.place(b * WF_THREADS + wf_thread());
            const int64_t row = place.row < count ? place.row : count - 1, column = place.pack * ITEMS;
            from[b] = wf_load_from(s, row) * row_length + column;
            to[b] = wf_load_to(s, row) * row_length + column;
            from[b] = place.row < count ? from[b] : -1;
        }
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (from[b] >= 0)
                load(b, from[b]);
        }
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (from[b] >= 0)
                store(b, from[b], to[b]);
        }
    }
}

WF_KERNEL(wf_move_rows, WF_THREADS, 0, wf_row_move_launch) {
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count);
    if (wf_rows_are_wide(s, launch.row_length) && wf_out_is_wide(s) WF_OUT_ND_ARRAYS(WF_AND_FALSE)) {
        wf_in_pack in[WF_GRAIN];
        const auto store = [&](int b, int64_t from, int64_t to) {
            wf_out_pack out;
            WF_UNROLL
            for (int j = 0; j < WF_PACK; j++)
                wf_store_packed(s, to + j, &out, j, wf_load_packed(s, from + j, &in[b], j));
            wf_flush(s, to, &out);
        };
        wf_move_runs<WF_PACK, WF_GRAIN>(
            s, count, launch.row_length, [&](int b, int64_t from) { wf_fetch(s, from, &in[b]); }, store);
    } else {
        wf_item items[WF_ITEMS_AT_ONCE];
        wf_move_runs<1, WF_ITEMS_AT_ONCE>(
            s, count, launch.row_length, [&](int b, int64_t from) { items[b] = wf_load(s, from); },
            [&](int b, int64_t, int64_t to) { wf_store(s, to, items[b]); });
    }
}
