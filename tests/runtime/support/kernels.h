/* Small reductions, each with a kernel that this process has not met before. */
#pragma once
#include "fixture.h"

typedef struct sum {
    wf_reduce_args args;
    int32_t *result; /* on the device */
} sum;

/* Adds up 0 to 99. */
sum new_sum(void);
/* Waits, checks the result, and clears it for the next run. */
void check_sum(const sum *work);
/* Runs in the one-call form, and checks. */
void run_sum(const sum *work);
