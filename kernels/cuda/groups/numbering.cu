/* Numbering keys, in four launches. A survey finds their box, and stops where that is too large to matter. If it is not
 * small, the others clear a hash set, enter every key, and list what the set then holds. */
#include "kernels/cuda/block/last_block.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/groups/key_set.cuh"

WF_INLINE wf_numbering_progress *wf_progress(const wf_numbering_launch &launch) {
    return (wf_numbering_progress *)launch.scratch.zeroed;
}

/* A lone member is hashed as it is. */
WF_INLINE uint64_t wf_hash_of_key(const wf_numbering_launch &launch, const wf_item &key) {
    return wf_hash_of(WF_MEMBERS == 1 ? key.of[0] : wf_code_of(&launch.numbering->box, key.of));
}

#if WF_IN_PART(0)
struct wf_extremes {
    uint64_t least[WF_MEMBERS], greatest[WF_MEMBERS];

    __device__ void take_in(int m, uint64_t low, uint64_t high) {
        least[m] = low < least[m] ? low : least[m];
        greatest[m] = high > greatest[m] ? high : greatest[m];
    }

    __device__ wf_key_box box() const {
        wf_key_box made = {};
        WF_UNROLL
        for (int m = 0; m < WF_MEMBERS; m++) {
            made.least[m] = least[m];
            made.last[m] = greatest[m] - least[m];
        }
        return made;
    }

    /* Whether no further key could change the route, or the codes. It must have some key. */
    __device__ bool is_decisive(int64_t most_ranged_slots) const {
        const wf_key_box so_far = box();
        uint64_t last_code;
        return !wf_find_last_code(&so_far, &last_code) || (WF_MEMBERS == 1 && last_code >= (uint64_t)most_ranged_slots);
    }
};

WF_INLINE wf_extremes wf_survey_own_keys(const wf_state *s, int64_t count, int64_t most_ranged_slots) {
    wf_extremes own;
    WF_UNROLL
    for (int m = 0; m < WF_MEMBERS; m++) {
        own.least[m] = ~0UL;
        own.greatest[m] = 0;
    }
    const auto take_in = [&](const wf_item &key) {
        WF_UNROLL
        for (int m = 0; m < WF_MEMBERS; m++)
            own.take_in(m, key.of[m], key.of[m]);
    };
    enum { TILE = WF_THREADS * WF_GRAIN * WF_PACK };
    WF_NO_UNROLL
    for (int64_t first = (int64_t)wf_block() * TILE; first + wf_thread() < count;
         first += (int64_t)wf_blocks() * TILE) {
        if (wf_in_is_wide(s) && first + TILE <= count) {
            const int64_t mine = first + wf_thread() * WF_PACK;
            wf_in_pack packs[WF_GRAIN];
            WF_UNROLL
            for (int g = 0; g < WF_GRAIN; g++)
                wf_fetch(s, mine + g * WF_THREADS * WF_PACK, &packs[g]);
            WF_UNROLL
            for (int k = 0; k < WF_GRAIN * WF_PACK; k++) {
                const int g = k / WF_PACK, j = k % WF_PACK;
                take_in(wf_load_packed(s, mine + g * WF_THREADS * WF_PACK + j, &packs[g], j));
            }
        } else {
            WF_UNROLL_BY(WF_ITEMS_AT_ONCE)
            for (int k = wf_thread(); k < wf_within(count - first, TILE); k += WF_THREADS)
                take_in(wf_load(s, first + k));
        }
        if (own.is_decisive(most_ranged_slots))
            break;
    }
    return own;
}

WF_INLINE uint64_t wf_warp_greatest(uint64_t x) {
    const uint32_t high = wf_warp_max((uint32_t)(x >> 32));
    return (uint64_t)high << 32 | wf_warp_max(x >> 32 == high ? (uint32_t)x : 0);
}

WF_INLINE void wf_choose_route(const wf_numbering_launch &launch, int64_t count) {
    wf_extremes all;
    for (int m = 0; m < WF_MEMBERS; m++) {
        all.least[m] = ~wf_peek_word(&wf_progress(launch)->least_inverted[m]);
        all.greatest[m] = wf_peek_word(&wf_progress(launch)->greatest[m]);
    }
    wf_numbering found = {};
    found.box = all.box();
    uint64_t last_code;
    if (!count || !wf_find_last_code(&found.box, &last_code)) {
        found.sorted_items = count;
    } else if (last_code < (uint64_t)launch.most_ranged_slots) {
        found.ranged_items = count;
        found.slots = found.ranged_slots = (int64_t)last_code + 1;
    } else {
        found.hashed_items = count;
        if (WF_MEMBERS == 1) {
            found.box.least[0] = 0;
            found.box.last[0] = ~0UL;
        }
    }
    *launch.numbering = found;
}

WF_KERNEL(wf_survey_keys, WF_THREADS, 0, wf_numbering_launch) {
    wf_admit_next_launch();
    wf_zero_stale(launch.scratch);
    const int64_t count = wf_resolve_count(launch.count);
    const wf_extremes own = wf_survey_own_keys(&state, count, launch.most_ranged_slots);
    uint64_t(*of_warps)[WF_WARPS] = (uint64_t(*)[WF_WARPS])wf_shared_memory();
    WF_UNROLL
    for (int m = 0; m < WF_MEMBERS; m++) {
        const uint64_t least_inverted = wf_warp_greatest(~own.least[m]), greatest = wf_warp_greatest(own.greatest[m]);
        if (!wf_lane()) {
            of_warps[2 * m][wf_thread() / 32] = least_inverted;
            of_warps[2 * m + 1][wf_thread() / 32] = greatest;
        }
    }
    wf_sync_block();
    wf_numbering_progress *progress = wf_progress(launch);
    if (wf_thread() < 2 * WF_MEMBERS) {
        uint64_t most = 0;
        for (const uint64_t x : of_warps[wf_thread()])
            most = x > most ? x : most;
        wf_atomic_max_u64((wf_thread() % 2 ? progress->greatest : progress->least_inverted) + wf_thread() / 2, most);
    }
    if (wf_finishes_last(&progress->finished_surveying) && !wf_thread())
        wf_choose_route(launch, count);
}

/* Among n draws from d equally likely codes, about n^2 / 2d repeat an earlier one, and more if some are likelier. Their
 * number does not depend on the order in which they are entered. */
WF_INLINE bool wf_sample_shows_too_many(const wf_state *s, const wf_numbering_launch &launch, int64_t count) {
    enum { PRINTS = WF_CACHE_BYTES / 4, DRAWS = PRINTS / 2, AT_ONCE = WF_MEMBERS == 1 ? 8 : 2 };
    uint32_t *prints = (uint32_t *)wf_shared_memory(), repeats = 0;
    wf_zero_in_block<WF_HASH_THREADS>(prints, WF_CACHE_BYTES);
    wf_sync_block();
    WF_NO_UNROLL
    for (int draw = wf_thread() * AT_ONCE; draw < DRAWS; draw += WF_HASH_THREADS * AT_ONCE) {
        uint32_t drawn[AT_ONCE];
        WF_UNROLL
        for (int k = 0; k < AT_ONCE; k++) {
            const int64_t i = (int64_t)((wf_u128)wf_hash_of(draw + k) * (uint64_t)count >> 64);
            drawn[k] = (uint32_t)wf_hash_of_key(launch, wf_load(s, i)) | 1U << 31;
        }
        WF_UNROLL
        for (const uint32_t print : drawn) {
            uint32_t held, place = print;
            do
                held = wf_atomic_cas_u32(&prints[place++ % PRINTS], 0, print);
            while (held && held != print);
            repeats += held != 0;
        }
    }
    wf_sync_block();
    if (!wf_thread())
        prints[0] = 0;
    wf_sync_block();
    wf_atomic_add_u32(prints, repeats);
    wf_sync_block();
    return (uint64_t)prints[0] << launch.bucket_bits < (uint64_t)DRAWS * DRAWS;
}

WF_KERNEL(wf_prepare_set, WF_HASH_THREADS, 1, wf_numbering_launch) {
    wf_admit_next_launch();
    wf_await_earlier_launch();
    const int64_t count = launch.numbering->hashed_items, buckets = 1L << launch.bucket_bits;
    if (!count)
        return;
    if (!wf_block()) {
        if (wf_sample_shows_too_many(&state, launch, count) && !wf_thread())
            wf_progress(launch)->has_given_up = 1;
        return;
    }
    const int64_t threads = (wf_blocks() - 1L) * WF_HASH_THREADS;
    for (int64_t b = (wf_block() - 1L) * WF_HASH_THREADS + wf_thread(); b < buckets; b += threads)
        launch.table[b] = b ? 0 : wf_zero_stand_in;
}

WF_KERNEL(wf_list_set, WF_THREADS, 0, wf_numbering_launch) {
    enum { TILE = WF_THREADS * WF_LISTED_AT_ONCE };
    wf_await_earlier_launch();
    wf_numbering *numbering = launch.numbering;
    wf_numbering_progress *progress = wf_progress(launch);
    if (!numbering->hashed_items)
        return;
    const uint32_t buckets = progress->has_given_up ? 0 : 1U << launch.bucket_bits;
    uint32_t *of_block = (uint32_t *)wf_shared_memory(); /* its count, and then where its codes go */
    WF_NO_UNROLL
    for (uint32_t first = wf_block() * TILE; first < buckets; first += wf_blocks() * TILE) {
        uint64_t hashes[WF_LISTED_AT_ONCE];
        uint32_t own = 0;
        WF_UNROLL
        for (int g = 0; g < WF_LISTED_AT_ONCE; g++) {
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
        for (int g = 0; g < WF_LISTED_AT_ONCE; g++) {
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
    if (buckets && found <= buckets / 2) {
        numbering->slots = numbering->hashed_slots = found;
    } else {
        numbering->sorted_items = numbering->hashed_items;
        numbering->hashed_items = 0;
    }
}
#endif

#if WF_IN_PART(1)
/* A block takes one stretch of the keys, so that those which come in runs meet few blocks. */
WF_KERNEL(wf_enter_keys, WF_HASH_THREADS, 1, wf_numbering_launch) {
    enum { TILE = WF_HASH_THREADS * WF_HASH_ROWS };
    const wf_state *s = &state;
    wf_admit_next_launch();
    wf_await_earlier_launch();
    const int64_t count = launch.numbering->hashed_items, share = (count / wf_blocks() / 32 + 1) * 32;
    const int64_t begin = wf_block() * share, end = begin + share < count ? begin + share : count;
    if (begin >= end)
        return;
    wf_zero_in_block<WF_HASH_THREADS>(wf_shared_memory(), WF_CACHE_BYTES);
    wf_sync_block();
    WF_NO_UNROLL
    for (int64_t first = begin + wf_warp() * 32 * WF_HASH_ROWS; first < end; first += TILE) {
        const bool has_given_up = wf_peek_word(&wf_progress(launch)->has_given_up);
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
        if (wf_ballot(has_given_up) || !wf_find_or_enter<WF_HASH_ROWS>(launch, hashes, pending, steps))
            return;
        WF_UNROLL
        for (int g = 0; g < WF_HASH_ROWS; g++) {
            if (g * 32 + wf_lane() <= last)
                wf_store_bucket(s, first + g * 32 + wf_lane(), wf_bucket_at(launch, hashes[g], steps[g]));
        }
    }
}
#endif
