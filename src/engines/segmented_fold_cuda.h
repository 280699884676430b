/* What the GPU's reduce and scan of segments share. */
#pragma once
#include "engines/cuda_common.h"
#include "engines/segmented.h"
#include "kernels/cuda/segmented_fold_launch.h"

#define WFI_CUDA_SEGMENTED_FOLD_FILES \
    WFI_CUDA_FILES, "cuda/segmented_fold_launch.h", "common/segments.h", "cuda/lengths.cuh"

extern const wfi_engine wfi_column_reduce_cuda, wfi_column_scan_cuda;
