/* Launches kernels/cuda/map/expand.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/map.h"
#include "kernels/cuda/map/expand_launch.h"
#include "support/numbers.h"

enum { SUM, SCAN, EXPAND };
enum { THREADS = 256, SCAN_THREADS = 1024, MOST_TILE = 1024, WARP_SUMS_BYTES = 256, PIECE_BYTES = 8192 };
/* A range weighs as much as some bytes of output. That is a guess, so the card gets several waves of pieces. */
enum { WAVES = 8, RANGE_BYTES = 32 };
enum { THREAD_BYTES = 32, MOST_GRAIN = 8, MOST_KEPT_BYTES = 16 };

static int least_piece(const wfi_workload *workload) {
    return (int)wfi_clamp(PIECE_BYTES / workload->item_bytes, THREADS / 32, MOST_TILE);
}

static int tile_weight(const wfi_shape *shape, const wfi_workload *workload) {
    return shape->tile * (int)wfi_max(RANGE_BYTES / workload->item_bytes, 1);
}

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const int bytes = workload->item_bytes;
    const bool keeps_items = bytes <= MOST_KEPT_BYTES;
    shape->threads = THREADS;
    shape->pack = workload->widest_out ? wfi_items_in_words(workload->widest_out) : 1;
    shape->grain = (int)wfi_clamp(THREAD_BYTES / bytes, 1, MOST_GRAIN);
    shape->slot_bytes = 12 + (workload->extra_bytes[WFI_RANGE_FROM] ? 16 : keeps_items ? bytes : 0);
    shape->tile = wfi_floor_power_of_two(wfi_min(target->shared_bytes / 32, MOST_TILE));
    wfi_define_shape(shape, workload, workload->out_bytes, defines);
    wfi_text_addf(defines, "#define WF_TILE %d\n#define WF_TILE_WEIGHT %d\n#define WF_LEAST_PIECE %d\n", shape->tile,
                  tile_weight(shape, workload), least_piece(workload));
    wfi_text_addf(defines, "#define WF_SCAN_THREADS %d\n#define WF_KEEPS_ITEMS %d\n#define WF_RESIDENT %d\n",
                  SCAN_THREADS, keeps_items, keeps_items ? 4 : 1);
}

/* The kernel's wf_tile. */
static int shared_bytes(const wfi_shape *shape) {
    return WARP_SUMS_BYTES + 16 + shape->tile * shape->slot_bytes;
}

static wf_status bind(wf_context *context, wfi_program *program) {
    WFI_TRY(wfi_bind_kernel(context, program, SUM, "wf_sum_tiles", THREADS, 0));
    WFI_TRY(wfi_bind_kernel(context, program, SCAN, "wf_scan_tiles", SCAN_THREADS, WARP_SUMS_BYTES));
    return wfi_bind_kernel(context, program, EXPAND, "wf_expand", THREADS, shared_bytes(&program->shape));
}

static int64_t tiles_of(const wfi_run *run) {
    return wfi_divide_up(run->count.capacity, run->program->shape.tile);
}

static wfi_scratch_need need_of(const wfi_run *run) {
    return (wfi_scratch_need){.room_bytes = (size_t)(tiles_of(run) + 1) * sizeof(int64_t)};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_program *program = run->program;
    const wfi_kernel *expander = program->entries[EXPAND];
    const int64_t tiles = tiles_of(run), room = wfi_expansion_room(run->job);
    const int tile = program->shape.tile;
    const wf_expand_launch launch = {wfi_cuda_count(&run->count), wfi_cuda_count(&run->other_count), room,
                                     run->job->out->count.capacity, (int64_t *)call->room};
    const wfi_grid summing = {.blocks = wfi_clamp(wfi_divide_up(tiles, THREADS / 32), 1, 1 << 20), .tile = tile};
    const wfi_grid scanning = {.blocks = 1, .shared_bytes = WARP_SUMS_BYTES, .overlaps = true};
    const int64_t work = room + tiles * tile_weight(&program->shape, &program->workload);
    const wfi_grid expanding = {
        .blocks = wfi_min(work / least_piece(&program->workload) + 1, (int64_t)WAVES * expander->resident_blocks),
        .shared_bytes = shared_bytes(&program->shape),
        .tile = tile,
        .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, program->entries[SUM], summing, &launch, run->state));
    WFI_TRY(wfi_cuda_launch(call, program->entries[SCAN], scanning, &launch, run->state));
    return tiles && room ? wfi_cuda_launch(call, expander, expanding, &launch, run->state) : WF_OK;
}

static wf_status run_expand(const wfi_run *run) {
    return wfi_run_launches(run, need_of(run), queue);
}

const wfi_engine wfi_expand_cuda = {
    .kernel = "kernels/cuda/map/expand.cu",
    .further_parts = 1,
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_expand,
    .needs_disjoint = wfi_refuses_overlaps,
};
