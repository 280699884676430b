/* What the CPU's engines decide alike. Nothing here may affect how items are grouped. */
#pragma once
#include "engines/engine.h"

/* Sets the pointer at `entry`, to a function or to a struct of them, to the kernel's symbol. */
wf_status wfi_cpu_find_entry(const wfi_program *program, const char *name, void *entry);

/* Of one item, at least 1: what is read, written or computed. */
int64_t wfi_cpu_item_work(const wfi_workload *workload);

/* As many threads as have enough to do to repay waking them. */
int wfi_cpu_threads_for(const wfi_run *run, int64_t tasks);

/* Adds the defines of kernels/cpu/block/stream.h. */
void wfi_cpu_define_block(const wfi_workload *workload, int block, wfi_text *defines);

/* Whether the output is too large to stay in the caches. */
bool wfi_cpu_output_is_large(const wfi_run *run);

/* For an engine that writes an item of `out` for each of the input, with its threads close together. In new memory they
 * would all wait for the same huge page to be cleared, so this first lets each touch others. */
void wfi_cpu_fault_in_output(const wfi_run *run);

void wfi_cpu_log_launch(const wfi_run *run, const char *kernel, int64_t tasks, int threads, int64_t tile);
