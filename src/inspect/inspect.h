/* WARPFOLD_DEBUG=check: finds mistakes that only the data shows. It runs algorithms through the public header, as a
 * user would, so it may compile and wait. */
#pragma once
#include "generate/job.h"

/* Refuses an address that the device cannot reach, by itself or anywhere in a description. Either may be NULL. */
wf_status wfi_inspect_address(wf_context *context, const char *argument, const void *address);
wf_status wfi_inspect_addresses(wf_context *context, const char *argument, const wfi_node *description);

/* Checks the offsets, and tries the operator or comparator on some items. All other checks have passed. */
wf_status wfi_inspect_job(wf_context *context, void *stream, const wfi_job *job, const wfi_count *count);
