/* A warp's copy between any two addresses, in 16-byte words. It touches no byte outside either range. */
#pragma once
#include "kernels/cuda/block/grid.cuh"

typedef wf_run<uint32_t, 4> wf_quad;

/* The 16 bytes that begin `shift` bytes into `low`. */
WF_INLINE wf_quad wf_shifted(const wf_quad &low, const wf_quad &high, int shift) {
    uint32_t word[8] = {low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
    WF_UNROLL
    for (int k = 0; k < 6; k++)
        word[k] = shift & 8 ? word[k + 2] : word[k];
    WF_UNROLL
    for (int k = 0; k < 5; k++)
        word[k] = shift & 4 ? word[k + 1] : word[k];
    wf_quad result;
    WF_UNROLL
    for (int k = 0; k < 4; k++)
        result[k] = (uint32_t)(((uint64_t)word[k + 1] << 32 | word[k]) >> (shift & 3) * 8);
    return result;
}

/* At least 64 bytes. Fewer than 32 at each end go singly. */
WF_INLINE void wf_copy_bytes(char *to, const char *from, int bytes) {
    enum { BATCH = 4 };
    const int lane = wf_lane(), shift = (int)(((uintptr_t)from - (uintptr_t)to) & 15);
    int head = (int)((0 - (uintptr_t)to) & 15);
    head += head < shift ? 16 : 0;
    const int end = head + (bytes - head - (-shift & 15)) / 16 * 16;
    const char first = from[lane], last = from[bytes - 32 + lane];
    WF_NO_UNROLL
    for (int at = head + lane * 16; at < end; at += BATCH * 512) {
        wf_quad low[BATCH] = {}, high[BATCH] = {};
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (at + b * 512 < end)
                low[b].read(from + (at - shift) + b * 512);
            if (at + b * 512 < end && shift)
                high[b].read(from + (at - shift) + b * 512 + 16);
        }
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (at + b * 512 < end)
                wf_shifted(low[b], high[b], shift).write(to + at + b * 512);
        }
    }
    if (lane < head)
        to[lane] = first;
    if (bytes - 32 + lane >= end)
        to[bytes - 32 + lane] = last;
}
