/* The segmented reduce on the CPU. Threads that share a long unit each fold subtrees of the tree that one would follow
 * alone. There is no scratch. Of the shape it uses `tile`, the fewest items in such a part. */
#include "cpu/pool.h"
#include "engines/cpu/segments/walk.h"
#include "engines/cpu/shared/launch.h"
#include "engines/fold.h"
#include "engines/segments.h"
#include "support/numbers.h"

enum { LEAF_ROWS = 256, DRIFTING_LEAF_ROWS = 16, MAX_PARTS = 256, TOTALS_BYTES = 128 << 10 };

typedef struct shared_fold {
    const wfi_run *run;
    int64_t parts;
    void *totals;
} shared_fold;

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    wfi_fold_cpu.tune(target, workload, shape, defines);
    /* Sums take turns at the rows if the operator commutes. Each takes few rows if it drifts. */
    const int turns = workload->commutative && workload->item_bytes <= 8 ? 8 : 1;
    wfi_text_addf(defines, "#define WF_STRIP %d\n#define WF_TURNS %d\n#define WF_LEAF_ROWS %d\n",
                  wfi_strip_width(workload), turns, workload->drifts && turns == 1 ? DRIFTING_LEAF_ROWS : LEAF_ROWS);
    /* AVX2 masks no narrower loads, and compilers make poor vectors where reals widen. */
    const bool masks = workload->item_bytes >= 4 &&
                       (workload->exact ? workload->widest_in >= 4 : workload->widest_in == workload->item_bytes);
    /* Padding changes the grouping, so it may follow the arrays underneath only where that does not show. */
    const bool pads =
        workload->exact ? masks : workload->item_bytes >= 4 && workload->given_bytes == workload->item_bytes;
    wfi_text_addf(defines, "#define WF_MASKS_LOADS %d\n#define WF_MAY_PAD %d\n", masks, pads);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_bind_segments(program, NULL);
}

static void fold_part(void *argument, int64_t part) {
    const shared_fold *fold = argument;
    const wf_segment_kernel *kernel = fold->run->program->entries[1];
    kernel->fold_part(fold->run->state, wfi_window_of(fold->run), fold->parts, part, fold->totals);
}

static wf_status fold_together(const wfi_run *run) {
    const wfi_program *program = run->program;
    const wf_segment_kernel *kernel = program->entries[1];
    const wf_window *window = wfi_window_of(run);
    int64_t parts = wfi_min(window->length / program->shape.tile, MAX_PARTS), width = 1;
    if (program->workload.segment_kind == WFI_COLUMNS) {
        parts = wfi_min(parts, window->layout->rows / LEAF_ROWS);
        width = window->length / window->layout->rows;
    }
    parts = wfi_floor_power_of_two(wfi_min(parts, TOTALS_BYTES / (width * program->workload.item_bytes)));
    _Alignas(WF_MAX_ALIGNMENT) char totals[TOTALS_BYTES];
    const int threads = wfi_cpu_threads_for(run, parts);
    wfi_cpu_log_launch(run, "wf_segments", parts, threads, window->length / parts);
    wfi_pool_for(threads, parts, fold_part, &(shared_fold){run, parts, totals});
    kernel->finish(run->state, window, parts, totals);
    return WF_OK;
}

static wf_status run_reduce(const wfi_run *run) {
    wfi_walk walk = wfi_walk_of(run, fold_together);
    /* A unit with few parts is better left to one thread, while the others take its neighbours. */
    walk.layout.longest = wfi_max(walk.layout.longest, 2L * run->program->shape.tile);
    if (run->program->workload.segment_kind == WFI_COLUMNS && walk.layout.rows < 4L * LEAF_ROWS)
        walk.layout.longest = WF_MAX_COUNT;
    return wfi_walk_units(&walk);
}

static const wfi_engine *choose(const wfi_workload *workload) {
    static const wfi_engine segments = {
        .kernel = "kernels/cpu/segments/segmented_reduce.c", .tune = tune, .bind = bind, .run = run_reduce};
    static const wfi_engine columns = {
        .kernel = "kernels/cpu/segments/column_reduce.c", .tune = tune, .bind = bind, .run = run_reduce};
    return workload->segment_kind == WFI_COLUMNS ? &columns : &segments;
}

const wfi_engine wfi_segmented_reduce_cpu = {.choose = choose};
