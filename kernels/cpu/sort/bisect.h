/* Binary searches in lock step, so that their cache misses overlap. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/compare.h"

enum { WF_SEARCHES = WF_ITEM_BYTES <= 256 ? 32 : 1 };

/* What is compared: an item's image if it has a narrow one, so that a sought item is converted only once. */
#if WF_IMAGE_BITS && WF_IMAGE_BITS <= 64
typedef wf_image wf_compared;
#define wf_compared_of(item) wf_image_of(item)
#define wf_precedes(s, a, b) (*(a) < *(b))
#else
typedef wf_item wf_compared;
#define wf_compared_of(item) (item)
#define wf_precedes wf_less
#endif

/* Whether the bound of `sought` lies after `held`. */
WF_INLINE bool wf_passes(const wf_state *s, const wf_compared *sought, const wf_compared *held) {
    return WF_UPPER ? !wf_precedes(s, sought, held) : wf_precedes(s, held, sought);
}

/* Likewise for an item of the sequence. A wide one is compared where it lies. */
WF_INLINE bool wf_passes_at(const wf_state *s, const wf_compared *sought, int64_t at) {
#if WF_IMAGE_BITS && WF_IMAGE_BITS <= 64
    const wf_compared held = wf_image_of(wf_load_other(s, at));
    return wf_passes(s, sought, &held);
#else
    wf_item room;
    return wf_passes(s, sought, wf_other_key_at(s, at, &room));
#endif
}

/* Narrow keys are all loaded first, so that they can be compared in vectors. */
WF_INLINE void wf_probe(const wf_state *s, const wf_compared *sought, int n, int64_t step, int64_t *passed) {
#if WF_ITEM_BYTES <= 8
    wf_item held[WF_SEARCHES];
    for (int j = 0; j < n; j++)
        held[j] = wf_load_other(s, passed[j] + step - 1);
    for (int j = 0; j < n; j++) {
        const wf_compared key = wf_compared_of(held[j]);
        passed[j] += step & -(int64_t)wf_passes(s, sought + j, &key);
    }
#else
    for (int j = 0; j < n; j++)
        passed[j] += wf_choose(wf_passes_at(s, sought + j, passed[j] + step - 1), step, 0);
#endif
}

/* Each bound is among the `open` numbers from its `passed`. Probes are off centre, since at powers of two they would
 * all fall in the same cache sets. */
WF_OUTLINE void wf_bisect(wf_state_pointer s, const wf_compared *restrict sought, int n, int64_t open,
                          int64_t *restrict passed) {
    for (int64_t step; (step = open / 2 - open / 256); open -= step)
        wf_probe(s, sought, n, step, passed);
}

WF_INLINE void wf_load_sought(const wf_state *s, int64_t first, int n, wf_compared *sought) {
    for (int j = 0; j < n; j++)
        sought[j] = wf_compared_of(wf_load(s, first + j));
}

/* Whether all lie between the first and the last, as sorted ones do. */
WF_INLINE bool wf_are_between_ends(const wf_state *s, const wf_compared *sought, int n) {
    int strays = 0;
    for (int j = 0; j < n; j++)
        strays |= wf_precedes(s, sought + j, sought) | wf_precedes(s, sought + n - 1, sought + j);
    return !strays;
}

/* Stores the bounds of the sought items from `begin` to `end`, among the `length` items from `origin`. A batch in order
 * gallops on from where the one before it ended, so sorted items read the sequence once, as a merge would. */
WF_OUTLINE void wf_search_sequence(wf_state_pointer s, int64_t begin, int64_t end, int64_t origin, int64_t length) {
    wf_compared sought[WF_SEARCHES];
    int64_t passed[WF_SEARCHES];
    int64_t latest = origin, reach = WF_SEARCHES;
    for (int64_t i = begin; i < end; i += WF_SEARCHES) {
        const int n = (int)wf_least(end - i, WF_SEARCHES);
        wf_load_sought(s, i, n, sought);
        int64_t low = origin, high = origin + length;
        const bool follows =
            n > 1 && latest > origin && wf_are_between_ends(s, sought, n) && wf_passes_at(s, sought, latest - 1);
        if (follows) {
            low = latest;
            while (low + reach < high && wf_passes_at(s, sought + n - 1, low + reach))
                reach *= 2;
            high = wf_least(low + reach, high);
        }
        for (int j = 0; j < n; j++)
            passed[j] = low;
        wf_bisect(s, sought, n, high - low + 1, passed);
        for (int j = 0; j < n; j++)
            wf_store_value(s, i + j, passed[j] - origin);
        latest = passed[n - 1];
        reach = follows ? 2 * (latest - low) + 1 : reach;
    }
}
