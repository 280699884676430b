/* Wide access to the arrays under an iterator. A pack is WF_PACK items from an index that is a multiple of WF_PACK. */
#pragma once

#define WF_IS_WIDE(name, type, hint) \
    &&s->name.stride == sizeof(type) && (uintptr_t)s->name.data % wf_run<type, WF_PACK>::ALIGNMENT == 0

/* Whether every array is dense and aligned, as fetching and flushing packs need. */
WF_INLINE bool wf_in_is_wide(const wf_state *s) {
    return WF_USES_PACKS WF_IN_ARRAYS(WF_IS_WIDE);
}

WF_INLINE bool wf_out_is_wide(const wf_state *s) {
    return WF_USES_PACKS WF_OUT_ARRAYS(WF_IS_WIDE);
}

/* Only loads, so that several fetches are in flight before an operator needs one. */
WF_INLINE void wf_fetch(const wf_state *s, int64_t i, wf_in_pack *pack) {
#define WF_FETCH(name, type, hint) pack->name.read<hint>((type *)s->name.data + i);
    WF_IN_ARRAYS(WF_FETCH)
}

/* Likewise for packs of one item, whose arrays may have any stride. */
WF_INLINE void wf_fetch_strided(const wf_state *s, int64_t i, wf_in_pack *pack) {
#define WF_FETCH_STRIDED(name, type, hint) pack->name[0] = WF_READ(type, hint, s->name.data + i * s->name.stride);
    WF_IN_ARRAYS(WF_FETCH_STRIDED)
}

WF_INLINE void wf_flush(const wf_state *s, int64_t i, const wf_out_pack *pack) {
#define WF_FLUSH(name, type, hint) pack->name.write((type *)s->name.data + i);
    WF_OUT_ARRAYS(WF_FLUSH)
}
