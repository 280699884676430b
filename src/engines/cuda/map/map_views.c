/* Launches kernels/cuda/map/map_views.cu. */
#include "engines/cuda/map/map_views.h"

#include "describe/nd_array.h"
#include "engines/cuda/shared/launch.h"
#include "kernels/cuda/map/map_views_launch.h"

/* A block that takes its packs in order already spans many rows that are shorter than LEAST_ROW_PACKS. */
enum { THREADS = 256, MOST_PACK_ITEMS = 8, LEAST_ROW_PACKS = 4, WARP_SHIFT = 5 };
/* A patch is at most 32 rows of at least 4 packs. One or two bands of patches share the rows evenly. */
enum { MOST_DOWN = 32, LEAST_ACROSS_SHIFT = 2 };

typedef struct views_setup {
    int pack_items;
    wfi_kernel *map;
} views_setup;

static void tune(const wfi_target *target, const wfi_workload *given, void *raw, wfi_text *defines) {
    (void)target;
    views_setup *setup = raw;
    const wfi_workload workload = wfi_packing_nd_arrays(given, defines);
    const int widest = (int)wfi_max(workload.widest_in, workload.widest_out);
    setup->pack_items = (int)wfi_min(wfi_items_in_words(widest), MOST_PACK_ITEMS);
    const wfi_block block = {.threads = THREADS,
                             .pack_items = setup->pack_items,
                             .grain = 1,
                             .packed_bytes = workload.in_bytes + workload.out_bytes};
    wfi_cuda_define_block(&workload, block, defines);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    views_setup *setup = program->setup;
    return wfi_cuda_find_kernel(context, program->module, "wf_map_views", THREADS, 0, &setup->map);
}

static wf_divisor divisor_of(int64_t value) {
    return (wf_divisor){value, (uint64_t)(INT64_MAX / value) + 1};
}

static wf_map_views_launch launch_of(const wfi_run *run) {
    const int pack_items = ((const views_setup *)run->program->setup)->pack_items;
    const int64_t count = run->count.capacity;
    wf_map_views_launch launch = {.count = wfi_cuda_count(&run->count), .threads = wfi_divide_up(count, pack_items)};
    const int64_t row_items = wfi_max(wfi_crossing_period(run->job->in), wfi_crossing_period(run->job->out));
    if (row_items <= (int64_t)LEAST_ROW_PACKS * pack_items || row_items >= count)
        return launch;
    const int64_t rows = wfi_divide_up(count, row_items);
    const int64_t bands = wfi_divide_up(rows, MOST_DOWN);
    const int64_t down = bands > 2 ? MOST_DOWN : wfi_divide_up(rows, bands);
    const int across_shift = (int)wfi_max(WARP_SHIFT - wfi_ceil_log2(down), LEAST_ACROSS_SHIFT);
    const int64_t row_patches = wfi_divide_up(row_items, pack_items << across_shift);
    if (bands * row_patches > INT64_MAX / wfi_max(row_patches, down * down))
        return launch; /* too many to divide */
    launch.row_items = row_items;
    launch.down = divisor_of(down);
    launch.across_shift = across_shift;
    launch.row_patches = divisor_of(row_patches);
    launch.threads = bands * down * row_patches << across_shift;
    return launch;
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const views_setup *setup = run->program->setup;
    const wf_map_views_launch launch = launch_of(run);
    const wfi_grid grid = {.blocks = wfi_min(wfi_divide_up(launch.threads, THREADS), INT32_MAX),
                           .tile = THREADS * setup->pack_items};
    return wfi_cuda_launch(call, setup->map, grid, &launch, run->state);
}

static wf_status run_map(const wfi_run *run) {
    return run->count.capacity ? wfi_run_launches(run, (wfi_scratch_need){0}, queue) : WF_OK;
}

const wfi_engine wfi_map_views_cuda = {
    .kernel = "kernels/cuda/map/map_views.cu",
    .setup_bytes = sizeof(views_setup),
    .tune = tune,
    .bind = bind,
    .run = run_map,
};
