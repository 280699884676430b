/* The segmented reduce on the CPU. Threads that share a long unit each fold subtrees of the tree that one would follow
 * alone. There is no scratch. */
#include "cpu/pool.h"
#include "engines/cpu/fold/tuning.h"
#include "engines/cpu/segments/walk.h"
#include "engines/cpu/shared/launch.h"
#include "engines/segments.h"
#include "support/numbers.h"

enum { LEAF_ROWS = 128, DRIFTING_LEAF_ROWS = 16, MAX_PARTS = 256, TOTALS_BYTES = 128 << 10 };

typedef struct reduce_setup {
    int least_part_items; /* of a unit that threads share */
    int strip_width;
    const wf_segment_kernel *kernel;
} reduce_setup;

typedef struct shared_fold {
    const wfi_run *run;
    int64_t parts;
    void *totals;
} shared_fold;

static void tune(const wfi_target *target, const wfi_workload *given, void *raw, wfi_text *defines) {
    (void)target;
    reduce_setup *setup = raw;
    const wfi_cpu_views views = wfi_cpu_tune_views(given, false, defines);
    const wfi_workload *workload = &views.workload;
    setup->least_part_items = wfi_cpu_tune_reduce(workload, defines);
    setup->strip_width = wfi_strip_width(&views);
    /* A sum that drifts takes few rows from top to bottom. */
    const bool quarters = workload->commutative && workload->item_bytes <= 8;
    wfi_define_int(defines, "WF_STRIP", setup->strip_width);
    wfi_define_int(defines, "WF_QUARTERS", quarters);
    wfi_define_int(defines, "WF_LEAF_ROWS", workload->drifts && !quarters ? DRIFTING_LEAF_ROWS : LEAF_ROWS);
    /* AVX2 masks no narrower loads, and compilers make poor vectors where reals widen. */
    const bool masks = workload->item_bytes >= 4 &&
                       (workload->exact ? workload->widest_in >= 4 : workload->widest_in == workload->item_bytes);
    /* Padding changes the grouping, so it may follow the arrays underneath only where that does not show. */
    const bool pads =
        workload->exact ? masks : workload->item_bytes >= 4 && workload->given_bytes == workload->item_bytes;
    wfi_define_int(defines, "WF_MASKS_LOADS", masks);
    wfi_define_int(defines, "WF_MAY_PAD", pads);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    reduce_setup *setup = program->setup;
    return wfi_cpu_find_entry(program, "wf_segments", &setup->kernel);
}

static void fold_part(void *argument, int64_t part) {
    const shared_fold *fold = argument;
    const reduce_setup *setup = fold->run->program->setup;
    setup->kernel->fold_part(fold->run->state, wfi_window_of(fold->run), fold->parts, part, fold->totals);
}

static wf_status fold_together(const wfi_run *run) {
    const wfi_program *program = run->program;
    const reduce_setup *setup = program->setup;
    const wf_window *window = wfi_window_of(run);
    int64_t parts = wfi_min(window->length / setup->least_part_items, MAX_PARTS), width = 1;
    if (program->workload.segment_kind == WFI_COLUMNS) {
        parts = wfi_min(parts, window->layout->rows / LEAF_ROWS);
        width = window->length / window->layout->rows;
    }
    parts = wfi_floor_power_of_two(wfi_min(parts, TOTALS_BYTES / (width * program->workload.item_bytes)));
    _Alignas(WF_MAX_ALIGNMENT) char totals[TOTALS_BYTES];
    const int threads = wfi_cpu_threads_for(run, parts);
    wfi_cpu_log_launch(run, "wf_segments", parts, threads, window->length / parts);
    wfi_pool_for(threads, parts, fold_part, &(shared_fold){run, parts, totals});
    setup->kernel->finish(run->state, window, parts, totals);
    return WF_OK;
}

static wf_status run_reduce(const wfi_run *run) {
    const reduce_setup *setup = run->program->setup;
    wfi_walk walk = wfi_walk_of(run, setup->kernel, fold_together);
    /* A unit with few parts is better left to one thread, while the others take its neighbours. */
    walk.layout.longest = wfi_max(walk.layout.longest, 2L * setup->least_part_items);
    if (run->program->workload.segment_kind == WFI_COLUMNS)
        wfi_cut_into_strips(&walk, setup->strip_width, walk.layout.rows / LEAF_ROWS);
    if (run->program->workload.segment_kind == WFI_COLUMNS && walk.layout.rows < 2L * LEAF_ROWS)
        walk.layout.longest = WF_MAX_COUNT;
    return wfi_walk_units(&walk);
}

static const wfi_engine *choose(const wfi_workload *workload) {
    static const wfi_engine segments = {
        .kernel = "kernels/cpu/segments/segmented_reduce.c",
        .setup_bytes = sizeof(reduce_setup),
        .tune = tune,
        .bind = bind,
        .run = run_reduce,
    };
    static const wfi_engine columns = {
        .kernel = "kernels/cpu/segments/column_reduce.c",
        .setup_bytes = sizeof(reduce_setup),
        .tune = tune,
        .bind = bind,
        .run = run_reduce,
    };
    return workload->segment_kind == WFI_COLUMNS ? &columns : &segments;
}

const wfi_engine wfi_segmented_reduce_cpu = {.choose = choose};
