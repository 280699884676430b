/* Launches kernels/cuda/map/expand.cu. */
#include "engines/cuda/shared/launch.h"
#include "engines/map.h"
#include "kernels/cuda/map/expand_launch.h"
#include "support/numbers.h"

enum { THREADS = 256, SCAN_THREADS = 1024, MOST_TILE = 1024, WARP_SUMS_BYTES = 256, PIECE_BYTES = 8192 };
/* A range weighs as much as some bytes of output. That is a guess, so the card gets several waves of pieces. */
enum { WAVES = 8, RANGE_BYTES = 32 };
enum { THREAD_BYTES = 32, MOST_GRAIN = 8, MOST_KEPT_BYTES = 16 };

typedef struct expand_setup {
    int tile_ranges;
    int tile_weight;       /* the items of output that a tile of ranges counts as */
    int least_piece_items; /* of the work that a block takes */
    int shared_bytes;      /* of the kernel's wf_tile */
    wfi_kernel *sum_tiles, *scan_tiles, *expand;
} expand_setup;

/* What a tile holds for each range: where it begins, and its two offsets or its item. */
static int range_shared_bytes(const wfi_workload *workload, bool keeps_items) {
    if (workload->extra_bytes[WFI_RANGE_FROM])
        return 12 + 16;
    return 12 + (keeps_items ? workload->item_bytes : 0);
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    expand_setup *setup = raw;
    const int bytes = workload->item_bytes;
    const bool keeps_items = bytes <= MOST_KEPT_BYTES;
    setup->tile_ranges = wfi_floor_power_of_two(wfi_min(target->shared_bytes / 32, MOST_TILE));
    setup->tile_weight = setup->tile_ranges * (int)wfi_max(RANGE_BYTES / bytes, 1);
    setup->least_piece_items = (int)wfi_clamp(PIECE_BYTES / bytes, THREADS / 32, MOST_TILE);
    setup->shared_bytes = WARP_SUMS_BYTES + 16 + setup->tile_ranges * range_shared_bytes(workload, keeps_items);
    const wfi_block block = {.threads = THREADS,
                             .pack_items = workload->widest_out ? wfi_items_in_words(workload->widest_out) : 1,
                             .grain = (int)wfi_clamp(THREAD_BYTES / bytes, 1, MOST_GRAIN),
                             .packed_bytes = workload->out_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_expansion(workload, defines);
    wfi_define_int(defines, "WF_TILE", setup->tile_ranges);
    wfi_define_int(defines, "WF_TILE_WEIGHT", setup->tile_weight);
    wfi_define_int(defines, "WF_LEAST_PIECE", setup->least_piece_items);
    wfi_define_int(defines, "WF_SCAN_THREADS", SCAN_THREADS);
    wfi_define_int(defines, "WF_KEEPS_ITEMS", keeps_items);
    wfi_define_int(defines, "WF_RESIDENT", keeps_items ? 4 : 1);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    expand_setup *setup = program->setup;
    void *module = program->module;
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_sum_tiles", THREADS, 0, &setup->sum_tiles));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_scan_tiles", SCAN_THREADS, WARP_SUMS_BYTES, &setup->scan_tiles));
    return wfi_cuda_find_kernel(context, module, "wf_expand", THREADS, setup->shared_bytes, &setup->expand);
}

static int64_t tiles_of(const wfi_run *run) {
    const expand_setup *setup = run->program->setup;
    return wfi_divide_up(run->count.capacity, setup->tile_ranges);
}

static wfi_scratch_need need_of(const wfi_run *run) {
    return (wfi_scratch_need){.room_bytes = (size_t)(tiles_of(run) + 1) * sizeof(int64_t)};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const expand_setup *setup = run->program->setup;
    const int64_t tiles = tiles_of(run), room = wfi_expansion_room(run->job);
    const int tile = setup->tile_ranges;
    const wf_expand_launch launch = {wfi_cuda_count(&run->count), wfi_cuda_count(&run->other_count), room,
                                     run->job->out->count.capacity, (int64_t *)call->room};
    const wfi_grid summing = {.blocks = wfi_clamp(wfi_divide_up(tiles, THREADS / 32), 1, 1 << 20), .tile = tile};
    const wfi_grid scanning = {.blocks = 1, .shared_bytes = WARP_SUMS_BYTES, .overlaps = true};
    const int64_t work = room + tiles * setup->tile_weight;
    const wfi_grid expanding = {
        .blocks = wfi_min(work / setup->least_piece_items + 1, (int64_t)WAVES * setup->expand->resident_blocks),
        .shared_bytes = setup->shared_bytes,
        .tile = tile,
        .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, setup->sum_tiles, summing, &launch, run->state));
    if (summing.blocks > 1)
        WFI_TRY(wfi_cuda_launch(call, setup->scan_tiles, scanning, &launch, run->state));
    return tiles && room ? wfi_cuda_launch(call, setup->expand, expanding, &launch, run->state) : WF_OK;
}

static wf_status run_expand(const wfi_run *run) {
    return wfi_run_launches(run, need_of(run), queue);
}

const wfi_engine wfi_expand_cuda = {
    .kernel = "kernels/cuda/map/expand.cu",
    .further_parts = 1,
    .setup_bytes = sizeof(expand_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_expand,
    .needs_disjoint = wfi_refuses_overlaps,
};
