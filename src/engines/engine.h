/* An engine runs one kind of job on one kind of device: it has the kernels, their tuning, the scratch layout and the
 * launches. Algorithms lower to jobs. A header for each family, beside this one, says what its engines compute. */
#pragma once
#include "cache/memory.h"
#include "generate/job.h"

/* A loaded kernel. Immutable, so threads share it. */
typedef struct wfi_program {
    const char *name; /* of the algorithm */
    const wfi_backend *backend;
    const struct wfi_engine *engine;
    wfi_code code; /* kept for saving */
    void *module;  /* NULL for a device that is only imagined */
    wfi_workload workload;
    /* The engine's own struct: the parameters that its `tune` chose, and the entry points that its `bind` found. */
    void *setup;
    const struct wfi_engine *overlap_search; /* optional: see overlaps.h */
    void *overlap_entry;                     /* what the search's `bind` found */
} wfi_program;

/* Whether some output, or some spare array, is also an input, item for item. Never both. */
typedef struct wfi_aliasing {
    bool out_is_in, spare_is_in;
} wfi_aliasing;

typedef struct wfi_run {
    wf_context *context;
    const wfi_program *program;
    wfi_cached *cached; /* to pin when a graph captures the kernel */
    const wfi_job *job;
    wfi_count count, other_count; /* while the CPU runs, `capacity` is the count itself */
    wfi_aliasing aliasing;
    const void *state; /* the kernel's wf_state */
    wfi_queue queue;
} wfi_run;

/* One engine on one kind of device. */
typedef struct wfi_engine {
    /* If set, this gives the engine that serves a job, and nothing else is set. */
    const struct wfi_engine *(*choose)(const wfi_workload *workload);
    /* The root file of its kernels, which includes the others. */
    const char *kernel;
    int further_parts;  /* as in wfi_source */
    size_t setup_bytes; /* of the program's `setup`, which starts as zeros */
    /* Chooses the parameters, and adds the #define lines that go before all other text of the kernel. May be NULL. */
    void (*tune)(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines);
    /* Finds the entry points in the loaded module. */
    wf_status (*bind)(wf_context *context, wfi_program *program);
    /* Never smaller for a larger count. The run has no state or queue yet. NULL for an engine without scratch. */
    size_t (*scratch_bytes)(const wfi_run *run);
    /* The count may be 0. */
    wf_status (*run)(const wfi_run *run);
    /* Whether ragged segments or copied ranges that overlap would spoil the results. NULL if they never do. */
    bool (*needs_disjoint)(const wfi_run *run);
} wfi_engine;

static inline void wfi_define_int(wfi_text *defines, const char *name, int64_t value) {
    wfi_text_addf(defines, "#define %s %ld\n", name, value);
}

static inline bool wfi_refuses_overlaps(const wfi_run *run) {
    return !run->job->allows_overlaps;
}
