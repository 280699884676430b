/* What the reduce of short rows by index is called with. The host includes this file too. */
#pragma once

/* Each part of the input has a table, with a length and a row of subtotals for each bin. The row means nothing while
 * the length is 0. */
typedef struct wf_row_tables {
    const void *state;
    int64_t row_length, bins, parts;
    int64_t *lengths;
    void *subtotals;
} wf_row_tables;

typedef struct wf_row_tables_calls {
    /* Folds those of the rows from `begin` up to `end` whose bins are from `low` up to `high`. */
    void (*fill)(const wf_row_tables *tables, int64_t part, int64_t begin, int64_t end, int64_t low, int64_t high);
    /* Stores the results of a range of bins; a wfi_row_work for whole rows. */
    void (*finish)(const void *tables, int64_t begin, int64_t end, int64_t column, int64_t n);
} wf_row_tables_calls;
