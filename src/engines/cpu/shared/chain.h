/* Tiles that each need something from all those before them, in one pass over memory. No tile is written out before all
 * earlier ones are filled. Buffers lie on the threads' stacks. */
#pragma once
#include "engines/engine.h"

/* What a kernel for this exports. */
typedef struct wfi_chain_kernel {
    size_t buffer_bytes;
    /* Writes out the linked tile that `buffer` holds, and fills it with another. Either count may be 0. */
    void (*exchange)(const void *state, void *buffer, int64_t old_begin, size_t old_count, int64_t new_begin,
                     size_t new_count, bool output_is_large);
    /* Gives a filled tile what `carry` holds, and updates that. Tiles come one at a time, in order. */
    void (*link)(const void *state, void *buffer, int64_t begin, size_t count, void *carry);
} wfi_chain_kernel;

typedef struct wfi_cpu_chain {
    int tile_items;
    const wfi_chain_kernel *kernel;
    const char *kernel_name;
} wfi_cpu_chain;

wf_status wfi_cpu_bind_chain(const wfi_program *program, const char *name, wfi_cpu_chain *chain);
void wfi_cpu_run_chain(const wfi_run *run, const wfi_cpu_chain *chain, void *carry);
