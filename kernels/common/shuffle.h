/* A permutation of 0 .. length - 1 that needs no table: a Feistel network over the next power of four, applied until
 * the result is in range (Black and Rogaway, "Ciphers with arbitrary finite domains"). */
enum { WF_SHUFFLE_ROUNDS = 12, WF_SHUFFLE_LEAST_HALF_BITS = 3 }; /* narrower halves give uneven permutations */

WF_INLINE uint64_t wf_scramble(uint64_t x) {
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93UL;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93UL;
    return x ^ x >> 32;
}

WF_OUTLINE int64_t wf_shuffled(int64_t position, int64_t length, uint64_t seed) {
    const int needed = (65 - wf_leading_zeros64((uint64_t)length - 1)) / 2;
    const int half_bits = needed > WF_SHUFFLE_LEAST_HALF_BITS ? needed : WF_SHUFFLE_LEAST_HALF_BITS;
    const uint64_t mask = ((uint64_t)1 << half_bits) - 1, key = wf_scramble(seed + 0x9e3779b97f4a7c15UL);
    uint64_t x = (uint64_t)position;
    do {
        uint64_t left = x >> half_bits, right = x & mask;
        for (uint64_t round = 0; round < WF_SHUFFLE_ROUNDS; round++) {
            const uint64_t mixed = (left + wf_scramble(key + (round << 32 | right))) & mask;
            left = right;
            right = mixed;
        }
        x = left << half_bits | right;
    } while (x >= (uint64_t)length);
    return (int64_t)x;
}
