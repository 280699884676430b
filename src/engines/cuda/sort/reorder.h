/* What the GPU's sorts and merge share: where entries lie between steps, and gathering wide items afterwards. */
#pragma once
#include "engines/cuda/shared/launch.h"
#include "engines/sort.h"
#include "kernels/cuda/sort/sort_launch.h"

/* Of an entry's two columns; 0 for one that it lacks. */
typedef struct wfi_entry_sizes {
    int key_bytes, key_alignment, payload_bytes, payload_alignment;
} wfi_entry_sizes;

wfi_entry_sizes wfi_entry_sizes_of(const wfi_workload *workload);

typedef struct wfi_reordering {
    wf_route route;
    wf_columns source_other;
    wf_columns staging; /* where wide keys and values wait if they are sorted in place */
    char *begins;       /* as in wf_gather_launch */
} wfi_reordering;

/* For `count` entries. The route has buffers only if it `takes_steps`, more than one. */
wfi_reordering wfi_lay_out_reordering(const wfi_run *run, int64_t count, bool takes_steps, wfi_arena *arena);

/* An array of keys that is none of the input: the spare, the output, or scratch. */
char *wfi_idle_keys(const wfi_run *run, wfi_arena *arena);
/* Whether entries at that stop of the route are where they must end. */
bool wfi_is_sink(const wfi_workload *workload, const wf_route *route, int stop);

void wfi_define_gather(const wfi_workload *workload, wfi_text *defines);
/* These two do nothing for a job that gathers nothing. */
wf_status wfi_bind_gather(wf_context *context, const wfi_program *program, int threads, wfi_kernel **gather);
/* Comes after the step that wrote the sink. */
wf_status wfi_queue_gather(wfi_cuda_call *call, const wfi_run *run, const wfi_kernel *gather,
                           const wfi_reordering *reordering);

/* The engines that wfi_sort_cuda chooses from. */
extern const wfi_engine wfi_radix_sort_cuda, wfi_merge_sort_cuda;
