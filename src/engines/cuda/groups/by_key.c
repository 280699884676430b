/* Launches kernels/cuda/groups/by_key.cu. */
#include "engines/cuda/shared/compaction.h"
#include "engines/groups.h"
#include "support/numbers.h"

enum { PACK_BYTES = 32, MOST_PACK_ITEMS = 8 };
/* A wider key leaves its position instead. Where items are only counted, a run leaves where it ends. */
enum { MOST_STAGED_KEY_BYTES = 16, POSITION_BYTES = 4, RUN_END_BYTES = 2 };

/* The kernel's wf_total: a count of runs, then an item. */
static int total_bytes(const wfi_workload *workload) {
    const int64_t alignment = wfi_max(workload->item_alignment, 8);
    return (int)(alignment + wfi_round_up(workload->item_bytes, alignment));
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    wfi_compaction *setup = raw;
    const bool reduces = workload->extra_bytes[WFI_TALLY], counts = workload->options.by_key.counts_items;
    const int key_bytes = workload->extra_bytes[WFI_KEY], folded_bytes = counts ? 0 : workload->item_bytes;
    const int64_t widest = wfi_max(wfi_max(key_bytes, folded_bytes), 1);
    wfi_compacted items = {.pack_items = wfi_floor_power_of_two(wfi_min(PACK_BYTES / widest, MOST_PACK_ITEMS)),
                           .loaded_bytes = key_bytes + folded_bytes,
                           .staged_bytes = counts ? RUN_END_BYTES : workload->item_bytes,
                           .total_bytes = total_bytes(workload)};
    /* The tile decides the grouping, so a key counts as staged whether or not the caller wants the runs' keys. */
    if (reduces)
        items.staged_bytes += key_bytes <= MOST_STAGED_KEY_BYTES ? key_bytes : POSITION_BYTES;
    const wfi_tuned engine = reduces ? WFI_TUNED_REDUCE_BY_KEY : WFI_TUNED_SCAN_BY_KEY;
    *setup = wfi_tune_compaction(engine, target, workload, items, defines);
    wfi_define_int(defines, "WF_BY_KEY", true);
    wfi_define_int(defines, "WF_STAGES_ITEMS", true);
    wfi_define_int(defines, "WF_COUNTS_ITEMS", counts);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    return wfi_bind_compaction(context, program, "wf_by_key");
}

const wfi_engine wfi_by_key_cuda = {
    .kernel = "kernels/cuda/groups/by_key.cu",
    .setup_bytes = sizeof(wfi_compaction),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = wfi_compaction_scratch_bytes,
    .run = wfi_run_compaction,
};
