/* The scratch of the CPU's engines. */
#pragma once
#include "backend/arena.h"
#include "engines/engine.h"

/* Calls `work` with the caller's scratch, or else with its own. */
wf_status wfi_with_scratch(const wfi_run *run, void (*work)(const wfi_run *run, wfi_arena *arena));
/* As wfi_arena_take, but leaves a gap after a large part: parts that lie a power of two apart would fight over the same
 * cache sets. */
char *wfi_take_staggered(wfi_arena *arena, int64_t bytes);
