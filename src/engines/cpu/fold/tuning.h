/* The defines of the reduce's and the scan's kernels, which their segmented forms include. */
#pragma once
#include "engines/engine.h"

/* Gives the fewest items in a task. */
int wfi_cpu_tune_reduce(const wfi_workload *workload, wfi_text *defines);
/* Gives the items in a tile. */
int wfi_cpu_tune_scan(const wfi_workload *workload, wfi_text *defines);
