#pragma once

/* The result that an index of a reduce by index names. One that is not below `bins` is skipped. */
WF_INLINE uint64_t wf_bin_of(const wf_state *s, wf_bin given, int64_t bins) {
    if (__builtin_expect((uint64_t)given < (uint64_t)bins, true))
        return (uint64_t)given;
    const uint64_t bin = (uint64_t)given + (WF_NEGATIVE_FROM_END && given < 0 ? bins : 0);
    wf_fault_if(!WF_DROPS && bin >= (uint64_t)bins, &s->faults, WF_FAULT_RESULT_INDEX, 0, (int64_t)given);
    return bin;
}
