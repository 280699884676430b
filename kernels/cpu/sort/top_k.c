/* Finds the entries that may be among the first k. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/buckets.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/entry_sort.h"
#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/samples.h"

enum {
    WF_ITEMS_A_SAMPLE = 64,
    WF_LEAST_SAMPLES = 64, /* fewer would give a limit that keeps most keys */
    WF_MOST_SAMPLES = 4096,
    WF_MARKED = 32 /* keys in one mask */
};

/* A limit that a little over k keys should meet: the image in a sample that lies four deviations past their share. */
WF_OUTLINE void wf_estimate(const void *s, int64_t count, int64_t k, wf_buffer kept, wf_buffer temporary, int64_t room,
                            wf_wide_image *limit) {
    const int64_t wanted = -wf_least(-count / WF_ITEMS_A_SAMPLE, count < 8L * WF_LEAST_SAMPLES ? 0 : -WF_LEAST_SAMPLES);
    const int samples = (int)wf_least(wf_least(wanted, room), WF_MOST_SAMPLES);
    const double expected = (double)k / (double)count * samples;
    const int rank = (int)(expected + 4 * sqrt(expected)) + 3;
    *limit = ~(wf_wide_image)0;
    if (rank >= samples)
        return;
    for (int j = 0; j < samples; j++)
        wf_put(kept, j, (wf_entry){wf_sampled_key(s, (wf_buffer){0}, 0, count / samples, j)});
    wf_sort_entries(kept, temporary, kept, samples, ~(wf_image)0);
    *limit = wf_image_of(wf_keys(kept)[rank]);
}

WF_INLINE bool wf_any_within(const wf_item *keys, wf_image limit) {
    wf_image any = 0;
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_BLOCK; j++)
        any |= wf_image_of(keys[j]) <= limit;
    return any;
}

#define WF_FOUR_MARKS(j) 1U << (j), 2U << (j), 4U << (j), 8U << (j)
WF_INLINE uint64_t wf_marks_within(const wf_image *images, wf_image limit) {
    static const wf_image mark[WF_MARKED] = {WF_FOUR_MARKS(0),  WF_FOUR_MARKS(4),  WF_FOUR_MARKS(8),
                                             WF_FOUR_MARKS(12), WF_FOUR_MARKS(16), WF_FOUR_MARKS(20),
                                             WF_FOUR_MARKS(24), WF_FOUR_MARKS(28)};
    wf_image marks = 0;
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_MARKED; j++)
        marks |= mark[j] & -(wf_image)(images[j] <= limit);
    return (uint64_t)marks;
}

/* Appends those of a block of keys, from position `i`, that are within the limit. Gives their number. */
WF_INLINE int64_t wf_keep_within(const wf_item *keys, int64_t i, int n, wf_image limit, wf_buffer kept) {
    wf_image images[WF_BLOCK];
    int64_t held = 0;
    wf_find_images(keys, n, ~(wf_image)0, images);
    for (int first = 0; first < n; first += 2 * WF_MARKED) {
        uint64_t marks = wf_marks_within(images + first, limit) | wf_marks_within(images + first + WF_MARKED, limit)
                                                                      << WF_MARKED;
        for (marks &= ~0UL >> (64 - wf_least(n - first, 64)); marks; marks &= marks - 1) {
            const int j = first + __builtin_ctzl(marks);
            wf_put(kept, held++, (wf_entry){keys[j], (wf_index)(i + j)});
        }
    }
    return held;
}

/* Keeps entries with images up to `limit`, equal ones in order, and gives their number. Whenever the `room` may run
 * out, all but the first k are dropped and the limit falls. So it must hold the range, or else k and a block. */
WF_OUTLINE int64_t wf_filter(const void *s, wf_buffer from, int64_t begin, int64_t end,
                             const wf_wide_image *first_limit, int64_t k, wf_buffer kept, wf_buffer temporary,
                             int64_t room) {
    wf_image limit = (wf_image)*first_limit;
    wf_item loaded[WF_BLOCK];
    int64_t held = 0, found = 1;
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        const bool prunes = held + n > room;
        if (prunes) {
            wf_sort_entries(kept, temporary, kept, held, ~(wf_image)0);
            held = k;
            limit = wf_image_of(wf_keys(kept)[k - 1]);
        }
        /* Once k keys meet a limit, a later one that only equals it loses. */
        if ((prunes || (held >= k && limit == (wf_image)*first_limit)) && !limit--)
            break;
        const wf_item *keys = wf_view_keys(s, from, i, n, loaded);
        if (found || n < WF_BLOCK || wf_any_within(keys, limit))
            held += found = wf_keep_within(keys, i, n, limit, wf_after(kept, held));
    }
    return held;
}

static void wf_pad(const void *s, int64_t begin, int64_t end) {
    wf_value nothing;
    memset(&nothing, 0, sizeof nothing);
    nothing.field_0 = -1;
    for (int64_t i = begin; i < end; i++)
        wf_store_value(s, i, nothing);
}

WF_ENTRY const wf_order_kernel wf_kernel = {WF_IMAGE_CALLS, .estimate = wf_estimate, .filter = wf_filter,
                                            .pad = wf_pad};
