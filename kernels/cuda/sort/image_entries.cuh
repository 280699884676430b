/* The entries of top-k: an image and a position, which breaks ties. Both always lie in arrays. */
#pragma once
#include "kernels/cuda/sort/keys_and_values.cuh"

#define WF_HAS_KEY 1

struct wf_entry_keys {
    typedef wf_image type;
    WF_INLINE type load(const wf_inputs &in, int64_t i) {
        return wf_image_of(wf_load(in.s, i));
    }
    WF_INLINE void store(const wf_state *, int64_t, type) {}
};

struct WF_ALIGNED(WF_ENTRY_ALIGNMENT) wf_entry {
    wf_image key;
    wf_index payload;
};

WF_INLINE bool wf_precedes(const wf_inputs &, const wf_entry &a, const wf_entry &b) {
    return (a.key < b.key) | ((a.key == b.key) & (a.payload < b.payload));
}
