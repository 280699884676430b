/* Launches kernels/cuda/groups/numbering.cu. */
#include "engines/numbering.h"
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/groups/numbering_launch.h"
#include "support/numbers.h"

enum { THREADS = 512, THREAD_BYTES = 64, MOST_GRAIN = 4, SURVEY_SHARED_BYTES = 2 * WF_MOST_KEY_MEMBERS * THREADS / 4 };
enum { HASH_THREADS = 1024, HASH_THREAD_BYTES = 64, MOST_CACHE_BYTES = 128 << 10 };

typedef struct numbering_setup {
    int cache_bytes;
    wfi_kernel *survey, *prepare, *enter, *list;
} numbering_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    numbering_setup *setup = raw;
    const int pack_items = workload->widest_in ? wfi_items_in_words(workload->widest_in) : 1;
    const int packs = (int)wfi_clamp(THREAD_BYTES / (pack_items * wfi_max(workload->in_bytes, 1)), 1, MOST_GRAIN);
    const wfi_block block = {
        .threads = THREADS, .pack_items = pack_items, .grain = packs, .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_members(workload, defines);
    setup->cache_bytes = wfi_floor_power_of_two(wfi_min(target->shared_bytes, MOST_CACHE_BYTES));
    wfi_define_int(defines, "WF_CACHE_BYTES", setup->cache_bytes);
    wfi_define_int(defines, "WF_HASH_THREADS", HASH_THREADS);
    wfi_define_int(defines, "WF_HASH_ROWS", HASH_THREAD_BYTES / workload->item_bytes);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    numbering_setup *setup = program->setup;
    void *module = program->module;
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_survey_keys", THREADS, SURVEY_SHARED_BYTES, &setup->survey));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_prepare_set", HASH_THREADS, setup->cache_bytes, &setup->prepare));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_enter_keys", HASH_THREADS, setup->cache_bytes, &setup->enter));
    return wfi_cuda_find_kernel(context, module, "wf_list_set", THREADS, SURVEY_SHARED_BYTES, &setup->list);
}

static wfi_scratch_need need_of(const wfi_run *run) {
    return (wfi_scratch_need){sizeof(wf_numbering_progress), (size_t)wfi_hash_buckets(run->job) * sizeof(uint64_t)};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const numbering_setup *setup = run->program->setup;
    const wf_numbering_launch launch = {.count = wfi_cuda_count(&run->count),
                                        .scratch = call->scratch,
                                        .numbering = wfi_numbering_of(run->job),
                                        .table = (uint64_t *)call->room,
                                        .most_ranged_slots = wfi_most_ranged_slots(run->job),
                                        .bucket_bits = wfi_floor_log2(wfi_hash_buckets(run->job))};
    const wfi_grid surveying = {.blocks = setup->survey->resident_blocks, .shared_bytes = SURVEY_SHARED_BYTES};
    /* One block samples the keys while the others clear the table. */
    const wfi_grid hashing = {
        .blocks = wfi_max(setup->enter->resident_blocks, 2), .shared_bytes = setup->cache_bytes, .overlaps = true};
    const wfi_grid listing = {
        .blocks = setup->list->resident_blocks, .shared_bytes = SURVEY_SHARED_BYTES, .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, setup->survey, surveying, &launch, run->state));
    WFI_TRY(wfi_cuda_launch(call, setup->prepare, hashing, &launch, run->state));
    WFI_TRY(wfi_cuda_launch(call, setup->enter, hashing, &launch, run->state));
    return wfi_cuda_launch(call, setup->list, listing, &launch, run->state);
}

static wf_status run_numbering(const wfi_run *run) {
    return wfi_run_launches(run, need_of(run), queue);
}

const wfi_engine wfi_numbering_cuda = {
    .kernel = "kernels/cuda/groups/numbering.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(numbering_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_numbering,
};
