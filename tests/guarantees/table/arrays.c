#include "arrays.h"

#include "fixture.h"

#include <string.h>

enum { GAP_BYTES = 256, ITEMS_PER_SEGMENT = 32, SHORT_SEGMENT = 24, RUN = 5 };

static void *take(uintptr_t *next, int64_t count, size_t item_bytes) {
    const uintptr_t taken = *next;
    *next += ((size_t)count * item_bytes / GAP_BYTES + 2) * GAP_BYTES;
    return (void *)taken;
}

arrays arrays_at(uintptr_t block, int64_t count) {
    arrays a = {.count = count, .segments = count / ITEMS_PER_SEGMENT + 1};
    uintptr_t next = block;
    a.items = take(&next, count + 1, sizeof *a.items);
    a.sorted = take(&next, count, sizeof *a.sorted);
    a.lengths = take(&next, count, sizeof *a.lengths);
    a.offsets = take(&next, a.segments + 1, sizeof *a.offsets);
    a.out = take(&next, 2 * count + PAST_A_TABLE, sizeof *a.out);
    a.rest = take(&next, count, sizeof *a.rest);
    a.positions = take(&next, count + BINS, sizeof *a.positions);
    a.total = take(&next, 1, sizeof *a.total);
    a.bytes = next - block;
    return a;
}

/* The runner's generator serves one thread only. */
static int64_t draw(uint64_t *state, int64_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((*state >> 32) * (uint64_t)bound >> 32);
}

void arrays_fill(arrays host, uint64_t seed) {
    memset(host.items, POISON, host.bytes);
    for (int64_t i = 0; i <= host.count; i++)
        host.items[i] = (float)(draw(&seed, 2 * GREATEST + 1) - GREATEST);
    for (int64_t i = 0, key = -GREATEST / 4; i < host.count; i++) {
        host.sorted[i] = (float)(key += draw(&seed, RUN) == 0);
        host.lengths[i] = draw(&seed, LENGTHS);
    }
    const int64_t longest = draw(&seed, host.segments);
    host.offsets[0] = 0;
    host.offsets[host.segments] = host.count;
    for (int64_t s = 0; s < longest; s++)
        host.offsets[s + 1] = host.offsets[s] + draw(&seed, SHORT_SEGMENT);
    for (int64_t s = host.segments - 1; s > longest; s--)
        host.offsets[s] = host.offsets[s + 1] - draw(&seed, SHORT_SEGMENT);
}
