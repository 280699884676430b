/* What the GPU's reduce and scan of segments share. */
#pragma once
#include "engines/cuda/shared/launch.h"
#include "engines/segments.h"
#include "kernels/cuda/segments/segmented_fold_launch.h"

extern const wfi_engine wfi_column_scan_cuda;
