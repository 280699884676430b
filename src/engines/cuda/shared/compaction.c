#include "engines/cuda/shared/compaction.h"

#include "engines/select.h"
#include "support/numbers.h"

enum { MOST_ROWS_AT_ONCE = 16, MOST_GRAIN = 15, MOST_PACKED_BYTES = 128 };

static int warp_items(const wfi_compaction *compaction, int grain) {
    return grain * compaction->rows_at_once * compaction->row_lanes * compaction->pack_items;
}

static int shared_bytes(const wfi_compaction *compaction, int grain) {
    const int warps = compaction->threads / 32;
    return wf_scan_tile_offset(compaction->threads, compaction->chain.total_bytes) +
           warps * wf_stage_bytes(warp_items(compaction, grain), compaction->staged_bytes);
}

/* Until the least tile fits. */
static void shrink(wfi_compaction *compaction, int room) {
    while (shared_bytes(compaction, 1) > room && compaction->row_lanes > 1) {
        if (compaction->rows_at_once > 1)
            compaction->rows_at_once /= 2;
        else if (compaction->threads > 32)
            compaction->threads = compaction->threads / 64 * 32;
        else
            compaction->row_lanes /= 2;
    }
}

static void define_compaction(const wfi_compaction *compaction, const wfi_workload *workload, const wfi_tuning *tuning,
                              wfi_text *defines) {
    const wfi_chain *chain = &compaction->chain;
    const bool uses_packs = workload->in_bytes * compaction->pack_items <= MOST_PACKED_BYTES;
    const int64_t tile_read_bytes = wfi_chain_tile_items(chain, chain->most_grain) * wfi_max(workload->in_bytes, 1);
    wfi_text_addf(defines, "#define WF_TOTAL_OF_TALLIES\n#define WF_USES_PACKS %s\n", uses_packs ? "true" : "false");
    wfi_define_int(defines, "WF_THREADS", compaction->threads);
    wfi_define_int(defines, "WF_RESIDENT", tuning->resident_blocks);
    wfi_define_int(defines, "WF_PACK", compaction->pack_items);
    wfi_define_int(defines, "WF_ROW_LANES", compaction->row_lanes);
    wfi_define_int(defines, "WF_ROWS_AT_ONCE", compaction->rows_at_once);
    wfi_define_int(defines, "WF_GRAIN", chain->most_grain);
    wfi_define_int(defines, "WF_LEAST_GRAIN", chain->least_grain);
    wfi_define_int(defines, "WF_SPREAD_TILES", chain->spread_tiles);
    wfi_define_int(defines, "WF_STAGED_BYTES", compaction->staged_bytes);
    wfi_define_int(defines, "WF_TOTAL_BYTES", chain->total_bytes);
    wfi_define_int(defines, "WF_PREFETCH_TILES", wfi_divide_up(tuning->prefetch_bytes, tile_read_bytes));
    wfi_define_int(defines, "WF_STORE_STEP", workload->item_bytes <= 16 ? 2 : 1);
}

wfi_compaction wfi_tune_compaction(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload,
                                   wfi_compacted items, wfi_text *defines) {
    const wfi_tuning tuning = wfi_find_tuning(engine, target, workload, items.staged_bytes);
    const int64_t pack_register_bytes = wfi_round_up((int64_t)items.loaded_bytes * items.pack_items, 4);
    wfi_compaction compaction = {
        .chain = {.least_grain = 1, .spread_tiles = tuning.spread_tiles, .total_bytes = items.total_bytes},
        .threads = tuning.threads,
        .row_lanes = 32,
        .rows_at_once = (int)wfi_clamp(tuning.loaded_bytes / pack_register_bytes, 1, MOST_ROWS_AT_ONCE),
        .pack_items = items.pack_items,
        .staged_bytes = items.staged_bytes};
    const int room = wfi_shared_bytes_for_tile(target, &tuning);
    shrink(&compaction, room);

    const int staged_at_once = compaction.rows_at_once * items.pack_items * items.staged_bytes;
    int grain = wfi_odd_at_most(wfi_min(tuning.thread_bytes / staged_at_once, MOST_GRAIN));
    while (grain > 1 && shared_bytes(&compaction, grain) > room)
        grain -= 2;
    compaction.chain.most_grain = grain;
    compaction.chain.grain_items = compaction.threads / 32 * warp_items(&compaction, 1);
    define_compaction(&compaction, workload, &tuning, defines);
    return compaction;
}

wf_status wfi_bind_compaction(wf_context *context, wfi_program *program, const char *name) {
    wfi_compaction *compaction = program->setup;
    return wfi_cuda_find_kernel(context, program->module, name, compaction->threads,
                                shared_bytes(compaction, compaction->chain.most_grain), &compaction->chain.kernel);
}

static size_t scratch_for(const wfi_chain *chain, int64_t tiles) {
    return tiles > 1 ? (size_t)wfi_chain_bytes(chain, tiles) : 0;
}

size_t wfi_compaction_scratch_bytes(const wfi_run *run) {
    const wfi_compaction *compaction = run->program->setup;
    return scratch_for(&compaction->chain, wfi_chain_most_tiles(&compaction->chain, run->count.capacity));
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_compaction *compaction = run->program->setup;
    const wfi_chain *chain = &compaction->chain;
    const int64_t tiles = wfi_max(wfi_chain_tiles(chain, &run->count), 1);
    const int grain = wfi_chain_grain(chain, run->count.capacity);
    wf_compaction_launch launch = {wfi_chain_launch(call, run, chain, tiles), run->job->out->count.capacity,
                                   wfi_extra_length(run->job, WFI_SECOND), wfi_extra_length(run->job, WFI_REST)};
    launch.scan.grain = grain;
    const wfi_grid grid = {
        .blocks = tiles, .shared_bytes = shared_bytes(compaction, grain), .tile = wfi_chain_tile_items(chain, grain)};
    return wfi_cuda_launch(call, chain->kernel, grid, &launch, run->state);
}

wf_status wfi_run_compaction(const wfi_run *run) {
    const wfi_compaction *compaction = run->program->setup;
    if (!run->count.capacity && !run->job->extras[WFI_TALLY].name)
        return WF_OK;
    const size_t bytes = scratch_for(&compaction->chain, wfi_chain_tiles(&compaction->chain, &run->count));
    return wfi_run_launches(run, (wfi_scratch_need){.zeroed_bytes = bytes}, queue);
}
