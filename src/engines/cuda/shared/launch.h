/* What the GPU engines share. */
#pragma once
#include "backend/arena.h"
#include "cuda/cuda.h"
#include "engines/cuda/shared/tuning.h"

/* The fewest items that fill whole 16-byte words, or 1 if those would crowd the registers. */
int wfi_items_in_words(int item_bytes);
/* Adds the defines that all kernels take. `array_bytes` is the size of one item of all arrays that packs would hold. */
void wfi_define_shape(const wfi_shape *shape, const wfi_workload *workload, int array_bytes, wfi_text *defines);
wf_status wfi_bind_kernel(wf_context *context, wfi_program *program, int entry, const char *name, int threads,
                          int most_shared_bytes);
/* The grid of a kernel that counts in 32 bits: a wave at most if that is enough, in teams that read the same items. */
int64_t wfi_counting_blocks(const wfi_kernel *kernel, int64_t count, int least_team_items, int team);
/* Makes a call of the launches that `queue` queues. */
wf_status wfi_run_launches(const wfi_run *run, wfi_scratch_need need,
                           wf_status (*queue)(wfi_cuda_call *call, const wfi_run *run));
/* Runs an engine of one launch, whose parameter is a wf_launch. */
wf_status wfi_run_once(const wfi_run *run, wfi_grid grid, size_t scratch_bytes);
