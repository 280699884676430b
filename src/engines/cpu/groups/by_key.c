/* Reduce and scan by key on the CPU. */
#include "engines/cpu/shared/compaction.h"
#include "engines/groups.h"

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target;
    /* Keys count even if they are not kept, so that asking for them does not change the grouping. */
    const int buffered_bytes = workload->item_bytes + workload->extra_bytes[WFI_KEY];
    wfi_cpu_tune_compaction(workload, buffered_bytes, setup, defines);
}

const wfi_engine wfi_by_key_cpu = {
    .kernel = "kernels/cpu/groups/by_key.c",
    .setup_bytes = sizeof(wfi_cpu_compaction),
    .tune = tune,
    .bind = wfi_cpu_bind_compaction,
    .run = wfi_cpu_run_compaction,
};
