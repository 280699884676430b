/* 64-bit numbers within a warp. */
#pragma once

WF_INLINE int64_t wf_shuffle_length(int64_t x, int lane) {
    return (int64_t)((uint64_t)wf_shuffle_word((uint32_t)(x >> 32), lane) << 32 | wf_shuffle_word((uint32_t)x, lane));
}
