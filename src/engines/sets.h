/* The engine of the set operations. */
#pragma once
#include "engines/engine.h"
#include "support/numbers.h"

/* Walks the sorted input and the sorted other one together, pairing the k-th repeats of a key. Stores the keys and
 * values that `options.set` keeps, as far as the job's `k`, and then store_tally(0, how many it keeps). */
extern const wfi_engine wfi_sets_cpu, wfi_sets_cuda;

enum { WFI_SET_TALLY };

static inline int64_t wfi_most_kept(wfi_set_keeping keeps, int64_t count, int64_t other_count) {
    return keeps.unpaired_other ? count + other_count : keeps.unpaired_in ? count : wfi_min(count, other_count);
}

/* Unsorted inputs could seem to give more results than sorted ones can, so this bounds both the stores and the tally.
 */
static inline int64_t wfi_most_results(const wfi_run *run) {
    return wfi_most_kept(run->job->options.set, run->count.capacity, run->other_count.capacity);
}

static inline void wfi_define_keeping(wfi_set_keeping keeps, wfi_text *defines) {
    wfi_define_int(defines, "WF_KEEPS_PAIRS", keeps.pairs);
    wfi_define_int(defines, "WF_KEEPS_UNPAIRED_IN", keeps.unpaired_in);
    wfi_define_int(defines, "WF_KEEPS_UNPAIRED_OTHER", keeps.unpaired_other);
}
