/* The two launches of kernels/cuda/segments/pieces.cuh, as the segmented reduce uses them. */
#pragma once
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/segments/pieces_launch.h"

typedef struct wfi_piece_kernels {
    wfi_kernel *segments, *pieces;
} wfi_piece_kernels;

typedef struct wfi_piece_plan {
    const wfi_piece_kernels *kernels;
    int least_piece;   /* items; the kernel's WF_PIECE_SHIFT is its logarithm */
    int outcome_bytes; /* of a piece */
    int shared_bytes;
} wfi_piece_plan;

wfi_scratch_need wfi_pieces_need(const wfi_run *run, wfi_piece_plan plan);
/* There must be segments. */
wf_status wfi_queue_pieces(wfi_cuda_call *call, const wfi_run *run, wfi_piece_plan plan);
