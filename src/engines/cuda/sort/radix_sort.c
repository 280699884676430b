/* Launches kernels/cuda/sort/radix_histogram.cu and radix_pass.cu. Of the shape, `grain` counts rows, `chunk` is the
 * rows of a group, and `ways` the histogram's columns. */
#include "engines/cuda/sort/counting.h"
#include "support/numbers.h"

enum { HISTOGRAM = WFI_COUNTING_ENTRIES, PASS };
enum { HISTOGRAM_THREADS = 1024, HISTOGRAM_BLOCK_ITEMS = 8192, MOST_ALONE = 8192, RESERVED_SHARED_BYTES = 1024 };

static int entry_bytes(const wfi_workload *workload) {
    const wfi_entry_sizes sizes = wfi_entry_sizes_of(workload);
    return sizes.key_bytes + sizes.payload_bytes;
}

static int pass_shared_bytes(const wfi_program *program, int rows) {
    return wf_radix_tile_offset(program->shape.threads) +
           program->shape.threads * rows * entry_bytes(&program->workload);
}

static int histogram_shared_bytes(const wfi_workload *workload, int columns) {
    return (int)wfi_min(workload->image_bits / WF_DIGIT_BITS, 4) * WF_BINS * columns * 4;
}

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const wfi_entry_sizes sizes = wfi_entry_sizes_of(workload);
    const int register_bytes = (int)(wfi_round_up(sizes.key_bytes, 4) + wfi_round_up(sizes.payload_bytes, 4));
    const wfi_tuning tuning = wfi_find_tuning(sizes.payload_bytes ? WFI_TUNED_RADIX_PAIRS : WFI_TUNED_RADIX, target,
                                              workload, register_bytes);
    const int share = (target->shared_bytes + RESERVED_SHARED_BYTES) / tuning.resident - RESERVED_SHARED_BYTES;
    /* Where counters would crowd out the tile, there are fewer warps. */
    const int wanted = tuning.threads * (tuning.thread_bytes / register_bytes) * entry_bytes(workload);
    const int counters = wf_radix_tile_offset(tuning.threads);
    shape->threads = share >= counters + wfi_min(wanted, 2L * counters) ? tuning.threads : WF_BINS;
    const int offset = wf_radix_tile_offset(shape->threads), room = share >= 2 * offset ? share : target->shared_bytes;
    const int rows = (int)wfi_max(
        wfi_min(tuning.thread_bytes / register_bytes, (room - offset) / shape->threads / entry_bytes(workload)), 1);
    shape->chunk = rows >= 24 && rows % 4 == 0 ? 4 : rows >= 8 ? 2 : 1;
    shape->grain = rows / shape->chunk * shape->chunk;
    shape->least_grain = (int)wfi_clamp(tuning.least_thread_bytes / register_bytes, 1, shape->grain);
    shape->max_blocks = tuning.blocks;
    shape->tile = shape->threads * shape->grain;
    shape->pack = wfi_items_in_words(workload->widest_in ? workload->widest_in : workload->item_bytes);
    for (shape->ways = 32; histogram_shared_bytes(workload, shape->ways) > target->shared_bytes;)
        shape->ways /= 2;
    wfi_define_shape(shape, workload, (int)wfi_max(workload->in_bytes, workload->out_bytes), defines);
    wfi_define_gather(workload, defines);
    wfi_define_counting(target, workload, defines);
    wfi_text_addf(defines,
                  "#define WF_RESIDENT %d\n#define WF_ROW_GROUP %d\n#define WF_PREFETCH_TILES %d\n"
                  "#define WF_HISTOGRAM_THREADS %d\n#define WF_COLUMNS %d\n#define WF_HAS_BITS %d\n",
                  tuning.resident, shape->chunk, tuning.prefetch_bytes / (shape->tile * entry_bytes(workload)),
                  HISTOGRAM_THREADS, shape->ways, workload->has_bits);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    WFI_TRY(wfi_bind_kernel(context, program, HISTOGRAM, "wf_radix_histogram", HISTOGRAM_THREADS,
                            histogram_shared_bytes(&program->workload, program->shape.ways)));
    WFI_TRY(wfi_bind_kernel(context, program, PASS, "wf_radix_pass", program->shape.threads,
                            pass_shared_bytes(program, program->shape.grain)));
    WFI_TRY(wfi_bind_counting(context, program));
    return wfi_bind_gather(context, program);
}

static bool sorts_alone(const wfi_run *run) {
    return run->count.capacity <= wfi_min(run->program->shape.tile, MOST_ALONE);
}

/* Whole waves of `max_blocks`, so that the last is as full as the others. Never fewer for a larger count. */
static int64_t most_tiles(const wfi_shape *shape, int64_t count) {
    return wfi_min(wfi_divide_up(count, (int64_t)shape->threads * shape->least_grain),
                   wfi_round_up(wfi_divide_up(count, shape->tile), shape->max_blocks));
}

static int source_buffer(const wfi_run *run) {
    return run->aliasing.out_is_in ? WF_FIRST_BUFFER : run->aliasing.spare_is_in ? WF_SECOND_BUFFER : -1;
}

/* As many as there can be steps; see wf_plan_pass. */
static int most_passes(const wfi_run *run) {
    const int places = (int)wfi_divide_up(run->job->order.bits.end - run->job->order.bits.begin, WF_DIGIT_BITS);
    return sorts_alone(run) || !places ? 1 : places + ((places - 1) % 2 == source_buffer(run));
}

static wf_radix_launch lay_out(const wfi_run *run, wfi_arena *arena, wfi_reordering *reordering) {
    const wfi_shape *shape = &run->program->shape;
    const int64_t count = run->count.capacity, tiles = sorts_alone(run) ? 1 : most_tiles(shape, count);
    uint64_t *status = wfi_arena_take(arena, tiles > 1 ? (WF_LOOK_BACK_ROWS + tiles) * WF_BINS * 8 : 0);
    *reordering = wfi_lay_out_reordering(run, count, most_passes(run) > 1, arena);
    return (wf_radix_launch){.count = wfi_cuda_count(&run->count),
                             .status = status ? status + (size_t)WF_LOOK_BACK_ROWS * WF_BINS : NULL,
                             .route = reordering->route,
                             .begin_bit = run->job->order.bits.begin,
                             .end_bit = run->job->order.bits.end,
                             .rows = (int32_t)wfi_round_up(wfi_divide_up(count, tiles * shape->threads), shape->chunk),
                             .source_buffer = source_buffer(run)};
}

static wfi_scratch_need need(const wfi_run *run) {
    wfi_arena arena = {0};
    lay_out(run, &arena, &(wfi_reordering){0});
    return (wfi_scratch_need){sorts_alone(run) ? 0 : sizeof(wf_radix_summary), arena.used};
}

static wf_status queue_histogram(wfi_cuda_call *call, const wfi_run *run, const wf_radix_launch *launch) {
    const wfi_kernel *kernel = run->program->entries[HISTOGRAM];
    const wfi_grid grid = {.blocks = wfi_counting_blocks(kernel, run->count.capacity, HISTOGRAM_BLOCK_ITEMS, 1),
                           .shared_bytes = histogram_shared_bytes(&run->program->workload, run->program->shape.ways)};
    return wfi_cuda_launch(call, kernel, grid, launch, run->state);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_kernel *kernel = run->program->entries[PASS];
    wfi_reordering reordering;
    wf_radix_launch launch = lay_out(run, &(wfi_arena){call->room, 0}, &reordering);
    launch.scratch = call->scratch;
    if (!sorts_alone(run))
        WFI_TRY(queue_histogram(call, run, &launch));
    const int tile = launch.rows * kernel->threads;
    const wfi_grid grid = {wfi_min(wfi_divide_up(run->count.capacity, tile), kernel->resident_blocks),
                           pass_shared_bytes(run->program, launch.rows), tile, .overlaps = true};
    for (const int passes = most_passes(run); launch.pass < passes; launch.pass++)
        WFI_TRY(wfi_cuda_launch(call, kernel, grid, &launch, run->state));
    return wfi_queue_gather(call, run, &reordering);
}

/* Counting needs little, but what is stated must do for fewer items too. */
static size_t scratch_bytes(const wfi_run *run) {
    const int64_t threshold = wfi_counting_threshold(&run->context->target, &run->program->workload);
    wfi_run moved = *run;
    moved.count.capacity = wfi_min(run->count.capacity, threshold);
    const size_t bytes = wfi_scratch_total(need(&moved));
    const size_t counted =
        run->count.capacity < threshold ? 0 : wfi_counting_need(&run->program->workload).zeroed_bytes;
    return bytes > counted ? bytes : counted;
}

static wf_status run_sort(const wfi_run *run) {
    const wfi_workload *workload = &run->program->workload;
    if (run->count.capacity >= wfi_counting_threshold(&run->context->target, workload))
        return wfi_run_launches(run, wfi_counting_need(workload), wfi_queue_counting);
    return run->count.capacity ? wfi_run_launches(run, need(run), queue) : WF_OK;
}

const wfi_engine wfi_radix_sort_cuda = {
    .kernel = "kernels/cuda/sort/radix_sort.cu",
    .further_parts = 1,
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_sort,
};
