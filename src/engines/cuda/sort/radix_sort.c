/* A flat sort in the built-in order: by one block, by counting, by passes, or by buckets. */
#include "engines/cuda/sort/counting.h"
#include "engines/cuda/sort/long_sort.h"
#include "support/numbers.h"

typedef struct radix_setup {
    wfi_long_sort sort;
    wfi_counting counting;
    wfi_kernel *gather;
} radix_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    radix_setup *setup = raw;
    setup->sort = wfi_tune_long_sort(target, workload, defines);
    const wfi_block block = {.threads = setup->sort.passes.threads,
                             .pack_items =
                                 wfi_items_in_words(workload->widest_in ? workload->widest_in : workload->item_bytes),
                             .grain = 1,
                             .packed_bytes = (int)wfi_max(workload->in_bytes, workload->out_bytes)};
    setup->counting = wfi_tune_counting(target, workload, block.pack_items, defines);
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_gather(workload, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    radix_setup *setup = program->setup;
    WFI_TRY(wfi_bind_long_sort(context, program, &setup->sort));
    WFI_TRY(wfi_bind_counting(context, program, &setup->counting));
    return wfi_bind_gather(context, program, setup->sort.passes.threads, &setup->gather);
}

static bool is_medium(const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    return run->count.capacity <= setup->sort.blocks.most_entries;
}

/* Whether entries may have to wait in a buffer. */
static bool takes_steps(const wfi_run *run) {
    const int bits = wfi_bit_choice(run).width;
    return !is_medium(run) && (bits > WF_DIGIT_BITS || (bits && run->aliasing.out_is_in));
}

typedef struct layout {
    wfi_reordering reordering;
    wfi_long_layout sort;
    wfi_scratch_need need;
} layout;

static layout lay_out(const wfi_run *run, wfi_arena room, wfi_arena zeroed) {
    const radix_setup *setup = run->program->setup;
    layout made = {.reordering = wfi_lay_out_reordering(run, run->count.capacity, takes_steps(run), &room)};
    if (!is_medium(run))
        made.sort = wfi_lay_out_long_sort(run, &setup->sort, &made.reordering.route, 1, &room, &zeroed);
    made.need = (wfi_scratch_need){zeroed.used, room.used};
    return made;
}

static wfi_scratch_need need(const wfi_run *run) {
    return lay_out(run, (wfi_arena){0}, (wfi_arena){0}).need;
}

static wf_status queue_medium(wfi_cuda_call *call, const wfi_run *run, const wfi_block_sort *blocks,
                              const layout *parts) {
    wf_block_sort_launch launch = wfi_block_sort_launch(run, &parts->reordering.route);
    launch.list.room = 1;
    return wfi_queue_block_sort(call, run, blocks, launch, (int)run->count.capacity);
}

static wf_status queue_moves(wfi_cuda_call *call, const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    layout parts = lay_out(run, (wfi_arena){call->room, 0}, (wfi_arena){call->scratch.zeroed, 0});
    WFI_TRY(is_medium(run) ? queue_medium(call, run, &setup->sort.blocks, &parts)
                           : wfi_queue_long_sort(call, run, &setup->sort, &parts.sort));
    return wfi_queue_gather(call, run, setup->gather, &parts.reordering);
}

static wf_status queue_counting(wfi_cuda_call *call, const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    return wfi_queue_counting(call, run, &setup->counting);
}

/* Counting needs little, but what is stated must do for fewer items too. */
static size_t scratch_bytes(const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    const int64_t threshold = wfi_counting_threshold(&setup->counting);
    wfi_run moved = *run;
    moved.count.capacity = wfi_min(run->count.capacity, threshold);
    const size_t bytes = wfi_scratch_total(need(&moved));
    const size_t counted =
        run->count.capacity < threshold ? 0 : wfi_scratch_total(wfi_counting_need(run, &setup->counting));
    return bytes > counted ? bytes : counted;
}

static wf_status run_sort(const wfi_run *run) {
    const radix_setup *setup = run->program->setup;
    if (run->count.capacity >= wfi_counting_threshold(&setup->counting))
        return wfi_run_launches(run, wfi_counting_need(run, &setup->counting), queue_counting);
    return run->count.capacity ? wfi_run_launches(run, need(run), queue_moves) : WF_OK;
}

const wfi_engine wfi_radix_sort_cuda = {
    .kernel = "kernels/cuda/sort/radix_sort.cu",
    .further_parts = 4,
    .setup_bytes = sizeof(radix_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
};
