/* The engines that combine all items with one operator. */
#pragma once
#include "engines/engine.h"

/* store(0, the fold of init and every load(i)). */
extern const wfi_engine wfi_reduce_cpu, wfi_reduce_cuda;

/* What they choose with the option `sums_exactly`: store(0, the exact sum of init and every load(i), rounded). */
extern const wfi_engine wfi_exact_sum_cpu, wfi_exact_sum_cuda;
/* Its extras, of the type wf_exact_sum, which take the places of the input and the output. */
enum { WFI_PARTIAL_SUM, WFI_UNROUNDED };

typedef __int128 wf_i128;
#include "kernels/common/exact_layout.h"

/* store(i, the fold of init and the loads up to or before i). */
extern const wfi_engine wfi_scan_cpu, wfi_scan_cuda;
