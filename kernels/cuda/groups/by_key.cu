/* Reduce and scan by key. A lane folds its items, the warp scans those folds within runs, and carries the last result
 * into the next row. The items of a part before its first head are its lead: they belong to a run that began earlier,
 * whose fold the look-back brings.
 *
 * A reduce stages the fold of the lead and of each run, and the runs' keys. A scan stages every result. */
#include "kernels/cuda/block/compaction.cuh"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/look_back.cuh"
#include "kernels/cuda/block/rising.cuh"
#include "kernels/cuda/block/total.cuh"
#include "kernels/cuda/block/warp.cuh"

#if WF_COUNTS_ITEMS /* run lengths: where each run ends in the part is staged instead, and nothing is folded */
typedef uint16_t wf_staged_fold;
#else
typedef wf_item wf_staged_fold;
#endif

#if WF_KEY_BYTES <= 16
typedef wf_key wf_staged_key;
#else
typedef int wf_staged_key; /* the key's place in the part */
#endif

WF_INLINE wf_staged_fold *wf_staged_folds(const wf_part &part) {
    return (wf_staged_fold *)part.stage;
}

/* Of the lead for 0, and else of the k-th run that begins in the part. */
WF_INLINE wf_item wf_staged_fold_at(const wf_part &part, int k) {
    const wf_staged_fold *folds = wf_staged_folds(part);
#if WF_COUNTS_ITEMS
    return folds[k] - (k ? folds[k - 1] : 0);
#else
    return folds[k];
#endif
}

WF_INLINE wf_staged_key *wf_staged_keys(const wf_part &part) {
    return (wf_staged_key *)(part.stage + (((part.capacity + 1) * (int)sizeof(wf_staged_fold) + 15) & -16));
}

/* Takes `fold` past one item. It starts anew at a head, and at the part's first item, which is `loose`. */
WF_INLINE void wf_step(const wf_state *s, wf_item *fold, const wf_item &item, bool is_head, bool loose) {
    if (WF_HAS_INIT && is_head)
        *fold = wf_combine(s, wf_init(s), item);
    else if (is_head || loose)
        *fold = item;
    else
        *fold = wf_combine(s, *fold, item);
}

/* Gives the fold of the run so far where this lane's items begin, and moves `tail` to the row's end. `headed` marks the
 * lanes that have a head. */
WF_INLINE wf_item wf_scan_row(const wf_state *s, const wf_cell &cell, const wf_row &row, const bool heads[WF_PACK],
                              uint32_t headed, wf_item *tail) {
    const int lane = wf_lane();
    wf_item x = {};
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++) {
        if (j < row.held)
            wf_step(s, &x, cell.items[j], heads[j], !j);
    }
    const uint32_t through_own = headed & ~0U >> (31 - lane);
    const int lowest = row.held ? 31 - wf_leading_zeros32(through_own | 1) : lane;
    WF_UNROLL_BY(WF_ITEM_BYTES <= 16 ? 5 : 1)
    for (int step = 0; 1 << step < WF_ROW_LANES; step++) {
        bool found;
        const wf_item left =
            wf_shuffle_by(x, [&](uint32_t word) { return wf_shuffle_word_up(word, 1 << step, lowest, &found); });
        if (found)
            x = wf_combine(s, left, x);
    }
    if (row.held && !through_own && !row.is_first)
        x = wf_combine(s, *tail, x);
    wf_item before = wf_shuffle_any(x, lane - 1);
    if (!lane)
        before = *tail;
    *tail = wf_shuffle_any(x, row.lanes - 1);
    return before;
}

#if WF_RISES
/* Scans and stages a row as block/rising.cuh says. Lanes are levels of two; each adds to every result it reaches. */
WF_INLINE void wf_sum_row(const wf_state *s, const wf_part &part, const wf_cell &cell, const wf_row &row,
                          const bool heads[WF_PACK], uint32_t headed, wf_item *tail) {
    const int lane = wf_lane();
    wf_item sums[WF_PACK], sum = wf_nothing;
    int lead = 0;
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++) {
        if (j < row.held)
            wf_step(s, &sum, cell.items[j], heads[j], false);
        sums[j] = sum;
        const bool is_in_lead = lead == j && !heads[j];
        lead += is_in_lead;
    }
    const uint32_t headed_before = headed & ((1U << lane) - 1);
    const auto add_to_lead = [&](wf_item left) {
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            sums[j] = j < lead ? left + sums[j] : sums[j];
    };
    WF_UNROLL
    for (int span = 1; span < WF_ROW_LANES; span *= 2) {
        const int first = lane & -span;
        const wf_item left = wf_shuffle_any(sums[WF_PACK - 1], first - 1);
        add_to_lead(lane & span && !(headed_before >> first) ? left : wf_nothing);
    }
    const wf_item earlier_rows = row.is_first ? wf_nothing : *tail;
    add_to_lead(headed_before ? wf_nothing : earlier_rows);
    const wf_item earlier_lanes = wf_shuffle_any(sums[WF_PACK - 1], lane - 1);
    *tail = wf_shuffle_any(sums[WF_PACK - 1], row.lanes - 1);

    wf_run<wf_item, WF_PACK> results;
    wf_item previous = lane ? earlier_lanes : earlier_rows;
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++) {
        if (!WF_EXCLUSIVE)
            results[j] = sums[j];
        else
            results[j] = heads[j] ? wf_init(s) : previous;
        previous = sums[j];
    }
    if (row.held)
        results.write(wf_staged_folds(part) + row.first);
}
#endif

struct wf_folded_part {
    int heads; /* for a scan, only whether there are any */
    int lead;
    wf_item tail;
};

#ifdef WF_HAS_TALLY
WF_INLINE void wf_stage_row(const wf_state *s, const wf_part &part, const wf_cell &cell, const wf_row &row,
                            const bool heads[WF_PACK], wf_item fold, int *earlier_heads) {
    int run = *earlier_heads;
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++)
        run += wf_popcount(wf_ballot(heads[j]) & ((1U << wf_lane()) - 1));
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++) {
        if (heads[j]) {
#if WF_COUNTS_ITEMS
            wf_staged_folds(part)[run] = (wf_staged_fold)(row.first + j);
#else
            wf_staged_folds(part)[run] = fold;
#endif
#if defined(WF_HAS_RUN_KEY) && WF_KEY_BYTES <= 16
            wf_staged_keys(part)[run] = cell.keys[j];
#elif defined(WF_HAS_RUN_KEY)
            wf_staged_keys(part)[run] = row.first + j;
#endif
            run++;
        }
        if (j + 1 < row.held)
            wf_step(s, &fold, cell.items[j], heads[j], !j && !row.first);
    }
    *earlier_heads = (int)wf_shuffle_word(run, 31);
}
#else
WF_INLINE void wf_stage_row(const wf_state *s, const wf_part &part, const wf_cell &cell, const wf_row &row,
                            const bool heads[WF_PACK], wf_item fold, int *) {
    wf_run<wf_item, WF_PACK> results;
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++) {
        results[j] = fold;
        if (WF_EXCLUSIVE && heads[j])
            results[j] = wf_init(s);
        if (j + WF_EXCLUSIVE < row.held)
            wf_step(s, &fold, cell.items[j], heads[j], !j && !row.first);
        if (!WF_EXCLUSIVE)
            results[j] = fold;
    }
    if (row.held)
        results.write(wf_staged_folds(part) + row.first);
}
#endif

WF_INLINE wf_folded_part wf_fold_part(const wf_state *s, const wf_part &part) {
    wf_head_finder finder(s, part);
    wf_folded_part folded = {0, part.items};
    wf_visit_part(s, part, [&](const wf_cell &cell, const wf_row &row) {
        bool heads[WF_PACK], any = false;
        finder.find(s, part, cell, row, heads);
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            any |= heads[j];
        const uint32_t headed = wf_ballot(any);
        if (!WF_COUNTS_ITEMS && WF_RARELY(headed && folded.lead == part.items)) {
            int first_head = 0;
            WF_UNROLL
            for (int j = WF_PACK - 1; j >= 0; j--)
                first_head = heads[j] ? row.first + j : first_head;
            folded.lead = (int)wf_shuffle_word(first_head, wf_trailing_zeros32(headed));
        }
#if WF_RISES
        wf_sum_row(s, part, cell, row, heads, headed, &folded.tail);
#else
        const wf_item before = WF_COUNTS_ITEMS ? folded.tail : wf_scan_row(s, cell, row, heads, headed, &folded.tail);
        wf_stage_row(s, part, cell, row, heads, before, &folded.heads);
#endif
    });
#if WF_COUNTS_ITEMS
    if (!wf_lane())
        wf_staged_folds(part)[folded.heads] = (wf_staged_fold)part.items;
    wf_sync_warp();
    folded.tail = wf_staged_fold_at(part, folded.heads);
#elif defined(WF_HAS_TALLY)
    if (!wf_lane())
        wf_staged_folds(part)[folded.heads] = folded.tail;
#else
    folded.heads = folded.lead < part.items;
#endif
    return folded;
}

#ifdef WF_HAS_TALLY
/* A part stores the keys of the runs that begin in it, and the folds of those that end in it or just before. */
WF_INLINE void wf_store_runs(const wf_state *s, const wf_compaction_launch &launch, const wf_part &part,
                             const wf_folded_part &folded) {
    const wf_total before = wf_total_before(s, launch.scan, part, {{folded.heads}, folded.tail});
    const int64_t earlier = before.tallies[0];
    const int ended = folded.heads + part.is_last;
    if (!wf_lane() && ended && earlier && earlier <= launch.room)
        wf_store(s, earlier - 1,
                 folded.lead ? wf_join(s, before, {{0}, wf_staged_fold_at(part, 0)}).tail : before.tail);
    wf_store_staged(earlier - 1, 1, ended, launch.room,
                    [&](int64_t i, int k) { wf_store(s, i, wf_staged_fold_at(part, k)); });
#ifdef WF_HAS_RUN_KEY
    wf_store_staged(earlier, 0, folded.heads, launch.rest_room, [&](int64_t i, int k) {
#if WF_KEY_BYTES <= 16
        wf_store_run_key(s, i, wf_staged_keys(part)[k]);
#else
        wf_store_run_key(s, i, wf_load_key(s, part.first + wf_staged_keys(part)[k]));
#endif
    });
#endif
    if (!part.is_last || wf_lane())
        return;
    wf_store_tally(s, 0, earlier + folded.heads);
    wf_check_room(&s->faults, WF_ANY_IS_SHORT, earlier + folded.heads, launch.room);
#ifdef WF_HAS_RUN_KEY
    wf_check_room(&s->faults, WF_ANY_IS_SHORT, earlier + folded.heads, launch.rest_room);
#endif
}
#elif WF_RISES
WF_INLINE void wf_store_runs(const wf_state *s, const wf_compaction_launch &launch, const wf_part &part,
                             const wf_folded_part &folded) {
    wf_total total;
    const wf_maybe warps = wf_parts_before(s, part, {{folded.heads}, folded.tail}, &total);
    wf_addends<3> before;
    before.look_back(s, launch.scan, part.place, WF_WARPS - 1 - part.warp, warps, total, wf_warp_totals() + WF_WARPS);
    const wf_item *sums = wf_staged_folds(part);
    wf_store_staged(part.first, 0, part.items, launch.room,
                    [&](int64_t i, int k) { wf_store(s, i, k < folded.lead ? before.around(sums[k]) : sums[k]); });
}
#else
WF_INLINE void wf_store_runs(const wf_state *s, const wf_compaction_launch &launch, const wf_part &part,
                             const wf_folded_part &folded) {
    const wf_total before = wf_total_before(s, launch.scan, part, {{folded.heads}, folded.tail});
    const wf_item *folds = wf_staged_folds(part);
    const int lead = folded.lead;
    wf_store_staged(part.first, 0, part.items, launch.room, [&](int64_t i, int k) {
        wf_item x = before.tail;
        if (!WF_EXCLUSIVE || k || !lead)
            x = k < lead ? wf_combine(s, x, folds[k]) : folds[k];
        wf_store(s, i, x);
    });
}
#endif

WF_KERNEL(wf_by_key, WF_THREADS, WF_RESIDENT, wf_compaction_launch) {
    const wf_state *s = &state;
    wf_part part;
    if (!wf_take_part(s, launch.scan, &part))
        return;
    wf_store_runs(s, launch, part, wf_fold_part(s, part));
}
