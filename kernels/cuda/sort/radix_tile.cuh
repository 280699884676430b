/* Moves the tile of a radix pass between global and shared memory. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/radix_launch.h"
#include "kernels/cuda/sort/radix_rank.cuh"

enum { WF_BINNED_ENTRIES = 8192, WF_STORE_BATCH = 4 };

struct WF_ALIGNED(16) wf_bin {
    int64_t shift; /* from a position in the tile to that in the output */
    int begin, end;
};

/* For a warp. What a bulk load cannot take is copied item by item. */
template <class COLUMN>
WF_INLINE void wf_stage(const wf_inputs &in, typename COLUMN::type *part, const char *dense, int64_t first, int entries,
                        uint64_t *barrier) {
    typedef typename COLUMN::type type;
    enum { BATCH = sizeof(type) <= 8 ? 4 : 2 };
    const bool is_aligned = dense && (uintptr_t)((const type *)dense + first) % 16 == 0;
    const int wide = is_aligned ? entries & -(16 / wf_widest_word(sizeof(type))) : 0;
#if WF_HAS_BULK_COPY
    if (wide && wf_lane() == 0)
        wf_bulk_load(part, (const type *)dense + first, wide * sizeof(type), barrier);
#else
    if (wide)
        wf_start_copies(part, (const type *)dense + first, wide, wf_lane(), 32);
#endif
    WF_NO_UNROLL
    for (int at = wide + wf_lane(); dense && alignof(type) >= 4 && at < entries; at += 32)
        wf_start_copy(part + at, (const type *)dense + first + at);
    WF_NO_UNROLL
    for (int lead = dense && alignof(type) >= 4 ? entries : wide + wf_lane(); lead < entries; lead += 32 * BATCH) {
        type batch[BATCH] = {};
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (lead + 32 * b < entries)
                batch[b] = wf_get<COLUMN>(in, dense, first + lead + 32 * b);
        }
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (lead + 32 * b < entries)
                part[lead + 32 * b] = batch[b];
        }
    }
}

/* A warp for each bin. Its stores start on a sector, so only the bin's two ends write part of one. */
template <class T> WF_INLINE void wf_store_bins(T *out, const T *tile, const wf_bin *bins) {
    enum { ROWS = WF_PASS_ROWS * WF_PASS_WARPS / WF_BINS + 2, SECTOR = 32 / wf_widest_word(sizeof(T)) };
    WF_UNROLL_BY(2)
    for (int turn = 0; turn < WF_BINS / WF_PASS_WARPS; turn++) {
        const wf_bin bin = bins[turn * WF_PASS_WARPS + wf_thread() / 32];
        int at = bin.begin - (bin.begin + (uint32_t)bin.shift) % SECTOR + wf_lane();
        T *to = out + bin.shift + at, rows[ROWS] = {};
        WF_UNROLL
        for (int row = 0; row < ROWS; row++) {
            if (at + row * 32 < bin.end && (row || at >= bin.begin))
                rows[row] = tile[at + row * 32];
        }
        WF_UNROLL
        for (int row = 0; row < ROWS; row++) {
            if (at + row * 32 < bin.end && (row || at >= bin.begin))
                to[row * 32] = rows[row];
        }
        WF_NO_UNROLL
        for (at += ROWS * 32; at < bin.end; at += 32)
            out[bin.shift + at] = tile[at];
    }
}

/* `even` says that no bin is so large as to keep one warp busy while the others wait. */
template <class DIGIT>
WF_INLINE void wf_store_tile(const wf_state *s, wf_columns to, DIGIT digit, bool even, const wf_radix_tile &tile,
                             int entries, const wf_bin *bins) {
    const bool dense = to.keys && (!WF_HAS_PAYLOAD || to.payloads);
    if (dense && even && entries >= WF_BINNED_ENTRIES) {
        wf_store_bins((wf_item *)to.keys, tile.keys, bins);
#if WF_HAS_PAYLOAD
        wf_store_bins((wf_payloads::type *)to.payloads, tile.payloads, bins);
#endif
        return;
    }
    WF_NO_UNROLL
    for (int lead = wf_thread(); lead < entries; lead += WF_STORE_BATCH * WF_PASS_THREADS) {
        wf_item keys[WF_STORE_BATCH];
        int64_t shifts[WF_STORE_BATCH];
        WF_UNROLL
        for (int b = 0; b < WF_STORE_BATCH; b++) {
            keys[b] = tile.keys[lead + b * WF_PASS_THREADS < entries ? lead + b * WF_PASS_THREADS : lead];
            shifts[b] = bins[digit.of(keys[b])].shift;
        }
        WF_UNROLL
        for (int b = 0; b < WF_STORE_BATCH; b++) {
            const int at = lead + b * WF_PASS_THREADS;
            if (at >= entries)
                break;
            wf_put<wf_keys>(s, to.keys, shifts[b] + at, keys[b]);
#if WF_HAS_PAYLOAD
            wf_put<wf_payloads>(s, to.payloads, shifts[b] + at, tile.payloads[at]);
#endif
        }
    }
}
