/* Exact splitting of the ranks' sorted keys. */
#pragma once
#include "distributed/collective.h"

/* Collective. `keys` are this rank's, in the order that `less` and `descending` give. Sets the span of them that
 * belongs on each rank, so that every rank receives as many as it has. */
wf_status wfi_split(wfi_collective *call, const wf_iter *keys, const wf_op *less, int64_t descending, wfi_span *sent);
