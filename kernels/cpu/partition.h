/* One thread's share of splitting many entries into buckets, in order. */

/* A number below `limit` that looks random. */
WF_INLINE int64_t wf_scramble(int64_t i, int64_t limit) {
    const uint64_t mixed = (uint64_t)i * 0x9E3779B97F4A7C15U;
    return (int64_t)((wf_u128)((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U) * (uint64_t)limit >> 64);
}

/* Of one key in each `step`, at uneven places so that no period in the keys hides from it. */
static void wf_take_survey(const void *s, wf_buffer from, int64_t begin, int64_t end, int64_t step, wf_wide_image range,
                           wf_survey *survey) {
    const wf_image mask = (wf_image)range;
    wf_image least = mask, greatest = 0, fallen = 0, images[WF_BLOCK + 1];
    wf_item room[WF_BLOCK];
    images[0] = 0;
    for (int64_t i = begin; i<end; i += step> 1 ? step : WF_BLOCK) {
        const int n = step > 1 ? 1 : (int)wf_least(end - i, WF_BLOCK);
        const wf_item *keys = wf_view_keys(s, from, i + wf_scramble(i, wf_least(end - i, step)), n, room);
        for (int j = 0; j < n; j++)
            images[j + 1] = wf_image_of(keys[j]) & mask;
        for (int j = 0; j < n; j++) {
            const wf_image image = images[j + 1];
            least = image < least ? image : least;
            greatest = image > greatest ? image : greatest;
            fallen |= image < images[j];
        }
        images[0] = images[n];
    }
    *survey = (wf_survey){least, greatest, !fallen};
}

WF_OUTLINE void wf_find_buckets(const wf_item *keys, int n, const wf_buckets *buckets, uint32_t *restrict found) {
    const wf_image mask = (wf_image)buckets->mask, least = (wf_image)buckets->least, last = buckets->last;
    const int shift = buckets->shift;
    for (int j = 0; j < n; j++) {
        const wf_image image = wf_image_of(keys[j]) & mask, bucket = ((image > least ? image : least) - least) >> shift;
        found[j] = (uint32_t)(bucket < last ? bucket : last);
    }
}

static void wf_count_buckets(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_buckets *buckets,
                             int64_t *counts) {
    wf_item room[WF_BLOCK];
    uint32_t found[WF_BLOCK];
    memset(counts, 0, (buckets->last + 1) * sizeof *counts);
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        wf_find_buckets(wf_view_keys(s, from, i, n, room), n, buckets, found);
#pragma GCC unroll 4
        for (int j = 0; j < n; j++)
            counts[found[j]]++;
    }
}

/* An entry goes to the `next` place of its bucket. */
static void wf_scatter(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_buckets *buckets,
                       int64_t *next, wf_buffer to) {
    wf_block room;
    uint32_t found[WF_BLOCK];
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        const wf_buffer block = wf_view(s, from, i, n, &room);
        wf_find_buckets(wf_keys(block), n, buckets, found);
        for (int j = 0; j < n; j++) {
            const int64_t at = next[found[j]]++;
            wf_put(to, at, wf_get(block, j));
            __builtin_prefetch(wf_after(to, at).keys + WF_LINE_BYTES, 1);
            if (WF_CARRIES)
                __builtin_prefetch(wf_after(to, at).carried + WF_LINE_BYTES, 1);
        }
    }
}

#define WF_RADIX_CALLS                                                                                \
    WF_ENTRY_CALLS, .radix_sort = wf_radix_sort, .survey = wf_take_survey, .count = wf_count_buckets, \
                    .scatter = wf_scatter
