#pragma once
#include "engines/engine.h"

/* What the map chooses if it reads or writes an N-d array. */
extern const wfi_engine wfi_map_views_cuda;
