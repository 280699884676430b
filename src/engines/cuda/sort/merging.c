#include "engines/cuda/sort/merging.h"

#include "support/numbers.h"

enum { BATCH_BYTES = 64, MOST_ALONE = 2048 };

enum { LEAST_THREADS = 128, MOST_SLOT_BYTES = 272, FEW_WAYS = 4, MANY_WAYS_FROM = 1 << 23 };

int wfi_merge_shared_bytes(const wfi_merging *merging, int grain) {
    const int slot_bytes = merging->key_slot_bytes ? merging->key_slot_bytes + merging->entry_bytes : 0;
    return wf_merge_slots_offset(merging->threads, grain, merging->entry_bytes) + merging->threads * grain * slot_bytes;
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
static int key_slot_bytes(const wfi_target *target, const wfi_workload *workload, int entry_bytes) {
    const int bytes = (workload->item_bytes / workload->item_alignment | 1) * workload->item_alignment;
    if (!workload->gathers_keys || bytes > MOST_SLOT_BYTES)
        return 0;
    const wfi_merging least = {.threads = LEAST_THREADS, .entry_bytes = entry_bytes, .key_slot_bytes = bytes};
    return wfi_merge_shared_bytes(&least, 2) <= target->shared_bytes ? bytes : 0;
}

/* Shrinks the tile until it fits. */
static void fit_tile(const wfi_target *target, const wfi_tuning *tuning, wfi_merging *merging) {
    const int needed_grain = (int)wfi_min(merging->most_grain, 8);
    while (merging->threads > LEAST_THREADS && wfi_merge_shared_bytes(merging, needed_grain) > target->shared_bytes)
        merging->threads /= 2;
    const int room = wfi_shared_bytes_for_tile(target, tuning);
    for (; merging->most_grain > 2; merging->most_grain /= 2) {
        const bool has_room = wfi_merge_shared_bytes(merging, merging->most_grain) <= room;
        const bool has_threads = merging->ways / 2 * merging->most_grain <= merging->threads;
        if (has_room && has_threads)
            break;
    }
}

wfi_merging wfi_tune_merging(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload,
                             wfi_entry_sizes sizes, wfi_text *defines) {
    int entry_alignment;
    const int entry_bytes = lay_out_entry(sizes, &entry_alignment);
    const int held_bytes = workload->gathers_keys ? workload->item_bytes : (int)wfi_round_up(entry_bytes, 4);
    const int widest = workload->widest_in ? workload->widest_in : workload->item_bytes;
    const wfi_tuning tuning = wfi_find_tuning(engine, target, workload, held_bytes);
    wfi_merging merging = {.threads = tuning.threads,
                           .most_grain = wfi_floor_power_of_two(wfi_max(tuning.thread_bytes / held_bytes, 2)),
                           .spread_tiles = tuning.spread_tiles,
                           .ways = tuning.merge_ways,
                           .entry_bytes = entry_bytes,
                           .key_slot_bytes = key_slot_bytes(target, workload, entry_bytes),
                           .pack_items = wfi_items_in_words(widest)};
    fit_tile(target, &tuning, &merging);
    const int64_t least_entries = wfi_max(tuning.least_thread_bytes / held_bytes, 4);
    merging.least_grain = wfi_floor_power_of_two(wfi_min(least_entries, merging.most_grain));

    const wfi_block block = {.threads = merging.threads,
                             .pack_items = merging.pack_items,
                             .grain = merging.most_grain,
                             .packed_bytes = workload->in_bytes};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_RESIDENT", tuning.resident_blocks);
    wfi_define_int(defines, "WF_LEAST_GRAIN", merging.least_grain);
    wfi_define_int(defines, "WF_MERGE_WAYS", merging.ways);
    wfi_define_int(defines, "WF_SPLIT_THREADS", WFI_SPLIT_THREADS);
    wfi_define_int(defines, "WF_ENTRY_BYTES", entry_bytes);
    wfi_define_int(defines, "WF_ENTRY_ALIGNMENT", entry_alignment);
    wfi_define_int(defines, "WF_KEY_SLOT_BYTES", merging.key_slot_bytes);
    wfi_define_int(defines, "WF_BATCH", wfi_clamp(BATCH_BYTES / entry_bytes, 1, wfi_min(merging.most_grain, 8)));
    wfi_define_int(defines, "WF_PREFETCH_TILES", tuning.prefetch_bytes / (wfi_merge_tile(&merging) * held_bytes));
    return merging;
}

wf_status wfi_bind_merging(wf_context *context, const wfi_program *program, wfi_merging *merging) {
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_find_splits", WFI_SPLIT_THREADS,
                                 wfi_split_shared_bytes(merging), &merging->find_splits));
    return wfi_cuda_find_kernel(context, program->module, "wf_merge_tiles", merging->threads,
                                wfi_merge_shared_bytes(merging, merging->most_grain), &merging->merge_tiles);
}

wf_status wfi_bind_merge_sort(wf_context *context, const wfi_program *program, wfi_merging *merging) {
    WFI_TRY(wfi_bind_merging(context, program, merging));
    return wfi_cuda_find_kernel(context, program->module, "wf_sort_tiles", merging->threads,
                                wfi_merge_shared_bytes(merging, merging->most_grain), &merging->sort_tiles);
}

int wfi_merge_grain(const wfi_merging *merging, int64_t count) {
    const bool alone = count <= wfi_min(wfi_merge_tile(merging), MOST_ALONE);
    const int64_t tiles = alone ? 1 : merging->spread_tiles;
    int grain = merging->least_grain;
    while (grain < merging->most_grain && count > tiles * merging->threads * grain)
        grain *= 2;
    return grain;
}

void wfi_lay_out_splits(const wfi_merging *merging, int64_t count, wfi_arena *room, wfi_arena *zeroed,
                        wf_merge_launch *launch) {
    const int64_t least_tile = (int64_t)merging->threads * merging->least_grain;
    const int64_t before_growing = wfi_min(wfi_divide_up(count, least_tile), merging->spread_tiles);
    const int64_t tiles = wfi_max(before_growing, wfi_divide_up(count, wfi_merge_tile(merging)));
    launch->splits = wfi_arena_take(room, tiles * merging->ways * 8);
    launch->crossings = wfi_arena_take(zeroed, tiles * merging->ways * 8);
    launch->disordered = wfi_arena_take(zeroed, 4);
}

static wfi_grid tile_grid(const wfi_merging *merging, int grain, int64_t count) {
    const int tile = merging->threads * grain;
    return (wfi_grid){wfi_divide_up(count, tile), wfi_merge_shared_bytes(merging, grain), tile, .overlaps = true};
}

wf_status wfi_queue_merge_pass(wfi_cuda_call *call, const wfi_run *run, const wfi_merging *merging,
                               const wf_merge_launch *launch, int64_t count) {
    const wfi_grid tiles = tile_grid(merging, launch->grain, count);
    const wfi_grid splits = {.blocks = wfi_divide_up(tiles.blocks, WFI_SPLIT_THREADS / 32),
                             .shared_bytes = wfi_split_shared_bytes(merging),
                             .tile = tiles.tile,
                             .overlaps = true};
    WFI_TRY(wfi_cuda_launch(call, merging->find_splits, splits, launch, run->state));
    return wfi_cuda_launch(call, merging->merge_tiles, tiles, launch, run->state);
}

/* Splitting many ways takes longer, which only large inputs repay, or those that it leaves one pass. */
static int ways_for(const wfi_merging *merging, int64_t count, int64_t tiles) {
    const bool repays = count >= MANY_WAYS_FROM || tiles <= merging->ways;
    return repays ? merging->ways : (int)wfi_min(merging->ways, FEW_WAYS);
}

wf_status wfi_queue_merge_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_merging *merging,
                               wf_merge_launch launch, const wf_route *route) {
    const int64_t count = launch.count.capacity;
    launch.grain = wfi_merge_grain(merging, count);
    const wfi_grid grid = tile_grid(merging, launch.grain, count);
    /* A level halves the number of runs, and the passes share the levels evenly. */
    int levels = wfi_ceil_log2(grid.blocks);
    int passes = (int)wfi_divide_up(levels, wfi_floor_log2(ways_for(merging, count, grid.blocks)));
    launch.run = grid.tile;
    launch.from = route->stops[WF_SOURCE];
    launch.to = route->stops[wf_stop_before(passes)];
    WFI_TRY(wfi_cuda_launch(call, merging->sort_tiles, grid, &launch, run->state));
    while (passes) {
        const int own_levels = (int)wfi_divide_up(levels, passes);
        levels -= own_levels;
        passes--;
        launch.ways = 1 << own_levels;
        launch.from = launch.to;
        launch.to = route->stops[wf_stop_before(passes)];
        WFI_TRY(wfi_queue_merge_pass(call, run, merging, &launch, count));
        launch.run *= launch.ways;
    }
    return WF_OK;
}
