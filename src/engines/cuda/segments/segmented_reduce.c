/* Launches kernels/cuda/segments/segmented_reduce.cu. Of the shape, `tile` is the least piece of a long segment. */
#include "engines/cuda/segments/pieces.h"
#include "engines/cuda/segments/segmented_fold.h"
#include "support/numbers.h"

enum { PIECE_BYTES = 16 << 10, LEAST_PIECE_ROUNDS = 4, MOST_GRAIN = 4, MOST_LANE_ITEMS = 32 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const wfi_tuning tuning = wfi_find_tuning(WFI_TUNED_SEGMENTED_REDUCE, target, workload, workload->item_bytes);
    /* As in a reduce, the pack may follow the arrays underneath only where the grouping does not show. */
    const int bytes = workload->rounds || !workload->widest_in ? workload->given_bytes : workload->widest_in;
    shape->threads = tuning.threads;
    shape->pack = wfi_items_in_words(bytes);
    const int64_t pack_bytes = wfi_max((int64_t)shape->pack * bytes, workload->item_bytes);
    shape->grain = wfi_floor_power_of_two(
        wfi_min(tuning.thread_bytes / pack_bytes, wfi_min(MOST_GRAIN, MOST_LANE_ITEMS / shape->pack)));
    shape->tile =
        wfi_floor_power_of_two(wfi_max(PIECE_BYTES / bytes, LEAST_PIECE_ROUNDS * 32L * shape->grain * shape->pack));
    wfi_define_shape(shape, workload, workload->in_bytes, defines);
    const int resident = workload->in_bytes <= bytes && workload->item_bytes <= 8 ? tuning.resident : 1;
    /* Short segments wait on one load after another, so more warps help where the registers allow. */
    const bool is_lean = workload->exact && workload->item_bytes == 4 && bytes == 4 && target->arch >= 80;
    wfi_text_addf(defines, "#define WF_PIECE_SHIFT %d\n#define WF_RESIDENT %d\n#define WF_SHORT_RESIDENT %d\n",
                  __builtin_ctz((unsigned)shape->tile), resident, is_lean ? resident + 1 : resident);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    static const char *const names[] = {"wf_reduce_segments", "wf_reduce_pieces", "wf_reduce_listed"};
    return wfi_bind_pieces(context, program, 0, names, 0);
}

static wfi_piece_plan plan_of(const wfi_run *run) {
    return (wfi_piece_plan){.least_piece = run->program->shape.tile,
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
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_reduce,
};

static const wfi_engine *choose(const wfi_workload *workload) {
    return workload->segment_kind == WFI_COLUMNS ? &wfi_column_reduce_cuda : &by_size;
}

const wfi_engine wfi_segmented_reduce_cuda = {.choose = choose};
