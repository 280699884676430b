/* The library's side of kernels/cpu/block/views.h. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "kernels/cpu/block/view_calls.h"

extern const wf_view_calls wfi_view_calls;

/* Points at a patch as `read` does at items. The rows of a copy lie end to end, and are filled only if it `reads`. */
void wfi_open_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, bool reads,
                    wf_rows *rows);
/* Copies to the arrays what was written to `copies`. */
void wfi_write_patch(const void *s, const wf_viewed *viewed, const wf_patch *patch, char *copies, const wf_rows *rows);
/* Cuts a patch whose rows follow each other down to a part at its start that needs no copy. It may get no rows. */
void wfi_fit_to_runs(const void *s, const wf_viewed *viewed, wf_patch *patch);
/* Cuts `n` items from position `i` down to what is left of any long run, which then needs no copy. */
int64_t wfi_reach(const void *s, const wf_viewed *viewed, int64_t i, int64_t n);
