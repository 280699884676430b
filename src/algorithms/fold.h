/* The rules that reduce and scan share. */
#pragma once
#include "calls/algorithm.h"

/* Chooses `job->item` for a job whose other fields are set, and checks them against it. `asked` may be NULL. */
wf_status wfi_choose_accumulator(wfi_job *job, const wf_type *asked);
/* The type in which to add and multiply such numbers, if the results go to `out`. */
const wf_type *wfi_widened_for_sums(const wf_type *number, const wf_iter *out);
wf_status wfi_check_enters(const char *argument, const wf_type *type, const wf_type *accumulator);
/* Refuses an operator that has neither an identity nor an `init`, saying that `needed_by` needs one. */
wf_status wfi_check_has_start(const wf_op *op, const wf_iter *init, const char *needed_by);
