/* Launches kernels/cuda/groups/key_hashing.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/numbering.h"
#include "kernels/cuda/groups/numbering_launch.h"
#include "support/numbers.h"

enum { THREADS = 512, LIST_SHARED_BYTES = 8 };
/* More bytes of keys for a thread would spill. */
enum { HASH_THREADS = 1024, HASH_THREAD_BYTES = 32, MOST_CACHE_BYTES = 128 << 10 };

typedef struct hashing_setup {
    int cache_bytes;
    wfi_kernel *prepare, *enter, *list;
} hashing_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    hashing_setup *setup = raw;
    setup->cache_bytes = wfi_floor_power_of_two(wfi_min(target->shared_bytes, MOST_CACHE_BYTES));
    wfi_define_members(workload, defines);
    wfi_cuda_define_block(workload, (wfi_block){.threads = THREADS, .pack_items = 1, .grain = 1}, defines);
    wfi_define_int(defines, "WF_CACHE_BYTES", setup->cache_bytes);
    wfi_define_int(defines, "WF_HASH_THREADS", HASH_THREADS);
    wfi_define_int(defines, "WF_HASH_ROWS", wfi_max(HASH_THREAD_BYTES / workload->item_bytes, 1));
}

static wf_status bind(wf_context *context, wfi_program *program) {
    hashing_setup *setup = program->setup;
    void *module = program->module;
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_prepare_set", THREADS, 0, &setup->prepare));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_enter_keys", HASH_THREADS, setup->cache_bytes, &setup->enter));
    return wfi_cuda_find_kernel(context, module, "wf_list_set", THREADS, LIST_SHARED_BYTES, &setup->list);
}

static wfi_scratch_need need_of(const wfi_run *run) {
    return (wfi_scratch_need){sizeof(wf_hashing_progress), (size_t)wfi_hash_buckets(run->job) * sizeof(uint64_t)};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const hashing_setup *setup = run->program->setup;
    const wf_numbering_launch launch = {.scratch = call->scratch,
                                        .numbering = wfi_numbering_of(run->job),
                                        .table = (uint64_t *)call->room,
                                        .bucket_bits = wfi_floor_log2(wfi_hash_buckets(run->job))};
    const wfi_grid preparing = {.blocks = setup->prepare->resident_blocks};
    const wfi_grid entering = {
        .blocks = setup->enter->resident_blocks, .shared_bytes = setup->cache_bytes, .overlaps = true};
    const wfi_grid listing = {
        .blocks = setup->list->resident_blocks, .shared_bytes = LIST_SHARED_BYTES, .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, setup->prepare, preparing, &launch, run->state));
    WFI_TRY(wfi_cuda_launch(call, setup->enter, entering, &launch, run->state));
    return wfi_cuda_launch(call, setup->list, listing, &launch, run->state);
}

static wf_status run_hashing(const wfi_run *run) {
    return wfi_run_launches(run, need_of(run), queue);
}

const wfi_engine wfi_key_hashing_cuda = {
    .kernel = "kernels/cuda/groups/key_hashing.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(hashing_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_hashing,
};
