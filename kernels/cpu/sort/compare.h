/* The keys of the inputs by address, so that a wide one in an array is compared where it lies. */
#pragma once
#include "kernels/cpu/block/arrays.h"

#define WF_ADDRESS_IN(array, i) ((const wf_item *)(s->array.data + (i)*s->array.stride))

WF_INLINE const wf_item *wf_key_at(const wf_state *s, int64_t i, wf_item *room) {
#ifdef WF_IN_PLAIN
    return WF_ADDRESS_IN(WF_IN_PLAIN, WF_ORIGIN + i);
#else
    *room = wf_load(s, i);
    return room;
#endif
}

#if WF_HAS_OTHER
WF_INLINE const wf_item *wf_other_key_at(const wf_state *s, int64_t i, wf_item *room) {
#ifdef WF_OTHER_PLAIN
    return WF_ADDRESS_IN(WF_OTHER_PLAIN, i);
#else
    *room = wf_load_other(s, i);
    return room;
#endif
}
#endif

/* `first` is 0 or 1. Left to themselves, compilers branch here, and random keys mispredict half of the time. */
WF_INLINE int64_t wf_choose(int64_t first, int64_t a, int64_t b) {
#ifdef __x86_64__
    __asm__("test %2, %2; cmovnz %1, %0" : "+r"(b) : "r"(a), "r"(first) : "cc");
    return b;
#else
    return b ^ ((a ^ b) & -first);
#endif
}
