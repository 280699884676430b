/* Reduce by index on the CPU. */
#include "engines/cpu/groups/tables.h"
#include "engines/cpu/shared/scratch.h"
#include "engines/groups.h"
#include "support/numbers.h"

enum { MOST_CARRIED_BYTES = 64, MOST_COPIES_OF_INPUT = 2 };

/* A partition moves positions in place of items that are wide, or much wider than what they are made from. */
static bool carries_positions(const wfi_workload *workload) {
    const int64_t affordable =
        MOST_COPIES_OF_INPUT * (workload->in_bytes + workload->nd.in_bytes) - (int)sizeof(uint16_t);
    return workload->staged_bytes > wfi_clamp(affordable, sizeof(uint32_t), MOST_CARRIED_BYTES);
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target, (void)setup;
    wfi_define_indexing(workload, defines);
    wfi_define_int(defines, "WF_SEEKS", workload->fold.seeks && !workload->fold.seeks_position);
    wfi_define_int(defines, "WF_CARRIES_POSITIONS", carries_positions(workload));
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_tables_scratch_bytes(run, run->other_count.capacity);
}

static void reduce(const wfi_run *run, wfi_arena *arena) {
    wfi_tabulate(run, run->other_count.capacity, arena->base);
}

static wf_status run_by_index(const wfi_run *run) {
    return wfi_with_scratch(run, reduce);
}

const wfi_engine wfi_by_index_cpu = {
    .kernel = "kernels/cpu/groups/by_index.c",
    .setup_bytes = sizeof(wfi_tables_setup),
    .tune = tune,
    .bind = wfi_bind_tables,
    .scratch_bytes = scratch_bytes,
    .run = run_by_index,
};
