/* The shapes that wf_tune may choose in place of the tuning table's. None can show in a result. */
#pragma once
#include "engines/cuda/shared/tuning.h"

/* As the fields of wfi_tuning. */
typedef struct wfi_candidate {
    int threads, thread_bytes, resident_blocks, merge_ways;
} wfi_candidate;

/* An engine on plain arrays of one size. */
typedef struct wfi_tunable {
    const char *name;
    wfi_tuned engine;
    int item_bytes, value_bytes;
    const wfi_candidate *candidates; /* ends with no threads */
} wfi_tunable;

/* Ends with a NULL name. */
extern const wfi_tunable wfi_tunables[];

/* Candidates count from 1 here, and 0 is the table's shape. */
wfi_choices wfi_with_choice(wfi_choices choices, const wfi_tunable *tunable, int candidate);
/* NULL for the table's shape. */
const wfi_candidate *wfi_chosen_candidate(wfi_tuned engine, wfi_choices choices, const wfi_workload *workload);
