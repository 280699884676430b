/* One thread's share of splitting many entries into buckets, in order. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/stream.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/radix_sort.h"

/* One key from each stretch of `step`, at uneven places so that no period in the keys hides from it. */
WF_OUTLINE wf_item wf_sampled_key(const void *s, wf_buffer from, int64_t begin, int64_t step, int j) {
    const uint64_t mixed = (j + 1) * 0x9E3779B97F4A7C15U, scrambled = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U;
    const int64_t i = begin + j * step + (int64_t)((wf_u128)scrambled * (uint64_t)step >> 64);
    return from.keys ? wf_keys(from)[i] : wf_load(s, i);
}

static void wf_sample(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_wide_image *mask,
                      wf_wide_image *images) {
    for (int j = 0; j < WF_SAMPLES; j++)
        images[j] = wf_image_of(wf_sampled_key(s, from, begin, (end - begin) / WF_SAMPLES, j)) & *mask;
}

static void wf_take_survey(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_wide_image *range,
                           wf_survey *survey) {
    const wf_image mask = (wf_image)*range;
    wf_image least = mask, greatest = 0, fallen = 0, images[WF_BLOCK + 1];
    wf_item room[WF_BLOCK];
    images[0] = 0;
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        const wf_item *keys = wf_view_keys(s, from, i, n, room);
        WF_VECTOR_LOOP
        for (int j = 0; j < n; j++)
            images[j + 1] = wf_image_of(keys[j]) & mask;
        WF_VECTOR_LOOP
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
    WF_VECTOR_LOOP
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

/* One column on its way to memory. Each bucket collects `batch` elements in a slot, laid out as they will lie, which
 * then leave in whole cache lines that need not be read first. */
typedef struct wf_outlet {
    char *to, *slots;
    int64_t bytes, batch; /* an element's size; a power of two */
    int64_t phase;        /* the place in a slot of element 0 */
} wf_outlet;

WF_INLINE wf_outlet wf_outlet_to(char *to, char *slots, int64_t bytes, int64_t batch) {
    int64_t phase = 0;
    while (phase < batch && ((uintptr_t)to - phase * bytes) % WF_LINE_BYTES)
        phase++;
    return (wf_outlet){to, slots, bytes, batch, phase};
}

WF_INLINE int64_t wf_place_in_slot(const wf_outlet *outlet, int64_t at) {
    return (at + outlet->phase) & (outlet->batch - 1);
}

/* Sends the slot that holds the element before `end`, but nothing before `first`. */
WF_OUTLINE void wf_flush(const wf_outlet *outlet, int64_t bucket, int64_t first, int64_t end) {
    const int64_t filled = wf_place_in_slot(outlet, end - 1) + 1, n = wf_least(filled, end - first);
    char *to = outlet->to + (end - n) * outlet->bytes;
    const char *from = outlet->slots + (bucket * outlet->batch + filled - n) * outlet->bytes;
    const size_t bytes = n * outlet->bytes;
    if (((uintptr_t)to | (uintptr_t)from | bytes) % WF_LINE_BYTES)
        memcpy(to, from, bytes);
    else
        wf_stream_bytes(to, from, bytes);
}

WF_INLINE void wf_collect(const wf_outlet *outlet, size_t bytes, int64_t bucket, const int64_t *first, int64_t at,
                          const void *element) {
    const int64_t place = wf_place_in_slot(outlet, at);
    memcpy(outlet->slots + (bucket * outlet->batch + place) * bytes, element, bytes);
    if (__builtin_expect(place == outlet->batch - 1, 0))
        wf_flush(outlet, bucket, first[bucket], at + 1);
}

/* As wf_place_group, into the slots. */
WF_INLINE void wf_collect_group(wf_buffer from, const uint32_t *found, int n, int64_t *next, const int64_t *first,
                                const wf_outlet *keys, const wf_outlet *carried) {
    int64_t places[WF_GROUP];
    for (int j = 0; j < n; j++)
        places[j] = next[found[j]]++;
#pragma GCC unroll 4
    for (int j = 0; j < n; j++) {
        wf_collect(keys, WF_KEY_BYTES, found[j], first, places[j], wf_keys(from) + j);
        if (WF_CARRIES)
            wf_collect(carried, WF_CARRIED_BYTES, found[j], first, places[j], wf_carrieds(from) + j);
    }
}

/* An entry goes to the `next` place of its bucket, through `slots` if the buckets have a batch. */
static void wf_scatter(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_buckets *buckets,
                       int64_t *next, wf_buffer to, wf_buffer slots) {
    const int64_t batch = buckets->batch;
    const wf_outlet keys = wf_outlet_to(to.keys, slots.keys, WF_KEY_BYTES, batch);
    const wf_outlet carried = wf_outlet_to(to.carried, slots.carried, WF_CARRIED_BYTES, batch);
    wf_block room;
    uint32_t found[WF_BLOCK];
    int64_t first[WF_MAX_BUCKETS];
    memcpy(first, next, (buckets->last + 1) * sizeof *next);
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        const wf_buffer block = wf_view(s, from, i, n, &room);
        wf_find_buckets(wf_keys(block), n, buckets, found);
        for (int j = 0; !batch && j < n; j++)
            wf_put(to, next[found[j]]++, wf_get(block, j));
        int j = batch ? 0 : n;
        for (; j + WF_GROUP <= n; j += WF_GROUP)
            wf_collect_group(wf_after(block, j), found + j, WF_GROUP, next, first, &keys, &carried);
        for (; j < n; j++)
            wf_collect_group(wf_after(block, j), found + j, 1, next, first, &keys, &carried);
    }
    for (int bucket = 0; batch && bucket <= buckets->last; bucket++) {
        wf_flush(&keys, bucket, first[bucket], next[bucket]);
        if (WF_CARRIES)
            wf_flush(&carried, bucket, first[bucket], next[bucket]);
    }
    wf_stream_fence();
}

static void wf_sort_bucket(wf_buffer from, wf_buffer temporary, wf_buffer to, int64_t n, const wf_wide_image *mask) {
    wf_radix_sort(from, temporary, to, n, (wf_image)*mask);
}

#define WF_RADIX_CALLS                                                                           \
    WF_ENTRY_CALLS, .radix_sort = wf_sort_bucket, .sample = wf_sample, .survey = wf_take_survey, \
                    .count = wf_count_buckets, .scatter = wf_scatter
