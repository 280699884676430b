/* Shares out work on rows among threads. */
#pragma once
#include "engines/engine.h"

/* Does `n` columns from `column`, for the units from `begin` up to `end`. */
typedef void wfi_row_work(const void *argument, int64_t begin, int64_t end, int64_t column, int64_t n);

typedef struct wfi_row_tasks {
    const char *name; /* for the log */
    wfi_row_work *work;
    const void *argument;
    int64_t units, rows; /* that they read or write together, roughly */
    int64_t columns, most_columns;
} wfi_row_tasks;

void wfi_run_row_tasks(const wfi_run *run, wfi_row_tasks tasks);
