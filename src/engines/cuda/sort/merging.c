#include "engines/cuda/sort/merging.h"

#include "support/numbers.h"

enum { BATCH_BYTES = 64, MOST_ALONE = 2048 };

enum { LEAST_THREADS = 128, MOST_SLOT_BYTES = 272, FEW_WAYS = 4, MANY_WAYS_FROM = 1 << 23 };

int wfi_merge_shared_bytes(const wfi_shape *shape, int grain) {
    const int slots_bytes = shape->slot_bytes ? shape->threads * grain * (shape->slot_bytes + shape->chunk) : 0;
    return wf_merge_slots_offset(shape->threads, grain, shape->chunk) + slots_bytes;
}

/* A pair is aligned as strictly as its size allows, so that it moves in one word. */
static int lay_out_entry(wfi_entry_sizes sizes, int *alignment) {
    *alignment = (int)wfi_max(sizes.key_alignment, sizes.payload_alignment);
    const int64_t key_end = wfi_round_up(sizes.key_bytes, wfi_max(sizes.payload_alignment, 1));
    const int bytes = (int)wfi_round_up(key_end + sizes.payload_bytes, *alignment);
    if (sizes.key_bytes && sizes.payload_bytes)
        *alignment = (int)wfi_max(*alignment, wfi_gcd(bytes, 16));
    return bytes;
}

/* An odd number of the key's words, which spreads any one field over the banks; 0 if the least tile has no room. */
static int slot_bytes(const wfi_target *target, const wfi_workload *workload, int entry_bytes) {
    const int bytes = (workload->item_bytes / workload->item_alignment | 1) * workload->item_alignment;
    const wfi_shape least = {.threads = LEAST_THREADS, .chunk = entry_bytes, .slot_bytes = bytes};
    return workload->gathers_keys && bytes <= MOST_SLOT_BYTES &&
                   wfi_merge_shared_bytes(&least, 2) <= target->shared_bytes
               ? bytes
               : 0;
}

void wfi_tune_merging(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, wfi_entry_sizes sizes,
                      wfi_shape *shape, wfi_text *defines) {
    int alignment;
    shape->chunk = lay_out_entry(sizes, &alignment);
    shape->slot_bytes = slot_bytes(target, workload, shape->chunk);
    const int bytes = workload->gathers_keys ? workload->item_bytes : (int)wfi_round_up(shape->chunk, 4);
    const wfi_tuning tuning = wfi_find_tuning(
        engine, target, workload, workload->gathers_keys ? (int)wfi_max(bytes, 33) : (int)wfi_min(bytes, 32));
    shape->threads = tuning.threads;
    shape->ways = tuning.ways;
    shape->max_blocks = tuning.blocks;
    shape->grain = wfi_floor_power_of_two(wfi_max(tuning.thread_bytes / bytes, 2));
    while (shape->threads > LEAST_THREADS &&
           wfi_merge_shared_bytes(shape, (int)wfi_min(shape->grain, 8)) > target->shared_bytes)
        shape->threads /= 2;
    const int share = wfi_shared_bytes_for_tile(target, &tuning);
    while (shape->grain > 2 &&
           (wfi_merge_shared_bytes(shape, shape->grain) > share || shape->ways / 2 * shape->grain > shape->threads))
        shape->grain /= 2;
    shape->least_grain = wfi_floor_power_of_two(wfi_min(wfi_max(tuning.least_thread_bytes / bytes, 4), shape->grain));
    shape->tile = shape->threads * shape->grain;
    shape->pack = wfi_items_in_words(workload->widest_in ? workload->widest_in : workload->item_bytes);
    wfi_define_shape(shape, workload, workload->in_bytes, defines);
    wfi_text_addf(defines,
                  "#define WF_RESIDENT %d\n#define WF_LEAST_GRAIN %d\n#define WF_WAYS %d\n#define WF_SPLIT_THREADS %d\n"
                  "#define WF_ENTRY_BYTES %d\n#define WF_ENTRY_ALIGNMENT %d\n#define WF_SLOT_BYTES %d\n"
                  "#define WF_BATCH %ld\n#define WF_PREFETCH_TILES %d\n",
                  tuning.resident, shape->least_grain, shape->ways, WFI_SPLIT_THREADS, shape->chunk, alignment,
                  shape->slot_bytes, wfi_clamp(BATCH_BYTES / shape->chunk, 1, wfi_min(shape->grain, 8)),
                  tuning.prefetch_bytes / (shape->tile * bytes));
}

wf_status wfi_bind_merging(wf_context *context, wfi_program *program) {
    const wfi_shape *shape = &program->shape;
    WFI_TRY(wfi_bind_kernel(context, program, WFI_FIND_SPLITS, "wf_find_splits", WFI_SPLIT_THREADS,
                            WFI_SPLIT_THREADS * shape->chunk));
    return wfi_bind_kernel(context, program, WFI_MERGE_TILES, "wf_merge_tiles", shape->threads,
                           wfi_merge_shared_bytes(shape, shape->grain));
}

wf_status wfi_bind_merge_sort(wf_context *context, wfi_program *program) {
    WFI_TRY(wfi_bind_merging(context, program));
    return wfi_bind_kernel(context, program, WFI_SORT_TILES, "wf_sort_tiles", program->shape.threads,
                           wfi_merge_shared_bytes(&program->shape, program->shape.grain));
}

int wfi_merge_grain(const wfi_shape *shape, int64_t count) {
    const bool alone = count <= wfi_min(shape->tile, MOST_ALONE);
    int grain = shape->least_grain;
    while (grain < shape->grain && count > (int64_t)(alone ? 1 : shape->max_blocks) * shape->threads * grain)
        grain *= 2;
    return grain;
}

void wfi_lay_out_splits(const wfi_shape *shape, int64_t count, wfi_arena *room, wfi_arena *zeroed,
                        wf_merge_launch *launch) {
    const int64_t smallest = wfi_divide_up(count, (int64_t)shape->threads * shape->least_grain);
    const int64_t tiles = wfi_max(wfi_min(smallest, shape->max_blocks), wfi_divide_up(count, shape->tile));
    launch->splits = wfi_arena_take(room, tiles * shape->ways * 8);
    launch->crossings = wfi_arena_take(zeroed, tiles * shape->ways * 8);
    launch->disordered = wfi_arena_take(zeroed, 4);
}

static wfi_grid tile_grid(const wfi_shape *shape, int grain, int64_t count) {
    const int tile = shape->threads * grain;
    return (wfi_grid){wfi_divide_up(count, tile), wfi_merge_shared_bytes(shape, grain), tile, .overlaps = true};
}

wf_status wfi_queue_merge_pass(wfi_cuda_call *call, const wfi_run *run, const wf_merge_launch *launch, int64_t count) {
    const wfi_shape *shape = &run->program->shape;
    const wfi_grid tiles = tile_grid(shape, launch->grain, count);
    const wfi_grid splits = {wfi_divide_up(tiles.blocks, WFI_SPLIT_THREADS / 32), WFI_SPLIT_THREADS * shape->chunk,
                             tiles.tile, .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, run->program->entries[WFI_FIND_SPLITS], splits, launch, run->state));
    return wfi_cuda_launch(call, run->program->entries[WFI_MERGE_TILES], tiles, launch, run->state);
}

wf_status wfi_queue_merge_sort(wfi_cuda_call *call, const wfi_run *run, wf_merge_launch launch, const wf_route *route,
                               int64_t kept) {
    const wfi_shape *shape = &run->program->shape;
    const int64_t count = launch.count.capacity;
    launch.grain = wfi_merge_grain(shape, count);
    const wfi_grid grid = tile_grid(shape, launch.grain, count);
    int levels = grid.blocks > 1 ? 64 - __builtin_clzl((uint64_t)grid.blocks - 1) : 0;
    /* Splitting many ways takes longer, which only large inputs repay, or those that it leaves one pass. */
    const int64_t ways =
        count >= MANY_WAYS_FROM || grid.blocks <= shape->ways ? shape->ways : wfi_min(shape->ways, FEW_WAYS);
    int passes = (int)wfi_divide_up(levels, __builtin_ctzl((uint64_t)ways));
    launch.run = grid.tile;
    launch.kept = wfi_round_up(kept, grid.tile);
    launch.from = route->stops[WF_SOURCE];
    launch.to = route->stops[wf_stop_before(passes)];
    WFI_TRY(wfi_cuda_launch(call, run->program->entries[WFI_SORT_TILES], grid, &launch, run->state));
    for (; passes; launch.run *= launch.ways) {
        const int own_levels = (int)wfi_divide_up(levels, passes--);
        levels -= own_levels;
        launch.ways = 1 << own_levels;
        launch.from = launch.to;
        launch.to = route->stops[wf_stop_before(passes)];
        WFI_TRY(wfi_queue_merge_pass(call, run, &launch, count));
    }
    return WF_OK;
}
