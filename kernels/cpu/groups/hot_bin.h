/* Entries into one bin wait for each other, at several times the cost of the rest. So where a block of items has a hot
 * bin, each eighth of the block enters its share in a spare bin, and those are then joined to the hot one in order. */
#pragma once
#include "kernels/cpu/groups/table_calls.h"

enum { WF_NO_BIN = -1, WF_STAND_INS = WF_SPARE_BINS - 1 };

/* The one that four of five samples name, else WF_NO_BIN. */
WF_INLINE int64_t wf_hot_bin(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e) {
    const int64_t likely = a == c ? a : e;
    return (a == likely) + (b == likely) + (c == likely) + (d == likely) + (e == likely) >= 4 ? likely : WF_NO_BIN;
}

/* Of an array of `n` bins, at least one. */
#define WF_HOT_AMONG(bins, n) wf_hot_bin((bins)[0], (bins)[(n) / 4], (bins)[(n) / 2], (bins)[(n)*3 / 4], (bins)[(n)-1])

/* The first spare bin is left for a kernel's own use. */
WF_INLINE int64_t wf_stand_in(int64_t bins, int eighth) {
    return bins + 1 + eighth;
}

/* Without a branch, which nothing could predict. */
WF_INLINE int64_t wf_divert(int64_t bin, int64_t hot, int64_t bins, int eighth) {
    return bin + ((wf_stand_in(bins, eighth) - hot) & -(int64_t)(bin == hot));
}
