/* Select on the CPU. */
#include "engines/select.h"
#include "engines/cpu/shared/compaction.h"
#include "engines/cpu/shared/views.h"

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target;
    const int *extra_bytes = workload->extra_bytes;
    const int buffered_bytes = workload->item_bytes + extra_bytes[WFI_REST] + extra_bytes[WFI_SECOND];
    wfi_cpu_tune_views(workload, false, defines);
    wfi_cpu_tune_compaction(workload, buffered_bytes, setup, defines);
}

const wfi_engine wfi_select_cpu = {
    .kernel = "kernels/cpu/select/select.c",
    .setup_bytes = sizeof(wfi_cpu_compaction),
    .tune = tune,
    .bind = wfi_cpu_bind_compaction,
    .run = wfi_cpu_run_compaction,
};
