/* Packs of reversed arrays. They move as they lie in memory, and are turned round in registers. */
#pragma once

#define WF_IS_BACKWARD(name, type, hint)          \
    &&s->name.stride == -(int64_t)sizeof(type) && \
        ((uintptr_t)s->name.data + sizeof(type)) % wf_run<type, WF_PACK>::ALIGNMENT == 0

/* Whether every array is dense, reversed and aligned. */
WF_INLINE bool wf_in_is_backward(const wf_state *s) {
    return WF_USES_PACKS && !WF_PACKS_ND_ARRAYS WF_IN_ARRAYS(WF_IS_BACKWARD);
}

WF_INLINE bool wf_out_is_backward(const wf_state *s) {
    return WF_USES_PACKS && !WF_PACKS_ND_ARRAYS WF_OUT_ARRAYS(WF_IS_BACKWARD);
}

/* The index at which wf_fetch and wf_flush find the pack of item i. */
WF_INLINE int64_t wf_pack_index(int64_t i, bool is_backward) {
    return is_backward ? -i - (WF_PACK - 1) : i;
}

template <class T> WF_INLINE void wf_turn_run(wf_run<T, WF_PACK> *run) {
    wf_run<T, WF_PACK> given;
    given = *run;
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++)
        (*run)[j] = given[WF_PACK - 1 - j];
}

#define WF_TURN(name, type, hint) wf_turn_run(&pack->name);

WF_INLINE void wf_turn_in_pack(wf_in_pack *pack){WF_IN_ARRAYS(WF_TURN)}

WF_INLINE void wf_turn_out_pack(wf_out_pack *pack) {
    WF_OUT_ARRAYS(WF_TURN)
}
