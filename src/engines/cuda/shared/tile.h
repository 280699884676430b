/* The tile that a scan stages in shared memory, with or without segments. A thread has `grain` chunks of it. */
#pragma once
#include "engines/cuda/shared/launch.h"

int wfi_tile_shared_bytes(const wfi_shape *shape, int item_bytes, int total_bytes, int grain);
/* `most_items` bounds those of a thread. */
void wfi_tune_tile(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int total_bytes,
                   int most_items, wfi_shape *shape, wfi_text *defines);
