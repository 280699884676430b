/* Histograms on the CPU. */
#include "engines/binning.h"
#include "engines/cpu/groups/tables.h"
#include "engines/cpu/shared/scratch.h"

static void tune(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    (void)target, (void)setup;
    wfi_define_binning(workload, defines);
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_tables_scratch_bytes(run, wfi_bins(run));
}

static void count(const wfi_run *run, wfi_arena *arena) {
    wfi_tabulate(run, wfi_bins(run), arena->base);
}

static wf_status run_histogram(const wfi_run *run) {
    return wfi_with_scratch(run, count);
}

const wfi_engine wfi_histogram_cpu = {
    .kernel = "kernels/cpu/groups/histogram.c",
    .setup_bytes = sizeof(wfi_tables_setup),
    .tune = tune,
    .bind = wfi_bind_tables,
    .scratch_bytes = scratch_bytes,
    .run = run_histogram,
};
