/* An engine is a family of kernels with its launch sequence, scratch layout and tuning. Algorithms lower to jobs. */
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
} wfi_shape;

/* A loaded kernel. Immutable, so threads share it. */
typedef struct wfi_program {
    const char *name; /* of the algorithm */
    const wfi_backend *backend;
    void *module;
    void *entry; /* whatever the engine's `bind` found */
    wfi_workload workload;
    wfi_shape shape;
} wfi_program;

typedef struct wfi_run {
    wf_context *context;
    const wfi_program *program;
    wfi_cached *cached; /* to pin when a graph captures the kernel */
    wfi_count count;    /* on the CPU, `capacity` is the count itself */
    const void *state;  /* the kernel's wf_state */
    wfi_queue queue;
} wfi_run;

/* One engine on one kind of device. */
typedef struct wfi_engine {
    /* Embedded files that follow the prelude, ending with NULL. */
    const char *const *files;
    /* Chooses the shape, and adds the #define lines that go before all other text of the kernel. */
    void (*tune)(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines);
    /* Finds the entry point in the loaded module. */
    wf_status (*bind)(wf_context *context, wfi_program *program);
    /* Never smaller for a larger count. NULL for an engine without scratch. */
    size_t (*scratch_bytes)(const wfi_program *program, int64_t count);
    /* The count may be 0. */
    wf_status (*run)(const wfi_run *run);
} wfi_engine;

/* store(i, load(i)) for every i. */
extern const wfi_engine wfi_map_cpu, wfi_map_cuda;
/* store(0, the fold of init and every load(i)). */
extern const wfi_engine wfi_reduce_cpu, wfi_reduce_cuda;
/* store(i, the fold of init and the loads up to or before i). */
extern const wfi_engine wfi_scan_cpu, wfi_scan_cuda;
