#include "engines/cuda/sort/block_sort.h"

#include "support/numbers.h"

enum { WARP_ENTRIES = 32 * WF_THREAD_ENTRIES, FIXED_BYTES = WF_BLOCK_SORT_HEADER_BYTES + WF_BLOCK_SORT_SPARE_BYTES };
/* What the driver adds to each block; the blocks of a multiprocessor; a thread's share where there are threads to
 * spare. */
enum { RESERVED_SHARED_BYTES = 1024, MOST_RESIDENT_BLOCKS = 32, LEAST_THREAD_ENTRIES = 4 };

static int entries_within(int shared_bytes, int entry_bytes) {
    const int fitting = (shared_bytes - FIXED_BYTES) / entry_bytes / WARP_ENTRIES * WARP_ENTRIES;
    return (int)wfi_min(fitting, WF_MOST_BLOCK_THREADS * WF_THREAD_ENTRIES);
}

static int shared_bytes(const wfi_block_sort *sort, int threads) {
    return FIXED_BYTES + threads * WF_THREAD_ENTRIES * sort->entry_bytes;
}

wfi_block_sort wfi_tune_block_sort(const wfi_target *target, const wfi_workload *workload, wfi_text *defines) {
    const wfi_entry_sizes sizes = wfi_entry_sizes_of(workload);
    const int entry_bytes = (int)sizeof(uint32_t) + (int)wfi_max(sizes.key_bytes, sizes.payload_bytes);
    wfi_define_int(defines, "WF_HAS_BITS", workload->has_bits);
    wfi_define_int(defines, "WF_PAYLOADS_COUNT", workload->gathers_values || workload->values_count);
    return (wfi_block_sort){entry_bytes, entries_within(target->shared_bytes, entry_bytes), NULL};
}

wf_status wfi_bind_block_sort(wf_context *context, const wfi_program *program, wfi_block_sort *sort) {
    const int threads = sort->most_entries / WF_THREAD_ENTRIES;
    return wfi_cuda_find_kernel(context, program->module, "wf_sort_in_blocks", threads, shared_bytes(sort, threads),
                                &sort->kernel);
}

int wfi_block_entries(const wfi_target *target, const wfi_block_sort *sort, int resident) {
    const int share = (target->shared_bytes + RESERVED_SHARED_BYTES) / resident - RESERVED_SHARED_BYTES;
    return (int)wfi_clamp(entries_within(share, sort->entry_bytes), WARP_ENTRIES,
                          WF_MOST_BLOCK_THREADS / 32 / resident * WARP_ENTRIES);
}

wf_block_sort_launch wfi_block_sort_launch(const wfi_run *run, const wf_route *route) {
    return (wf_block_sort_launch){.count = wfi_cuda_count(&run->count), .bits = wfi_bit_choice(run), .route = *route};
}

/* A block of the most threads takes all of a multiprocessor's registers. */
static int resident_blocks(const wf_context *context, const wfi_block_sort *sort, int threads) {
    const int by_memory =
        (context->target.shared_bytes + RESERVED_SHARED_BYTES) / (shared_bytes(sort, threads) + RESERVED_SHARED_BYTES);
    const int by_registers = (int)wfi_min(WF_MOST_BLOCK_THREADS / threads, MOST_RESIDENT_BLOCKS);
    return context->processors * (int)wfi_min(by_memory, by_registers);
}

/* The fewest that have room, unless more can be had without keeping any block waiting. */
static int choose_threads(const wf_context *context, const wfi_block_sort *sort, int64_t segments, int longest) {
    for (int share = LEAST_THREAD_ENTRIES;; share *= 2) {
        const int threads = (int)wfi_min(wfi_round_up(wfi_divide_up(longest, share), 32), sort->kernel->threads);
        if (share == WF_THREAD_ENTRIES || segments <= resident_blocks(context, sort, threads))
            return threads;
    }
}

wf_status wfi_queue_block_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_block_sort *sort,
                               wf_block_sort_launch launch, int longest) {
    wfi_kernel kernel = *sort->kernel;
    kernel.threads = launch.threads = choose_threads(run->context, sort, launch.list.room, longest);
    launch.row_length = longest;
    const wfi_grid grid = {.blocks = wfi_min(launch.list.room, resident_blocks(run->context, sort, kernel.threads)),
                           .shared_bytes = shared_bytes(sort, kernel.threads),
                           .tile = longest,
                           .overlaps = true};
    return wfi_cuda_launch(call, &kernel, grid, &launch, run->state);
}
