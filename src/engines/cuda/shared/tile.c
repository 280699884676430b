#include "engines/cuda/shared/tile.h"

#include "engines/cuda/shared/chain.h"
#include "support/numbers.h"

enum { BATCH_BYTES = 128, MAX_BATCH = 8, MAX_PACK_BYTES = 64 };

int wfi_tile_shared_bytes(const wfi_shape *shape, int item_bytes, int total_bytes, int grain) {
    return wf_scan_tile_offset(shape->threads, total_bytes) + shape->threads * grain * shape->chunk * item_bytes;
}

void wfi_tune_tile(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, int total_bytes,
                   int most_items, wfi_shape *shape, wfi_text *defines) {
    const int item_bytes = workload->item_bytes;
    const wfi_tuning tuning = wfi_find_tuning(engine, target, workload, item_bytes);
    shape->threads = tuning.threads;
    shape->max_blocks = tuning.blocks;
    shape->chunk = wfi_items_in_words(item_bytes);
    const int chunk_bytes = shape->chunk * item_bytes;
    while (shape->threads > 32 && wfi_tile_shared_bytes(shape, item_bytes, total_bytes, 1) > target->shared_bytes)
        shape->threads /= 2;
    const int share = wfi_shared_bytes_for_tile(target, &tuning);
    const int room = (share - wfi_tile_shared_bytes(shape, item_bytes, total_bytes, 0)) / shape->threads;
    shape->grain =
        wfi_odd_at_most(wfi_min(wfi_min(tuning.thread_bytes, room) / chunk_bytes, most_items / shape->chunk));
    shape->least_grain = wfi_odd_at_most(wfi_min(tuning.least_thread_bytes / chunk_bytes, shape->grain));
    shape->tile = shape->threads * shape->grain * shape->chunk;

    const int widest = (int)wfi_max(workload->widest_in, workload->widest_out);
    shape->pack = wfi_items_in_words(widest ? widest : item_bytes);
    while (shape->pack > 1 && shape->pack * item_bytes > MAX_PACK_BYTES)
        shape->pack /= 2;
    const int64_t read_bytes = workload->in_bytes ? workload->in_bytes : item_bytes;
    wfi_define_shape(shape, workload, (int)wfi_max(workload->in_bytes, workload->out_bytes), defines);
    /* More input than the tile holds would push itself out of L2 before the block came to read it. */
    const int64_t prefetch_tiles = read_bytes > item_bytes ? 0 : tuning.prefetch_bytes / (shape->tile * read_bytes);
    wfi_text_addf(defines, "#define WF_CHUNK %d\n#define WF_BATCH %ld\n#define WF_PREFETCH_TILES %ld\n", shape->chunk,
                  wfi_clamp(BATCH_BYTES / wfi_max(shape->pack * read_bytes, item_bytes), 1, MAX_BATCH), prefetch_tiles);
}
