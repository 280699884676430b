/* What a merge sort moves, and how it compares: wf_precedes takes entries as they are in global memory, and
 * wf_precedes_in_tile as they are in a tile. */
#pragma once
#include "kernels/cuda/sort/keys_and_values.cuh"

#define WF_HAS_KEY (!WF_GATHERS_KEYS)

struct WF_ALIGNED(WF_ENTRY_ALIGNMENT) wf_entry {
#if WF_HAS_KEY
    wf_item key;
#endif
#if WF_HAS_PAYLOAD
    wf_payloads::type payload;
#endif
};

#if WF_HAS_KEY
WF_INLINE bool wf_precedes(const wf_inputs &in, const wf_entry &a, const wf_entry &b) {
    return wf_less(in.s, &a.key, &b.key);
}
#else
#ifdef WF_KEYS_ARE_PLAIN
WF_INLINE const wf_item &wf_key_at(const wf_inputs &in, int64_t i) {
#if WF_HAS_OTHER
    if (i >= in.first_count)
        return *(const wf_item *)(in.s->WF_OTHER_PLAIN.data + (i - in.first_count) * in.s->WF_OTHER_PLAIN.stride);
#endif
    return *(const wf_item *)(in.s->WF_IN_PLAIN.data + i * in.s->WF_IN_PLAIN.stride);
}
#else
WF_INLINE wf_item wf_key_at(const wf_inputs &in, int64_t i) {
    return wf_keys::load(in, i);
}
#endif

#if WF_KEY_SLOT_BYTES
WF_INLINE
#else
WF_OUTLINE
#endif
bool wf_precedes(wf_inputs in, wf_entry a, wf_entry b) {
    const wf_item &left = wf_key_at(in, a.payload), &right = wf_key_at(in, b.payload);
    return wf_less(in.s, &left, &right);
}
#endif
