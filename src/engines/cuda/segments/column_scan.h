/* What the GPU's segmented scan chooses for rows and for columns. */
#pragma once
#include "engines/engine.h"

extern const wfi_engine wfi_column_scan_cuda;
