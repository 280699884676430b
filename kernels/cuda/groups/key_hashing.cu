/* Numbering keys by a hash set, if the survey asked for that or guessed its box wrongly. Three launches clear the set,
 * enter every key, and list what it then holds. */
#include "kernels/cuda/block/last_block.cuh"
#include "kernels/cuda/groups/key_set.cuh"

WF_INLINE int64_t wf_keys_to_hash(const wf_numbering *numbering) {
    return numbering->has_strays ? numbering->ranged_items : numbering->hashed_items;
}

/* Among n draws from d equally likely codes, about n^2 / 2d repeat an earlier one, and more if some are likelier. */
WF_INLINE bool wf_sample_shows_too_many(const wf_numbering_launch &launch) {
    return (uint64_t)wf_progress(launch)->repeats << launch.bucket_bits < (uint64_t)WF_HASH_DRAWS * WF_HASH_DRAWS;
}

/* A lone member is hashed as it is. */
WF_INLINE uint64_t wf_hash_of_key(const wf_numbering_launch &launch, const wf_item &key) {
    return wf_hash_of(WF_MEMBERS == 1 ? key.of[0] : wf_code_of(&launch.numbering->box, key.of));
}

#if WF_IN_PART(0)
/* How many draws are repeats does not depend on the order in which they come here. */
WF_INLINE bool wf_is_repeat(uint32_t *prints, uint64_t hash) {
    const uint32_t print = (uint32_t)hash | 1U << 31;
    uint32_t held, place = print;
    do
        held = wf_atomic_cas_u32(&prints[place++ % (2 * WF_HASH_DRAWS)], 0, print);
    while (held && held != print);
    return held;
}

WF_KERNEL(wf_prepare_set, WF_THREADS, 0, wf_numbering_launch) {
    wf_admit_next_launch();
    wf_zero_stale(launch.scratch);
    const int64_t count = wf_keys_to_hash(launch.numbering);
    if (!count)
        return;
    wf_hashing_progress *progress = wf_progress(launch);
    const uint32_t threads = wf_blocks() * WF_THREADS;
    for (uint32_t first = (wf_warp() * wf_blocks() + wf_block()) * 32; first < WF_HASH_DRAWS; first += threads) {
        const wf_item key = wf_load(&state, wf_drawn_position(first + wf_lane(), count));
        const uint32_t repeats = wf_ballot(wf_is_repeat(progress->prints, wf_hash_of_key(launch, key)));
        if (!wf_lane())
            wf_atomic_add_u32(&progress->repeats, wf_popcount(repeats));
    }
    for (uint32_t b = wf_block() * WF_THREADS + wf_thread(); b < 1U << launch.bucket_bits; b += threads)
        launch.table[b] = b ? 0 : wf_zero_stand_in;
}

/* `found` is 0 if the set gave up. */
WF_INLINE void wf_settle_route(wf_numbering *numbering, uint32_t found) {
    const int64_t count = wf_keys_to_hash(numbering);
    numbering->ranged_items = numbering->ranged_slots = 0;
    numbering->slots = numbering->hashed_slots = found;
    numbering->hashed_items = found ? count : 0;
    numbering->sorted_items = found ? 0 : count;
    if (WF_MEMBERS == 1)
        numbering->box.least[0] = 0;
}

WF_KERNEL(wf_list_set, WF_THREADS, 0, wf_numbering_launch) {
    enum { AT_ONCE = 8, TILE = WF_THREADS * AT_ONCE };
    wf_await_earlier_launch();
    wf_numbering *numbering = launch.numbering;
    wf_hashing_progress *progress = wf_progress(launch);
    if (!wf_keys_to_hash(numbering))
        return;
    const uint32_t buckets =
        progress->has_overflowed || wf_sample_shows_too_many(launch) ? 0 : 1U << launch.bucket_bits;
    uint32_t *of_block = (uint32_t *)wf_shared_memory(); /* its count, and then where its codes go */
    WF_NO_UNROLL
    for (uint32_t first = wf_block() * TILE; first < buckets; first += wf_blocks() * TILE) {
        uint64_t hashes[AT_ONCE];
        uint32_t own = 0;
        WF_UNROLL
        for (int g = 0; g < AT_ONCE; g++) {
            const uint32_t bucket = first + g * WF_THREADS + wf_thread();
            hashes[g] = bucket < buckets && (bucket || progress->has_zero_hash) ? launch.table[bucket] : 0;
            own += hashes[g] != 0;
        }
        if (!wf_thread())
            of_block[0] = 0;
        wf_sync_block();
        uint32_t place = own ? wf_atomic_add_u32(of_block, own) : 0;
        wf_sync_block();
        if (!wf_thread())
            of_block[1] = of_block[0] ? wf_atomic_add_u32(&progress->found, of_block[0]) : 0;
        wf_sync_block();
        place += of_block[1];
        WF_UNROLL
        for (int g = 0; g < AT_ONCE; g++) {
            const uint32_t bucket = first + g * WF_THREADS + wf_thread();
            if (hashes[g] && place < buckets / 2) {
                wf_store_found_code(&state, place, bucket ? wf_code_of_hash(hashes[g]) : 0);
                wf_store_found_bucket(&state, place++, bucket);
            }
        }
    }
    if (!wf_finishes_last(&progress->finished_listing) || wf_thread())
        return;
    const uint32_t found = wf_atomic_add_u32(&progress->found, 0);
    wf_settle_route(numbering, found <= buckets / 2 ? found : 0);
}
#endif

#if WF_IN_PART(1)
/* A block takes one stretch of the keys, so that those which come in runs meet few blocks. */
WF_KERNEL(wf_enter_keys, WF_HASH_THREADS, 1, wf_numbering_launch) {
    enum { TILE = WF_HASH_THREADS * WF_HASH_ROWS };
    const wf_state *s = &state;
    wf_admit_next_launch();
    wf_await_earlier_launch();
    const int64_t count = wf_keys_to_hash(launch.numbering), share = (count / wf_blocks() / 32 + 1) * 32;
    const int64_t begin = wf_block() * share, end = begin + share < count ? begin + share : count;
    if (begin >= end || wf_sample_shows_too_many(launch))
        return;
    wf_zero_in_block<WF_HASH_THREADS>(wf_shared_memory(), WF_CACHE_BYTES);
    wf_sync_block();
    WF_NO_UNROLL
    for (int64_t first = begin + wf_warp() * 32 * WF_HASH_ROWS; first < end; first += TILE) {
        const bool has_overflowed = wf_peek_word(&wf_progress(launch)->has_overflowed);
        const int last = wf_within(end - first, TILE) - 1;
        wf_item keys[WF_HASH_ROWS];
        WF_UNROLL
        for (int g = 0; g < WF_HASH_ROWS; g++) { /* past the end, the last key stands in */
            const int k = g * 32 + wf_lane();
            keys[g] = wf_load(s, first + (k < last ? k : last));
        }
        uint64_t hashes[WF_HASH_ROWS];
        uint32_t steps[WF_HASH_ROWS], pending = 0;
        WF_UNROLL
        for (int g = 0; g < WF_HASH_ROWS; g++) {
            hashes[g] = wf_hash_of_key(launch, keys[g]);
            pending |= (uint32_t)!wf_find_cached(hashes[g], &steps[g]) << g;
        }
        if (wf_ballot(has_overflowed) || !wf_find_or_enter<WF_HASH_ROWS>(launch, hashes, pending, steps))
            return;
        WF_UNROLL
        for (int g = 0; g < WF_HASH_ROWS; g++) {
            if (g * 32 + wf_lane() <= last)
                wf_store_bucket(s, first + g * 32 + wf_lane(), wf_bucket_at(launch, hashes[g], steps[g]));
        }
    }
}
#endif
