/* The fold of rows on the CPU. How the tasks are cut does not show in the results. */
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/row_tasks.h"
#include "engines/cpu/shared/scratch.h"
#include "engines/rows.h"
#include "kernels/cpu/segments/row_fold_calls.h"

#include <string.h>

enum { STRIP_BYTES = 4096, SEGMENTS_PER_LINE = 8 };

typedef struct fold_setup {
    int strip_items;
    const wf_row_fold_calls *calls;
} fold_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    fold_setup *setup = raw;
    setup->strip_items = STRIP_BYTES / workload->item_bytes;
    wfi_define_int(defines, "WF_STRIP", setup->strip_items);
    wfi_define_int(defines, "WF_SCANS", workload->options.rows.scans);
    wfi_define_int(defines, "WF_GATHERS", workload->options.rows.gathers);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_cpu_find_entry(program, "wf_row_fold_kernel", (void *)&((fold_setup *)program->setup)->calls);
}

static wf_row_tree lay_out(const wfi_run *run, wfi_arena *arena) {
    const int64_t places = wfi_row_tree_places(run);
    wf_row_tree tree = wfi_row_tree_of(run, run->job->row_length);
    tree.owners = wfi_arena_take(arena, places * (int64_t)sizeof *tree.owners);
    tree.totals = wfi_arena_take(arena, places * tree.pitch * run->program->workload.item_bytes);
    return tree;
}

static size_t scratch_bytes(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(run, &arena);
    return arena.used;
}

static void fold_rows(const wfi_run *run, wfi_arena *arena) {
    const fold_setup *setup = run->program->setup;
    const wf_row_fold_calls *calls = setup->calls;
    const int64_t count = run->count.capacity, segments = run->other_count.capacity, columns = run->job->row_length;
    wf_row_fold fold = {run->state, lay_out(run, arena), count, 0};
    const int64_t *owners = fold.tree.owners;
    if (owners) {
        memset(fold.tree.owners, 0, (size_t)wfi_row_tree_places(run) * sizeof *owners);
        wfi_run_row_tasks(run,
                          (wfi_row_tasks){"wf_mark", calls->mark, &fold, segments, segments / SEGMENTS_PER_LINE, 1, 1});
    }
    for (fold.level = 1; owners && owners[0] && fold.level <= WF_TOP_LEVEL; fold.level++) {
        const int64_t nodes = wf_nodes_in(count, fold.level);
        wfi_run_row_tasks(
            run, (wfi_row_tasks){"wf_total", calls->total, &fold, nodes, nodes * WF_FAN, columns, setup->strip_items});
    }
    const int64_t units = segments + (owners && wfi_scans_rows(run) ? wf_nodes_in(count, 1) : 0);
    wfi_run_row_tasks(
        run, (wfi_row_tasks){"wf_finish", calls->finish, &fold, units, count + segments, columns, setup->strip_items});
}

static wf_status run_fold(const wfi_run *run) {
    return run->other_count.capacity ? wfi_with_scratch(run, fold_rows) : WF_OK;
}

const wfi_engine wfi_row_fold_cpu = {
    .kernel = "kernels/cpu/segments/row_fold.c",
    .setup_bytes = sizeof(fold_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_fold,
    .needs_disjoint = wfi_scans_rows,
};
