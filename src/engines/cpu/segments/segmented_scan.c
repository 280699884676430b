/* The segmented scan on the CPU. Threads that share a long unit form a chain of tiles. There is no scratch. */
#include "engines/cpu/fold/tuning.h"
#include "engines/cpu/segments/walk.h"
#include "engines/cpu/shared/chain.h"
#include "engines/cpu/shared/launch.h"
#include "engines/segments.h"
#include "support/numbers.h"

enum { FEW_ITEMS = 256, BLOCK_ROWS = 64 };

typedef struct scan_setup {
    const wf_segment_kernel *segments;
    int strip_width;
    wfi_cpu_chain chain; /* for one long unit */
} scan_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    scan_setup *setup = raw;
    if (workload->segment_kind == WFI_COLUMNS) {
        const wfi_cpu_views views = wfi_cpu_tune_views(workload, false, defines);
        setup->strip_width = wfi_strip_width(&views);
        setup->chain.tile_items = setup->strip_width * BLOCK_ROWS;
        wfi_define_int(defines, "WF_STRIP", setup->strip_width);
        wfi_define_int(defines, "WF_BLOCK_ROWS", BLOCK_ROWS);
    } else {
        setup->chain.tile_items = wfi_cpu_tune_scan(workload, defines);
        wfi_text_add(defines, "#define WF_WINDOWED\n");
        wfi_define_int(defines, "WF_FEW", FEW_ITEMS);
        const wf_type *results = workload->fold.out_array;
        wfi_define_int(defines, "WF_CONVERTS_HALVES", results && results->family == WFI_HALF);
    }
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    scan_setup *setup = program->setup;
    WFI_TRY(wfi_cpu_bind_chain(program, "wf_scan_kernel", &setup->chain));
    return wfi_cpu_find_entry(program, "wf_segments", &setup->segments);
}

static wf_status scan_together(const wfi_run *run) {
    const scan_setup *setup = run->program->setup;
    _Static_assert((int)WFI_STRIP_BYTES >= WF_MAX_ACCUMULATOR_BYTES, "a strip's carry holds a segment's too");
    _Alignas(WF_MAX_ALIGNMENT) char carry[2 * WFI_STRIP_BYTES]; /* a prefix of f32 has two parts */
    wfi_cpu_run_chain(run, &setup->chain, carry);
    return WF_OK;
}

static wf_status run_scan(const wfi_run *run) {
    const scan_setup *setup = run->program->setup;
    wfi_walk walk = wfi_walk_of(run, setup->segments, scan_together);
    /* A chain would group a few items otherwise than one thread does. */
    walk.layout.longest = wfi_max(walk.layout.longest, FEW_ITEMS);
    /* A chain reads its strip twice, so two threads in one do the work of one. */
    if (run->program->workload.segment_kind == WFI_COLUMNS)
        wfi_cut_into_strips(&walk, setup->strip_width, wfi_min(walk.layout.rows / BLOCK_ROWS, walk.threads) / 2);
    if (run->program->workload.segment_kind != WFI_RAGGED)
        wfi_cpu_fault_in_output(run);
    return run->count.capacity ? wfi_walk_units(&walk) : WF_OK;
}

static const wfi_engine *choose(const wfi_workload *workload) {
    static const wfi_engine segments = {
        .kernel = "kernels/cpu/segments/segmented_scan.c",
        .setup_bytes = sizeof(scan_setup),
        .tune = tune,
        .bind = bind,
        .run = run_scan,
        .needs_disjoint = wfi_refuses_overlaps,
    };
    static const wfi_engine columns = {
        .kernel = "kernels/cpu/segments/column_scan.c",
        .setup_bytes = sizeof(scan_setup),
        .tune = tune,
        .bind = bind,
        .run = run_scan,
    };
    return workload->segment_kind == WFI_COLUMNS ? &columns : &segments;
}

const wfi_engine wfi_segmented_scan_cpu = {.choose = choose};
