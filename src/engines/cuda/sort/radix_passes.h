/* Launches radix_survey.cu, radix_histogram.cu and radix_pass.cu of kernels/cuda/sort, which sort long segments. */
#pragma once
#include "engines/cuda/sort/block_sort.h"

/* A row of a tile has one entry for each thread. */
typedef struct wfi_radix_passes {
    int threads, entry_bytes;
    int least_rows, most_rows;
    int group_rows; /* a tile's rows come in multiples of this */
    int wave_tiles;
    int histogram_columns; /* copies of each counter */
    bool has_magnitudes;
    wfi_kernel *survey, *histogram, *pass, *count_magnitudes, *by_magnitudes;
} wfi_radix_passes;

wfi_radix_passes wfi_tune_radix_passes(const wfi_target *target, const wfi_workload *workload, wfi_text *defines);
wf_status wfi_bind_radix_passes(wf_context *context, const wfi_program *program, wfi_radix_passes *passes);

/* Each of these gives a launch whose route and status words are still to be set. */
wf_radix_launch wfi_lay_out_long_rows(const wfi_run *run, const wfi_radix_passes *passes, int64_t rows, wfi_arena *room,
                                      wfi_arena *zeroed);
wf_radix_launch wfi_lay_out_long_list(const wfi_run *run, const wfi_radix_passes *passes, int64_t most_segments,
                                      wfi_arena *room, wfi_arena *zeroed);
/* Never fewer for a larger count or more segments. */
int64_t wfi_most_pass_tiles(const wfi_radix_passes *passes, int64_t count, int64_t segments);
uint64_t *wfi_lay_out_status(int64_t tiles, wfi_arena *room);

wf_status wfi_queue_radix_passes(wfi_cuda_call *call, const wfi_run *run, const wfi_radix_passes *passes,
                                 const wf_radix_launch *launch);
