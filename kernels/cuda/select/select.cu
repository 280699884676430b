/* Select, partition and unique. A ballot ranks a row's items in each part. The first part's grow up from the start of
 * the stage and the rest's down from its end; a second part has a stage of its own. A tile stores only after every
 * earlier one has read its items, so it may work in place. */
#include "kernels/cuda/block/compaction.cuh"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/total.cuh"

#if WF_STAGES_ITEMS
typedef wf_item wf_staged;
#else
typedef uint16_t wf_staged; /* the item's place in the part */
#endif

WF_INLINE wf_item wf_unstage(const wf_state *s, const wf_part &part, const wf_staged &staged) {
#if WF_STAGES_ITEMS
    return staged;
#else
    return wf_load(s, part.first + staged);
#endif
}

/* Stages the item at the part's next place if it `belongs` there, and gives how many of the row's earlier ones do. */
WF_INLINE int wf_stage_in(wf_staged *stage, int *tally, bool belongs, const wf_staged &staged) {
    const uint32_t members = wf_ballot(belongs);
    const int rank = *tally + wf_popcount(members & ((1U << wf_lane()) - 1));
    if (belongs)
        stage[rank] = staged;
    *tally += wf_popcount(members);
    return rank;
}

WF_INLINE wf_total wf_compact_part(const wf_state *s, const wf_part &part) {
    wf_staged *stage = (wf_staged *)part.stage;
    int firsts = 0, seconds = 0;
#ifdef WF_HAS_EQUAL
    wf_head_finder finder(s, part);
#endif
#ifdef WF_HAS_MARKING
    const wf_marking marking = wf_load_marking(s, 0);
    const auto place_of = [&](int64_t i) { return i > part.first ? wf_within(i - part.first, part.items) : 0; };
    const int span_begin = place_of(marking.span[0]), span_end = place_of(marking.span[1]);
#endif
    wf_visit_part(s, part, [&](const wf_cell &cell, const wf_row &row) {
        static_assert(WF_PACK == 1, "a lane has one item of a row");
        const int k = row.first;
        const bool holds = row.held;
#if WF_STAGES_ITEMS
        const wf_staged &staged = cell.items[0];
#else
        const wf_staged staged = (wf_staged)k;
#endif
#ifdef WF_HAS_EQUAL
        bool placed;
        finder.find(s, part, cell, row, &placed);
#elif defined(WF_HAS_MARKING)
        bool placed = holds && k >= span_begin && k < span_end && wf_passes(s, WF_CELL_KEY(0));
        if (holds)
            marking.marks[part.first + k] = placed;
#else
        bool placed = holds && wf_passes(s, WF_CELL_KEY(0));
#endif
        int elsewhere = wf_stage_in(stage, &firsts, placed, staged);
#ifdef WF_HAS_PASSES_SECOND
        const bool second = holds && !placed && wf_passes_second(s, WF_CELL_KEY(0));
        elsewhere += wf_stage_in(stage + part.capacity, &seconds, second, staged);
        placed |= second;
#endif
#ifdef WF_HAS_REST
        if (holds && !placed)
            stage[part.capacity - 1 - (k - elsewhere)] = staged;
#endif
    });
    wf_total total = {{firsts}};
    total.tallies[WF_TALLIES - 1] += seconds;
    return total;
}

WF_KERNEL(wf_select, WF_THREADS, WF_RESIDENT, wf_compaction_launch) {
    const wf_state *s = &state;
    wf_part part;
    if (!wf_take_part(s, launch.scan, &part))
        return;
    const wf_total own = wf_compact_part(s, part), before = wf_total_before(s, launch.scan, part, own);
    const wf_staged *stage = (const wf_staged *)part.stage;
    wf_store_staged(before.tallies[0], 0, (int)own.tallies[0], launch.room,
                    [&](int64_t i, int k) { wf_store(s, i, wf_unstage(s, part, stage[k])); });
    int64_t others = part.first - before.tallies[0];
    int own_others = part.items - (int)own.tallies[0];
#ifdef WF_HAS_PASSES_SECOND
    wf_store_staged(before.tallies[1], 0, (int)own.tallies[1], launch.second_room,
                    [&](int64_t i, int k) { wf_store_second(s, i, wf_unstage(s, part, stage[part.capacity + k])); });
    others -= before.tallies[1];
    own_others -= (int)own.tallies[1];
#endif
#ifdef WF_HAS_REST
    wf_store_staged(others, 0, own_others, launch.rest_room,
                    [&](int64_t i, int k) { wf_store_rest(s, i, wf_unstage(s, part, stage[part.capacity - 1 - k])); });
#endif
    if (!part.is_last || wf_lane())
        return;
    wf_store_tally(s, 0, before.tallies[0] + own.tallies[0]);
    wf_check_room(&s->faults, WF_OUT_IS_SHORT, before.tallies[0] + own.tallies[0], launch.room);
#ifdef WF_HAS_PASSES_SECOND
    wf_store_second_tally(s, 0, before.tallies[1] + own.tallies[1]);
    wf_check_room(&s->faults, WF_SECOND_IS_SHORT, before.tallies[1] + own.tallies[1], launch.second_room);
#endif
#ifdef WF_HAS_REST
    wf_check_room(&s->faults, WF_REST_IS_SHORT, others + own_others, launch.rest_room);
#endif
}
