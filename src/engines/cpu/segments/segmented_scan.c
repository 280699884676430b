/* The segmented scan on the CPU. Threads that share a long unit form a chain of tiles. There is no scratch. Of the
 * shape it uses `tile`. */
#include "engines/cpu/segments/walk.h"
#include "engines/cpu/shared/chain.h"
#include "engines/fold.h"
#include "engines/segments.h"
#include "support/numbers.h"

enum { FEW_ITEMS = 256, BLOCK_ROWS = 64 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    if (workload->segment_kind != WFI_COLUMNS) {
        wfi_scan_cpu.tune(target, workload, shape, defines);
        wfi_text_addf(defines, "#define WF_WINDOWED\n#define WF_FEW %d\n", FEW_ITEMS);
        return;
    }
    shape->tile = wfi_strip_width(workload) * BLOCK_ROWS;
    wfi_text_addf(defines, "#define WF_STRIP %d\n#define WF_BLOCK_ROWS %d\n", wfi_strip_width(workload), BLOCK_ROWS);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_bind_segments(program, "wf_scan_kernel");
}

static wf_status scan_together(const wfi_run *run) {
    _Static_assert((int)WFI_STRIP_BYTES >= WF_MAX_ACCUMULATOR_BYTES, "a strip's carry holds a segment's too");
    _Alignas(WF_MAX_ALIGNMENT) char carry[2 * WFI_STRIP_BYTES]; /* a prefix of f32 has two parts */
    wfi_cpu_run_chain(run, "wf_scan_kernel", carry);
    return WF_OK;
}

static wf_status run_scan(const wfi_run *run) {
    wfi_walk walk = wfi_walk_of(run, scan_together);
    /* A chain would group a few items otherwise than one thread does. */
    walk.layout.longest = wfi_max(walk.layout.longest, FEW_ITEMS);
    return run->count.capacity ? wfi_walk_units(&walk) : WF_OK;
}

static const wfi_engine *choose(const wfi_workload *workload) {
    static const wfi_engine segments = {.kernel = "kernels/cpu/segments/segmented_scan.c",
                                        .tune = tune,
                                        .bind = bind,
                                        .run = run_scan,
                                        .needs_disjoint = wfi_refuses_overlaps};
    static const wfi_engine columns = {
        .kernel = "kernels/cpu/segments/column_scan.c", .tune = tune, .bind = bind, .run = run_scan};
    return workload->segment_kind == WFI_COLUMNS ? &columns : &segments;
}

const wfi_engine wfi_segmented_scan_cpu = {.choose = choose};
