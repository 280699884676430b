/* The first k entries of those that a warp is offered, in shared memory. Once the room runs out it finds a bar that at
 * least k of them reach, drops the others, and from then on turns away all that come after the bar. Of n entries in
 * random order it so takes in about k log(n / k). Every function is for the warp. */
#pragma once
#include "kernels/common/segments.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/segments/pieces_launch.h"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/entries.cuh"

struct wf_shortlist {
    wf_entry *entries;
    int k, capacity, count;
    bool has_bar;
    wf_entry bar;
};

WF_INLINE wf_shortlist wf_open_shortlist(const wf_pieces_launch &launch) {
    wf_sync_warp(); /* the previous one has been read */
    return {(wf_entry *)wf_shared_memory() + wf_warp() * launch.capacity, launch.k, launch.capacity};
}

/* A bitonic network in which every exchange goes the same way, so that entries past the count need not exist. */
WF_INLINE void wf_sort_shortlist(wf_entry *entries, int count) {
    WF_NO_UNROLL
    for (int half = 1; half < count; half *= 2) {
        WF_NO_UNROLL
        for (int distance = half; distance; distance /= 2) {
            const int flip = distance == half ? 2 * half - 1 : distance;
            wf_sync_warp();
            WF_NO_UNROLL
            for (int pair = wf_lane(), low; (low = pair + (pair & -distance)) < count; pair += 32) {
                const int high = low ^ flip;
                if (high >= count)
                    continue;
                const wf_entry a = entries[low], b = entries[high];
                if (wf_precedes({}, b, a)) {
                    entries[low] = b;
                    entries[high] = a;
                }
            }
        }
    }
    wf_sync_warp();
}

WF_INLINE void wf_append_entry(wf_shortlist *list, uint32_t appending, const wf_entry &entry) {
    if (appending >> wf_lane() & 1)
        list->entries[list->count + wf_popcount(appending & ((1U << wf_lane()) - 1))] = entry;
    list->count += wf_popcount(appending);
}

WF_INLINE int wf_count_through(const wf_shortlist &list, const wf_entry &bar) {
    uint32_t count = 0;
    WF_UNROLL_BY(2)
    for (int at = wf_lane(); at < list.count; at += 32)
        count += !wf_precedes({}, bar, list.entries[at]);
    return (int)wf_warp_sum(count);
}

/* Lowers the bar to the first of 32 samples that leaves k entries, if there is one. This is far cheaper
 * than a sort. Pivots are taken all round the warp, in case the samples are in order. */
WF_INLINE void wf_thin(wf_shortlist *list) {
    enum { PIVOT_STEP = 19 };
    const auto sample_of = [&](int lane) { return list->entries[(lane + 1) * (list->count - 1) / 32]; };
    wf_sync_warp();
    const wf_entry own = sample_of(wf_lane());
    bool lowered = false;
    WF_NO_UNROLL
    for (uint32_t open = ~0U, from = 0; open; from = (from + PIVOT_STEP) % 32) {
        const wf_entry pivot = sample_of(wf_trailing_zeros32(open >> from ? open >> from << from : open));
        const bool leaves_enough = wf_count_through(*list, pivot) >= list->k;
        open &= wf_ballot(leaves_enough ? wf_precedes({}, own, pivot) : wf_precedes({}, pivot, own));
        list->bar = leaves_enough ? pivot : list->bar;
        lowered |= leaves_enough;
    }
    const int count = list->count;
    list->count = lowered ? 0 : count;
    list->has_bar |= lowered;
    WF_NO_UNROLL
    for (int at = wf_lane(); lowered && at - wf_lane() < count; at += 32) {
        const wf_entry entry = list->entries[at < count ? at : count - 1];
        wf_sync_warp();
        wf_append_entry(list, wf_ballot(at < count && !wf_precedes({}, list->bar, entry)), entry);
    }
}

/* Drops entries. If no more than `most` may stay, and sampling leaves more, it sorts them and keeps k. */
WF_INLINE void wf_prune(wf_shortlist *list, int most) {
    if (list->count > list->k + 16)
        wf_thin(list);
    if (list->count <= most)
        return;
    wf_sort_shortlist(list->entries, list->count);
    if (list->count >= list->k) {
        list->count = list->k;
        list->bar = list->entries[list->k - 1];
        list->has_bar = true;
    }
}

/* Leaves the first k entries, in order. */
WF_INLINE void wf_close_shortlist(wf_shortlist *list) {
    wf_prune(list, 0);
}

/* Whether any lane's entry was taken in. */
WF_INLINE bool wf_offer(wf_shortlist *list, bool has_entry, const wf_entry &entry) {
    const uint32_t passing = wf_ballot(has_entry && (!list->has_bar || wf_precedes({}, entry, list->bar)));
    wf_append_entry(list, passing, entry);
    if (list->count > list->capacity - 32)
        wf_prune(list, (list->k + list->capacity - 32) / 2);
    return passing;
}

/* Items are tested a batch at a time, and the few that pass are read again. A tie with the bar comes later in the
 * input, and so fails. */
WF_INLINE void wf_offer_items(const wf_state *s, wf_shortlist *list, const wf_segment &span) {
    enum { BATCH = 64 / sizeof(wf_image) };
    WF_NO_UNROLL
    for (int64_t done = 0; done < span.length; done += 32 * BATCH) {
        const int64_t first = span.begin + done + wf_lane();
        const int own = (wf_within(span.length - done - wf_lane(), 32 * BATCH) + 31) / 32;
        uint32_t hopeful = (1U << own) - 1;
        if (own == BATCH) { /* without a bar, this still fetches them together */
            wf_image images[BATCH];
            WF_UNROLL
            for (int b = 0; b < BATCH; b++)
                images[b] = wf_image_of(wf_load(s, first + 32 * b));
            WF_UNROLL
            for (int b = 0; b < BATCH; b++)
                hopeful ^= (uint32_t)(list->has_bar & (images[b] >= list->bar.key)) << b;
        }
        WF_NO_UNROLL
        for (; wf_ballot(hopeful); hopeful &= hopeful - 1)
            wf_offer(list, hopeful,
                     hopeful ? wf_get_entry({s}, {}, first + 32 * wf_trailing_zeros32(hopeful)) : wf_entry());
    }
}
