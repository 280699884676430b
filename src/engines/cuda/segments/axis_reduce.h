/* What the GPU's segmented reduce chooses for rows and for columns. */
#pragma once
#include "engines/cuda/shared/launch.h"
#include "engines/segments.h"
#include "kernels/cuda/segments/axis_reduce_launch.h"

extern const wfi_engine wfi_row_reduce_cuda, wfi_column_reduce_cuda;
