/* The call that a tunable is timed on, over random unsigned integers. */
#pragma once
#include "engines/cuda/shared/tunables.h"

typedef struct wfi_trial {
    wf_context *context;
    const wfi_tunable *tunable;
    size_t bytes;             /* of each of the two arrays */
    char *in, *out, *results; /* on the device; the last holds a count and a checksum */
} wfi_trial;

/* Allocates and fills the arrays. Close the trial whatever this returns. */
wf_status wfi_trial_open(wfi_trial *trial);
void wfi_trial_close(wfi_trial *trial);

/* These two use the context's present choices. The checksum covers the results for several counts. */
wf_status wfi_trial_checksum(const wfi_trial *trial, uint64_t *checksum);
wf_status wfi_trial_time(const wfi_trial *trial, double *microseconds);
