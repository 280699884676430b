/* Cuts one block of scratch into parts. */
#pragma once
#include "backend/backend.h"
#include "support/numbers.h"

/* With a NULL `base` it only measures, so one function can both size and lay out a call's scratch. */
typedef struct wfi_arena {
    char *base;
    size_t used;
} wfi_arena;

/* Aligned to WFI_SCRATCH_ALIGNMENT. NULL while measuring, and for no bytes. */
static inline void *wfi_arena_take(wfi_arena *arena, int64_t bytes) {
    char *part = arena->base && bytes ? arena->base + arena->used : NULL;
    arena->used += (size_t)wfi_round_up(bytes, WFI_SCRATCH_ALIGNMENT);
    return part;
}
