/* A range is halved down to leaves of at most WF_LEAF items, so rounding errors grow with the logarithm of the count.
 * A leaf keeps WF_WAYS accumulators, written out here because a compiler may not regroup a sum of reals. With
 * WF_INTERLEAVED they take turns at the items, as the lanes of vectors; else each takes one stretch, in order. */

/* A tree of neighbours, which overwrites `items`. */
WF_OUTLINE wf_item wf_fold_pairwise(wf_state_pointer s, wf_item *items, int64_t n) {
    for (int64_t step = 1; step < n; step *= 2)
        for (int64_t k = 0; k + step < n; k += 2 * step)
            items[k] = wf_join(s, items[k], items[k + step]);
    return items[0];
}

/* `dense` is NULL or the pack at item `begin`. */
WF_INLINE wf_item wf_leaf_item(const wf_state *s, const wf_in_pack *dense, int64_t begin, int j) {
    return dense ? wf_load_packed(s, begin + j, dense, j) : wf_load(s, begin + j);
}

/* Folds `rounds` items into each of `ways`. */
WF_INLINE void wf_fold_ways(const wf_state *s, const wf_in_pack *dense, int64_t begin, int rounds, wf_item *ways) {
    const int way_step = WF_INTERLEAVED ? 1 : rounds, round_step = WF_INTERLEAVED ? WF_WAYS : 1;
    wf_item sums[WF_WAYS];
    for (int way = 0; way < WF_WAYS; way++)
        sums[way] = wf_leaf_item(s, dense, begin, way * way_step);
    for (int round = 1; round < rounds; round++)
        for (int way = 0; way < WF_WAYS; way++)
            sums[way] = wf_join(s, sums[way], wf_leaf_item(s, dense, begin, round * round_step + way * way_step));
    memcpy(ways, sums, sizeof sums);
}

WF_OUTLINE wf_item wf_fold_leaf(wf_state_pointer s, int64_t begin, int n) {
    const int rounds = n / WF_WAYS;
    int done = rounds * WF_WAYS;
    wf_item total;
    if (rounds) {
        wf_item ways[WF_WAYS];
        if (wf_in_is_dense(s)) {
            const wf_in_pack in = wf_in_at(s, begin);
            wf_fold_ways(s, &in, begin, rounds, ways);
        } else {
            wf_fold_ways(s, NULL, begin, rounds, ways);
        }
        total = wf_fold_pairwise(s, ways, WF_WAYS);
    } else {
        total = wf_load(s, begin + done++);
    }
    for (; done < n; done++)
        total = wf_join(s, total, wf_load(s, begin + done));
    return total;
}

WF_OUTLINE wf_item wf_fold(wf_state_pointer s, int64_t begin, int64_t n) {
    if (n <= WF_LEAF)
        return wf_fold_leaf(s, begin, (int)n);
    const int64_t half = ((n - 1) / WF_LEAF + 1) / 2 * WF_LEAF;
    const wf_item left = wf_fold(s, begin, half);
    return wf_join(s, left, wf_fold(s, begin + half, n - half));
}

/* The range is not empty. */
static void wf_reduce_range(wf_state_pointer s, int64_t begin, int64_t end, wf_item *total) {
    *total = wf_fold(s, begin, end - begin);
}

/* Stores the result, given the totals of `n` successive ranges. */
static void wf_reduce_finish(wf_state_pointer s, wf_item *totals, int64_t n) {
    wf_item result = n ? wf_fold_pairwise(s, totals, n) : wf_init(s);
    if (WF_HAS_INIT && n)
        result = wf_join(s, wf_init(s), result);
    wf_store(s, 0, result);
}

WF_ENTRY const struct {
    __typeof__(wf_reduce_range) *range;
    __typeof__(wf_reduce_finish) *finish;
} wf_reduce_kernel = {wf_reduce_range, wf_reduce_finish};
