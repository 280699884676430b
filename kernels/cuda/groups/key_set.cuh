/* A set of codes in global memory, behind a cache in each block.
 *
 * The hash is a bijection, so the table holds hashes, and 0 is an empty bucket. Probing stays within a ring of buckets.
 * A ring overflows if and only if too many distinct codes belong to it, so timing cannot decide whether the set gives
 * up, and no key takes more than a ring's probes. */
#pragma once
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/groups/numbering_launch.h"

enum { WF_RING = 64 };

/* The hash 0 has bucket 0, which holds this in its place: a hash of the last ring, which nobody seeks in the first. */
constexpr uint64_t wf_zero_stand_in = ~0UL;

WF_INLINE uint64_t wf_fold_halves(uint64_t x) {
    return x ^ x >> 32;
}

WF_INLINE uint64_t wf_hash_of(uint64_t code) {
    return wf_fold_halves(wf_fold_halves(wf_fold_halves(code) * 0x9e3779b97f4a7c15UL) * 0xd6e8feb86659fd93UL);
}

WF_INLINE uint64_t wf_code_of_hash(uint64_t hash) {
    return wf_fold_halves(wf_fold_halves(wf_fold_halves(hash) * 0xcfee444d8b59a89bUL) * 0xf1de83e19937733dUL);
}

/* The bucket of the hash's ring that is `step` past its own. */
WF_INLINE uint32_t wf_bucket_at(const wf_numbering_launch &launch, uint64_t hash, uint32_t step) {
    const uint32_t home = (uint32_t)(hash >> 32) >> (32 - launch.bucket_bits);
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

/* For a whole warp. Each lane finds or enters the hashes whose bits are `pending`, and sets their steps. All take each
 * step together, so that the trips to L2 overlap. False if the set has given up. */
template <int ROWS>
WF_INLINE bool wf_find_or_enter(const wf_numbering_launch &launch, const uint64_t *hashes, uint32_t pending,
                                uint32_t *steps) {
    wf_numbering_progress *progress = (wf_numbering_progress *)launch.scratch.zeroed;
    WF_NO_UNROLL
    for (uint32_t step = 0; wf_ballot(pending); step++) {
        if (step == WF_RING) {
            wf_post_word(&progress->has_given_up, 1);
            return false;
        }
        uint64_t held[ROWS];
        WF_UNROLL
        for (int g = 0; g < ROWS; g++)
            held[g] = pending >> g & 1 ? wf_peek_word(launch.table + wf_bucket_at(launch, hashes[g], step)) : 1;
        if (step % 8 == 7 && wf_ballot(wf_peek_word(&progress->has_given_up)))
            return false;
        bool meets_empty = false;
        WF_UNROLL
        for (int g = 0; g < ROWS; g++)
            meets_empty |= !held[g];
        if (wf_ballot(meets_empty)) {
            WF_UNROLL
            for (int g = 0; g < ROWS; g++) { /* the first lane of a run of equal keys goes ahead of the others */
                const bool follows =
                    (uint64_t)wf_shuffle_length((int64_t)hashes[g], wf_lane() - 1) == hashes[g] && wf_lane();
                WF_NO_UNROLL
                for (int turn = 0; turn < 2; turn++) {
                    if (!held[g] && follows == turn)
                        held[g] = wf_claim(launch.table + wf_bucket_at(launch, hashes[g], step), hashes[g]);
                    wf_sync_warp();
                }
            }
        }
        WF_UNROLL
        for (int g = 0; g < ROWS; g++) {
            if (pending >> g & 1 && (held[g] == hashes[g] || !hashes[g])) {
                if (!hashes[g])
                    wf_post_word(&progress->has_zero_hash, 1);
                steps[g] = step;
                pending ^= 1U << g;
                wf_keep_cached(hashes[g], step);
            }
        }
    }
    return true;
}
