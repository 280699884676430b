/* The library's side of kernels/cpu/block/views.h. */
#pragma once
#include <stdint.h>

#include "kernels/cpu/block/view_calls.h"

extern const wf_view_calls wfi_view_calls;

/* As `read`, for a patch that is to be written, so nothing is copied yet. */
void wfi_open_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, char **pack);
/* Copies to the arrays what was written to `copies`. */
void wfi_write_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies);
/* From one row of the patch to the next, in bytes, for each pointer of its pack. */
void wfi_patch_pitches(const void *s, const wf_viewed *viewed, const wf_patch *patch, int64_t *pitches);
