/* An engine runs one kind of job on one kind of device: it has the kernels, their tuning, the scratch layout and the
 * launches. Algorithms lower to jobs. A header for each family, beside this one, says what its engines compute. */
#pragma once
#include "cache/memory.h"
#include "generate/job.h"

/* An engine's choices for one kernel. Each engine says which fields it uses. */
typedef struct wfi_shape {
    int threads;     /* in a block */
    int pack;        /* consecutive items moved together */
    int grain;       /* packs or chunks for a thread in a tile, or the most that it may get */
    int least_grain; /* where it varies with the count */
    int chunk;       /* items that a thread takes from shared memory at once */
    int max_blocks;  /* where the grid is bounded, or where the grain starts to grow */
    int tile;        /* items in a tile, or in a CPU task */
    int slot_bytes;  /* of shared memory for each item besides the tile */
    int ways;        /* runs merged at once, or copies of a counter */
} wfi_shape;

/* An engine numbers its own entry points from 0. Those that several engines borrow come after. */
enum { WFI_MOST_OWN_ENTRIES = 11, WFI_GATHER_ENTRY = WFI_MOST_OWN_ENTRIES, WFI_OVERLAPS_ENTRY, WFI_MAX_ENTRIES };

/* A loaded kernel. Immutable, so threads share it. */
typedef struct wfi_program {
    const char *name; /* of the algorithm */
    const wfi_backend *backend;
    const struct wfi_engine *engine, *overlap_search; /* the second is optional: see overlaps.h */
    wfi_code code;                                    /* kept for saving */
    void *module;                                     /* NULL for a device that is only imagined */
    void *entries[WFI_MAX_ENTRIES];                   /* whatever the engine's `bind` found */
    wfi_workload workload;
    wfi_shape shape;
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
    /* The file that follows the prelude, and includes whatever else the engine launches. */
    const char *kernel;
    int further_parts; /* as in wfi_source */
    /* Chooses the shape, and adds the #define lines that go before all other text of the kernel. May be NULL. */
    void (*tune)(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines);
    /* Finds the entry points in the loaded module. */
    wf_status (*bind)(wf_context *context, wfi_program *program);
    /* Never smaller for a larger count. The run has no state or queue yet. NULL for an engine without scratch. */
    size_t (*scratch_bytes)(const wfi_run *run);
    /* The count may be 0. */
    wf_status (*run)(const wfi_run *run);
    /* Whether ragged segments or copied ranges that overlap would spoil the results. NULL if they never do. */
    bool (*needs_disjoint)(const wfi_run *run);
} wfi_engine;

static inline bool wfi_refuses_overlaps(const wfi_run *run) {
    return !run->job->allows_overlaps;
}
