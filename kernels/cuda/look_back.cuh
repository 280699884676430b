/* Finds what precedes a tile: decoupled look-back (Merrill and Garland, 2016) in two levels.
 *
 * Tiles post their totals. The last tile of each group of 32 posts the group's total, and then the prefix that ends
 * with the group. A tile scans the earlier totals of its own group, and folds the later groups' totals, left to right,
 * onto the nearest prefix. Every prefix is thus the same left fold wherever a search stops, so timing cannot change the
 * bits; and one warp sees 1,024 tiles back in a single poll. */
struct wf_maybe {
    wf_item item;
    bool present;
};

WF_INLINE void wf_append(const wf_state *s, wf_maybe *left, const wf_item &right) {
    left->item = left->present ? wf_combine(s, left->item, right) : right;
    left->present = true;
}

/* What precedes the launch's first tile. */
WF_INLINE wf_maybe wf_origin(const wf_state *s, const wf_scan_launch &launch) {
    wf_maybe origin = {{}, launch.carry_in || WF_HAS_INIT};
    if (launch.carry_in)
        origin.item = *(const wf_item *)launch.carry_in;
    else if (WF_HAS_INIT)
        origin.item = wf_init(s);
    return origin;
}

/* Lane l watches group `group - 1 - l`. The origin stands in as the prefix of group -1. */
struct wf_watch {
    const uint64_t *slot;
    wf_words seen;
    wf_tag tag;
};

/* Polls until the groups up to the nearest prefix are known, and gives the lane of that prefix. */
WF_INLINE int wf_await_groups(wf_watch *watch) {
    for (uint32_t polls = 0;; polls++) {
        const int nearest = wf_trailing_zeros32(wf_ballot(watch->tag == WF_PREFIX));
        const bool lacking = nearest == 32 || (wf_lane() < nearest && watch->tag == WF_EMPTY);
        if (!wf_ballot(lacking))
            return nearest;
        wf_pause(polls ? WF_PAUSE : 0, polls);
        if (lacking)
            watch->tag = wf_peek(watch->slot, &watch->seen);
    }
}

/* For one whole warp, each lane with the tile's `total`. `tile` counts from the start of the launch. */
WF_INLINE wf_maybe wf_look_back(const wf_state *s, const wf_scan_launch &launch, uint32_t tile, const wf_item &total) {
    const uint32_t groups = (wf_blocks() + WF_GROUP - 1) / WF_GROUP;
    char *group_slots = launch.scratch.zeroed + WF_TICKET_BYTES;
    char *tile_slots = group_slots + wf_slot_bytes(groups, WF_ITEM_BYTES);
    const int lane = wf_lane(), group = (int)(tile / WF_GROUP), rank = (int)(tile % WF_GROUP);
    const bool closes_group = rank == WF_GROUP - 1;
    if (lane == 0 && !closes_group && tile + 1 < wf_blocks())
        wf_post(wf_slot(tile_slots, tile), total, WF_TOTAL);

    wf_watch watch = {lane < group ? wf_slot(group_slots, group - 1 - lane) : NULL, {}, WF_PREFIX};
    if (lane < group)
        watch.tag = wf_peek(watch.slot, &watch.seen);
    wf_words mine = wf_words_of(total);
    if (lane < rank)
        for (uint32_t polls = 0; wf_peek(wf_slot(tile_slots, tile - rank + lane), &mine) == WF_EMPTY; polls++)
            wf_pause(WF_PAUSE, polls);
    const wf_item scanned = wf_warp_scan(s, mine.item, rank + closes_group);
    if (closes_group && lane == rank)
        wf_post(wf_slot(group_slots, group), scanned, WF_TOTAL);

    const int nearest = wf_await_groups(&watch);
    wf_maybe prefix = {{}, false};
    if (nearest == group)
        prefix = wf_origin(s, launch);
    WF_NO_UNROLL for (int from = nearest - (nearest == group); from >= 0; from--)
        wf_append(s, &prefix, wf_shuffle(watch.seen.item, from));

    /* Lane `rank - 1` now finds this tile's prefix, and the last lane of a closing tile its group's. */
    if (lane < rank + closes_group)
        wf_append(s, &prefix, scanned);
    if (closes_group && lane == rank) {
        wf_post(wf_slot(group_slots, group), prefix.item, WF_PREFIX);
        if (launch.carry_out && tile + 1 == wf_blocks())
            *(wf_item *)launch.carry_out = prefix.item;
    }
    if (rank)
        prefix = {wf_shuffle(prefix.item, rank - 1), true};
    return prefix;
}
