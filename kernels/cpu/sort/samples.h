/* Samples of the keys. */
#pragma once
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"

/* One key from each stretch of `step`, at uneven places so that no period in the keys hides from it. */
WF_OUTLINE wf_item wf_sampled_key(const void *s, wf_buffer from, int64_t begin, int64_t step, int j) {
    const uint64_t mixed = (j + 1) * 0x9E3779B97F4A7C15U, scrambled = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U;
    const int64_t i = begin + j * step + (int64_t)((wf_u128)scrambled * (uint64_t)step >> 64);
    return from.keys ? wf_keys(from)[i] : wf_load(s, i);
}
