/* The two inputs of a merge or a set operation: storing an item of either, and checking their order. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/compare.h"

WF_INLINE void wf_emit(const wf_state *s, int64_t at, bool other, int64_t i) {
    wf_store(s, at, other ? wf_load_other(s, i) : wf_load(s, i));
#if WF_VALUE_BYTES
    wf_store_value(s, at, other ? wf_load_other_value(s, i) : wf_load_value(s, i));
#endif
}

/* Stores item `b` of `other` or item `a` of `in`. Reading both is quicker than a branch, unless they are wide. */
WF_INLINE void wf_emit_either(const wf_state *s, int64_t at, bool other, int64_t b, int64_t a) {
#if WF_GATHERS_KEYS || WF_GATHERS_VALUES
    wf_emit(s, at, other, other ? b : a);
#else
    const wf_item keys[] = {wf_load(s, a), wf_load_other(s, b)};
    wf_store(s, at, keys[other]);
#if WF_VALUE_BYTES
    const wf_value values[] = {wf_load_value(s, a), wf_load_other_value(s, b)};
    wf_store_value(s, at, values[other]);
#endif
#endif
}

WF_INLINE const wf_item *wf_either_key_at(const wf_state *s, bool other, int64_t i, wf_item *room) {
#if defined(WF_IN_PLAIN) && defined(WF_OTHER_PLAIN) /* without a branch, for which a loop would be compiled twice */
    const wf_array_state *array = other ? &s->WF_OTHER_PLAIN : &s->WF_IN_PLAIN;
    return (const wf_item *)(array->data + i * array->stride);
#else
    return other ? wf_other_key_at(s, i, room) : wf_key_at(s, i, room);
#endif
}

/* Passes over runs of keys in which none falls, in a loop that compilers vectorise. */
WF_INLINE int64_t wf_skip_rising(const wf_state *s, bool other, int64_t i, int64_t end) {
#if defined(WF_IN_PLAIN) && defined(WF_OTHER_PLAIN) && WF_ITEM_BYTES <= 8
    enum { RUN = 32 };
    const wf_array_state *array = other ? &s->WF_OTHER_PLAIN : &s->WF_IN_PLAIN;
    for (; array->stride == WF_ITEM_BYTES && i + RUN <= end; i += RUN) {
        const wf_item *keys = (const wf_item *)array->data + i;
        int falls = 0;
        WF_VECTOR_LOOP
        for (int j = 0; j < RUN; j++)
            falls |= wf_less(s, keys + j, keys + j - 1);
        if (falls)
            break;
    }
#endif
    return i;
}

/* Notes a key of one input that comes before the one before it. The second comparison is for a comparator such as <=,
 * which says that of equal keys. */
WF_OUTLINE void wf_check_sorted(const wf_state *s, bool other, int64_t begin, int64_t end) {
    wf_item room[2];
    const int64_t first = begin + (begin == 0); /* key 0 has none before it */
    for (int64_t i = wf_skip_rising(s, other, first, end); i < end; i++) {
        const wf_item *before = wf_either_key_at(s, other, i - 1, room), *own = wf_either_key_at(s, other, i, room + 1);
        if (__builtin_expect(wf_less(s, own, before), false) && !wf_less(s, before, own)) {
            wf_fault(&s->faults, WF_FAULT_UNSORTED, other ? WF_OTHER_IS_UNSORTED : WF_IN_IS_UNSORTED, i);
            return;
        }
    }
}
