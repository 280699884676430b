#pragma once
#include "backend/backend.h"
#include "describe/iter.h"

/* What an algorithm asks of an engine, with every type already checked. The launch state is that of `in`, `out`, `op`
 * and `init`, in that order. */
typedef struct wfi_job {
    const wf_type *item; /* what `in` is converted to, and `out` is given */
    const wf_iter *in, *out;
    const wf_op *op;     /* (item, item) -> item, for an engine that folds */
    const wf_iter *init; /* optional */
    bool exclusive;
} wfi_job;

enum { WFI_JOB_PARTS = 4 };

static inline void wfi_job_parts(const wfi_job *job, const wfi_node *parts[WFI_JOB_PARTS]) {
    parts[0] = (const wfi_node *)job->in;
    parts[1] = (const wfi_node *)job->out;
    parts[2] = (const wfi_node *)job->op;
    parts[3] = (const wfi_node *)job->init;
}

/* What tuning may know of a job. */
typedef struct wfi_workload {
    int item_bytes, item_alignment; /* of wf_item */
    int in_bytes, out_bytes;        /* one item of each of WF_IN_ARRAYS together; likewise WF_OUT_ARRAYS */
    int widest_in, widest_out;      /* the largest item among those arrays; 0 if there are none */
    int given_bytes;                /* of what the input gives, before it becomes a wf_item */
    bool rounds;                    /* wf_item holds a real number, so the grouping shows in the result */
    bool commutative, exact;        /* as WF_COMMUTATIVE and WF_EXACT */
} wfi_workload;

wfi_workload wfi_workload_of(const wfi_job *job);

/* Generates the job's kernel, between the engine's `defines` and its embedded `files`, and loads it. */
wf_status wfi_build_kernel(wf_context *context, const char *name, const wfi_job *job, const wfi_text *defines,
                           const char *const *files, void **module);
