/* The select and runs engines on the CPU: chains of tiles, without scratch. Of the shape they use `tile`. */
#include "cpu/module.h"
#include "engines/cpu/shared/chain.h"
#include "engines/cpu/shared/launch.h"
#include "engines/groups.h"
#include "support/numbers.h"

enum { BUFFER_BYTES = 128 << 10, ROW_BYTES = 2 << 10, MAX_ROW_ITEMS = 32, TURN_ROWS = 8, BLOCK_ITEMS = 16 };

/* The kernel's wf_ledger, and then whatever else it carries. */
typedef struct carry {
    int64_t rooms[3], counts[3];
    _Alignas(WF_MAX_ALIGNMENT) char open_run[WF_MAX_ACCUMULATOR_BYTES];
} carry;

typedef void finish_function(const void *state, const carry *last);

/* `slot_bytes` is what the buffer needs for each item. */
static void tune(const wfi_workload *workload, int slot_bytes, wfi_shape *shape, wfi_text *defines) {
    const int row = wfi_floor_power_of_two(wfi_min(ROW_BYTES / slot_bytes, MAX_ROW_ITEMS));
    shape->tile = wfi_floor_power_of_two(BUFFER_BYTES / slot_bytes);
    wfi_cpu_define_block(workload, BLOCK_ITEMS, defines);
    wfi_text_addf(defines, "#define WF_TILE %d\n#define WF_ROW %d\n#define WF_TURN %d\n", shape->tile, row,
                  (int)wfi_max(TURN_ROWS * row, BLOCK_ITEMS));
}

static void tune_select(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    (void)target;
    const int *extra_bytes = workload->extra_bytes;
    tune(workload, workload->item_bytes + extra_bytes[WFI_REST] + extra_bytes[WFI_SECOND], shape, defines);
}

/* Keys count even if they are not kept, so that asking for them does not change the grouping. */
static void tune_runs(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    (void)target;
    tune(workload, workload->item_bytes + workload->extra_bytes[WFI_KEY], shape, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    WFI_TRY(wfi_module_symbol(program->module, "wf_compaction_kernel", &program->entries[0]));
    return wfi_module_symbol(program->module, "wf_finish_compaction", &program->entries[1]);
}

static wf_status run_compaction(const wfi_run *run) {
    const wfi_job *job = run->job;
    const int64_t lengths[] = {job->out->count.capacity, wfi_extra_length(job, WFI_REST),
                               wfi_extra_length(job, WFI_SECOND)};
    carry carried; /* `open_run` stays unset */
    for (int part = 0; part < WFI_COUNT(lengths); part++) {
        carried.rooms[part] = wfi_min(lengths[part], run->count.capacity);
        carried.counts[part] = 0;
    }
    wfi_cpu_run_chain(run, "wf_compaction_kernel", &carried);
    finish_function *const *finish = run->program->entries[1];
    (*finish)(run->state, &carried);
    return WF_OK;
}

const wfi_engine wfi_select_cpu = {
    .kernel = "kernels/cpu/select/select.c", .tune = tune_select, .bind = bind, .run = run_compaction};
const wfi_engine wfi_by_key_cpu = {
    .kernel = "kernels/cpu/groups/by_key.c", .tune = tune_runs, .bind = bind, .run = run_compaction};
