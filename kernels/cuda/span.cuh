/* Folding a span of items in a team of lanes, a power of two. In a round each takes WF_GRAIN packs, interleaved with
 * the others'. Packs count from the start of the span, so the grouping depends on its length alone; only an exact
 * operator's lie at multiples of WF_PACK, where they can always be loaded wide. */
enum { WF_LANE_ITEMS = WF_GRAIN * WF_PACK };

WF_INLINE int wf_skipped_before(const wf_segment &span) {
    return WF_EXACT ? (int)span.begin & (WF_PACK - 1) : 0;
}

/* For a warp. The first `holders` members of each team have an item, and the first gets their fold. */
WF_INLINE wf_item wf_fold_team(const wf_state *s, wf_item x, int holders, int team) {
    const int lane = wf_lane(), after = holders - (lane & (team - 1));
    WF_NO_UNROLL
    for (int distance = 1; distance < team; distance *= 2) {
        const wf_item right = wf_shuffle(x, lane + distance);
        if (distance < after)
            x = wf_combine(s, x, right);
    }
    return x;
}

/* Of item_at(j), for the j of a pack from `from` and below `to`. */
template <class ITEM_AT> WF_INLINE wf_item wf_fold_pack(const wf_state *s, int from, int to, ITEM_AT item_at) {
    wf_item total = {};
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++) {
        if (j >= from && j < to) {
            const wf_item x = item_at(j);
            total = j == from ? x : wf_combine(s, total, x);
        }
    }
    return total;
}

/* This lane's packs begin at `first`, and are `step` apart. It has `items` from there on, less the first `skipped`. */
WF_INLINE void wf_fold_packs(const wf_state *s, int64_t first, int step, int skipped, int items, bool wide,
                             wf_item totals[WF_GRAIN]) {
    if (WF_USES_PACKS && wide) {
        wf_in_pack packs[WF_GRAIN];
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (g * step < items)
                wf_fetch(s, first + g * step, &packs[g]);
        }
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++)
            totals[g] = wf_fold_pack(s, g ? 0 : skipped, items - g * step,
                                     [&](int j) { return wf_load_packed(s, first + g * step + j, &packs[g], j); });
        return;
    }
    enum { AT_ONCE = WF_GRAIN * WF_PACK * WF_ITEM_BYTES <= 64 ? WF_GRAIN : 1 };
    WF_UNROLL
    for (int lead = 0; lead < WF_GRAIN; lead += AT_ONCE) {
        wf_item loaded[AT_ONCE][WF_PACK];
        WF_UNROLL
        for (int g = lead; g < lead + AT_ONCE; g++) {
            WF_UNROLL
            for (int j = 0; j < WF_PACK; j++) {
                if ((g || j >= skipped) && g * step + j < items)
                    loaded[g - lead][j] = wf_load(s, first + g * step + j);
            }
        }
        WF_UNROLL
        for (int g = lead; g < lead + AT_ONCE; g++)
            totals[g] = wf_fold_pack(s, g ? 0 : skipped, items - g * step, [&](int j) { return loaded[g - lead][j]; });
    }
}

/* For a warp: gives the first lane of each team the fold of its span, if that has items. Only a team of 32 may take
 * more than one round. */
template <bool ONE_ROUND>
WF_INLINE wf_item wf_fold_span(const wf_state *s, const wf_segment &span, int64_t count, int team) {
    const int skipped = wf_skipped_before(span), step = team * WF_PACK, own = (wf_lane() & (team - 1)) * WF_PACK;
    const int64_t start = span.begin - skipped, end = span.length ? span.begin + span.length : start;
    const bool aligned = wf_in_is_wide(s) && start % WF_PACK == 0;
    wf_item total = {};
    int64_t first = start;
    WF_NO_UNROLL
    do {
        const int items = wf_within(end - first, WF_GRAIN * step), packs = (items + WF_PACK - 1) / WF_PACK;
        wf_item totals[WF_GRAIN];
        wf_fold_packs(s, first + own, step, first == start && !own ? skipped : 0, items - own,
                      aligned && first + packs * WF_PACK <= count, totals);
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (!WF_COMMUTATIVE)
                totals[g] = wf_fold_team(s, totals[g], wf_within(packs - g * team, team), team);
            if (g && own + g * step < items)
                totals[0] = wf_combine(s, totals[0], totals[g]);
        }
        if (own < items)
            total = first == start ? totals[0] : wf_combine(s, total, totals[0]);
        first += WF_GRAIN * step;
    } while (!ONE_ROUND && first < end);
    if (WF_COMMUTATIVE)
        total = wf_fold_team(s, total, (wf_within(end - start, step) + WF_PACK - 1) / WF_PACK, team);
    return total;
}
