/* Launches kernels/cuda/segments/segmented_search.cu. */
#include "engines/cuda/sort/search.h"
#include "engines/segments.h"
#include "support/numbers.h"

/* Sought items in each segment. With fewer than the first, threads that took several would read and write parts of
 * sectors. From the second, a tree repays a block for planting it. */
enum { LEAST_FOR_SHARING = 8, LEAST_FOR_A_TREE = 2048 };

static wf_status bind(wf_context *context, wfi_program *program) {
    wfi_search_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_search_few", WF_FEW_THREADS, 0, &setup->search_few));
    if (!setup->most_levels)
        return WF_OK;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_search_short", WF_FEW_THREADS, 0, &setup->search_short));
    return wfi_cuda_find_kernel(context, program->module, "wf_search_long", WFI_TREE_THREADS,
                                wfi_search_tree_bytes(setup, setup->most_levels), &setup->search);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_search_setup *setup = run->program->setup;
    const int64_t k = run->job->order.k, segments = run->other_count.capacity;
    wf_segmented_search_launch launch = {wfi_cuda_count(&run->count), wfi_cuda_count(&run->other_count), .k = k};
    if (!setup->most_levels || k < LEAST_FOR_SHARING || wfi_search_is_small(setup, segments * k)) {
        const wfi_grid teams = wfi_search_teams(setup, segments * k, &launch.team_shift);
        return wfi_cuda_launch(call, setup->search_few, teams, &launch, run->state);
    }
    if (k < LEAST_FOR_A_TREE) {
        const int64_t threads = segments * wfi_divide_up(k, setup->grain);
        const wfi_grid grid = {.blocks = wfi_min(wfi_divide_up(threads, WF_FEW_THREADS), INT32_MAX)};
        return wfi_cuda_launch(call, setup->search_short, grid, &launch, run->state);
    }
    const int64_t longest = wfi_min(run->job->segmenting.segments->length, run->count.capacity);
    const wfi_grid trees = wfi_search_trees(setup, segments * k, longest, k, &launch.tree_levels);
    return wfi_cuda_launch(call, setup->search, trees, &launch, run->state);
}

static wf_status run_search(const wfi_run *run) {
    return run->other_count.capacity && run->job->order.k ? wfi_run_launches(run, (wfi_scratch_need){0}, queue) : WF_OK;
}

const wfi_engine wfi_segmented_search_cuda = {
    .kernel = "kernels/cuda/segments/segmented_search.cu",
    .setup_bytes = sizeof(wfi_search_setup),
    .tune = wfi_tune_search,
    .bind = bind,
    .run = run_search,
};
