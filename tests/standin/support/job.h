/* Work for the tests of the CUDA path: a scan and a reduce of the same words, both of which use scratch. */
#pragma once
#include "access.h"
#include "fixture.h"

enum { JOB_ITEMS = 40000 }; /* several tiles, on any device */

typedef struct job {
    wf_context *context;
    int64_t count;
    uint32_t *host;   /* as `device`; never touched while a copy is in flight */
    uint32_t *device; /* the items, their running sums, and the total */
    uint32_t round;
    wf_scan_args scan;
    wf_reduce_args reduce;
} job;

/* These last until the test ends. */
/* An addition of words that this process has not compiled before. */
const wf_op *fresh_addition(void);
/* `add` may be NULL, for the built-in. */
job *new_job(wf_context *context, int64_t count, const wf_op *add);
/* Random bytes, no more than the job needs, at `offset` past an aligned address. The job must be on test_context(). */
void job_give_scratch(job *work, size_t offset);

size_t scratch_needed(wf_context *context, const void *args);

/* The rest may be called on any thread, and use only `stream`. */

/* Gives the job other items, and spoils its results. */
void job_refill(job *work, void *stream);
void job_queue(job *work, void *stream);
/* The plans are freed at once. */
void job_queue_through_plans(job *work, void *stream);
/* Waits first. */
void job_check(job *work, void *stream);
/* Refills, queues and checks. */
void job_run(job *work, void *stream);
