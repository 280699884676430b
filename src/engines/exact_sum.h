/* The engines that a reduce in this mode goes to: store(0, the exact sum of init and every load(i), rounded). */
#pragma once
#include "engines/engine.h"

typedef __int128 wf_i128;
#include "kernels/common/exact_layout.h"

enum { WFI_REDUCE_EXACTLY = 1 };
/* Extras of the type wf_exact_sum, which take the places of the input and the output. */
enum { WFI_PARTIAL_SUM, WFI_UNROUNDED };

extern const wfi_engine wfi_exact_sum_cpu, wfi_exact_sum_cuda;
