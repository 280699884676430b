/* Launches kernels/cuda/segments/segmented_scan.cu, after segment_marks.cu if the segments are ragged. */
#include "engines/cuda/segments/segmented_fold.h"
#include "engines/cuda/shared/chain.h"
#include "engines/cuda/shared/tile.h"
#include "support/numbers.h"

enum { SCAN, MARK };
enum { MARKING_WAVES = 2 };

/* The kernel's wf_total. */
static int total_bytes(const wfi_workload *workload) {
    const int ending = workload->item_alignment >= 8 ? 8 : 4;
    return (int)wfi_round_up(wfi_round_up(workload->item_bytes, ending) + ending, workload->item_alignment);
}

static int shared_bytes(const wfi_program *program) {
    return wfi_tile_shared_bytes(&program->shape, program->workload.item_bytes, total_bytes(&program->workload),
                                 program->shape.grain);
}

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    wfi_tune_tile(WFI_TUNED_SEGMENTED_SCAN, target, workload, total_bytes(workload), WF_MOST_STRETCH, shape, defines);
    wfi_text_addf(defines, "#define WF_TOTAL_OF_SEGMENTS\n#define WF_TOTAL_BYTES %d\n", total_bytes(workload));
}

static bool is_ragged(const wfi_program *program) {
    return program->workload.segment_kind == WFI_RAGGED;
}

static wf_status bind(wf_context *context, wfi_program *program) {
    if (is_ragged(program))
        WFI_TRY(wfi_bind_kernel(context, program, MARK, "wf_mark_segments", program->shape.threads, 0));
    return wfi_bind_kernel(context, program, SCAN, "wf_scan_segments", program->shape.threads, shared_bytes(program));
}

static int64_t tiles_of(const wfi_run *run) {
    return wfi_divide_up(run->count.capacity, run->program->shape.tile);
}

static void lay_out(const wfi_run *run, wfi_arena *zeroed, wfi_arena *room, wf_segmented_scan_launch *launch) {
    const wfi_program *program = run->program;
    const int64_t tiles = tiles_of(run), stretches = is_ragged(program) ? tiles * program->shape.threads : 0;
    wfi_arena_take(zeroed, tiles > 1 ? wfi_chain_bytes(tiles, total_bytes(&program->workload)) : 0);
    launch->marks = wfi_arena_take(zeroed, stretches * (int64_t)sizeof(wf_marks));
    launch->continued = wfi_arena_take(zeroed, stretches / 32);
    if (is_ragged(program) && program->workload.own_inits)
        launch->owners = wfi_arena_take(room, run->count.capacity * (int64_t)sizeof(uint32_t));
}

static wfi_scratch_need need_of(const wfi_run *run) {
    wfi_arena zeroed = {0}, room = {0};
    lay_out(run, &zeroed, &room, &(wf_segmented_scan_launch){0});
    return (wfi_scratch_need){zeroed.used, room.used};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_program *program = run->program;
    wf_segmented_scan_launch launch = {.scan =
                                           wfi_chain_scratch(call, run, tiles_of(run), total_bytes(&program->workload)),
                                       .segments = wfi_cuda_count(&run->other_count),
                                       .row_length = run->job->segmenting.segments->length};
    lay_out(run, &(wfi_arena){call->scratch.zeroed, 0}, &(wfi_arena){call->room, 0}, &launch);
    if (is_ragged(program)) {
        const wfi_kernel *marker = program->entries[MARK];
        const wfi_grid marking = {.blocks = wfi_min(wfi_divide_up(run->other_count.capacity, marker->threads),
                                                    (int64_t)MARKING_WAVES * marker->resident_blocks)};
        WFI_TRY(wfi_cuda_launch(call, marker, marking, &launch, run->state));
    }
    const wfi_grid grid = {tiles_of(run), shared_bytes(program), program->shape.tile, .overlaps = is_ragged(program)};
    return wfi_cuda_launch(call, program->entries[SCAN], grid, &launch, run->state);
}

static wf_status run_scan(const wfi_run *run) {
    return run->count.capacity && run->other_count.capacity ? wfi_run_launches(run, need_of(run), queue) : WF_OK;
}

static const wfi_engine *choose(const wfi_workload *workload) {
    static const wfi_engine rows = {.kernel = "kernels/cuda/segments/segmented_scan.cu",
                                    .tune = tune,
                                    .bind = bind,
                                    .scratch_bytes = scratch_bytes,
                                    .run = run_scan};
    static const wfi_engine ragged = {.kernel = "kernels/cuda/segments/segmented_scan.cu",
                                      .further_parts = 1,
                                      .tune = tune,
                                      .bind = bind,
                                      .scratch_bytes = scratch_bytes,
                                      .run = run_scan,
                                      .needs_disjoint = wfi_refuses_overlaps};
    return workload->segment_kind == WFI_COLUMNS ? &wfi_column_scan_cuda
           : workload->segment_kind == WFI_ROWS  ? &rows
                                                 : &ragged;
}

const wfi_engine wfi_segmented_scan_cuda = {.choose = choose};
