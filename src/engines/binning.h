/* What the histogram engines of both devices share. */
#pragma once
#include "engines/groups.h"

/* At least 1. */
int64_t wfi_bins(const wfi_run *run);
int wfi_channels(const wfi_workload *workload);
/* Whether samples are counted by their 256 values, which are put in bins afterwards. */
bool wfi_counts_bytes(const wfi_workload *workload);

void wfi_define_binning(const wfi_workload *workload, wfi_text *defines);

/* The output, if totals of `*total_bytes`, 4 or 8, can be added up in it as they are; else NULL. */
char *wfi_totals_in_output(const wfi_run *run, int *total_bytes);
