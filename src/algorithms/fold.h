/* The rules that reduce and scan share. */
#pragma once
#include "calls/algorithm.h"

/* Chooses `job->item` for a job whose other fields are set, and checks them against it. `asked` may be NULL. An
 * aggregate or a join also gets another input, operator and output, in `scope`. */
wf_status wfi_choose_accumulator(wf_scope *scope, wfi_job *job, const wf_type *asked);

/* What decides the accumulator of one operator. The last three may be NULL. */
typedef struct wfi_fold_types {
    const wf_op *op;
    const wf_type *item, *init, *asked;
    const wf_iter *out;
} wfi_fold_types;

/* For an operator that is no aggregate or join. */
wf_status wfi_accumulator_for(const wfi_fold_types *fold, const wf_type **accumulator);
/* The type in which to add and multiply such numbers, if the results go to `out`. */
const wf_type *wfi_widened_for_sums(const wf_type *number, const wf_iter *out);
wf_status wfi_check_enters(const char *argument, const wf_type *type, const wf_type *accumulator);
/* Refuses an operator that has neither an identity nor an `init`, saying that `needed_by` needs one. */
wf_status wfi_check_has_start(const wf_op *op, const wf_iter *init, const char *needed_by);
