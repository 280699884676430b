/* Launches kernels/cuda/sort/search.cu. */
#include "engines/cuda/sort/search.h"

#include "engines/sort.h"
#include "support/numbers.h"

/* These sizes were measured on an H200. The rest of a multiprocessor's memory is better spent as L1 than on the tree.
 */
enum { THREAD_BYTES = 32, MOST_GRAIN = 4 };
enum { MOST_NODE_BYTES = 32, MOST_TREE_BYTES = 128 << 10 };
/* An index must stay in L2, and repays its launch only for many items among many. */
enum {
    LEAST_LEAF_BYTES = 128,
    MOST_INDEX_BYTES = 8 << 20,
    LEAST_INDEXED_BYTES = 2 << 20,
    LEAST_INDEXED_COUNT = 1 << 18
};

static int bits_of(int64_t x) {
    return wfi_ceil_log2(x + 1);
}

void wfi_tune_search(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    wfi_search_setup *setup = raw;
    const int bits = workload->image_bits, bytes = workload->item_bytes;
    setup->node_bytes = !bits ? bytes : bits <= 32 ? 4 : bits <= 64 ? 8 : 16;
    const bool has_tree = setup->node_bytes <= MOST_NODE_BYTES;
    setup->grain = (int)wfi_clamp(THREAD_BYTES / setup->node_bytes, 1, MOST_GRAIN);
    setup->pack_items = bytes == 4 || bytes == 8 ? 16 / bytes : 1;
    if (has_tree)
        setup->most_levels = wfi_floor_log2(wfi_min(MOST_TREE_BYTES, target->shared_bytes) / setup->node_bytes);
    const wfi_block block = {.threads = WFI_TREE_THREADS, .pack_items = setup->pack_items, .grain = setup->grain};
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_HAS_TREE", has_tree);
}

static int64_t threads_on_card(const wfi_search_setup *setup) {
    return (int64_t)setup->search_few->resident_blocks * WF_FEW_THREADS;
}

bool wfi_search_is_small(const wfi_search_setup *setup, int64_t count) {
    return count <= threads_on_card(setup) / 2;
}

/* Teams probe more items than a lone lane does, so they fill only a quarter of the card. Two lanes would gain nothing.
 */
wfi_grid wfi_search_teams(const wfi_search_setup *setup, int64_t count, int32_t *team_shift) {
    const int64_t lanes = wfi_min(threads_on_card(setup) / 4 / count, 32);
    *team_shift = lanes >= 4 ? wfi_floor_log2(lanes) : 0;
    return (wfi_grid){.blocks = wfi_min(wfi_divide_up(count << *team_shift, WF_FEW_THREADS), INT32_MAX)};
}

int wfi_search_tree_bytes(const wfi_search_setup *setup, int levels) {
    return levels ? setup->node_bytes << levels : 0;
}

/* A node costs a load, as a probe does, so a tree has no more nodes than it has sought items, or threads. Nor does it
 * tell apart the items of a pack, unless it can hold them all. */
wfi_grid wfi_search_trees(const wfi_search_setup *setup, int64_t count, int64_t length, int64_t tree_count,
                          int32_t *levels) {
    const int tile = 32 * setup->grain;
    const int64_t blocks = wfi_min(wfi_divide_up(count, tile), setup->search->resident_blocks);
    const int64_t most_nodes = wfi_max(wfi_min(count / blocks, tree_count), WFI_TREE_THREADS);
    const int affordable = (int)wfi_min(setup->most_levels, wfi_floor_log2(most_nodes));
    *levels =
        bits_of(length) <= affordable ? bits_of(length) : (int)wfi_min(affordable, bits_of(length / setup->pack_items));
    return (wfi_grid){.blocks = blocks, .shared_bytes = wfi_search_tree_bytes(setup, *levels), .tile = tile};
}

static wf_status bind(wf_context *context, wfi_program *program) {
    wfi_search_setup *setup = program->setup;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_search_few", WF_FEW_THREADS, 0, &setup->search_few));
    if (!setup->most_levels)
        return WF_OK;
    WFI_TRY(wfi_cuda_find_kernel(context, program->module, "wf_make_index", WFI_TREE_THREADS, 0, &setup->make_index));
    return wfi_cuda_find_kernel(context, program->module, "wf_search", WFI_TREE_THREADS,
                                wfi_search_tree_bytes(setup, setup->most_levels), &setup->search);
}

/* The most items that the index may have; 0 for no index. */
static int64_t index_room(const wfi_run *run) {
    const wfi_search_setup *setup = run->program->setup;
    const int item_bytes = run->program->workload.item_bytes;
    const int64_t count = run->count.capacity, length = run->other_count.capacity;
    if (!setup->most_levels || count < LEAST_INDEXED_COUNT || length < LEAST_INDEXED_BYTES / item_bytes)
        return 0;
    return wfi_min(wfi_min(count / 2, MOST_INDEX_BYTES / item_bytes), length / (LEAST_LEAF_BYTES / item_bytes));
}

static size_t scratch_bytes(const wfi_run *run) {
    return (size_t)(index_room(run) * run->program->workload.item_bytes);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_search_setup *setup = run->program->setup;
    const int64_t count = run->count.capacity, length = run->other_count.capacity, room = index_room(run);
    wf_search_launch launch = {.count = wfi_cuda_count(&run->count), .sorted_count = wfi_cuda_count(&run->other_count)};
    if (!setup->most_levels || wfi_search_is_small(setup, count)) {
        const wfi_grid teams = wfi_search_teams(setup, count, &launch.team_shift);
        return wfi_cuda_launch(call, setup->search_few, teams, &launch, run->state);
    }
    if (room) {
        launch.index = call->room;
        launch.leaf_shift = bits_of(length / (room + 1));
        const int64_t blocks = wfi_divide_up(length >> launch.leaf_shift, WFI_TREE_THREADS);
        const wfi_grid indexing = {.blocks = wfi_min(blocks, setup->make_index->resident_blocks)};
        WFI_TRY(wfi_cuda_launch(call, setup->make_index, indexing, &launch, run->state));
    }
    wfi_grid trees = wfi_search_trees(setup, count, length >> launch.leaf_shift, count, &launch.tree_levels);
    trees.overlaps = true;
    return wfi_cuda_launch(call, setup->search, trees, &launch, run->state);
}

static wf_status run_search(const wfi_run *run) {
    const wfi_scratch_need need = {.room_bytes = scratch_bytes(run)};
    return run->count.capacity ? wfi_run_launches(run, need, queue) : WF_OK;
}

const wfi_engine wfi_search_cuda = {
    .kernel = "kernels/cuda/sort/search.cu",
    .setup_bytes = sizeof(wfi_search_setup),
    .tune = wfi_tune_search,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_search,
};
