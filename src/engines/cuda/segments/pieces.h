/* The three launches of kernels/cuda/segments/pieces.cuh, as the segmented reduce and top-k use them. */
#pragma once
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/segments/pieces_launch.h"

enum { WFI_PIECE_KERNELS = 3 };

typedef struct wfi_piece_plan {
    int first_entry;
    int least_piece;   /* items; the kernel's WF_PIECE_SHIFT is its logarithm */
    int outcome_bytes; /* of a piece */
    int shared_bytes;
    int k, capacity;
} wfi_piece_plan;

wf_status wfi_bind_pieces(wf_context *context, wfi_program *program, int first_entry,
                          const char *const names[WFI_PIECE_KERNELS], int most_shared_bytes);
wfi_scratch_need wfi_pieces_need(const wfi_run *run, wfi_piece_plan plan);
/* There must be segments. */
wf_status wfi_queue_pieces(wfi_cuda_call *call, const wfi_run *run, wfi_piece_plan plan);
