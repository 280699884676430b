/* Merging runs of entries in shared memory, by merge path (Odeh and others, 2012).
 *
 * A thread makes `grain + 1` entries, one more than its share. That odd stride keeps the lanes on different banks, and
 * the threads to spare let every pair of runs start on a thread of its own. The grain is a power of two, at most
 * WF_GRAIN. */
#pragma once
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/entries.cuh"
#include "kernels/cuda/sort/key_slots.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/sort_launch.h"

enum { WF_SPAN = WF_GRAIN + 1, WF_TILE_OFFSET = WF_MERGE_HEADER_BYTES + WF_THREADS * 4 };
static_assert(sizeof(wf_entry) == WF_ENTRY_BYTES, "layout");

/* Follows an array of registers that is only partly set. In a kernel that loops over tiles, the compiler would keep the
 * other part alive all round the loop. */
#ifdef WF_SORTS_SEGMENTS
#define WF_PARTLY_SET = {}
#else
#define WF_PARTLY_SET
#endif

/* `at` counts bytes of shared memory. */
struct WF_ALIGNED(8) wf_piece {
    int at, count;
};

struct wf_merge_header {
    wf_piece pieces[WF_MOST_WAYS];
    int disordered; /* the comparator contradicted itself, and the tile may have lost entries */
};

WF_INLINE wf_merge_header *wf_header(void) {
    return (wf_merge_header *)wf_shared_memory();
}

WF_INLINE wf_entry *wf_entry_at(int at) {
    return (wf_entry *)(wf_shared_memory() + at);
}

WF_INLINE bool wf_span_ends_before(int k, int grain) {
    return k > WF_LEAST_GRAIN && ((k - 1) & (k - 2)) == 0 && k > grain;
}

WF_INLINE void wf_sync_team(bool whole_block) {
    if (whole_block)
        wf_sync_block();
    else
        wf_sync_warp();
}

/* Where `a` stands once `skipped` entries have been merged. Ties take from `a`. */
WF_INLINE int wf_merge_path(const wf_inputs &in, wf_piece a, wf_piece b, int skipped) {
    const int mirror = a.at + b.at + (skipped - 1) * WF_ENTRY_BYTES;
    int low = a.at + (skipped > b.count ? skipped - b.count : 0) * WF_ENTRY_BYTES;
    int high = a.at + (skipped < a.count ? skipped : a.count) * WF_ENTRY_BYTES;
    WF_NO_UNROLL
    while (low < high) {
        const int middle = low + (uint32_t)(high - low) / (2 * WF_ENTRY_BYTES) * WF_ENTRY_BYTES;
        if (wf_precedes_in_tile(in, *wf_entry_at(mirror - middle), *wf_entry_at(middle)))
            high = middle;
        else
            low = middle + WF_ENTRY_BYTES;
    }
    return low;
}

struct wf_flag_tile {
    void operator()(void) const {
        wf_atomic_max_i32(&wf_header()->disordered, 1);
    }
};

/* Merges two runs, as thread `member` of those that do, and leaves each thread's entries at its own place in the tile.
 * The runs must be visible. `between` is called once all have been read, and `on_loss` by a thread that may
 * have lost entries. A caller may lend the `room` for WF_SPAN entries, so as to set it only once. */
template <bool HAS_ROOM = false, class BETWEEN, class ON_LOSS = wf_flag_tile>
WF_INLINE void wf_merge_pieces(const wf_inputs &in, wf_piece a, wf_piece b, int member, int grain, bool whole_block,
                               BETWEEN between, ON_LOSS on_loss = {}, wf_entry *room = 0) {
    const int total = a.count + b.count, skipped = member * (grain + 1) < total ? member * (grain + 1) : total;
    const int a_end = a.at + a.count * WF_ENTRY_BYTES, b_end = b.at + b.count * WF_ENTRY_BYTES;
    int *starts = (int *)(wf_shared_memory() + WF_MERGE_HEADER_BYTES);
    int from_a = wf_merge_path(in, a, b, skipped), from_b = a.at + b.at + skipped * WF_ENTRY_BYTES - from_a;
    starts[wf_thread()] = from_a;

    /* What lies past a run's end is read, but never compared or stored. */
    wf_entry own_room[WF_SPAN], *const merged = HAS_ROOM ? room : own_room;
    wf_entry left = *wf_entry_at(from_a), right = *wf_entry_at(from_b);
    WF_UNROLL
    for (int k = 0; k < WF_SPAN; k++) {
        if (wf_span_ends_before(k, grain))
            break;
        const bool takes_b = from_b < b_end && (from_a >= a_end || wf_precedes_in_tile(in, right, left));
        merged[k] = takes_b ? right : left;
        wf_advance_either<WF_ENTRY_BYTES>(takes_b, &from_b, &from_a);
        const wf_entry next = *wf_entry_at(takes_b ? from_b : from_a);
        if (takes_b)
            right = next;
        else
            left = next;
    }
    wf_sync_team(whole_block);
    /* No entry is lost if each thread ended where the next began. */
    if (from_a + from_b < a_end + b_end && starts[wf_thread() + 1] != from_a)
        on_loss();
    between();
    wf_entry *own = wf_entry_at(WF_TILE_OFFSET) + wf_thread() * (grain + 1);
    WF_UNROLL
    for (int k = 0; k < WF_SPAN; k++) {
        if (wf_span_ends_before(k, grain))
            break;
        own[k] = merged[k];
    }
}

/* ---- Entries in global memory ---- */

WF_INLINE wf_entry wf_get_entry(const wf_inputs &in, const wf_columns &from, int64_t i) {
    wf_entry entry;
#if WF_HAS_KEY
    entry.key = wf_get<wf_keys>(in, from.keys, i);
#endif
#if WF_HAS_PAYLOAD
    entry.payload = wf_get<wf_payloads>(in, from.payloads, i);
#endif
    return entry;
}

WF_INLINE void wf_put_entry(const wf_state *s, const wf_columns &to, int64_t i, const wf_entry &entry) {
#if WF_HAS_KEY
    wf_put<wf_keys>(s, to.keys, i, entry.key);
#endif
#if WF_HAS_PAYLOAD
    wf_put<wf_payloads>(s, to.payloads, i, entry.payload);
#endif
}

/* Whether entries lie in an array as they do in the tile. */
#define WF_ONE_COLUMN ((!WF_HAS_KEY || !WF_HAS_PAYLOAD) && !WF_KEY_SLOT_BYTES)

WF_INLINE char *wf_only_column(const wf_columns &columns) {
    return WF_HAS_KEY ? columns.keys : columns.payloads;
}

/* For a team. Calls `place(k, entry)` with entry `first + k`. */
template <int TEAM = WF_THREADS, class PLACE>
WF_INLINE void wf_load_entries(const wf_inputs &in, const wf_columns &from, int64_t first, int count, PLACE place) {
    WF_NO_UNROLL
    for (int lead = WF_MEMBER_OF(TEAM); lead < count; lead += TEAM * WF_BATCH) {
        wf_entry batch[WF_BATCH] WF_PARTLY_SET;
        WF_UNROLL
        for (int b = 0; b < WF_BATCH; b++) {
            if (lead + b * TEAM < count)
                batch[b] = wf_get_entry(in, from, first + lead + b * TEAM);
        }
        WF_UNROLL
        for (int b = 0; b < WF_BATCH; b++) {
            if (lead + b * TEAM < count)
                place(lead + b * TEAM, batch[b]);
        }
    }
}

/* Whether wf_stage_entry may be used, which is faster than loading. */
WF_INLINE bool wf_can_stage(const wf_columns &from) {
    return WF_HAS_ASYNC_COPY && WF_HAS_KEY && alignof(wf_keys::type) >= 4 && from.keys;
}

/* The entry is in its place after wf_finish_copies. */
WF_INLINE void wf_stage_entry(const wf_inputs &in, const wf_columns &from, int64_t i, wf_entry *place) {
#if WF_HAS_KEY
    wf_start_copy(&place->key, (const wf_keys::type *)from.keys + i);
#endif
#if WF_HAS_PAYLOAD
    if (from.payloads)
        wf_start_copy(&place->payload, (const wf_payloads::type *)from.payloads + i);
    else
        place->payload = wf_payloads::load(in, i);
#endif
}

/* For one thread. */
WF_INLINE void wf_prefetch_entries(const wf_columns &from, int64_t first, int count) {
#if WF_HAS_KEY
    if (from.keys)
        wf_prefetch_bytes(from.keys + first * sizeof(wf_entry::key), count * sizeof(wf_entry::key));
#endif
#if WF_HAS_PAYLOAD
    if (from.payloads)
        wf_prefetch_bytes(from.payloads + first * sizeof(wf_entry::payload), count * sizeof(wf_entry::payload));
#endif
}

/* For the block, before it stores what it has merged. */
WF_INLINE void wf_end_merging(void) {
#if WF_HAS_BULK_COPY && WF_ONE_COLUMN
    wf_bulk_store_fence();
#endif
    wf_sync_block();
}

/* For a team. `tile` is aligned to 16 bytes. */
template <int TEAM>
WF_INLINE void wf_store_entries(const wf_state *s, const wf_columns &to, int64_t first, const wf_entry *tile, int count,
                                int grain) {
    int stored = 0;
#if WF_HAS_BULK_COPY && WF_ONE_COLUMN
#ifdef WF_SORTS_SEGMENTS
    const int64_t offset = first * WF_ENTRY_BYTES;
#else
    const int64_t offset = 0; /* as good as any multiple of 16 */
#endif
    if (wf_only_column(to) && ((uintptr_t)wf_only_column(to) + offset) % 16 == 0)
        stored = count & -(16 / wf_widest_word(WF_ENTRY_BYTES));
    if (stored && WF_MEMBER_OF(TEAM) == 0)
        wf_bulk_store((wf_entry *)wf_only_column(to) + first, tile, stored * WF_ENTRY_BYTES);
#endif
    WF_UNROLL_BY(WF_ONE_COLUMN ? 1 : 2)
    for (int k = stored + WF_MEMBER_OF(TEAM); k < count; k += TEAM)
        wf_put_entry(s, to, first + k, wf_leave_tile(tile[k], grain));
}

/* Ends the merging of a tile, which is now the first piece, and stores it unless that went wrong. */
WF_INLINE bool wf_store_merged(const wf_state *s, const wf_columns &to, int64_t first, int grain) {
    const wf_entry *tile = wf_entry_at(WF_TILE_OFFSET);
    wf_end_merging();
    if (WF_RARELY(wf_header()->disordered))
        return false;
    wf_store_entries<WF_THREADS>(s, to, first, tile, wf_header()->pieces[0].count, grain);
    return true;
}

/* What a tile does instead, to keep every entry. */
template <int TEAM = WF_THREADS>
WF_INLINE void wf_copy_entries(const wf_inputs &in, const wf_columns &from, int64_t source, const wf_columns &to,
                               int64_t target, int count) {
    WF_NO_UNROLL
    for (int k = WF_MEMBER_OF(TEAM); k < count; k += TEAM)
        wf_put_entry(in.s, to, target + k, wf_get_entry(in, from, source + k));
}
