/* The engines that find, expand ranges, and fold into tables, with the extras that each expects. */
#pragma once
#include "engines/engine.h"

/* store_position(0, the least i for which is_hit(load(i)), or -1). */
enum { WFI_IS_HIT, WFI_HIT_POSITION };
extern const wfi_engine wfi_find_cpu, wfi_find_cuda;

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

/* store(b, the fold of init and every load(i) whose load_bin(i) is b), for each b below the output's length. */
enum { WFI_TABLE_BIN, WFI_TABLE_LENGTH };
extern const wfi_engine wfi_by_index_cpu, wfi_by_index_cuda;
