/* The route of tables.h for more bins than one table should have. */
#pragma once
#include "engines/cpu/groups/table_set.h"

/* Never smaller for more items or more bins. */
int64_t wfi_buckets_scratch_bytes(const wfi_run *run, const wf_table_calls *calls, int64_t bins);
void wfi_tabulate_by_buckets(const wfi_run *run, const wf_table_calls *calls, int64_t bins, char *scratch);
