#include "engines/cpu/shared/compaction.h"

#include "engines/cpu/shared/launch.h"
#include "engines/select.h"
#include "support/numbers.h"

enum { BUFFER_BYTES = 128 << 10, ROW_BYTES = 2 << 10, MAX_ROW_ITEMS = 32, TURN_ROWS = 8, BLOCK_ITEMS = 16 };

/* The kernel's wf_ledger, and then whatever else it carries. */
typedef struct carry {
    int64_t rooms[3], counts[3];
    _Alignas(WF_MAX_ALIGNMENT) char open_run[WF_MAX_ACCUMULATOR_BYTES];
} carry;

void wfi_cpu_tune_compaction(const wfi_workload *workload, int buffered_bytes, wfi_cpu_compaction *compaction,
                             wfi_text *defines) {
    const int64_t row_items = wfi_floor_power_of_two(wfi_min(ROW_BYTES / buffered_bytes, MAX_ROW_ITEMS));
    compaction->chain.tile_items = wfi_floor_power_of_two(BUFFER_BYTES / buffered_bytes);
    wfi_cpu_define_block(workload, BLOCK_ITEMS, defines);
    wfi_define_int(defines, "WF_TILE", compaction->chain.tile_items);
    wfi_define_int(defines, "WF_ROW", row_items);
    wfi_define_int(defines, "WF_TURN", wfi_max(TURN_ROWS * row_items, BLOCK_ITEMS));
}

wf_status wfi_cpu_bind_compaction(wf_context *context, wfi_program *program) {
    (void)context;
    wfi_cpu_compaction *compaction = program->setup;
    WFI_TRY(wfi_cpu_bind_chain(program, "wf_compaction_kernel", &compaction->chain));
    return wfi_cpu_find_entry(program, "wf_finish_compaction", &compaction->finish);
}

wf_status wfi_cpu_run_compaction(const wfi_run *run) {
    const wfi_cpu_compaction *compaction = run->program->setup;
    const wfi_job *job = run->job;
    const int64_t lengths[] = {job->out->count.capacity, wfi_extra_length(job, WFI_REST),
                               wfi_extra_length(job, WFI_SECOND)};
    carry carried; /* `open_run` stays unset */
    for (int part = 0; part < WFI_COUNT(lengths); part++) {
        carried.rooms[part] = wfi_min(lengths[part], run->count.capacity);
        carried.counts[part] = 0;
    }
    wfi_cpu_run_chain(run, &compaction->chain, &carried);
    (*compaction->finish)(run->state, &carried);
    return WF_OK;
}
