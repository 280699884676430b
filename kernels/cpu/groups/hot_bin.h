/* Entries into one bin wait for each other, at several times the cost of the rest. So where a block of items has a hot
 * bin, each eighth of the block enters its share in a spare bin, and those are then joined to the hot one in order. */
#pragma once
#include "kernels/cpu/groups/table_calls.h"

enum { WF_NO_BIN = -1, WF_STAND_INS = WF_SPARE_BINS - 1 };

/* The one that two of three samples name, else WF_NO_BIN. */
WF_INLINE int64_t wf_hot_bin(int64_t first, int64_t middle, int64_t last) {
    return first == middle || first == last ? first : middle == last ? last : WF_NO_BIN;
}

/* The first spare bin is left for a kernel's own use. */
WF_INLINE int64_t wf_stand_in(int64_t bins, int eighth) {
    return bins + 1 + eighth;
}

/* Without a branch, which nothing could predict. */
WF_INLINE int64_t wf_divert(int64_t bin, int64_t hot, int64_t bins, int eighth) {
    return bin + ((wf_stand_in(bins, eighth) - hot) & -(int64_t)(bin == hot));
}
