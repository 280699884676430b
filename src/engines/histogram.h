/* The histogram engine: store_total(b, the count or the weight of the items in bin b), for each b below the length of
 * that extra. An item is one sample, or a struct of samples of one type, and so are the bounds, edges and totals. */
#pragma once
#include "engines/engine.h"

/* The extras, whose names are these in lower case. A job has the bounds or the edges, and may have weights. */
enum { WFI_TOTAL, WFI_LOWER, WFI_UPPER, WFI_EDGE, WFI_WEIGHT };

enum { WFI_MAX_CHANNELS = 16, WFI_MAX_BINS = 1 << 30 };

/* What the job's mode holds. */
typedef struct wfi_binning {
    wf_kind sample;
    wf_kind limit; /* of the edges; of bounds, i128 or f64 */
    wf_kind tally; /* i64, u64 or f64 */
    bool closed;
    bool f32_edges, f32_steps; /* even edges are rounded to f32, and also computed in it */
} wfi_binning;

int wfi_binning_mode(wfi_binning binning);
/* At least 1. */
int64_t wfi_bins(const wfi_run *run);
int wfi_channels(const wfi_workload *workload);
/* Whether samples are counted by their 256 values, which are put in bins afterwards. */
bool wfi_counts_bytes(const wfi_workload *workload);

void wfi_define_binning(const wfi_workload *workload, wfi_text *defines);

/* The output, if totals of `*total_bytes`, 4 or 8, can be added up in it as they are; else NULL. */
char *wfi_totals_in_output(const wfi_run *run, int *total_bytes);

extern const wfi_engine wfi_histogram_cpu, wfi_histogram_cuda;
