/* Makes one tile of a merge of up to WF_MERGE_WAYS runs: it loads a piece of each, and merges those in pairs. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/entries.cuh"
#include "kernels/cuda/sort/key_slots.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/merge_splits.cu"
#include "kernels/cuda/sort/sort_launch.h"

/* The piece of one way that a tile takes. */
WF_INLINE wf_range wf_range_of(const wf_merge_launch &launch, const wf_group &group, int64_t tile, int index) {
    const int tile_entries = WF_THREADS * launch.grain;
    const wf_range way = group.way(index);
    const int64_t *split = launch.splits + tile * WF_MERGE_WAYS + index;
    if (index >= launch.ways)
        return {};
    wf_range range = {split[0], group.skipped + tile_entries < group.count ? split[WF_MERGE_WAYS] : way.end};
    if (WF_RARELY(*launch.disordered)) {
        const int64_t first = group.begin + group.skipped;
        range.begin = first > way.begin ? first : way.begin;
        range.end =
            range.begin +
            wf_within((first + tile_entries < way.end ? first + tile_entries : way.end) - range.begin, tile_entries);
    }
    return range;
}

WF_INLINE bool wf_tile_is_wanted(const wf_group &group) {
    return group.skipped < group.count;
}

WF_INLINE void wf_prefetch_piece(const wf_merge_launch &launch, const wf_group &group, int64_t tile, int index) {
    const wf_range range = wf_range_of(launch, group, tile, index);
    wf_prefetch_entries(wf_columns_of(launch, group, index), range.begin, (int)(range.end - range.begin));
}

/* Every warp has the ranges of the ways in its first lanes. Gives the number of pieces, which is 1 if one way fills the
 * tile as it stands. */
WF_INLINE int wf_load_pieces(const wf_merge_launch &launch, const wf_group &group, wf_range range) {
    const int lane = wf_lane(), count = (int)(range.end - range.begin);
    const char *only = wf_only_column(wf_columns_of(launch, group, lane % WF_MERGE_WAYS));
    /* A piece of one column lies as it does in global memory, modulo 16, so that it moves in wide words. */
    const int lead = WF_ONE_COLUMN && only && count ? (int)((uintptr_t)(only + range.begin * WF_ENTRY_BYTES) % 16) : 0;
    const int bytes = (lead + count * WF_ENTRY_BYTES + 15) & -16;
    const int at = WF_TILE_OFFSET + wf_warp_sum_through<WF_MERGE_WAYS>(bytes) - bytes + lead;
    const bool fills = count == WF_THREADS * launch.grain && !lead, filled = wf_ballot(fills);
    if (wf_thread() < WF_MERGE_WAYS && fills == filled)
        wf_header()->pieces[filled ? 0 : lane] = {at, count};

    /* A sort's pieces are short and many, so there the warps share them out. */
    enum { MOST_TEAMS = WF_MERGE_WAYS < WF_WARPS ? WF_MERGE_WAYS : WF_WARPS };
    enum { TEAMS = WF_ONE_COLUMN && !WF_HAS_OTHER ? MOST_TEAMS : 1 };
    const int warp = wf_warp();
    int loaded = 0;
    WF_NO_UNROLL
    for (int index = warp % TEAMS; index < launch.ways; index += TEAMS) {
        const wf_columns from = wf_columns_of(launch, group, index);
        const int64_t first = wf_shuffle_position(range.begin, index);
        const int entries = (int)wf_shuffle_word(count, index);
        wf_entry *piece = wf_entry_at((int)wf_shuffle_word(at, index));
        if (WF_KEY_SLOT_BYTES || (WF_HAS_KEY && !from.keys) || (WF_HAS_PAYLOAD && !from.payloads)) {
            wf_load_entries(group.in, from, first, entries,
                            [&](int k, wf_entry entry) { piece[k] = wf_enter_tile(entry, loaded + k, launch.grain); });
            loaded += entries;
            continue;
        }
#if WF_ONE_COLUMN
        wf_start_copies(piece, (const wf_entry *)wf_only_column(from) + first, entries, warp / TEAMS * 32 + lane,
                        WF_THREADS / TEAMS);
#elif WF_HAS_KEY
        WF_UNROLL_BY(2)
        for (int k = wf_thread(); k < entries; k += WF_THREADS) {
            wf_start_copy(&piece[k].key, (const wf_keys::type *)from.keys + first + k);
            wf_start_copy(&piece[k].payload, (const wf_payloads::type *)from.payloads + first + k);
        }
#endif
    }
    if (filled && !WF_HAS_OTHER) /* a merge still checks the keys */
        return 1;
    wf_fill_slots(group.in, loaded, launch.grain);
    return filled ? 1 : launch.ways;
}

/* Halves the number of pieces. Each pair takes as many threads as it needs, and the last takes the rest too. */
WF_INLINE void wf_merge_level(const wf_inputs &in, int pieces, int grain) {
    wf_piece *list = wf_header()->pieces, a, b;
    const int thread = wf_thread(), span = grain + 1;
    const uint32_t reciprocal = ~0U / span + 1;
    int leader = 0, own_leader = 0, outcome = 0; /* the last packs two numbers, to spare a register */
    WF_UNROLL
    for (int index = 0; index < WF_MERGE_WAYS; index += 2) {
        if (index && index >= pieces)
            break;
        const wf_piece left = list[index], right = list[index + 1];
        if (thread >= leader) {
            a = left;
            b = right;
            own_leader = leader;
        }
        if (thread == index / 2)
            outcome = (left.count + right.count) * 2048 + leader;
        leader += (int)((uint64_t)(uint32_t)(left.count + right.count + grain) * reciprocal >> 32);
    }
    wf_merge_pieces(in, a, b, thread - own_leader, grain, true, [&] {
        if (thread < pieces / 2)
            list[thread] = {WF_TILE_OFFSET + outcome % 2048 * span * WF_ENTRY_BYTES, outcome / 2048};
    });
}

#if WF_HAS_OTHER
/* Whether entry i of an input comes before the one before it, which is noted as a fault. The second comparison is for a
 * comparator such as <=, which says that of equal entries. */
WF_INLINE bool wf_input_falls(const wf_merge_launch &launch, const wf_group &group, int way, int64_t i) {
    const int64_t position = i - group.way(way).begin;
    if (!position || wf_tolerates(&group.in.s->faults, WF_FAULT_UNSORTED))
        return false;
    const wf_columns from = wf_columns_of(launch, group, way);
    const wf_entry before = wf_get_entry(group.in, from, i - 1), own = wf_get_entry(group.in, from, i);
    const bool falls = wf_precedes(group.in, own, before) && !wf_precedes(group.in, before, own);
    wf_fault_if(falls, &group.in.s->faults, WF_FAULT_UNSORTED, way ? WF_OTHER_IS_UNSORTED : WF_IN_IS_UNSORTED,
                position);
    return falls;
}

/* Whether this thread's part of the merged tile may be out of order. The first warp has none if it can be spared, since
 * it is waiting for the tile to be stored, which hides the time that the others take. */
WF_INLINE bool wf_tile_may_fall(const wf_inputs &in) {
    enum { SPARED = WF_THREADS > 32 ? 32 : 0 };
    if (wf_thread() < SPARED)
        return false;
    const wf_entry *tile = wf_entry_at(WF_TILE_OFFSET);
    const int count = wf_header()->pieces[0].count, span = (count / (WF_THREADS - SPARED) + 1) | 1;
    const int first = (wf_thread() - SPARED) * span, last = first + span < count ? first + span : count - 1;
    bool falls = false;
    WF_UNROLL_BY(WF_ENTRY_BYTES <= 16 && !WF_GATHERS_KEYS ? 8 : 1)
    for (int k = first; k < last; k++)
        falls |= wf_precedes_in_tile(in, tile[k + 1], tile[k]);
    return falls;
}
#endif

/* For the block. Leaves the tile ready for wf_store_merged. While its pieces load, a thread for each way calls
 * `prefetch(way)`. */
template <class PREFETCH>
WF_INLINE void wf_merge_tile(const wf_merge_launch &launch, const wf_group &group, int64_t tile, PREFETCH prefetch) {
    static_assert(WF_THREADS >= WF_MERGE_WAYS / 2 * WF_GRAIN, "too few threads to spare");
    if (!wf_thread())
        wf_header()->disordered = 0;
    const wf_range range = wf_range_of(launch, group, tile, wf_lane() % WF_MERGE_WAYS);
    int pieces = wf_load_pieces(launch, group, range);
#if WF_HAS_OTHER
    if (wf_thread() < 2 && range.begin < range.end) /* against the previous tile, while the pieces load */
        wf_input_falls(launch, group, wf_thread(), range.begin);
#endif
    if (WF_PREFETCH_TILES && wf_thread() >= WF_THREADS - WF_MERGE_WAYS)
        prefetch(wf_thread() % WF_MERGE_WAYS);
    wf_finish_copies();
    WF_NO_UNROLL
    for (; pieces > 1; pieces /= 2) {
        wf_sync_block();
        wf_merge_level(group.in, pieces, launch.grain);
    }
}

/* For a tile that went wrong. The block copies its pieces, unless it `is_stored`, and a merge's warps each look for
 * where their inputs are not sorted. One loop serves both, since each use of wf_range_of takes long to compile. */
WF_INLINE void wf_revisit_pieces(const wf_merge_launch &launch, const wf_group &group, int64_t tile, bool is_stored) {
    int64_t target = group.begin + group.skipped;
    WF_NO_UNROLL
    for (int index = 0; index < launch.ways; index++) {
        const wf_range range = wf_range_of(launch, group, tile, index);
        if (!is_stored)
            wf_copy_entries(group.in, wf_columns_of(launch, group, index), range.begin, launch.to, target,
                            (int)(range.end - range.begin));
        target += range.end - range.begin;
#if WF_HAS_OTHER
        WF_NO_UNROLL
        for (int64_t i = range.begin + wf_lane(); i < range.end; i += 32)
            if (wf_input_falls(launch, group, index, i))
                break;
#endif
    }
}

#if WF_IN_PART(1) && !defined(WF_SORTS_SEGMENTS)
WF_KERNEL(wf_merge_tiles, WF_THREADS, WF_RESIDENT, wf_merge_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const wf_group group = wf_group_of(&state, launch, wf_block());
    if (wf_thread() < WF_MERGE_WAYS)
        launch.crossings[(size_t)wf_block() * WF_MERGE_WAYS + wf_thread()] = 0;
    if (!wf_tile_is_wanted(group))
        return;
    wf_merge_tile(launch, group, wf_block(), [&](int way) {
        const int64_t ahead = wf_block() + WF_PREFETCH_TILES;
        const wf_group later = wf_group_of(&state, launch, ahead);
        if (wf_tile_is_wanted(later))
            wf_prefetch_piece(launch, later, ahead, way);
    });
    const int64_t first = (int64_t)wf_block() * WF_THREADS * launch.grain;
    const bool is_merged = wf_store_merged(&state, launch.to, first, launch.grain);
#if WF_HAS_OTHER
    /* Each input's entries keep their order in the tile, so if that is sorted, so are they. */
    const bool is_suspect = wf_ballot(!is_merged || wf_tile_may_fall(group.in));
#else
    const bool is_suspect = !is_merged;
#endif
    if (WF_RARELY(is_suspect))
        wf_revisit_pieces(launch, wf_group_of(&state, launch, wf_block()), wf_block(), is_merged);
}
#endif
