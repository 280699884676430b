/* Saved plans, in the format of docs/saved-plans.md. */
#pragma once
#include "calls/plan.h"

/* The part that says what was planned. */
wf_status wfi_write_description(const wfi_request *request, wfi_text *wire);

typedef wf_status (*wfi_algorithm_finder)(uint64_t id, const wfi_algorithm **found);

/* With a NULL `plan`, only reads and checks. */
wf_status wfi_plan_load(wfi_algorithm_finder find, wf_context *context, wfi_bytes saved, wf_plan **plan);
wf_status wfi_plan_save(wfi_algorithm_finder find, const wf_plan *plan, void *saved, size_t capacity, size_t *bytes);
