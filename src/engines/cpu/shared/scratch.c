#include "engines/cpu/shared/scratch.h"

#include "cpu/cpu.h"

#include <stdlib.h>

enum { STAGGER_BYTES = 37 * WFI_SCRATCH_ALIGNMENT, LEAST_STAGGERED_BYTES = 16 * STAGGER_BYTES };

wf_status wfi_with_scratch(const wfi_run *run, void (*work)(const wfi_run *run, wfi_arena *arena)) {
    const size_t bytes = run->queue.scratch ? 0 : run->program->engine->scratch_bytes(run);
    void *own = NULL;
    if (bytes)
        WFI_TRY(wfi_cpu_allocate_scratch(bytes, &own));
    work(run, &(wfi_arena){.base = own ? own : run->queue.scratch});
    free(own);
    return WF_OK;
}

char *wfi_take_staggered(wfi_arena *arena, int64_t bytes) {
    char *part = wfi_arena_take(arena, bytes);
    if (bytes >= LEAST_STAGGERED_BYTES)
        arena->used += STAGGER_BYTES;
    return part;
}
