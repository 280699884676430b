/* Sorts each tile: a thread sorts the two halves of its share in registers, and teams of doubling size merge. It may
 * write over its input. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/entries.cuh"
#include "kernels/cuda/sort/key_slots.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/sort_launch.h"

enum { WF_HALF = WF_GRAIN / 2 };

/* Odd-even transposition. Only neighbours are exchanged, which is stable, and loses nothing whatever the comparator
 * says. */
template <int SIZE, bool FULL> WF_INLINE void wf_sort_few(const wf_inputs &in, wf_entry *run, int count) {
    wf_entry x[SIZE] WF_PARTLY_SET;
    WF_UNROLL
    for (int k = 0; k < SIZE; k++) {
        if (FULL || k < count)
            x[k] = run[k];
    }
    WF_NO_UNROLL
    for (int round = 0; round < count; round += 2) {
        WF_UNROLL
        for (int turn = 0; turn < SIZE - 1; turn++) {
            const int k = turn < SIZE / 2 ? 2 * turn : 2 * turn - SIZE + 1;
            const wf_entry a = x[k], b = x[k + 1];
            const bool swaps = (FULL || k + 1 < count) && wf_precedes_in_tile(in, b, a);
            x[k] = swaps ? b : a;
            x[k + 1] = swaps ? a : b;
        }
    }
    WF_UNROLL
    for (int k = 0; k < SIZE; k++) {
        if (FULL || k < count)
            run[k] = x[k];
    }
}

WF_INLINE void wf_sort_run(const wf_inputs &in, wf_entry *run, int count) {
    if (WF_HALF > 8 && count == WF_HALF)
        wf_sort_few<WF_HALF, true>(in, run, WF_HALF);
    else if (WF_HALF > 8 && count <= 4)
        wf_sort_few<4, false>(in, run, count);
    else
        wf_sort_few<WF_HALF, false>(in, run, count);
}

/* For a warp, of whose runs none has more than `most` entries. Segments come in all lengths, so for them it pays to
 * have each size compiled. */
template <int SIZE> WF_INLINE void wf_sort_runs(const wf_inputs &in, wf_entry *run, int count, int most) {
    if constexpr (SIZE > 4) {
        if (most < SIZE)
            return wf_sort_runs<SIZE / 2>(in, run, count, most);
    }
    if (SIZE <= 8 || wf_ballot(count & (SIZE - 1)))
        wf_sort_few<SIZE, false>(in, run, count);
    else if (count)
        wf_sort_few<SIZE, true>(in, run, SIZE);
}

#if WF_IN_PART(2) && !defined(WF_SORTS_SEGMENTS)
WF_KERNEL(wf_sort_tiles, WF_THREADS, WF_RESIDENT, wf_merge_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const wf_inputs in = {&state, 0};
    const int grain = launch.grain, half = grain / 2, thread = wf_thread(), tile_entries = WF_THREADS * grain;
    const int64_t first = (int64_t)wf_block() * tile_entries, left = wf_resolve_count(launch.count) - first;
    const int count = wf_within(left, tile_entries);
    if (launch.crossings && thread < WF_MERGE_WAYS)
        launch.crossings[(size_t)wf_block() * WF_MERGE_WAYS + thread] = 0;
    if (launch.crossings && !first && !thread)
        *launch.disordered = 0;
    if (!count)
        return;
    if (!thread) {
        wf_header()->disordered = 0;
        wf_header()->pieces[0] = {WF_TILE_OFFSET, count};
        const int64_t ahead = (int64_t)WF_PREFETCH_TILES * tile_entries;
        if (WF_HAS_KEY && launch.from.keys && ahead) {
            enum { BYTES = sizeof(wf_keys::type) };
            wf_prefetch_bytes(launch.from.keys + (first + ahead) * BYTES,
                              wf_within(left - ahead, tile_entries) * BYTES);
        }
    }
    wf_entry *tile = wf_entry_at(WF_TILE_OFFSET);
    const int grain_shift = wf_trailing_zeros32(grain);
    wf_load_entries(in, launch.from, first, count,
                    [&](int k, wf_entry entry) { tile[k + (k >> grain_shift)] = wf_enter_tile(entry, k, grain); });
    wf_fill_slots(in, count, grain);
    wf_sync_block();

    WF_NO_UNROLL
    for (int at = 0; at < grain; at += half)
        wf_sort_run(in, tile + thread * (grain + 1) + at, wf_within(count - thread * grain - at, half));
    WF_NO_UNROLL
    for (int team = 1; team * half < count; team *= 2) {
        const int leader = thread & -team, run = team * half, both = count - leader * grain;
        const int at = WF_TILE_OFFSET + leader * (grain + 1) * WF_ENTRY_BYTES;
        /* A thread that is short of entries reads on into its neighbour's, which another warp may hold. */
        const bool whole_block = team > 32 || (team == 1 && count < tile_entries);
        wf_sync_team(whole_block);
        wf_merge_pieces(in, {at, wf_within(both, run)},
                        {at + team * (grain + 1) / 2 * WF_ENTRY_BYTES, wf_within(both - run, run)}, thread - leader,
                        grain, whole_block, [] {});
    }
    if (!wf_store_merged(in.s, launch.to, first, grain))
        wf_copy_entries(in, launch.from, first, launch.to, first, count);
}
#endif
