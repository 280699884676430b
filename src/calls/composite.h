/* What is done with a request that has steps. */
#pragma once
#include "calls/program_set.h"

/* Adds the programs of every step, for any lengths. */
wf_status wfi_plan_steps(wf_context *context, wfi_request *request, wfi_offer offer, wfi_program_set *programs);

bool wfi_prefers_steps(const wfi_request *request, const wfi_target *target);

/* For these, the request's lengths have been checked, and for all but the query its overlaps too. */
wf_status wfi_check_steps(wfi_request *request);
wf_status wfi_steps_scratch_bytes(wf_context *context, wfi_request *request, const wfi_program_set *planned,
                                  size_t *bytes);
/* Gives a request the steps that it prefers, unless the caller's scratch is too small for them. */
wf_status wfi_take_preferred_steps(wf_context *context, wfi_request *request, const wfi_program_set *planned);
/* With a NULL `planned` it finds or builds the programs. Nothing runs before all steps are checked and have theirs. */
wf_status wfi_run_steps(wf_context *context, wfi_request *request, const wfi_program_set *planned);
