/* Scans ragged segments with kernels/cuda/segments/segmented_scan.cu, after the kernel of segment_marks.cu. */
#include "engines/cuda/segments/column_scan.h"
#include "engines/cuda/shared/tile.h"
#include "engines/segments.h"
#include "kernels/cuda/segments/segmented_scan_launch.h"
#include "support/numbers.h"

enum { MARKING_WAVES = 2 };

typedef struct scan_setup {
    wfi_scan_tile tile; /* always at its largest */
    wfi_kernel *mark_segments;
} scan_setup;

/* The kernel's wf_total. */
static int total_bytes(const wfi_workload *workload) {
    const int ending = workload->item_alignment >= 8 ? 8 : 4;
    return (int)wfi_round_up(wfi_round_up(workload->item_bytes, ending) + ending, workload->item_alignment);
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    scan_setup *setup = raw;
    setup->tile =
        wfi_tune_tile(WFI_TUNED_SEGMENTED_SCAN, target, workload, total_bytes(workload), WF_MOST_STRETCH, defines);
    wfi_text_add(defines, "#define WF_TOTAL_OF_SEGMENTS\n");
    wfi_define_int(defines, "WF_TOTAL_BYTES", total_bytes(workload));
}

static wf_status bind(wf_context *context, wfi_program *program) {
    scan_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_mark_segments", setup->tile.threads, 0,
                                 &setup->mark_segments));
    return wfi_bind_tile(context, program, "wf_scan_segments", &setup->tile);
}

static int tile_items(const wfi_run *run) {
    const scan_setup *setup = run->program->setup;
    return wfi_chain_tile_items(&setup->tile.chain, setup->tile.chain.most_grain);
}

static int64_t tiles_of(const wfi_run *run) {
    return wfi_divide_up(run->count.capacity, tile_items(run));
}

static void lay_out(const wfi_run *run, wfi_arena *zeroed, wfi_arena *room, wf_segmented_scan_launch *launch) {
    const wfi_program *program = run->program;
    const scan_setup *setup = program->setup;
    const int64_t tiles = tiles_of(run), stretches = tiles * setup->tile.threads;
    wfi_arena_take(zeroed, tiles > 1 ? wfi_chain_bytes(&setup->tile.chain, tiles) : 0);
    launch->marks = wfi_arena_take(zeroed, stretches * (int64_t)sizeof(wf_marks));
    launch->continued = wfi_arena_take(zeroed, stretches / 32);
    if (program->workload.own_inits)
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
    const scan_setup *setup = run->program->setup;
    const wfi_chain *chain = &setup->tile.chain;
    wf_segmented_scan_launch launch = {.scan = wfi_chain_launch(call, run, chain, tiles_of(run)),
                                       .segments = wfi_cuda_count(&run->other_count)};
    lay_out(run, &(wfi_arena){call->scratch.zeroed, 0}, &(wfi_arena){call->room, 0}, &launch);
    const wfi_kernel *marker = setup->mark_segments;
    const wfi_grid marking = {.blocks = wfi_min(wfi_divide_up(run->other_count.capacity, marker->threads),
                                                (int64_t)MARKING_WAVES * marker->resident_blocks)};
    WFI_TRY(wfi_cuda_launch(call, marker, marking, &launch, run->state));
    const wfi_grid grid = {.blocks = tiles_of(run),
                           .shared_bytes = wfi_tile_shared_bytes(&setup->tile, chain->most_grain),
                           .tile = tile_items(run),
                           .overlaps = true};
    return wfi_cuda_launch(call, chain->kernel, grid, &launch, run->state);
}

static wf_status run_scan(const wfi_run *run) {
    return run->count.capacity && run->other_count.capacity ? wfi_run_launches(run, need_of(run), queue) : WF_OK;
}

static const wfi_engine *choose(const wfi_workload *workload) {
    static const wfi_engine ragged = {
        .kernel = "kernels/cuda/segments/segmented_scan.cu",
        .further_parts = 1,
        .setup_bytes = sizeof(scan_setup),
        .tune = tune,
        .bind = bind,
        .scratch_bytes = scratch_bytes,
        .run = run_scan,
        .needs_disjoint = wfi_refuses_overlaps,
    };
    if (workload->segment_kind == WFI_RAGGED)
        return &ragged;
    return wfi_scans_steps(workload) && workload->staged_bytes <= WFI_MOST_SERIAL_STEP_BYTES ? &wfi_serial_scan_cuda
                                                                                             : &wfi_column_scan_cuda;
}

const wfi_engine wfi_segmented_scan_cuda = {.choose = choose};
