#include "engines/cuda/shared/chain.h"

#include "support/numbers.h"

int wfi_chain_grain(const wfi_chain *chain, int64_t count) {
    return wf_scan_grain(count, chain->grain_items, chain->spread_tiles, chain->least_grain, chain->most_grain);
}

static int64_t tiles_at(const wfi_chain *chain, int grain, int64_t count) {
    return wfi_divide_up(count, wfi_chain_tile_items(chain, grain));
}

int64_t wfi_chain_most_tiles(const wfi_chain *chain, int64_t capacity) {
    const int64_t before_growing = wfi_min(tiles_at(chain, chain->least_grain, capacity), chain->spread_tiles);
    return wfi_max(before_growing, tiles_at(chain, chain->most_grain, capacity));
}

int64_t wfi_chain_tiles(const wfi_chain *chain, const wfi_count *count) {
    if (count->address)
        return wfi_chain_most_tiles(chain, count->capacity);
    return tiles_at(chain, wfi_chain_grain(chain, count->capacity), count->capacity);
}

static int64_t group_slot_bytes(const wfi_chain *chain, int64_t tiles) {
    return wf_slot_bytes(wfi_divide_up(tiles, WF_GROUP), chain->total_bytes);
}

int64_t wfi_chain_bytes(const wfi_chain *chain, int64_t tiles) {
    return WF_TICKET_BYTES + group_slot_bytes(chain, tiles) + wf_slot_bytes(tiles, chain->total_bytes);
}

wf_scan_launch wfi_chain_launch(const wfi_cuda_call *call, const wfi_run *run, const wfi_chain *chain, int64_t tiles) {
    return (wf_scan_launch){.count = wfi_cuda_count(&run->count),
                            .scratch = call->scratch,
                            /* A grid that fits on the card at once needs none: none of its blocks waits for room. */
                            .takes_tickets = tiles > chain->kernel->resident_blocks,
                            .group_slot_bytes = group_slot_bytes(chain, tiles)};
}
