/* Shares out the packs of rows among threads, in the order of memory. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/packs.cuh"

#define WF_AND_FALSE(name, type, hint) &&false

/* Whether whole packs make up a row, and wide loads can bring them. */
WF_INLINE bool wf_rows_are_wide(const wf_state *s, int64_t row_length) {
    return row_length % WF_PACK == 0 && wf_in_is_wide(s) WF_IN_ND_ARRAYS(WF_AND_FALSE);
}

struct wf_place {
    int64_t row, pack;
};

/* Finds the places of TILE packs from the `first`, with two divisions for all. */
template <int TILE> struct wf_tile_of_rows {
    static_assert(TILE <= 1 << 15, "the reciprocal is exact");
    int64_t packs; /* of a row */
    wf_place start;
    uint32_t reciprocal;

    wf_tile_of_rows(int64_t first, int64_t row_packs) : packs(row_packs) {
        start.row = (int64_t)((uint64_t)first / (uint64_t)packs);
        start.pack = first - start.row * packs;
        reciprocal = packs < TILE ? (1U << 31) / (uint32_t)packs + 1 : 0;
    }
    wf_place place(int k) const {
        const int64_t pack = start.pack + k;
        const uint32_t rows = reciprocal ? (uint32_t)((uint64_t)(uint32_t)pack * reciprocal >> 31) : pack >= packs;
        return {start.row + rows, pack - rows * packs};
    }
};
