/* Numbering keys: the loops over them. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/groups/numbering_calls.h"

enum { WF_BLOCK = 64, WF_CACHED_BITS = 16, WF_ITEMS_BETWEEN_TRIES = 16 * WF_BLOCK };

WF_INLINE bool wf_is_dense_block(const wf_state *s, int64_t n) {
    return n == WF_BLOCK && wf_in_is_dense(s);
}

static void wf_survey(const void *restrict state, int64_t begin, int64_t end, wf_key_extremes *extremes) {
    enum { STEP = 8 * WF_BLOCK };
    wf_state_pointer s = state;
    wf_item least = wf_load(s, begin), greatest = least;
    int64_t i = begin;
#define WF_WIDEN_EXTREMES(key)                                                        \
    for (int m = 0; m < WF_MEMBERS; m++) {                                            \
        least.of[m] = (key).of[m] < least.of[m] ? (key).of[m] : least.of[m];          \
        greatest.of[m] = (key).of[m] > greatest.of[m] ? (key).of[m] : greatest.of[m]; \
    }
    for (; wf_in_is_dense(s) && i + STEP <= end; i += STEP) {
        const wf_in_pack in = wf_in_at(s, i);
        wf_prefetch(s, i, STEP);
        WF_VECTOR_LOOP
        for (int k = 0; k < STEP; k++) {
            const wf_item key = wf_load_packed(s, i + k, &in, k);
            WF_WIDEN_EXTREMES(key)
        }
    }
    for (; i < end; i++) {
        const wf_item key = wf_load(s, i);
        WF_WIDEN_EXTREMES(key)
    }
    memcpy(extremes->least, least.of, sizeof least.of);
    memcpy(extremes->greatest, greatest.of, sizeof greatest.of);
}

static bool wf_last_code(const wf_key_box *box, uint64_t *last_code) {
    return wf_find_last_code(box, last_code);
}

WF_INLINE uint64_t wf_load_code(const wf_state *s, const wf_key_box *box, int64_t i) {
    const wf_item key = wf_load(s, i);
    return wf_code_of(box, key.of);
}

static void wf_sample(const void *restrict state, const wf_key_box *box, uint64_t *positions, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        positions[k] = wf_load_code(state, box, (int64_t)positions[k]);
}

WF_INLINE void wf_read_codes(const wf_state *s, const wf_key_box *box, int64_t i, int n, uint64_t *restrict codes) {
    if (!wf_is_dense_block(s, n)) {
        for (int k = 0; k < WF_BLOCK; k++)
            codes[k] = k < n ? wf_load_code(s, box, i + k) : 0;
        return;
    }
    const wf_in_pack in = wf_in_at(s, i);
    wf_prefetch(s, i, WF_BLOCK);
    WF_VECTOR_LOOP
    for (int k = 0; k < WF_BLOCK; k++) {
        const wf_item key = wf_load_packed(s, i + k, &in, k);
        codes[k] = wf_code_of(box, key.of);
    }
}

WF_INLINE uint64_t wf_code_in(wf_code_set set, int64_t bucket) {
    return __atomic_load_n(&set.codes[bucket], __ATOMIC_RELAXED);
}

/* Gives the code's bucket, or WF_CROWDED. */
WF_INLINE int64_t wf_probe(wf_code_set set, uint64_t code, uint64_t home, int64_t *added) {
    const int64_t buckets = (int64_t)1 << set.bits;
    if (!code) {
        *added += !wf_code_in(set, buckets) && !wf_atomic_cas_u64(&set.codes[buckets], 0, 1);
        return buckets;
    }
    for (int probes = 0; probes < 2 * WF_CROWD_BUCKETS; probes++) {
        const int64_t bucket = (int64_t)(home + probes) & (buckets - 1);
        uint64_t held = wf_code_in(set, bucket);
        if (!held)
            held = wf_atomic_cas_u64(&set.codes[bucket], 0, code);
        *added += !held;
        if (!held || held == code)
            return bucket;
    }
    return WF_CROWDED;
}

/* Of a whole block. The loads are plain, so that they go in vectors: a bucket only ever changes from 0 to its code. */
WF_INLINE bool wf_are_all_at_home(wf_code_set set, const uint64_t *codes, const uint32_t *homes) {
    uint64_t differences = 0;
    WF_VECTOR_LOOP
    for (int k = 0; k < WF_BLOCK; k++)
        differences |= (set.codes[(int32_t)homes[k]] ^ codes[k]) | !codes[k];
    return !differences;
}

/* Nearly every code is at home or next door, and a branch between those would often be mispredicted. Lists the
 * others, and gives their number. */
WF_OUTLINE int wf_look_near(wf_code_set set, const uint64_t *codes, const uint32_t *homes, int n, uint32_t *buckets,
                            uint8_t *missed) {
    const uint32_t last_bucket = (1U << set.bits) - 1;
    int misses = 0;
#pragma GCC unroll 4
    for (int k = 0; k < n; k++) {
        const uint64_t code = codes[k];
        const uint32_t near = (homes[k] + (wf_code_in(set, homes[k]) != code)) & last_bucket;
        if (__builtin_expect(wf_code_in(set, near) != code || !code, false))
            missed[misses++] = (uint8_t)k;
        buckets[k] = near;
    }
    return misses;
}

static int64_t wf_enter(const void *restrict state, const wf_key_box *restrict box, wf_code_set set,
                        uint32_t *restrict buckets, int64_t begin, int64_t end) {
    int64_t added = 0, next_try = begin;
    for (int64_t i = begin; i < end; i += WF_BLOCK) {
        const int n = (int)wf_least(end - i, WF_BLOCK);
        uint64_t codes[WF_BLOCK];
        uint32_t homes[WF_BLOCK];
        uint8_t missed[WF_BLOCK];
        wf_read_codes(state, box, i, n, codes);
        WF_VECTOR_LOOP
        for (int k = 0; k < WF_BLOCK; k++)
            homes[k] = (uint32_t)wf_home_of(codes[k], set.bits);
        for (int k = 0; set.bits > WF_CACHED_BITS && k < n; k++)
            __builtin_prefetch(&set.codes[homes[k]]);
        if (n == WF_BLOCK && i >= next_try) {
            if (wf_are_all_at_home(set, codes, homes)) {
                memcpy(buckets + i, homes, sizeof homes);
                continue;
            }
            next_try = i + WF_ITEMS_BETWEEN_TRIES;
        }
        const int misses = wf_look_near(set, codes, homes, n, buckets + i, missed);
        for (int m = 0; m < misses; m++) {
            const int64_t bucket = wf_probe(set, codes[missed[m]], homes[missed[m]], &added);
            if (bucket == WF_CROWDED)
                return WF_CROWDED;
            buckets[i + missed[m]] = (uint32_t)bucket;
        }
    }
    return added;
}

WF_ENTRY const wf_numbering_calls wf_numbering_kernel = {wf_survey, wf_last_code, wf_sample, wf_enter};
