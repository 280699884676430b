/* Sorts medium segments, and the tiles of long ones. Merging costs least when each thread has many entries, so where
 * there is work enough a block takes several segments of a list at once, with a team of whole warps for each. Only the
 * device knows how many there are, so the blocks of one wave take them in turn. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/segments/segment_lists.cuh"
#include "kernels/cuda/segments/segment_sort_launch.h"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/entries.cuh"
#include "kernels/cuda/sort/key_slots.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/sort_launch.h"
#include "kernels/cuda/sort/tile_sort.cu"

#if WF_IN_PART(2)
/* How a block is shared out for a list. */
struct wf_teams {
    int list;
    uint32_t length;
    int shift; /* log2 of the number of teams */
    int grain;
    int warp; /* this thread's, from wf_warp, so that what follows from it takes only uniform registers */

    int threads(void) const {
        return WF_THREADS >> shift;
    }
    int own(void) const {
        return (warp << shift) / (uint32_t)WF_WARPS;
    }
    /* The entries of the team's earlier warps. */
    int skipped(void) const {
        return (32 * warp & (threads() - 1)) * grain;
    }
};

WF_INLINE wf_teams wf_teams_for(int list, uint32_t length) {
    const int halvings = list == WF_LIST_OF_TILES ? 0 : list - WF_LIST_OF_TILES - 1;
    int shift = 0;
    while (shift < halvings && 2 << shift <= WF_WARPS && length >> (shift + 1) >= wf_blocks())
        shift++;
    const int grain = WF_GRAIN >> (halvings - shift);
    return {list, length, shift, grain > WF_LEAST_GRAIN ? grain : WF_LEAST_GRAIN, wf_warp()};
}

/* The entries of a team's tile that one of its warps loads, sorts alone at first, and stores. */
struct wf_portion {
    wf_segment_tile tile;
    int64_t first;
    int count;
};

WF_INLINE wf_portion wf_portion_of(const wf_segment_sort_launch &launch, uint32_t turn, wf_teams teams) {
    const uint32_t at = (turn << teams.shift) + teams.own();
    const wf_segment_tile tile = at < teams.length ? wf_listed_at(launch, teams.list, at) : wf_segment_tile{};
    const int skipped = teams.skipped();
    return {tile, tile.begin + tile.index * WF_TILE_ITEMS + skipped,
            wf_within(wf_count_of(tile) - skipped, 32 * teams.grain)};
}

/* Whether the comparator contradicted itself, and the team's tile may have lost entries. */
WF_INLINE int *wf_loss_of(wf_teams teams) {
    static_assert(WF_WARPS * sizeof(int) <= WF_MERGE_HEADER_BYTES, "layout");
    return (int *)wf_shared_memory() + teams.own();
}

/* For a warp. Each thread's share lies at its own place, with a gap after it. */
WF_INLINE void wf_load_portion(const wf_inputs &in, const wf_columns &from, int64_t first, int count, int grain) {
    wf_entry *shares = wf_entry_at(WF_TILE_OFFSET) + (wf_thread() & -32) * (grain + 1);
    const int shift = 31 - wf_leading_zeros32(grain), first_slot = (wf_thread() & -32) * grain;
    if (wf_can_stage(from)) {
        WF_UNROLL_BY(4)
        for (int k = wf_lane(); k < count; k += 32)
            wf_stage_entry(in, from, first + k, shares + k + (k >> shift));
        wf_finish_copies();
    } else {
        wf_load_entries<32>(in, from, first, count, [&](int k, wf_entry entry) {
            shares[k + (k >> shift)] = wf_enter_tile(entry, first_slot + k, grain);
        });
    }
    if (WF_KEY_SLOT_BYTES) {
        wf_sync_warp();
        wf_copy_to_slots<32>(in, first_slot, count, grain);
    }
    wf_sync_warp();
}

/* For the block. Leaves each team's `count` entries in order, from its first thread's place on. */
WF_INLINE void wf_sort_portions(const wf_inputs &in, int count, wf_teams teams) {
    const int grain = teams.grain, half = grain / 2;
    WF_NO_UNROLL
    for (int at = 0; at < grain; at += half)
        wf_sort_runs<WF_HALF>(in, wf_entry_at(WF_TILE_OFFSET) + wf_thread() * (grain + 1) + at,
                              wf_within(count - teams.skipped() - wf_lane() * grain - at, half), half);
    wf_entry room[WF_SPAN] WF_PARTLY_SET;
    WF_NO_UNROLL
    for (int size = 1; size <= teams.threads(); size *= 2) {
        /* A thread that is short of entries reads on into its neighbour's, which another warp may hold. */
        const bool whole_block = size > 32 || size == 1;
        const int run = size * half;
        if (!whole_block && count - teams.skipped() <= run)
            continue;
        const int member = wf_thread() & (size - 1), both = count - (wf_thread() & (teams.threads() - size)) * grain;
        const int at = WF_TILE_OFFSET + (wf_thread() - member) * (grain + 1) * WF_ENTRY_BYTES;
        wf_sync_team(whole_block);
        wf_merge_pieces<true>(
            in, {at, wf_within(both, run)}, {at + size * (grain + 1) / 2 * WF_ENTRY_BYTES, wf_within(both - run, run)},
            member, grain, whole_block, [] {}, [&] { wf_atomic_max_i32(wf_loss_of(teams), 1); }, room);
    }
}

/* For the block. */
WF_INLINE void wf_store_portions(const wf_state *s, const wf_segment_sort_launch &launch, const wf_portion &own,
                                 wf_teams teams) {
    const wf_columns &to = wf_columns_after(launch, own.tile.length, 0);
    const wf_entry *sorted = wf_entry_at(WF_TILE_OFFSET) + teams.own() * teams.threads() * (teams.grain + 1);
    wf_end_merging();
    if (WF_RARELY(*wf_loss_of(teams)))
        wf_copy_entries<32>({s, 0, own.tile.begin}, launch.route.stops[WF_SOURCE], own.first, to, own.first, own.count);
    else
        wf_store_entries<32>(s, to, own.first, sorted + teams.skipped(), own.count, teams.grain);
    wf_sync_block();
}

WF_INLINE void wf_sort_turn(const wf_state *s, const wf_segment_sort_launch &launch, uint32_t turn, wf_teams teams) {
    const wf_columns &from = launch.route.stops[WF_SOURCE];
    const wf_portion own = wf_portion_of(launch, turn, teams);
    if (teams.list == WF_LIST_OF_TILES && wf_thread() < WF_MERGE_WAYS) {
        launch.crossings[(size_t)turn * WF_MERGE_WAYS + wf_thread()] = 0;
        launch.disordered[turn] = 0;
    }
    if (!teams.skipped() && !wf_lane())
        *wf_loss_of(teams) = 0;
    wf_note_begins(launch, own.tile.begin, own.first, own.count, wf_lane(), 32);
    wf_load_portion({s, 0, own.tile.begin}, from, own.first, own.count, teams.grain);
    const wf_portion next = wf_portion_of(launch, turn + wf_blocks(), teams);
    if (WF_PREFETCH_TILES && !wf_lane())
        wf_prefetch_entries(from, next.first, next.count);
    wf_sort_portions({s}, wf_count_of(own.tile), teams);
    /* Merging leaves no registers to keep the portion in. */
    wf_store_portions(s, launch, wf_portion_of(launch, turn, teams), teams);
}

/* The longest come first, and each list starts at the block where the one before it ended. */
WF_KERNEL(wf_sort_segment_tiles, WF_THREADS, WF_RESIDENT, wf_segment_sort_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    WF_NO_UNROLL
    for (uint32_t list = 0, turn = wf_block(); list < WF_LISTS;) {
        const wf_teams teams = wf_teams_for(list, wf_list_length(launch, list));
        const uint32_t turns = (teams.length + (1 << teams.shift) - 1) >> teams.shift;
        if (turn < turns) {
            wf_sort_turn(&state, launch, turn, teams);
            turn += wf_blocks();
        } else {
            turn -= turns;
            list++;
        }
    }
}
#endif
