#include "engines/cpu/shared/scratch.h"

enum { STAGGER_BYTES = 37 * WFI_SCRATCH_ALIGNMENT, LEAST_STAGGERED_BYTES = 16 * STAGGER_BYTES };

typedef struct scratch_job {
    const wfi_run *run;
    void (*work)(const wfi_run *run, wfi_arena *arena);
    wfi_queue queue;
} scratch_job;

static wf_status work_in_scratch(void *argument) {
    const scratch_job *job = argument;
    job->work(job->run, &(wfi_arena){.base = job->queue.scratch});
    return WF_OK;
}

wf_status wfi_with_scratch(const wfi_run *run, void (*work)(const wfi_run *run, wfi_arena *arena)) {
    const size_t bytes = run->queue.scratch ? 0 : run->program->engine->scratch_bytes(run);
    scratch_job job = {run, work, run->queue};
    return run->context->backend->with_scratch(run->context, &job.queue, bytes, work_in_scratch, &job);
}

char *wfi_take_staggered(wfi_arena *arena, int64_t bytes) {
    char *part = wfi_arena_take(arena, bytes);
    if (bytes >= LEAST_STAGGERED_BYTES)
        arena->used += STAGGER_BYTES;
    return part;
}
