/* Launches kernels/cuda/segments/segmented_reduce.cu. */
#include "engines/cuda/segments/axis_reduce.h"
#include "engines/cuda/segments/pieces.h"
#include "support/numbers.h"

enum { PIECE_BYTES = 16 << 10, LEAST_PIECE_ROUNDS = 4, MOST_GRAIN = 4, MOST_LANE_ITEMS = 32 };

typedef struct reduce_setup {
    int threads;
    int least_piece_items; /* of a long segment */
    wfi_piece_kernels kernels;
} reduce_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    reduce_setup *setup = raw;
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_SEGMENTED_REDUCE, target, workload, workload->item_bytes);
    const int bytes = wfi_folded_bytes(workload);
    const int pack_items = wfi_items_in_words(bytes);
    const int64_t pack_bytes = wfi_max((int64_t)pack_items * bytes, workload->item_bytes);
    const int64_t most_packs = wfi_min(MOST_GRAIN, MOST_LANE_ITEMS / pack_items);
    const int packs = wfi_floor_power_of_two(wfi_min(tuning.thread_bytes / pack_bytes, most_packs));
    const int64_t round_items = 32L * packs * pack_items;
    setup->threads = tuning.threads;
    setup->least_piece_items = wfi_floor_power_of_two(wfi_max(PIECE_BYTES / bytes, LEAST_PIECE_ROUNDS * round_items));
    const wfi_block block = {
        .threads = setup->threads, .pack_items = pack_items, .grain = packs, .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    const int resident = wfi_has_light_fold(workload) ? tuning.resident_blocks : 1;
    /* Short segments wait on one load after another, so more warps help where the registers allow. */
    const bool is_lean = workload->exact && workload->item_bytes == 4 && bytes == 4 && target->arch >= 80;
    wfi_define_int(defines, "WF_PIECE_SHIFT", wfi_floor_log2(setup->least_piece_items));
    wfi_define_int(defines, "WF_RESIDENT", resident);
    wfi_define_int(defines, "WF_SHORT_RESIDENT", is_lean ? resident + 1 : resident);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    reduce_setup *setup = program->setup;
    wfi_piece_kernels *kernels = &setup->kernels;
    void *module = program->module;
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_reduce_segments", setup->threads, 0, &kernels->segments));
    return wfi_cuda_find_kernel(context, module, "wf_reduce_pieces", setup->threads, 0, &kernels->pieces);
}

static wfi_piece_plan plan_of(const wfi_run *run) {
    const reduce_setup *setup = run->program->setup;
    return (wfi_piece_plan){.kernels = &setup->kernels,
                            .least_piece = setup->least_piece_items,
                            .outcome_bytes = run->program->workload.item_bytes};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(wfi_pieces_need(run, plan_of(run)));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    return wfi_queue_pieces(call, run, plan_of(run));
}

static wf_status run_reduce(const wfi_run *run) {
    return run->other_count.capacity ? wfi_run_launches(run, wfi_pieces_need(run, plan_of(run)), queue) : WF_OK;
}

static const wfi_engine by_size = {
    .kernel = "kernels/cuda/segments/segmented_reduce.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(reduce_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_reduce,
};

static const wfi_engine *choose(const wfi_workload *workload) {
    if (workload->segment_kind == WFI_RAGGED)
        return &by_size;
    return workload->segment_kind == WFI_ROWS ? &wfi_row_reduce_cuda : &wfi_column_reduce_cuda;
}

const wfi_engine wfi_segmented_reduce_cuda = {.choose = choose};
