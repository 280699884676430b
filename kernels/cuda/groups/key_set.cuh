/* A set of codes in global memory, behind a cache in each block.
 *
 * The hash is a bijection, so the table holds hashes, and 0 is an empty bucket. Probing stays within a ring of buckets.
 * A ring overflows if and only if too many distinct codes belong to it, so timing cannot decide whether the set gives
 * up, and no key takes more than a ring's probes. */
#pragma once
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/groups/key_hash.cuh"
#include "kernels/cuda/groups/numbering_launch.h"

enum { WF_RING = 64 };

/* The hash 0 has bucket 0, which holds this in its place: a hash of the last ring, which nobody seeks in the first. */
constexpr uint64_t wf_zero_stand_in = ~0UL;

WF_INLINE wf_hashing_progress *wf_progress(const wf_numbering_launch &launch) {
    return (wf_hashing_progress *)launch.scratch.zeroed;
}

/* The bucket of the hash's ring that is `step` past its own, which is even. */
WF_INLINE uint32_t wf_bucket_at(const wf_numbering_launch &launch, uint64_t hash, uint32_t step) {
    const uint32_t home = (uint32_t)(hash >> 32) >> (32 - launch.bucket_bits) & ~1U;
    return (home & ~(WF_RING - 1)) | ((home + step) & (WF_RING - 1));
}

/* Gives what the bucket holds afterwards. It looks first, since swaps of one word take turns. */
WF_INLINE uint64_t wf_claim(uint64_t *bucket, uint64_t hash) {
    uint64_t held = wf_peek_word(bucket);
    if (!held)
        held = wf_atomic_cas_u64(bucket, 0, hash);
    return held ? held : hash;
}

/* An entry of the cache is one word, so it needs no lock: a hash, with 1 + its step in place of the low bits, which are
 * the entry's own number. */
enum { WF_CACHE_ENTRIES = WF_CACHE_BYTES / 8 };

WF_INLINE volatile uint64_t *wf_cache_entry(uint64_t hash) {
    return (volatile uint64_t *)wf_shared_memory() + (hash & (WF_CACHE_ENTRIES - 1));
}

WF_INLINE bool wf_find_cached(uint64_t hash, uint32_t *step) {
    const uint64_t entry = *wf_cache_entry(hash);
    *step = ((uint32_t)entry & (WF_CACHE_ENTRIES - 1)) - 1;
    return (entry ^ hash) < WF_CACHE_ENTRIES && *step < WF_RING;
}

WF_INLINE void wf_keep_cached(uint64_t hash, uint32_t step) {
    *wf_cache_entry(hash) = (hash & ~(uint64_t)(WF_CACHE_ENTRIES - 1)) | (step + 1);
}

/* For a whole warp, where some lane has met an empty bucket. The first lane of a run of equal keys goes ahead of the
 * others, which then need no swap. */
WF_INLINE void wf_claim_in_turns(uint64_t *bucket, uint64_t hash, uint64_t *held) {
    const bool follows = (uint64_t)wf_shuffle_length((int64_t)hash, wf_lane() - 1) == hash && wf_lane();
    WF_NO_UNROLL
    for (int turn = 0; turn < 2; turn++) {
        if (!*held && follows == turn)
            *held = wf_claim(bucket, hash);
        wf_sync_warp();
    }
}

/* For a whole warp. Each lane finds or enters the hashes whose bits are `pending`, and sets their steps. A round reads
 * a pair of buckets for each of them, so that the trips to L2 overlap. False if some ring has overflowed. */
template <int ROWS>
WF_INLINE bool wf_find_or_enter(const wf_numbering_launch &launch, const uint64_t *hashes, uint32_t pending,
                                uint32_t *steps) {
    WF_UNROLL
    for (int g = 0; g < ROWS; g++)
        steps[g] = pending >> g & 1 ? 0 : steps[g];
    WF_NO_UNROLL
    while (wf_ballot(pending)) {
        uint64_t held[ROWS], next[ROWS];
        WF_UNROLL
        for (int g = 0; g < ROWS; g++) {
            held[g] = next[g] = 1;
            if (pending >> g & 1)
                wf_peek_words(launch.table + wf_bucket_at(launch, hashes[g], steps[g] & ~1U), &held[g], &next[g]);
        }
        bool meets_empty = false, overflows = false;
        WF_UNROLL
        for (int g = 0; g < ROWS; g++) {
            if (pending >> g & 1 && (steps[g] & 1 || (hashes[g] && held[g] && held[g] != hashes[g]))) {
                held[g] = next[g];
                steps[g] |= 1;
            }
            meets_empty |= !held[g];
        }
        if (wf_ballot(meets_empty)) {
            WF_UNROLL
            for (int g = 0; g < ROWS; g++)
                wf_claim_in_turns(launch.table + wf_bucket_at(launch, hashes[g], steps[g]), hashes[g], &held[g]);
        }
        WF_UNROLL
        for (int g = 0; g < ROWS; g++) {
            if (!(pending >> g & 1))
                continue;
            if (!hashes[g])
                wf_post_word(&wf_progress(launch)->has_zero_hash, 1);
            if (held[g] == hashes[g] || !hashes[g]) {
                pending ^= 1U << g;
                wf_keep_cached(hashes[g], steps[g]);
            } else {
                overflows |= ++steps[g] == WF_RING;
            }
        }
        if (wf_ballot(overflows)) {
            wf_post_word(&wf_progress(launch)->has_overflowed, 1);
            return false;
        }
    }
    return true;
}
