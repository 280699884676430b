/* What reduce, scan and reduce by key share. */
#pragma once
#include "distributed/collective.h"

/* Local: finds the accumulator of `args`, and makes it a term with `op` and `init`, which are theirs. */
wf_status wfi_fold_terms(wfi_collective *call, const void *args, const wf_op *op, const wf_iter *init,
                         const wf_type **accumulator);
