/* How the warps of a reduce by index enter batches of a few rows of 32 items in their block's table, and empty it. */
#pragma once
#include "kernels/cuda/block/warp.cuh"
#include "kernels/cuda/groups/block_table.cuh"

/* In each row, folds `x` over this lane and the `peers` before it. Each step doubles the stretch of peers that a lane
 * has folded. */
template <int ROWS> WF_INLINE void wf_fold_peers(const wf_state *s, wf_item *x, const uint32_t *peers) {
    int before[ROWS];
    WF_UNROLL
    for (int g = 0; g < ROWS; g++)
        before[g] = 31 - wf_leading_zeros32(peers[g] & ((1U << wf_lane()) - 1));
    WF_NO_UNROLL
    for (;;) {
        int all = -1;
        WF_UNROLL
        for (int g = 0; g < ROWS; g++)
            all &= before[g];
        if (!wf_ballot(all >= 0))
            return;
        WF_UNROLL
        for (int g = 0; g < ROWS; g++) {
            const wf_item left = wf_shuffle(x[g], before[g]);
            const int further = (int)wf_shuffle_word(before[g], before[g]);
            if (before[g] >= 0) {
                x[g] = wf_combine(s, left, x[g]);
                before[g] = further;
            }
        }
    }
}

/* Folds over each team of adjacent lanes, whose size is a power of two. True for the one lane that has the team's. */
WF_INLINE bool wf_fold_team(const wf_state *s, int team, wf_item *x, int64_t *length) {
    const int lane = wf_lane(), first = lane & -team;
    const uint32_t peers = wf_ballot(*length != 0) & ~0U >> (32 - team) << first;
    const uint32_t own_peers = *length ? peers : 0;
    wf_fold_peers<1>(s, x, &own_peers);
    for (int distance = 1; WF_COUNTS && distance < team; distance *= 2)
        *length += wf_shuffle_length(*length, lane ^ distance);
    return (peers | 1U << first) >> lane == 1;
}

enum { WF_BATCH = 32 * WF_GRAIN, WF_LEAST_COLUMNS = 4 };
constexpr uint32_t wf_no_slot = ~0U;

/* Where the operator commutes and the table has room, each warp has a copy of the cell, in which a result may have
 * several slots, its *columns*. Otherwise there is one copy, and the warps enter their batches one after another. */
struct wf_copies {
    int count, column_bits, slots; /* of each */
    uint32_t spread;

    wf_copies(int items, int results) {
        const int room = wf_within(items / 2, WF_SLOTS) / WF_WARPS / (results ? results : 1);
        count = WF_COMMUTATIVE && room ? WF_WARPS : 1;
        column_bits = count > 1 && room >= WF_LEAST_COLUMNS ? wf_within(31 - wf_leading_zeros32(room), 5) : 0;
        slots = results << column_bits;
        spread = count == 1 ? WF_SPREAD : 0;
    }

    /* In the table. */
    uint32_t place(int copy, uint32_t slot) const {
        return (count > 1 ? copy * slots : 0) + slot + slot * spread / WF_SPREAD_UNIT;
    }
};

/* A lane's part of a batch. */
struct wf_rows {
    wf_item items[WF_GRAIN];
    uint32_t slots[WF_GRAIN];

    bool holds(int g) const {
        return slots[g] != wf_no_slot;
    }
};

/* A lane's peers in a row are the lanes with the same slot. Leaves their fold, and its place, with the last alone. */
WF_INLINE void wf_fold_rows(const wf_state *s, wf_rows &rows, uint32_t *lengths, wf_copies copies, int warp, int ones) {
    uint32_t peers[WF_GRAIN];
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        const uint32_t alike = wf_lanes_with_byte(rows.slots[g], wf_ballot(rows.holds(g)), ones);
        peers[g] = rows.holds(g) ? alike : 0;
    }
    WF_UNROLL
    for (int bit = 8; 1 << bit < WF_SLOTS; bit++) {
        if (copies.slots <= 1 << bit)
            break;
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            const bool is_set = wf_has_bit(rows.slots[g], bit);
            const uint32_t set = wf_ballot(is_set);
            peers[g] &= is_set ? set : set * ones + ones;
        }
    }
    wf_fold_peers<WF_GRAIN>(s, rows.items, peers);
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        rows.slots[g] = peers[g] >> wf_lane() == 1 ? copies.place(warp, rows.slots[g]) : wf_no_slot;
        lengths[g] = wf_popcount(peers[g]);
    }
}

/* The lanes that share a column take turns, and so need not look for their peers. */
WF_INLINE void wf_enter_columns(const wf_state *s, wf_table *table, wf_rows rows, wf_copies copies, int warp) {
    const int own = warp * copies.slots + (wf_lane() & ((1 << copies.column_bits) - 1));
    int turns[WF_GRAIN], slots[WF_GRAIN];
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        turns[g] = rows.holds(g) ? wf_lane() >> copies.column_bits : -1;
        slots[g] = rows.slots[g] * (1 << copies.column_bits) + own;
        if (rows.holds(g))
            table->note(slots[g], rows.items[g], 1);
    }
    WF_NO_UNROLL
    for (int turn = 0; turn < 32 >> copies.column_bits; turn++) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (turn == turns[g])
                table->subtotals.enter(s, slots[g], rows.items[g]);
        }
        wf_sync_warp();
    }
}

WF_INLINE int wf_gate_after(int warp) {
    return warp == WF_WARPS - 1 ? 1 : warp + 2;
}

/* Warp w waits at gate w + 1 for the batch before its own. All that it can do without the table, it does before. */
WF_INLINE void wf_enter_in_order(const wf_state *s, wf_table *table, wf_rows rows, wf_copies copies, int warp,
                                 int ones) {
    bool holds_any = false;
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++)
        holds_any |= rows.holds(g);
    holds_any = wf_ballot(holds_any);
    if (holds_any) {
        uint32_t lengths[WF_GRAIN];
        wf_fold_rows(s, rows, lengths, copies, warp, ones);
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (rows.holds(g))
                table->note(rows.slots[g], rows.items[g], lengths[g]);
        }
    }
    if (copies.count == 1)
        wf_pass_gate(table->gates, warp + 1);
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        if (rows.holds(g))
            table->subtotals.enter(s, rows.slots[g], rows.items[g]);
        wf_sync_warp();
    }
    if (copies.count == 1)
        wf_open_gate(table->gates, wf_gate_after(warp));
}

/* For the block: folds the copies and columns of each result, and calls take(result, total, length). */
template <class TAKE>
WF_INLINE void wf_empty_table(const wf_state *s, wf_table *table, wf_copies copies, int warp, TAKE take) {
    if (!WF_COMMUTATIVE || copies.count == 1) {
        WF_UNROLL_BY(WF_ITEM_BYTES <= 8 ? 4 : 1)
        for (int slot = wf_thread(); slot < copies.slots; slot += WF_THREADS) {
            const wf_partial own = table->partial(s, copies.place(0, slot));
            take(slot, own.item, own.length);
        }
        return;
    }
    WF_NO_UNROLL
    for (int lead = 32 * warp; lead < copies.slots; lead += WF_THREADS) {
        const int slot = lead + wf_lane();
        wf_item total = {};
        int64_t length = 0;
        WF_UNROLL_BY(WF_ITEM_BYTES <= 8 ? WF_WARPS : 1)
        for (int copy = 0; copy < WF_WARPS; copy++) {
            const wf_partial more = slot < copies.slots ? table->partial(s, copy * copies.slots + slot) : wf_partial();
            if (more.length)
                total = length ? wf_combine(s, total, more.item) : more.item;
            length += more.length;
        }
        if (wf_fold_team(s, 1 << copies.column_bits, &total, &length) && slot < copies.slots)
            take(slot >> copies.column_bits, total, length);
    }
}
