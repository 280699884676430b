#include "engines/cuda/shared/tile.h"

#include "support/numbers.h"

enum { BATCH_BYTES = 128, MAX_BATCH = 8, MAX_PACK_BYTES = 64 };

int wfi_tile_shared_bytes(const wfi_scan_tile *tile, int grain) {
    const int items = tile->threads * grain * tile->chunk_items;
    return wf_scan_tile_offset(tile->threads, tile->chain.total_bytes) + items * tile->staged_bytes;
}

int wfi_staged_pack_items(const wfi_workload *workload) {
    const int widest = (int)wfi_max(workload->widest_in, workload->widest_out);
    int items = wfi_items_in_words(widest ? widest : workload->staged_bytes);
    while (items > 1 && items * workload->staged_bytes > MAX_PACK_BYTES)
        items /= 2;
    return items;
}

static void define_tile(const wfi_scan_tile *tile, const wfi_workload *given, int prefetch_bytes, wfi_text *defines) {
    const wfi_workload packing = wfi_packing_nd_arrays(given, defines), *workload = &packing;
    const wfi_block block = {.threads = tile->threads,
                             .pack_items = wfi_staged_pack_items(workload),
                             .grain = tile->chain.most_grain,
                             .packed_bytes = (int)wfi_max(workload->in_bytes, workload->out_bytes)};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_CHUNK_ITEMS", tile->chunk_items);
    wfi_define_int(defines, "WF_CHUNKS_AT_ONCE", tile->chunk_items <= 4 && tile->staged_bytes <= 16 ? 2 : 1);

    const int64_t read_bytes = workload->in_bytes ? workload->in_bytes : tile->staged_bytes;
    const int64_t pack_bytes = wfi_max(block.pack_items * read_bytes, tile->staged_bytes);
    wfi_define_int(defines, "WF_BATCH", wfi_clamp(BATCH_BYTES / pack_bytes, 1, MAX_BATCH));
    /* More input than the tile holds would push itself out of L2 before the block came to read it. */
    const int64_t tile_read_bytes = wfi_chain_tile_items(&tile->chain, block.grain) * read_bytes;
    wfi_define_int(defines, "WF_PREFETCH_TILES",
                   read_bytes > tile->staged_bytes ? 0 : prefetch_bytes / tile_read_bytes);
}

wfi_scan_tile wfi_tune_tile(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int total_bytes,
                            int most_thread_items, wfi_text *defines) {
    const wfi_tuning tuning = wfi_find_tuning(engine, target, workload, workload->staged_bytes);
    wfi_scan_tile tile = {.chain = {.spread_tiles = tuning.spread_tiles, .total_bytes = total_bytes},
                          .threads = tuning.threads,
                          .chunk_items = wfi_items_in_words(workload->staged_bytes),
                          .staged_bytes = workload->staged_bytes};
    while (tile.threads > 32 && wfi_tile_shared_bytes(&tile, 1) > target->shared_bytes)
        tile.threads /= 2;

    const int room = wfi_shared_bytes_for_tile(target, &tuning) - wfi_tile_shared_bytes(&tile, 0);
    const int64_t thread_bytes = wfi_min(tuning.thread_bytes, room / tile.threads);
    const int chunk_bytes = tile.chunk_items * tile.staged_bytes;
    wfi_chain *chain = &tile.chain;
    chain->grain_items = tile.threads * tile.chunk_items;
    chain->most_grain = wfi_odd_at_most(wfi_min(thread_bytes / chunk_bytes, most_thread_items / tile.chunk_items));
    chain->least_grain = wfi_odd_at_most(wfi_min(tuning.least_thread_bytes / chunk_bytes, chain->most_grain));
    define_tile(&tile, workload, tuning.prefetch_bytes, defines);
    return tile;
}

wf_status wfi_bind_tile(wf_context *context, const wfi_program *program, const char *name, wfi_scan_tile *tile) {
    return wfi_cuda_find_kernel(context, program->module, name, tile->threads,
                                wfi_tile_shared_bytes(tile, tile->chain.most_grain), &tile->chain.kernel);
}
