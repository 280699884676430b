/* The tile that a scan stages in shared memory, with or without segments. */
#pragma once
#include "engines/cuda/shared/chain.h"

typedef struct wfi_scan_tile {
    wfi_chain chain; /* its grain is the chunks of a thread */
    int threads;
    int chunk_items;  /* that a thread takes from shared memory at once */
    int staged_bytes; /* of each item */
} wfi_scan_tile;

int wfi_staged_pack_items(const wfi_workload *workload);
wfi_scan_tile wfi_tune_tile(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int total_bytes,
                            int most_thread_items, wfi_text *defines);
int wfi_tile_shared_bytes(const wfi_scan_tile *tile, int grain);
wf_status wfi_bind_tile(wf_context *context, const wfi_program *program, const char *name, wfi_scan_tile *tile);
