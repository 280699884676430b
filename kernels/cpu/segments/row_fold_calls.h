/* What the fold of rows is called with. The host includes this file too. */
#pragma once
#include "kernels/common/row_tree.h"

typedef struct wf_row_fold {
    const void *state;
    wf_row_tree tree;
    int64_t count;
    int level; /* whose totals are to be computed */
} wf_row_fold;

/* Each takes a wf_row_fold, a range of segments, nodes or pieces, and at most WF_STRIP columns. */
typedef struct wf_row_fold_calls {
    void (*mark)(const void *fold, int64_t begin, int64_t end, int64_t column, int64_t n);
    void (*total)(const void *fold, int64_t begin, int64_t end, int64_t column, int64_t n);
    void (*finish)(const void *fold, int64_t begin, int64_t end, int64_t column, int64_t n);
} wf_row_fold_calls;
