/* Ranges in the NVTX domain "warpfold", which cost a load and a branch unless a profiler is attached. */
#pragma once

void wfi_range_push(const char *name);
void wfi_range_pop(void);
