/* The rules of typing for aggregates and joins. */
#pragma once
#include "algorithms/fold.h"

/* As wfi_choose_accumulator, for such an `op`. It replaces the job's input, operator and output too. */
wf_status wfi_choose_partial_type(wf_scope *scope, wfi_job *job, const wfi_fold_types *given);
/* For the finished job of a fold of segments, whose input was `given`: has positions count from their starts. */
wf_status wfi_count_positions_in_segments(const wf_iter *given, wfi_job *job);
