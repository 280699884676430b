/* Launches kernels/cuda/select/select.cu. */
#include "engines/select.h"
#include "engines/cuda/shared/compaction.h"

/* An item that is too wide to stage, or that is only a count, leaves its position instead. */
enum { POSITION_BYTES = 2, TALLY_BYTES = 8 };

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    wfi_compaction *setup = raw;
    const bool stages_items = workload->item_bytes <= WFI_MAX_COMPACTED_BYTES && !workload->gives_counts;
    const int key_bytes = workload->extra_bytes[WFI_KEY];
    const int counted_parts = workload->extra_bytes[WFI_SECOND] ? 2 : 1;
    const wfi_compacted items = {.pack_items = 1,
                                 .loaded_bytes = key_bytes + (stages_items || !key_bytes ? workload->item_bytes : 0),
                                 .staged_bytes = counted_parts * (stages_items ? workload->item_bytes : POSITION_BYTES),
                                 .total_bytes = counted_parts * TALLY_BYTES};
    *setup = wfi_tune_compaction(WFI_TUNED_SELECT, target, workload, items, defines);
    wfi_define_int(defines, "WF_BY_KEY", false);
    wfi_define_int(defines, "WF_STAGES_ITEMS", stages_items);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    return wfi_bind_compaction(context, program, "wf_select");
}

const wfi_engine wfi_select_cuda = {
    .kernel = "kernels/cuda/select/select.cu",
    .setup_bytes = sizeof(wfi_compaction),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = wfi_compaction_scratch_bytes,
    .run = wfi_run_compaction,
};
