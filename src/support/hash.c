/* SipHash-1-3 with a 128-bit result (Aumasson and Bernstein), keyed by the preceding digest. */
#include "support/hash.h"

#include <string.h>

static inline uint64_t rotate(uint64_t x, int bits) {
    return x << bits | x >> (64 - bits);
}

static inline void stir(uint64_t v[4]) {
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate(v[1], 13) ^ v[0];
    v[3] = rotate(v[3], 16) ^ v[2];
    v[0] = rotate(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate(v[1], 17) ^ v[2];
    v[3] = rotate(v[3], 21) ^ v[0];
    v[2] = rotate(v[2], 32);
}

static inline void absorb(uint64_t v[4], uint64_t word) {
    v[3] ^= word;
    stir(v);
    v[0] ^= word;
}

static inline uint64_t squeeze(uint64_t v[4]) {
    for (int round = 0; round < 3; round++)
        stir(v);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

wfi_digest wfi_hash(wfi_digest before, const void *bytes, size_t size) {
    uint64_t v[4] = {before.low ^ 0x736f6d6570736575, before.high ^ 0x646f72616e646f83, before.low ^ 0x6c7967656e657261,
                     before.high ^ 0x7465646279746573};
    const unsigned char *data = bytes;
    size_t at = 0;
    for (; at + 8 <= size; at += 8) {
        uint64_t word;
        memcpy(&word, data + at, 8);
        absorb(v, word);
    }
    uint64_t last = (uint64_t)size << 56;
    for (int shift = 0; at < size; at++, shift += 8)
        last |= (uint64_t)data[at] << shift;
    absorb(v, last);

    wfi_digest digest;
    v[2] ^= 0xee;
    digest.low = squeeze(v);
    v[1] ^= 0xdd;
    digest.high = squeeze(v);
    return digest;
}
