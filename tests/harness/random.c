/* SplitMix64. */
#include "test.h"

static uint64_t state;

void random_seed(uint64_t seed) {
    state = seed;
}

uint64_t random_bits(void) {
    uint64_t x = state += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

int64_t random_below(int64_t bound) {
    return (int64_t)(random_bits() % (uint64_t)bound);
}

void *random_bytes(size_t bytes) {
    size_t count = (bytes + 7) / 8;
    uint64_t *words = test_alloc(8 * count);
    for (size_t i = 0; i < count; i++)
        words[i] = random_bits();
    return words;
}
