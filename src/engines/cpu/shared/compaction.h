/* What select and the by-key engine share: a chain of tiles, without scratch. */
#pragma once
#include "engines/cpu/shared/chain.h"

/* The `setup` of both engines. */
typedef struct wfi_cpu_compaction {
    wfi_cpu_chain chain;
    void (*const *finish)(const void *state, const void *last_carry);
} wfi_cpu_compaction;

/* `buffered_bytes` is what a tile's buffer needs for each item. */
void wfi_cpu_tune_compaction(const wfi_workload *workload, int buffered_bytes, wfi_cpu_compaction *compaction,
                             wfi_text *defines);
wf_status wfi_cpu_bind_compaction(wf_context *context, wfi_program *program);
wf_status wfi_cpu_run_compaction(const wfi_run *run);
