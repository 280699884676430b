/* What the GPU engines share. */
#pragma once
#include "backend/arena.h"
#include "cuda/cuda.h"
#include "engines/cuda/shared/tuning.h"

/* The fewest items that fill whole 16-byte words, or 1 if those would crowd the registers. */
int wfi_items_in_words(int item_bytes);

/* The size of the items that a reduce's packs are cut for. The packs decide the grouping, so where that shows they may
 * not depend on the arrays underneath. */
int wfi_folded_bytes(const wfi_workload *workload);
/* Whether a reduce needs few enough registers for the resident blocks of its tuning. */
bool wfi_has_light_fold(const wfi_workload *workload);

/* What every kernel is told of its blocks. */
typedef struct wfi_block {
    int threads;      /* WF_THREADS */
    int pack_items;   /* WF_PACK: consecutive items that move together */
    int grain;        /* WF_GRAIN: the most that a thread takes of a tile, in the kernel's own unit */
    int packed_bytes; /* of one item of all the arrays that packs would hold */
} wfi_block;

void wfi_cuda_define_block(const wfi_workload *workload, wfi_block block, wfi_text *defines);

/* The grid of a kernel that counts in 32 bits: a wave at most if that is enough, in teams that read the same items. */
int64_t wfi_counting_blocks(const wfi_kernel *kernel, int64_t count, int least_team_items, int team);
/* Makes a call of the launches that `queue` queues. */
wf_status wfi_run_launches(const wfi_run *run, wfi_scratch_need need,
                           wf_status (*queue)(wfi_cuda_call *call, const wfi_run *run));
/* Runs an engine of one launch, whose parameter is a wf_launch. */
wf_status wfi_run_once(const wfi_run *run, const wfi_kernel *kernel, wfi_grid grid, size_t scratch_bytes);
