#include "engines/cuda/shared/chain.h"

#include "support/numbers.h"

static int step_of(const wfi_shape *shape) {
    return shape->tile / shape->grain;
}

int wfi_chain_grain(const wfi_shape *shape, int64_t count) {
    return wf_scan_grain(count, step_of(shape), shape->max_blocks, shape->least_grain, shape->grain);
}

int64_t wfi_chain_most_tiles(const wfi_shape *shape, int64_t capacity) {
    const int64_t smallest = wfi_divide_up(capacity, (int64_t)step_of(shape) * shape->least_grain);
    return wfi_max(wfi_min(smallest, shape->max_blocks), wfi_divide_up(capacity, shape->tile));
}

int64_t wfi_chain_tiles(const wfi_shape *shape, const wfi_count *count) {
    if (count->address)
        return wfi_chain_most_tiles(shape, count->capacity);
    return wfi_divide_up(count->capacity, (int64_t)step_of(shape) * wfi_chain_grain(shape, count->capacity));
}

static int64_t group_slot_bytes(int64_t tiles, int total_bytes) {
    return wf_slot_bytes(wfi_divide_up(tiles, WF_GROUP), total_bytes);
}

int64_t wfi_chain_bytes(int64_t tiles, int total_bytes) {
    return WF_TICKET_BYTES + group_slot_bytes(tiles, total_bytes) + wf_slot_bytes(tiles, total_bytes);
}

wf_scan_launch wfi_chain_scratch(const wfi_cuda_call *call, const wfi_run *run, int64_t tiles, int total_bytes) {
    const wfi_kernel *kernel = run->program->entries[0];
    return (wf_scan_launch){.count = wfi_cuda_count(&run->count),
                            .scratch = call->scratch,
                            /* A grid that fits on the card at once needs none: none of its blocks waits for room. */
                            .takes_tickets = tiles > kernel->resident_blocks,
                            .group_slot_bytes = group_slot_bytes(tiles, total_bytes)};
}

wf_scan_launch wfi_chain_launch(const wfi_cuda_call *call, const wfi_run *run, int64_t tiles, int total_bytes) {
    wf_scan_launch launch = wfi_chain_scratch(call, run, tiles, total_bytes);
    launch.grain = wfi_chain_grain(&run->program->shape, run->count.capacity);
    return launch;
}
