/* Where a thread adds up. The host includes this file too. */
#pragma once

typedef struct wf_table {
    char *totals; /* for each bin and then each channel; zeros at first */
    int64_t bins;
    /* A thread's own table has 8-byte totals and one more bin, for what is dropped. If it is small, successive samples
     * go to WF_COPIES copies of it, this far apart, so that equal ones do not wait for each other. */
    int64_t copy_bytes;
    int total_bytes;
    bool is_output;
} wf_table;

enum { WF_COPIES = 4 };
