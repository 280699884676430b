/* Saved plans, in the format of docs/saved-plans.md. */
#pragma once
#include "calls/plan.h"

/* The part that says what was planned. */
wf_status wfi_write_description(const wfi_request *request, wfi_text *wire);
