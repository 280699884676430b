/* The engines that move items without combining them. */
#pragma once
#include "engines/engine.h"

/* store(i, load(i)) for every i. This mode says that the input is a wfi_adjacent. */
enum { WFI_MAP_LOOKS_BACK = 1 };
extern const wfi_engine wfi_map_cpu, wfi_map_cuda;

/* Writes a range for each length. With offsets it copies from an input as long as the other count. With a total it
 * repeats load(i), and the mode is the number of bits at which that total saturates. */
enum { WFI_RANGE_LENGTH, WFI_RANGE_FROM, WFI_RANGE_TO, WFI_RANGE_TOTAL };
extern const wfi_engine wfi_expand_cpu, wfi_expand_cuda;

/* How far the output of such a job can be written. A repeat that is discarded only counts. */
static inline int64_t wfi_expansion_room(const wfi_job *job) {
    const bool counts = job->extras[WFI_RANGE_TOTAL].name && job->out->traits.kind == WFI_DISCARD;
    const int64_t length = counts ? 0 : job->out->count.capacity;
    return length < WF_MAX_COUNT ? length : WF_MAX_COUNT;
}
