/* One thread's share of splitting many entries into buckets, in order. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/stream.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/samples.h"

enum { WF_IMAGE_ROW = 16, WF_GROUP = 4, WF_NEAR_BYTES = 384 << 10 };

/* Of at most a block of keys. The last is repeated to the end of a row, and the count with those is given: loops over
 * whole rows have no remainder, and compile in a third of the time. */
WF_OUTLINE int wf_find_images(const wf_item *keys, int n, wf_image mask, wf_image *restrict images) {
    const int padded = (n + WF_IMAGE_ROW - 1) & -WF_IMAGE_ROW;
    const wf_image last = wf_image_of(keys[n - 1]) & mask;
    WF_VECTOR_LOOP
    for (int64_t j = 0; j < WF_IMAGE_ROW; j++)
        images[padded - WF_IMAGE_ROW + j] = last;
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++)
        images[j] = wf_image_of(keys[j]) & mask;
    return padded;
}

/* For paths that are seldom taken, which would otherwise compile a copy of the image each. */
WF_OUTLINE wf_image wf_image_at(const wf_item *key, wf_image mask) {
    return wf_image_of(*key) & mask;
}

static void wf_sample(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_wide_image *mask,
                      wf_wide_image *images) {
    for (int j = 0; j < WF_SAMPLES; j++)
        images[j] = wf_image_of(wf_sampled_key(s, from, begin, (end - begin) / WF_SAMPLES, j)) & *mask;
}

WF_OUTLINE void wf_take_survey(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_wide_image *range,
                               wf_survey *survey) {
    wf_image least = ~(wf_image)0, greatest = 0, images[WF_IMAGE_ROW + WF_BLOCK], *block = images + WF_IMAGE_ROW;
    wf_item room[WF_BLOCK];
    int64_t falls = 0;
    block[-1] = 0;
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        const int padded = wf_find_images(wf_view_keys(s, from, i, n, room), n, (wf_image)*range, block);
        wf_image fallen = 0;
        WF_VECTOR_LOOP
        for (int64_t j = 0; j < (padded & -WF_IMAGE_ROW); j++) {
            least = block[j] < least ? block[j] : least;
            greatest = block[j] > greatest ? block[j] : greatest;
            fallen += block[j] < block[j - 1];
        }
        falls += (int64_t)fallen;
        block[-1] = block[n - 1];
    }
    *survey = (wf_survey){least, greatest, !falls, falls == end - begin - 1};
}

WF_OUTLINE uint32_t wf_search_bucket(const wf_few_values *few, uint64_t image) {
    const int rank = wf_values_below(few, image);
    return 2 * rank + (rank < few->count && few->images[rank] == image);
}

WF_INLINE void wf_find_values(const wf_item *keys, int n, wf_image mask, const wf_few_values *few,
                              uint32_t *restrict found) {
    wf_image images[WF_BLOCK];
    wf_find_images(keys, n, mask, images);
    const uint64_t multiplier = few->multiplier;
#pragma GCC unroll 2
    for (int j = 0; j < n; j++) {
        const uint64_t image = (uint64_t)images[j];
        const uint32_t rank = few->rank_at[wf_slot_of(image, multiplier)];
        found[j] = __builtin_expect(few->images[rank] == image, 1) ? 2 * rank + 1 : wf_search_bucket(few, image);
    }
}

WF_OUTLINE void wf_find_buckets(const wf_item *keys, int n, const wf_buckets *buckets, uint32_t *restrict found) {
    const wf_image mask = (wf_image)buckets->mask, least = (wf_image)buckets->least;
    if (WF_IMAGE_BITS <= 64 && buckets->few) {
        wf_find_values(keys, n, mask, buckets->few, found);
        return;
    }
    const uint16_t *bucket_of = WF_REAL_KEYS ? buckets->bucket_of : NULL;
    const wf_image last = bucket_of ? buckets->last_range : buckets->last;
    const int shift = buckets->shift;
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++) {
        const wf_image image = wf_image_of(keys[j]) & mask, bucket = ((image > least ? image : least) - least) >> shift;
        found[j] = (uint32_t)(bucket < last ? bucket : last);
    }
    if (!bucket_of)
        return;
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++)
        found[j] = bucket_of[found[j]];
}

/* Of under 2^32 entries. Wider counts would crowd the first cache. */
WF_OUTLINE void wf_count_buckets(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_buckets *buckets,
                                 uint32_t *counts) {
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

static void wf_count(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_buckets *buckets,
                     int64_t *counts) {
    uint32_t some[WF_MAX_BUCKETS];
    memset(counts, 0, (buckets->last + 1) * sizeof *counts);
    for (; begin < end; begin += INT32_MAX) {
        wf_count_buckets(s, from, begin, wf_least(begin + INT32_MAX, end), buckets, some);
        WF_VECTOR_LOOP
        for (int bucket = 0; bucket <= buckets->last; bucket++)
            counts[bucket] += some[bucket];
    }
}

/* Takes the places of a group before it stores any. Where buckets repeat, the processor learns to hold each counter's
 * load until it knows the addresses of all stores before it. */
WF_INLINE void wf_place_group(wf_buffer from, const uint32_t *found, int n, uint32_t *next, wf_buffer to, bool far) {
    uint32_t places[WF_GROUP];
    for (int j = 0; j < n; j++)
        places[j] = next[found[j]]++;
    for (int j = 0; j < n; j++)
        wf_put(to, places[j], wf_get(from, j));
    for (int j = 0; far && j < n; j++) {
        __builtin_prefetch(wf_after(to, places[j]).keys + WF_LINE_BYTES, 1);
        if (WF_CARRIES)
            __builtin_prefetch(wf_after(to, places[j]).carried + WF_LINE_BYTES, 1);
    }
}

/* Whether two buffers of `n` entries outgrow the second cache. */
WF_INLINE bool wf_are_far(int64_t n) {
    return n * (WF_KEY_BYTES + WF_CARRIED_BYTES) > WF_NEAR_BYTES;
}

/* Each of a block of entries goes to the `next` place of its bucket. */
WF_OUTLINE void wf_place_block(wf_buffer from, const uint32_t *found, int n, uint32_t *next, wf_buffer to, bool far) {
    int j = 0;
    for (; j + WF_GROUP <= n; j += WF_GROUP)
        wf_place_group(wf_after(from, j), found + j, WF_GROUP, next, to, far);
    WF_VECTOR_LOOP
    for (; j < n; j++)
        wf_place_group(wf_after(from, j), found + j, 1, next, to, false);
}

WF_OUTLINE void wf_scatter_directly(const void *s, wf_buffer from, int64_t begin, int64_t end,
                                    const wf_buckets *buckets, uint32_t *next, wf_buffer to, bool far) {
    wf_block room;
    uint32_t found[WF_BLOCK];
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        const wf_buffer block = wf_view(s, from, i, n, &room);
        wf_find_buckets(wf_keys(block), n, buckets, found);
        wf_place_block(block, found, n, next, to, far);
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

/* An element of `bytes`, for the place `at`. */
WF_INLINE void wf_collect(const wf_outlet *outlet, size_t bytes, const void *element, int64_t bucket, int64_t at,
                          const int64_t *first) {
    const int64_t place = wf_place_in_slot(outlet, at);
    memcpy(outlet->slots + (bucket * outlet->batch + place) * bytes, element, bytes);
    if (__builtin_expect(place == outlet->batch - 1, 0))
        wf_flush(outlet, bucket, first[bucket], at + 1);
}

/* An entry goes to the `next` place of its bucket, through `slots` if the buckets have a batch. They must, for
 * 2^32 entries or more. */
static void wf_scatter(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_buckets *buckets,
                       int64_t *next, wf_buffer to, wf_buffer slots) {
    const int64_t batch = buckets->batch;
    if (!batch) {
        uint32_t places[WF_MAX_BUCKETS];
        WF_VECTOR_LOOP
        for (int bucket = 0; bucket <= buckets->last; bucket++)
            places[bucket] = (uint32_t)next[bucket];
        wf_scatter_directly(s, from, begin, end, buckets, places, to, wf_are_far(end - begin));
        return;
    }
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
        WF_VECTOR_LOOP
        for (int64_t j = 0; j < n; j++) {
            const int64_t bucket = found[j], at = next[bucket]++;
            wf_collect(&keys, WF_KEY_BYTES, wf_keys(block) + j, bucket, at, first);
            if (WF_CARRIES)
                wf_collect(&carried, WF_CARRIED_BYTES, wf_carrieds(block) + j, bucket, at, first);
        }
    }
    for (int bucket = 0; bucket <= buckets->last; bucket++) {
        wf_flush(&keys, bucket, first[bucket], next[bucket]);
        if (WF_CARRIES)
            wf_flush(&carried, bucket, first[bucket], next[bucket]);
    }
    wf_stream_fence();
}
