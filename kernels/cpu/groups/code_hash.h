/* The host includes this file too. */
#pragma once

/* The bucket, of 2^bits, at which the search for a code begins. */
static inline uint64_t wf_home_of(uint64_t code, int bits) {
    const uint64_t mixed = code * 0x9E3779B97F4A7C15UL;
    return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93UL >> (64 - bits);
}

/* Of key `k` of a sample from so many, which is the same in every call. */
static inline uint64_t wf_sampled_position(int64_t k, int64_t count) {
    return (uint64_t)((unsigned __int128)wf_home_of((uint64_t)k + 1, 64) * (uint64_t)count >> 64);
}
