/* The rules that the sorts, merge, the searches and top-k share. */
#pragma once
#include "algorithms/extras.h"

/* Makes the job one that compares its items. `argument` names where they come from. */
wf_status wfi_choose_order(wfi_job *job, const char *argument, const wf_op *less, bool descending);
/* The keys of `in`: itself, without a `key`. */
wf_status wfi_keys_of(wf_scope *scope, const wf_iter *in, const wf_op *key, const wf_iter **keys);

/* Fills in a job that moves items with their values, and whose order has the caller's values, other sequence and
 * spare arrays. With a `key`, the items become values too. */
wf_status wfi_lower_reordering(wf_scope *scope, wfi_job *job, const wf_op *less, const wf_op *key, bool descending);
/* After wfi_choose_order; `bits` may be NULL. */
wf_status wfi_choose_bits(wfi_job *job, const wf_op *less, const wf_bit_range *bits);
