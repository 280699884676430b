/* A rolling fold, a part at a time. */
#include "kernels/cpu/rolling/pivots.h"
#if WF_HALO_ITEMS
#include "kernels/cpu/rolling/doubling.h"
#endif

static void wf_mark_segments(const void *s, const wf_parts *all, int64_t first, int64_t end, int64_t segments) {
#if WF_IN_RAGGED
    for (int64_t r = first; r < end; r++) {
        const wf_segment own = wf_mark_segment(s, &all->lines, r, segments, all->height);
        for (int64_t tile = own.begin / WF_TILE_ROWS + 1; tile * WF_TILE_ROWS < own.begin + own.length; tile++)
            __atomic_store_n(all->lines.heads + tile, own.begin + 1, __ATOMIC_RELAXED); /* segments may overlap */
    }
#endif
}

static void wf_total_parts(const void *s, const wf_parts *all, int64_t first, int64_t end) {
    wf_item items[WF_PART_ITEMS] WF_ALIGNED(128), room[WF_PART_ITEMS] WF_ALIGNED(128);
    wf_copies copies;
    const int rows = (int)all->lines.tile_step;
    for (int64_t number = first; number < end; number++) {
        const wf_part part = wf_part_at(all, number, &copies);
        if (!wf_is_held(s, all, 0, part.tile, part.column))
            continue;
        wf_load_rows(s, &part, part.tile * rows, rows, items);
        memcpy(wf_node_at(all, 0, part.tile, part.column), wf_fold_rows(s, items, rows, part.width, room),
               part.width * sizeof(wf_item));
    }
}

/* Nodes are cut into strips as tiles are. */
static void wf_join_totals(const void *s, const wf_parts *all, int64_t first, int64_t end, int level) {
    for (int64_t number = first; number < end; number++) {
        const wf_part node = wf_part_at(all, number, NULL);
        if (!wf_is_held(s, all, level, node.tile, node.column))
            continue;
        const wf_item *left = wf_node_at(all, level - 1, 2 * node.tile, node.column);
        wf_join_each(s, left, left + all->lines.width, node.width, wf_node_at(all, level, node.tile, node.column));
    }
}

WF_INLINE void wf_roll_stretch(wf_state_pointer s, const wf_part *part, wf_stretch stretch) {
#if WF_HALO_ITEMS
    if (part->all->lines.reach * part->all->strip_width <= WF_HALO_ITEMS) {
        wf_roll_by_doubling(s, part, stretch);
        return;
    }
#endif
    wf_roll_by_pivots(s, part, stretch);
}

static void wf_roll_parts(const void *s, const wf_parts *all, int64_t first, int64_t end) {
    wf_copies copies;
    const wf_lines *lines = &all->lines;
    for (int64_t number = first; number < end; number++) {
        const wf_part part = wf_part_at(all, number, &copies);
        const int64_t row = part.tile * lines->tile_step, limit = wf_least(row + lines->tile_step, all->height);
        for (wf_stretch stretch = wf_stretch_from(lines, row, wf_head_of_tile(lines, part.tile), limit);
             stretch.first < limit; stretch = wf_stretch_from(lines, stretch.end, stretch.end, limit))
            wf_roll_stretch(s, &part, stretch);
    }
}

WF_ENTRY const wf_rolling_calls wf_rolling_kernel = {wf_mark_segments, wf_total_parts, wf_join_totals, wf_roll_parts};
