/* Launches kernels/cuda/sort/counting_sort.cu. */
#include "engines/cuda/sort/counting.h"

#include "kernels/cuda/sort/radix_launch.h"
#include "support/numbers.h"

enum { MOST_IMAGE_BITS = 16, COUNT_THREADS = 1024, FILL_THREADS = 256, TOTALS_BYTES = 256, COUNTER_BYTES = 4 };
/* With fewer items for each counter, adding up the counters takes longer than sorting. */
enum { ITEMS_PER_COUNTER = 64, LEAST_BLOCK_ITEMS = 16384 };

wfi_counting wfi_tune_counting(const wfi_target *target, const wfi_workload *workload, int pack_items,
                               wfi_text *defines) {
    if (!(workload->countable || workload->numbers_alone) || workload->image_bits > MOST_IMAGE_BITS)
        return (wfi_counting){0};
    const int most_counters = (target->shared_bytes - TOTALS_BYTES) / COUNTER_BYTES;
    const int slice_images = wfi_floor_power_of_two(wfi_min(1 << workload->image_bits, most_counters));
    wfi_define_int(defines, "WF_COUNTS_REALS", workload->real_keys);
    wfi_define_int(defines, "WF_SLICE", slice_images);
    wfi_define_int(defines, "WF_COUNT_THREADS", COUNT_THREADS);
    wfi_define_int(defines, "WF_FILL_THREADS", FILL_THREADS);
    return (wfi_counting){.slice_images = slice_images, .pack_items = pack_items};
}

static int shared_bytes(const wfi_counting *counting) {
    return counting->slice_images * COUNTER_BYTES + TOTALS_BYTES;
}

wf_status wfi_bind_counting(wf_context *context, const wfi_program *program, wfi_counting *counting) {
    if (!counting->slice_images)
        return WF_OK;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_count_keys", COUNT_THREADS, shared_bytes(counting),
                                 &counting->count_keys));
    if (program->workload.real_keys)
        WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_set_loose_keys_aside", FILL_THREADS, TOTALS_BYTES,
                                     &counting->set_aside));
    return wfi_cuda_find_kernel(context, program->module, "wf_fill_keys", FILL_THREADS, 0, &counting->fill_keys);
}

int64_t wfi_counting_threshold(const wfi_counting *counting) {
    return counting->slice_images ? (int64_t)counting->slice_images * ITEMS_PER_COUNTER : INT64_MAX;
}

static int slices(const wfi_run *run, const wfi_counting *counting) {
    return (1 << run->program->workload.image_bits) / counting->slice_images;
}

static int64_t counting_blocks(const wfi_run *run, const wfi_counting *counting) {
    const int least_items = (int)wfi_max(2L * counting->slice_images, LEAST_BLOCK_ITEMS);
    return wfi_counting_blocks(counting->count_keys, run->count.capacity, least_items, slices(run, counting));
}

static int64_t stretches(const wfi_run *run, const wfi_counting *counting) {
    return counting_blocks(run, counting) / slices(run, counting) * (COUNT_THREADS / 32);
}

static wf_counting_launch lay_out(const wfi_run *run, const wfi_counting *counting, wfi_arena *room) {
    const int64_t count = run->count.capacity, share = wfi_divide_up(count, stretches(run, counting));
    wf_counting_launch launch = {.count = wfi_cuda_count(&run->count),
                                 .stretch_items = wfi_round_up(share, 32L * counting->pack_items)};
    if (run->program->workload.real_keys) {
        launch.loose_counts = wfi_arena_take(room, stretches(run, counting) * 2 * COUNTER_BYTES);
        launch.set_aside = wfi_idle_keys(run, room);
    }
    return launch;
}

wfi_scratch_need wfi_counting_need(const wfi_run *run, const wfi_counting *counting) {
    wfi_arena room = {0};
    lay_out(run, counting, &room);
    return (wfi_scratch_need){sizeof(int64_t) << run->program->workload.image_bits, room.used};
}

wf_status wfi_queue_counting(wfi_cuda_call *call, const wfi_run *run, const wfi_counting *counting) {
    wf_counting_launch launch = lay_out(run, counting, &(wfi_arena){call->room, 0});
    launch.scratch = call->scratch;
    const wfi_grid count_grid = {.blocks = counting_blocks(run, counting), .shared_bytes = shared_bytes(counting)};
    WFI_TRY(wfi_cuda_launch(call, counting->count_keys, count_grid, &launch, run->state));
    if (counting->set_aside) {
        const wfi_grid grid = {.blocks = stretches(run, counting), .shared_bytes = TOTALS_BYTES, .overlaps = true};
        WFI_TRY(wfi_cuda_launch(call, counting->set_aside, grid, &launch, run->state));
    }
    const int64_t fill_tiles = wfi_divide_up(run->count.capacity, (int64_t)FILL_THREADS * counting->pack_items);
    const wfi_grid fill_grid = {.blocks = wfi_min(fill_tiles, counting->fill_keys->resident_blocks), .overlaps = true};
    return wfi_cuda_launch(call, counting->fill_keys, fill_grid, &launch, run->state);
}
