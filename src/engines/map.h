/* The engines that move items without combining them. */
#pragma once
#include "engines/engine.h"

/* store(i, load(i)) for every i. */
extern const wfi_engine wfi_map_cpu, wfi_map_cuda;

/* Writes a range for each length. With offsets it copies from an input as long as the other count. With a total it
 * repeats load(i). */
enum { WFI_RANGE_LENGTH, WFI_RANGE_FROM, WFI_RANGE_TO, WFI_RANGE_TOTAL };
extern const wfi_engine wfi_expand_cpu, wfi_expand_cuda;

static inline void wfi_define_expansion(const wfi_workload *workload, wfi_text *defines) {
    wfi_define_int(defines, "WF_TOTAL_BITS", workload->options.expand.total_bits);
}

/* How far the output of such a job can be written. A repeat that is discarded only counts. */
static inline int64_t wfi_expansion_room(const wfi_job *job) {
    const bool counts = job->extras[WFI_RANGE_TOTAL].name && job->out->traits.kind == WFI_DISCARD;
    const int64_t length = counts ? 0 : job->out->count.capacity;
    return length < WF_MAX_COUNT ? length : WF_MAX_COUNT;
}
