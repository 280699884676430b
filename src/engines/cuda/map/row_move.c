/* Launches kernels/cuda/map/row_move.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/rows.h"
#include "kernels/cuda/map/row_move_launch.h"

enum { THREADS = 256, THREAD_BYTES = 64, MOST_GRAIN = 2, MOST_WAVES = 4 };

typedef struct move_setup {
    int pack_items, grain;
    wfi_kernel *move;
} move_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    (void)target;
    move_setup *setup = raw;
    const int widest = (int)wfi_max(workload->widest_in, workload->widest_out);
    setup->pack_items = widest ? wfi_items_in_words(widest) : 1;
    setup->grain =
        (int)wfi_clamp(THREAD_BYTES / wfi_max((int64_t)setup->pack_items * workload->in_bytes, 1), 1, MOST_GRAIN);
    const wfi_block block = {THREADS, setup->pack_items, setup->grain, workload->in_bytes + workload->out_bytes};
    wfi_cuda_define_block(workload, block, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    move_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_move_rows", THREADS, 0, &setup->move);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const move_setup *setup = run->program->setup;
    const wf_row_move_launch launch = {wfi_cuda_count(&run->count), run->job->row_length};
    const int tile = THREADS * setup->grain * (launch.row_length % setup->pack_items ? 1 : setup->pack_items);
    const int64_t tiles = wfi_divide_up(run->count.capacity * launch.row_length, tile);
    const wfi_grid grid = {.blocks = wfi_min(tiles, (int64_t)MOST_WAVES * setup->move->resident_blocks), .tile = tile};
    return wfi_cuda_launch(call, setup->move, grid, &launch, run->state);
}

static wf_status run_move(const wfi_run *run) {
    return run->count.capacity ? wfi_run_launches(run, (wfi_scratch_need){0}, queue) : WF_OK;
}

const wfi_engine wfi_row_move_cuda = {
    .kernel = "kernels/cuda/map/row_move.cu",
    .setup_bytes = sizeof(move_setup),
    .tune = tune,
    .bind = bind,
    .run = run_move,
};
