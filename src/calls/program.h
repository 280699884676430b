/* The loaded kernel for a request: finding or building it, and running it. */
#pragma once
#include "calls/request.h"

/* Equal for requests that one program can serve. */
wfi_digest wfi_program_key(const wf_context *context, const wfi_request *request);
bool wfi_program_is_loaded(const wf_context *context, const wfi_request *request);
/* Release the entry with wfi_cache_release. */
wf_status wfi_program_acquire(wf_context *context, const wfi_request *request, wfi_offer offer, wfi_cached **program);
/* What the caller must supply, with room to align it. Lengths and overlaps must have been checked. */
size_t wfi_program_scratch_bytes(wf_context *context, wfi_cached *program, const wfi_request *request);
/* Lengths and overlaps must have been checked. */
wf_status wfi_program_run(wf_context *context, wfi_cached *program, const wfi_request *request);

/* What the caller must supply for `bytes` of scratch. */
size_t wfi_with_room_to_align(size_t bytes);
/* Takes the caller's stream, and any scratch, which must have room for `bytes` once it is aligned. */
wf_status wfi_take_queue(const wfi_args_header *header, size_t bytes, wfi_queue *queue);
