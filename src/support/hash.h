/* 128-bit digests, which stand for descriptions and cached binaries. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct wfi_digest {
    uint64_t low, high;
} wfi_digest;

/* The digest of `bytes` following whatever `before` stands for; start from a zeroed digest. */
wfi_digest wfi_hash(wfi_digest before, const void *bytes, size_t size);

static inline bool wfi_digest_equal(wfi_digest a, wfi_digest b) {
    return a.low == b.low && a.high == b.high;
}
