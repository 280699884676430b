/* Tiles that each need something from all those before them, in one pass over memory. A kernel for this exports:
 *
 *     struct {
 *         size_t buffer_bytes;
 *         // Writes out the linked tile that `buffer` holds, and fills it with another. Either count may be 0.
 *         void (*exchange)(state, buffer, int64_t old_begin, size_t old_count, int64_t new_begin, size_t new_count,
 *                          bool output_is_large);
 *         // Gives a filled tile what `carry` holds, and updates that. Tiles come one at a time, in order.
 *         void (*link)(state, buffer, int64_t begin, size_t count, void *carry);
 *     }
 *
 * No tile is written out before all earlier ones are filled. Buffers lie on the threads' stacks. */
#pragma once
#include "engines/engine.h"

/* That struct is the program's first entry, called `name`, and a tile has `shape.tile` items. */
void wfi_cpu_run_chain(const wfi_run *run, const char *name, void *carry);
