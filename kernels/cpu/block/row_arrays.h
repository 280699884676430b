/* Reading rows that may lie anywhere. */
#pragma once
#include "kernels/cpu/block/arrays.h"

/* The processor's own prefetcher takes over within a long row. */
enum { WF_MOST_PREFETCHED_BYTES = 1024 };

WF_INLINE void wf_prefetch_bytes(const char *first, int64_t bytes) {
    bytes = wf_least(bytes, WF_MOST_PREFETCHED_BYTES);
    __builtin_prefetch(first);
    for (int64_t k = WF_LINE_BYTES; k < bytes; k += WF_LINE_BYTES)
        __builtin_prefetch(first + k);
    __builtin_prefetch(first + bytes - 1);
}

#define WF_PREFETCH_ROW(name, type, hint) \
    if (s->name.stride == sizeof(type))   \
        wf_prefetch_bytes(s->name.data + i * (int64_t)sizeof(type), n * (int64_t)sizeof(type));

/* Asks for `n` items from i. */
WF_INLINE void wf_prefetch_row(const wf_state *s, int64_t i, int64_t n) {
    WF_IN_ARRAYS(WF_PREFETCH_ROW)
}
