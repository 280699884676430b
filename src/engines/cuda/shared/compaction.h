/* What select and the by-key engine share: the host's side of kernels/cuda/block/compaction.cuh. */
#pragma once
#include "engines/cuda/shared/chain.h"

/* What an engine does with each item. */
typedef struct wfi_compacted {
    int pack_items;   /* that a lane takes of a row */
    int loaded_bytes; /* of an item in registers */
    int staged_bytes; /* of an item in shared memory */
    int total_bytes;  /* as in wfi_chain */
} wfi_compacted;

/* The `setup` of both engines. */
typedef struct wfi_compaction {
    wfi_chain chain; /* its grain is how often a warp loads `rows_at_once` rows */
    int threads;
    int row_lanes; /* 32, unless items are too wide */
    int rows_at_once;
    int pack_items, staged_bytes; /* as in wfi_compacted */
} wfi_compaction;

wfi_compaction wfi_tune_compaction(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload,
                                   wfi_compacted items, wfi_text *defines);
wf_status wfi_bind_compaction(wf_context *context, wfi_program *program, const char *name);
size_t wfi_compaction_scratch_bytes(const wfi_run *run);
wf_status wfi_run_compaction(const wfi_run *run);
