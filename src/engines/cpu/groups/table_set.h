/* The size of a kernel's tables, and how their results are stored. */
#pragma once
#include "engines/engine.h"
#include "kernels/cpu/groups/table_calls.h"
#include "support/numbers.h"

enum { WFI_TABLE_ITEM_BITS = 31 };

/* So that none takes too many items. */
static inline int64_t wfi_least_tables(int64_t items) {
    return (items >> WFI_TABLE_ITEM_BITS) + 1;
}

int64_t wfi_table_bytes(const wf_table_calls *calls, int64_t bins);

/* Joins the tables and stores their first `bins`, on as many threads as that repays. */
void wfi_store_tables(const wfi_run *run, const wf_table_calls *calls, const wf_tables *tables, int64_t bins);
