/* What a reduce by index and a histogram share on the CPU: items are entered in tables that fit the cache. */
#pragma once
#include "engines/engine.h"
#include "kernels/cpu/groups/table_calls.h"

/* The setup of both engines. */
typedef struct wfi_tables_setup {
    const wf_table_calls *calls;
} wfi_tables_setup;

wf_status wfi_bind_tables(wf_context *context, wfi_program *program);
/* Never smaller for more items or more bins. */
size_t wfi_tables_scratch_bytes(const wfi_run *run, int64_t bins);
/* Stores every result. How the items are grouped follows from the types, the bins and the items alone. */
void wfi_tabulate(const wfi_run *run, int64_t bins, char *scratch);
