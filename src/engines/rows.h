/* The engines whose values are rows: the job's `row_length` items each, one row after another. Their counts are of
 * rows. */
#pragma once
#include "backend/arena.h"
#include "engines/engine.h"
#include "kernels/common/row_tree.h"

/* Stores row load_from(i) as row load_to(i), for each i whose load_from(i) is not negative. */
extern const wfi_engine wfi_row_move_cpu, wfi_row_move_cuda;
enum { WFI_ROW_FROM, WFI_ROW_TO };

/* Does for each column what the segmented reduce or scan does, where place i of a segment has row load_position(i).
 * The initial value of column c in segment r is init(r * row_length + c). Only the offsets may be out of range. */
extern const wfi_engine wfi_row_fold_cpu, wfi_row_fold_cuda;
enum { WFI_ROW_POSITION = WFI_ENDS + 1 };

/* Reduces row load_position(i) into row load_bin(i) of the output, unless that is past its end. It stores each one's
 * number of rows by store_length, if there is that. The rows are short. */
extern const wfi_engine wfi_row_tables_cpu;
enum { WFI_ROW_BIN, WFI_ROW_BIN_LENGTH }; /* and WFI_ROW_POSITION */

static inline bool wfi_scans_rows(const wfi_run *run) {
    return run->job->options.rows.scans;
}

/* The tree's places, without its arrays. Each level has a spare one, so that any row can look up its ancestors. */
static inline wf_row_tree wfi_row_tree_of(const wfi_run *run, int64_t pitch) {
    wf_row_tree tree = {.row_length = run->job->row_length, .pitch = pitch, .starts[1] = 1};
    for (int level = 1; level <= WF_TOP_LEVEL; level++)
        tree.starts[level + 1] = tree.starts[level] + wf_nodes_in(run->count.capacity, level) + 1;
    return tree;
}

/* 0 if no segment can be long. */
static inline int64_t wfi_row_tree_places(const wfi_run *run) {
    return run->count.capacity > WF_MOST_SHORT_ROWS ? wfi_row_tree_of(run, 0).starts[WF_TOP_LEVEL + 1] : 0;
}
