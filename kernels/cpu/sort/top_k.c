/* Finds the entries that may be among the first k. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"
#include "kernels/cpu/sort/partition.h"
#include "kernels/cpu/sort/radix_sort.h"

/* The image at `rank` in a sample of the input. */
static wf_wide_image wf_estimate(const void *s, int64_t count, int samples, int rank, wf_buffer kept,
                                 wf_buffer temporary) {
    for (int j = 0; j < samples; j++)
        wf_put(kept, j, (wf_entry){wf_sampled_key(s, (wf_buffer){0}, 0, count / samples, j)});
    wf_radix_sort(kept, temporary, kept, samples, ~(wf_image)0);
    return wf_image_of(wf_keys(kept)[rank]);
}

WF_INLINE bool wf_any_within(const wf_item *keys, int n, wf_image limit) {
    wf_image any = 0;
    for (int j = 0; j < n; j++)
        any |= wf_image_of(keys[j]) <= limit;
    return any;
}

/* Keeps entries with images up to `limit`, equal ones in order, and gives their number. Whenever the `room` may run
 * out, all but the first k are dropped and the limit falls. So it must hold the range, or else k and a block. */
static int64_t wf_filter(const void *s, wf_buffer from, int64_t begin, int64_t end, const wf_wide_image *first_limit,
                         int64_t k, wf_buffer kept, wf_buffer temporary, int64_t room) {
    wf_image limit = (wf_image)*first_limit;
    wf_item loaded[WF_BLOCK];
    int64_t held = 0;
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        if (held + n > room) {
            wf_radix_sort(kept, temporary, kept, held, ~(wf_image)0);
            held = k;
            limit = wf_image_of(wf_keys(kept)[k - 1]);
            if (!limit--) /* a later equal key loses */
                break;
        }
        const wf_item *keys = wf_view_keys(s, from, i, n, loaded);
        for (int first = 0; first < n; first += 64) {
            const int last = (int)wf_least(first + 64, n);
            if (!wf_any_within(keys + first, last - first, limit))
                continue;
            for (int j = first; j < last; j++) {
                wf_put(kept, held, (wf_entry){keys[j], (wf_index)(i + j)});
                held += wf_image_of(keys[j]) <= limit;
            }
        }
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

WF_ENTRY const wf_order_kernel wf_kernel = {WF_RADIX_CALLS, .estimate = wf_estimate, .filter = wf_filter,
                                            .pad = wf_pad};
