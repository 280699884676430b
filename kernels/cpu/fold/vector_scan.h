/* Built-in scans that scalar code cannot produce as fast as memory takes them: of narrow numbers, and of doubles under
 * an operator slower than addition. Vectors have 16 bytes on every processor, so all group the items alike. */
#pragma once
#include "kernels/cpu/block/combine.h"

#define WF_SCANS_VECTORS (WF_OP_IS_BUILTIN && WF_ITEM_IS_NUMBER && WF_ITEM_BYTES <= (WF_OP_IS_PLUS || WF_EXACT ? 4 : 8))

#if WF_SCANS_VECTORS
typedef wf_item wf_vector __attribute__((vector_size(16)));
typedef uint8_t wf_bytes __attribute__((vector_size(16)));

/* Byte k of the result is byte `FROM(k, x)` of `a` followed by `b`. */
#define WF_EACH_BYTE(FROM, x)                                                                                   \
    FROM(0, x), FROM(1, x), FROM(2, x), FROM(3, x), FROM(4, x), FROM(5, x), FROM(6, x), FROM(7, x), FROM(8, x), \
        FROM(9, x), FROM(10, x), FROM(11, x), FROM(12, x), FROM(13, x), FROM(14, x), FROM(15, x)
#ifdef __clang__
#define WF_PERMUTE(a, b, FROM, x) \
    (wf_vector) __builtin_shufflevector((wf_bytes)(a), (wf_bytes)(b), WF_EACH_BYTE(FROM, x))
#else
#define WF_PERMUTE(a, b, FROM, x) \
    (wf_vector) __builtin_shuffle((wf_bytes)(a), (wf_bytes)(b), (wf_bytes){WF_EACH_BYTE(FROM, x)})
#endif
#define WF_EARLIER_BY(k, bytes) ((k) < (bytes) ? (k) : 16 + (k) - (bytes))
#define WF_SECOND_FROM(k, bytes) ((k) < (bytes) ? (k) : 16 + (k))
#define WF_LAST_ITEM(k, bytes) (16 - (bytes) + (k) % (bytes))

WF_INLINE wf_vector wf_join_lanes(const wf_state *s, wf_vector left, wf_vector right) {
#if WF_OP_IS_PLUS
    return left + right;
#else
    enum { LANES = sizeof left / sizeof(wf_item) };
    union {
        wf_vector vector;
        wf_item lanes[LANES];
    } a = {left}, b = {right}, joined;
    WF_VECTOR_LOOP
    for (int lane = 0; lane < LANES; lane++)
        joined.lanes[lane] = wf_join(s, a.lanes[lane], b.lanes[lane]);
    return joined.vector;
#endif
}

#if WF_SUMS_REALS
/* In each span of `2 * bytes`, the second half gets the last sum of the first, so sums never fall: see tile.h. */
#define WF_END_OF_FIRST_HALF(k, bytes) ((k) / (2 * (bytes)) * 2 * (bytes) + (bytes)-WF_ITEM_BYTES + (k) % WF_ITEM_BYTES)
#define WF_SECOND_HALVES(k, bytes) ((k) / (bytes) % 2 ? 16 + (k) : (k))
#define WF_SCAN_STEP(v, bytes) WF_PERMUTE(v, WF_PERMUTE(v, v, WF_END_OF_FIRST_HALF, bytes) + v, WF_SECOND_HALVES, bytes)
#else
/* Joins each lane to the one `bytes` earlier. The first lanes have none: what they compute is dropped. */
#define WF_SCAN_STEP(v, bytes) \
    WF_PERMUTE(v, wf_join_lanes(s, WF_PERMUTE((wf_vector){0}, v, WF_EARLIER_BY, bytes), v), WF_SECOND_FROM, bytes)
#endif

WF_INLINE wf_vector wf_scan_vector(const wf_state *s, wf_vector v) {
#if WF_ITEM_BYTES <= 2
    if (WF_ITEM_BYTES == 1)
        v = WF_SCAN_STEP(v, 1);
    v = WF_SCAN_STEP(v, 2);
#endif
    if (WF_ITEM_BYTES <= 4)
        v = WF_SCAN_STEP(v, 4);
    return WF_SCAN_STEP(v, 8);
}

/* Of WF_BLOCK items. */
WF_INLINE void wf_scan_vectors(const wf_state *s, const wf_item *items, wf_item *sums) {
    wf_vector carry, v;
    for (size_t j = 0; j < WF_BLOCK; j += sizeof v / sizeof *items) {
        memcpy(&v, items + j, sizeof v);
        v = wf_scan_vector(s, v);
        if (j)
            v = wf_join_lanes(s, carry, v);
        memcpy(sums + j, &v, sizeof v);
        carry = WF_PERMUTE(v, v, WF_LAST_ITEM, WF_ITEM_BYTES);
    }
}
#endif
