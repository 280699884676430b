/* The engines that compare keys, as the job's wfi_ordering says. */
#pragma once
#include "engines/engine.h"

/* Stores the keys and their values in order. */
extern const wfi_engine wfi_sort_cpu, wfi_sort_cuda;
/* Likewise, for the sorted input followed by the sorted other one. */
extern const wfi_engine wfi_merge_cpu, wfi_merge_cuda;
/* store_value(i, the bound of load(i) in the other input). */
extern const wfi_engine wfi_search_cpu, wfi_search_cuda;
/* Stores the values of the first k keys in order. A value's field_0 is its position; past the count that is -1. */
extern const wfi_engine wfi_top_k_cpu, wfi_top_k_cuda;
