/* How the engines reach the arrays under the input and the output. Strides are launch state, so a loop exists twice:
 * over packs, which compilers vectorise, for when every array is dense, and over wf_load or wf_store. An engine that
 * reads through views.h needs only the first. */
#pragma once
#ifdef WF_WINDOWED
#include "kernels/cpu/block/window.h"
#endif

/* No store of a kernel changes its state. Saying so keeps the state in registers. */
typedef const wf_state *restrict wf_state_pointer;

WF_INLINE int64_t wf_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* The place in the arrays of item 0; see window.h. */
#ifndef WF_ORIGIN
#define WF_ORIGIN 0
#endif

#define WF_AND_DENSE(name, type, hint) &&s->name.stride == sizeof(type)
#define WF_AND_UNPACKED(name, type, hint) &&!WF_PACKS_ND_ARRAYS

WF_INLINE bool wf_in_is_dense(const wf_state *s) {
    return true WF_IN_ARRAYS(WF_AND_DENSE) WF_IN_ND_ARRAYS(WF_AND_UNPACKED);
}

WF_INLINE bool wf_out_is_dense(const wf_state *s) {
    return true WF_OUT_ARRAYS(WF_AND_DENSE) WF_OUT_ND_ARRAYS(WF_AND_UNPACKED);
}

#define WF_POINT_AT_ITEM(name, type, hint) pack.name = (type *)s->name.data + WF_ORIGIN + i;

WF_INLINE wf_in_pack wf_in_at(const wf_state *s, int64_t i) {
    wf_in_pack pack = {0};
    WF_IN_ARRAYS(WF_POINT_AT_ITEM)
    return pack;
}

WF_INLINE wf_out_pack wf_out_at(const wf_state *s, int64_t i) {
    wf_out_pack pack = {0};
    WF_OUT_ARRAYS(WF_POINT_AT_ITEM)
    return pack;
}

/* Asks for what lies a little past `n` dense items from `i`. The processor's own prefetcher stops at every page. Of a
 * wider item, an operator may read little. */
enum { WF_PREFETCH_BYTES = 2048, WF_LINE_BYTES = 64 };
#define WF_PREFETCH_ARRAY(name, type, hint)                                                       \
    for (size_t k = 0; sizeof(type) <= WF_LINE_BYTES && k < n * sizeof(type); k += WF_LINE_BYTES) \
        __builtin_prefetch(s->name.data + (WF_ORIGIN + i) * sizeof(type) + k + WF_PREFETCH_BYTES);

WF_INLINE void wf_prefetch(const wf_state *s, int64_t i, int n){WF_IN_ARRAYS(WF_PREFETCH_ARRAY)}

/* `dense` is a constant, and true only if the input is dense. */
WF_INLINE wf_item wf_load_either(const wf_state *s, int64_t i, bool dense) {
    const wf_in_pack in = wf_in_at(s, i);
    return dense ? wf_load_packed(s, i, &in, 0) : wf_load(s, i);
}
