/* The scan engine on the CPU: a chain of tiles, in which a tile's prefix is the left fold of the totals before it.
 * There is no scratch. Of the shape it uses `tile`. */
#include "cpu/module.h"
#include "engines/cpu/shared/chain.h"
#include "engines/cpu/shared/launch.h"
#include "engines/fold.h"
#include "support/numbers.h"

enum { TILE_BYTES = 64 << 10, TURN_BYTES = 1 << 10, BLOCK_ITEMS = 16 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    (void)target;
    shape->tile = wfi_floor_power_of_two(TILE_BYTES / workload->item_bytes);
    wfi_cpu_define_block(workload, BLOCK_ITEMS, defines);
    const int turn = (int)wfi_max(wfi_floor_power_of_two(TURN_BYTES / workload->item_bytes), BLOCK_ITEMS);
    wfi_text_addf(defines, "#define WF_TILE %d\n#define WF_TURN %d\n", shape->tile, turn);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_module_symbol(program->module, "wf_scan_kernel", &program->entries[0]);
}

static wf_status run_scan(const wfi_run *run) {
    _Alignas(WF_MAX_ALIGNMENT) char carry[WF_MAX_ACCUMULATOR_BYTES];
    wfi_cpu_run_chain(run, "wf_scan_kernel", carry);
    return WF_OK;
}

const wfi_engine wfi_scan_cpu = {.kernel = "kernels/cpu/fold/scan.c", .tune = tune, .bind = bind, .run = run_scan};
