/* The loaded kernel for a request: finding or building it, and running it. */
#pragma once
#include "calls/request.h"

/* Release the entry with wfi_cache_release. */
wf_status wfi_program_acquire(wf_context *context, const wfi_request *request, wfi_offer offer, wfi_cached **program);
/* What the caller must supply, with room to align it. Lengths and overlaps must have been checked. */
size_t wfi_program_scratch_bytes(wf_context *context, wfi_cached *program, const wfi_request *request);
/* Lengths and overlaps must have been checked. */
wf_status wfi_program_run(wf_context *context, wfi_cached *program, const wfi_request *request);
