#include "engines/cpu/shared/scratch.h"

#include <sys/mman.h>

enum { STAGGER_BYTES = 37 * WFI_SCRATCH_ALIGNMENT, LEAST_STAGGERED_BYTES = 16 * STAGGER_BYTES };

wf_status wfi_with_scratch(const wfi_run *run, void (*work)(const wfi_run *run, wfi_arena *arena)) {
    const wfi_program *program = run->program;
    const size_t bytes = run->queue.scratch ? 0 : program->engine->scratch_bytes(run);
    void *own = NULL;
    if (bytes)
        WFI_TRY(program->backend->allocate(run->context, bytes, &own));
    /* Faults on small pages would take as long as the work. This is only advice, so it may fail. */
    const size_t skipped = -(uintptr_t)own % WFI_HUGE_PAGE_BYTES;
    if (bytes >= skipped + WFI_HUGE_PAGE_BYTES)
        madvise((char *)own + skipped, (bytes - skipped) / WFI_HUGE_PAGE_BYTES * WFI_HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    work(run, &(wfi_arena){.base = own ? own : run->queue.scratch});
    program->backend->release(run->context, own);
    return WF_OK;
}

char *wfi_take_staggered(wfi_arena *arena, int64_t bytes) {
    char *part = wfi_arena_take(arena, bytes);
    if (bytes >= LEAST_STAGGERED_BYTES)
        arena->used += STAGGER_BYTES;
    return part;
}
