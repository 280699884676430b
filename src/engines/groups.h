/* The engines that fold items group by group, where the data say which group an item is in. */
#pragma once
#include "engines/select.h"

/* Folds the items of each run of load_key(i), from init if WF_HAS_INIT. With `tally`, store(r, the fold of run r),
 * store_run_key(r, its first key) if there is that, and store_tally(0, the runs); without, it is a scan, inclusive or
 * exclusive, and may be in place. Its extras are in select.h. */
extern const wfi_engine wfi_by_key_cpu, wfi_by_key_cuda;

/* store(b, the fold of init and every load(i) whose load_bin(i) is b), for each b below the other count. */
extern const wfi_engine wfi_by_index_cpu, wfi_by_index_cuda;
enum { WFI_BIN, WFI_BIN_LENGTH };

static inline void wfi_define_indexing(const wfi_workload *workload, wfi_text *defines) {
    wfi_define_int(defines, "WF_DROPS", workload->options.by_index.drops);
    wfi_define_int(defines, "WF_NEGATIVE_FROM_END", workload->options.by_index.negative_from_end);
}

/* store_total(b, the count or the weight of the items in bin b), for each b below the length of that extra. An item is
 * one sample, or a struct of samples of one type, and so are the bounds, edges and totals. */
extern const wfi_engine wfi_histogram_cpu, wfi_histogram_cuda;
/* Its extras, whose names are these in lower case. A job has the bounds or the edges, and may have weights. */
enum { WFI_TOTAL, WFI_LOWER, WFI_UPPER, WFI_EDGE, WFI_WEIGHT };
enum { WFI_MAX_CHANNELS = 16, WFI_MAX_BINS = 1 << 30 };
