/* Wide access to the arrays under an iterator. A pack is WF_PACK items from an index that is a multiple of WF_PACK.
 * Where the packs hold N-d arrays, all are loose, and so any arrays count as wide. */
#pragma once
#include "kernels/cuda/block/loose.cuh"

#define WF_IS_WIDE(name, type, hint) &&wf_is_whole_run<type>(s->name.data, s->name.stride, WF_PACK)

/* Whether every array is dense and aligned, as fetching and flushing packs need. */
WF_INLINE bool wf_in_is_wide(const wf_state *s) {
    return WF_USES_PACKS && (WF_PACKS_ND_ARRAYS || (true WF_IN_ARRAYS(WF_IS_WIDE)));
}

WF_INLINE bool wf_out_is_wide(const wf_state *s) {
    return WF_USES_PACKS && (WF_PACKS_ND_ARRAYS || (true WF_OUT_ARRAYS(WF_IS_WIDE)));
}

/* Only loads, so that several fetches are in flight before an operator needs one. */
WF_INLINE void wf_fetch(const wf_state *s, int64_t i, wf_in_pack *pack) {
#if WF_PACKS_ND_ARRAYS
    wf_fetch_loose<1>(s, {i, 0, WF_PACK, false, i + WF_PACK}, 1, pack);
#else
#define WF_FETCH(name, type, hint) pack->name.read<hint>((type *)s->name.data + i);
    WF_IN_ARRAYS(WF_FETCH)
#endif
}

/* The first `wanted` packs of a batch, which are at least one, all in flight together. */
template <int BATCH>
WF_INLINE void wf_fetch_batch(const wf_state *s, const wf_pack_walk &walk, int wanted, wf_in_pack packs[BATCH]) {
    if (!WF_PACKS_ND_ARRAYS && !WF_RARELY(!walk.is_wide)) {
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (b < wanted)
                wf_fetch(s, walk.first + b * walk.step, &packs[b]);
        }
    } else if constexpr (WF_USES_PACKS) {
        wf_fetch_loose<BATCH>(s, walk, wanted, packs);
    }
}

/* Item j of such a pack, which is item i of the input. */
WF_INLINE wf_item wf_load_fetched(const wf_state *s, int64_t i, const wf_in_pack *pack, int j) {
    return WF_USES_PACKS ? wf_load_packed(s, i, pack, j) : wf_load(s, i);
}

/* For packs of one item, whose arrays may have any stride. */
WF_INLINE void wf_fetch_strided(const wf_state *s, int64_t i, wf_in_pack *pack) {
#define WF_FETCH_STRIDED(name, type, hint) pack->name[0] = WF_READ(type, hint, s->name.data + i * s->name.stride);
    WF_IN_ARRAYS(WF_FETCH_STRIDED)
}

WF_INLINE void wf_flush(const wf_state *s, int64_t i, const wf_out_pack *pack) {
#if WF_PACKS_ND_ARRAYS
    wf_flush_loose(s, i, pack);
#else
#define WF_FLUSH(name, type, hint) wf_write_uncut((type *)s->name.data + i, pack->name);
    WF_OUT_ARRAYS(WF_FLUSH)
#endif
}
