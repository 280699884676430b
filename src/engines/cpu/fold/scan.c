/* The scan engine on the CPU: a chain of tiles, in which a tile's prefix is the left fold of the totals before it.
 * There is no scratch. */
#include "engines/cpu/fold/tuning.h"
#include "engines/cpu/shared/chain.h"
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/views.h"
#include "engines/fold.h"
#include "support/numbers.h"

enum { TILE_BYTES = 64 << 10, TURN_BYTES = 1 << 10, BLOCK_ITEMS = 16 };

int wfi_cpu_tune_scan(const wfi_workload *workload, wfi_text *defines) {
    const int tile_items = wfi_floor_power_of_two(TILE_BYTES / workload->item_bytes);
    wfi_cpu_tune_views(workload, false, defines);
    wfi_cpu_define_block(workload, BLOCK_ITEMS, defines);
    wfi_define_int(defines, "WF_TILE", tile_items);
    wfi_define_int(defines, "WF_TURN", wfi_max(wfi_floor_power_of_two(TURN_BYTES / workload->item_bytes), BLOCK_ITEMS));
    return tile_items;
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    wfi_cpu_chain *chain = raw;
    chain->tile_items = wfi_cpu_tune_scan(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_cpu_bind_chain(program, "wf_scan_kernel", program->setup);
}

static wf_status run_scan(const wfi_run *run) {
    _Alignas(WF_MAX_ALIGNMENT) char carry[WF_MAX_ACCUMULATOR_BYTES];
    wfi_cpu_fault_in_output(run);
    wfi_cpu_run_chain(run, run->program->setup, carry);
    return WF_OK;
}

const wfi_engine wfi_scan_cpu = {
    .kernel = "kernels/cpu/fold/scan.c",
    .setup_bytes = sizeof(wfi_cpu_chain),
    .tune = tune,
    .bind = bind,
    .run = run_scan,
};
