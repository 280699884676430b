/* Streaming stores. An ordinary store first reads its cache line, which is a third of a copy's traffic. So a large
 * output is put together in a stage, WF_BLOCK items at a time, and sent from there past the caches. */
#pragma once
#include "kernels/cpu/block/arrays.h"

#ifdef __x86_64__

typedef long long wf_stream_word __attribute__((vector_size(16)));

/* Of whole, aligned words. */
WF_INLINE void wf_stream_bytes(void *to, const void *from, size_t bytes) {
    wf_stream_word *words = to;
#pragma GCC unroll 4
    for (size_t k = 0; k < bytes / sizeof *words; k++) {
#ifdef __clang__
        __builtin_nontemporal_store(((const wf_stream_word *)from)[k], words + k);
#else
        __builtin_ia32_movntdq(words + k, ((const wf_stream_word *)from)[k]);
#endif
    }
}

/* Streaming stores are not ordered by the atomics that end a task. */
WF_INLINE void wf_stream_fence(void) {
    __asm__ volatile("sfence" ::: "memory");
}

#else
#define wf_stream_bytes memcpy
#define wf_stream_fence() ((void)0)
#endif

#if WF_MAY_STREAM && defined(__x86_64__)

#define WF_STAGE_MEMBER(name, type, hint) type name[WF_BLOCK] WF_ALIGNED(WF_STAGE_ALIGNMENT);
enum { WF_STAGE_ALIGNMENT = 128 };
typedef struct wf_stage {
    WF_OUT_ARRAYS(WF_STAGE_MEMBER)
} wf_stage;

/* The lines of an output that is also an input are in the cache already. */
#define WF_OR_IS_AT(name, type, hint) || s->name.data == data
WF_INLINE bool wf_is_input(const wf_state *s, const char *data) {
    return false WF_IN_ARRAYS(WF_OR_IS_AT);
}

#define WF_AND_STREAMS(name, type, hint) \
    &&(uintptr_t)((type *)s->name.data + WF_ORIGIN) % sizeof(wf_stream_word) == 0 && !wf_is_input(s, s->name.data)
WF_INLINE bool wf_can_stream(const wf_state *s) {
    return true WF_OUT_ARRAYS(WF_AND_STREAMS);
}

#define WF_POINT_AT_STAGE(name, type, hint) pack.name = stage->name;
WF_INLINE wf_out_pack wf_stage_pack(wf_stage *stage) {
    wf_out_pack pack = {0};
    WF_OUT_ARRAYS(WF_POINT_AT_STAGE)
    return pack;
}

/* Sends a full stage to the items from `i`, a multiple of WF_BLOCK. */
#define WF_STREAM_MEMBER(name, type, hint) \
    wf_stream_bytes((type *)s->name.data + WF_ORIGIN + i, stage->name, sizeof stage->name);
WF_INLINE void wf_stream(const wf_state *s, int64_t i, const wf_stage *stage) {
    WF_OUT_ARRAYS(WF_STREAM_MEMBER)
}

#else
typedef char wf_stage;
#define wf_can_stream(s) false
#define wf_stage_pack(stage) ((wf_out_pack){0})
#define wf_stream(s, i, stage) ((void)0)
#endif
