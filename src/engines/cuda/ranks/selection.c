/* Launches kernels/cuda/ranks/selection.cu. */
#include "engines/cuda/ranks/selection.h"

#include "engines/ranks.h"
#include "engines/segments.h"
#include "engines/sort.h"
#include "support/numbers.h"

#include <string.h>

enum { THREADS = 128, RESIDENT = 8, MERGE_THREADS = 256, MOST_THREADS = 1024 };
/* A thread of a sweep holds at most so many items, or bytes of them. */
enum { SWEPT_ITEMS = 32, SWEPT_BYTES = 64 };
enum { STAGE_BYTES = THREADS / 32 * WF_STAGED_BYTES_EACH };
/* A filter that misses leaves the last block the whole row, so that block grows with the row, by one entry in so many.
 */
enum { ROW_PER_HELD = 256 };
/* A warp takes fewer short segments until there are this many warps. */
enum { WANTED_WARPS = 1 << 14 };
/* The most waves of blocks in a grid. */
enum { FILTER_WAVES = 8, RAGGED_WAVES = 8, MERGE_WAVES = 64 };

static int list_bytes(const wfi_selection *setup, int threads) {
    return WF_LIST_OFFSET(setup->entry_bytes) + threads * setup->thread_entries * setup->entry_bytes;
}

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    wfi_selection *setup = raw;
    const int image_bytes = (1 << wfi_ceil_log2(wfi_max(workload->image_bits, 32))) / 8;
    setup->entry_bytes = 2 * (int)wfi_max(image_bytes, workload->index_bytes);
    setup->lane_entries = setup->entry_bytes <= 16 ? 8 : 4;
    setup->thread_entries = 64 / setup->entry_bytes + 1;
    setup->held = 256 / setup->entry_bytes;
    setup->image_bytes = workload->image_bits > 16 ? image_bytes : workload->image_bits > 8 ? 2 : 1;
    setup->position_bytes = workload->index_bytes;
    setup->most_threads = MOST_THREADS;
    while (setup->most_threads > THREADS && list_bytes(setup, setup->most_threads) > target->shared_bytes)
        setup->most_threads /= 2;
    setup->merge_threads = (int)wfi_min(MERGE_THREADS, setup->most_threads);

    const int held_bytes = (int)wfi_max(workload->in_bytes, workload->item_bytes);
    const int items = wfi_floor_power_of_two(wfi_min(SWEPT_BYTES / held_bytes, SWEPT_ITEMS));
    const int pack_items = wfi_items_in_words(workload->widest_in ? workload->widest_in : workload->item_bytes);
    const wfi_block block = {.threads = THREADS,
                             .pack_items = pack_items,
                             .grain = (int)wfi_max(items / pack_items, 1),
                             .packed_bytes = workload->in_bytes};
    setup->warp_items = 32 * block.grain * pack_items;
    wfi_cuda_define_block(workload, block, defines);
    wfi_define_int(defines, "WF_RESIDENT", RESIDENT);
    wfi_define_int(defines, "WF_FINDS_QUANTILES", setup->finds_quantiles);
    wfi_define_int(defines, "WF_POSITION_BYTES", workload->index_bytes);
    wfi_define_int(defines, "WF_ENTRY_BYTES", setup->entry_bytes);
    wfi_define_int(defines, "WF_LANE_ENTRIES", setup->lane_entries);
    wfi_define_int(defines, "WF_THREAD_ENTRIES", setup->thread_entries);
    wfi_define_int(defines, "WF_HELD", setup->held);
    wfi_define_int(defines, "WF_MOST_THREADS", setup->most_threads);
    wfi_define_int(defines, "WF_MERGE_THREADS", setup->merge_threads);
}

static void tune_quantiles(const wfi_target *target, const wfi_workload *workload, void *setup, wfi_text *defines) {
    ((wfi_selection *)setup)->finds_quantiles = true;
    tune(target, workload, setup, defines);
    wfi_define_quantiles(workload, defines);
}

static int short_bytes(const wfi_selection *setup) {
    return THREADS * setup->lane_entries * setup->entry_bytes;
}

static wf_status bind(wf_context *context, wfi_program *program) {
    wfi_selection *setup = program->setup;
    void *module = program->module;
    WFI_TRY(
        wfi_cuda_find_kernel(context, module, "wf_select_short", THREADS, short_bytes(setup), &setup->select_short));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_select_in_blocks", setup->most_threads,
                                 list_bytes(setup, setup->most_threads), &setup->select_in_blocks));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_find_bounds", setup->most_threads, list_bytes(setup, 0),
                                 &setup->find_bounds));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_draw_samples", THREADS, 0, &setup->draw_samples));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_filter", THREADS, STAGE_BYTES, &setup->filter));
    if (setup->finds_quantiles)
        return wfi_cuda_find_kernel(context, module, "wf_pick_from_sorted", THREADS, 0, &setup->pick_from_sorted);
    return wfi_cuda_find_kernel(context, module, "wf_merge_kept", setup->merge_threads,
                                list_bytes(setup, setup->merge_threads), &setup->merge_kept);
}

static void lay_out(const wfi_selection *setup, wfi_selection_route *route, wfi_arena *arena) {
    wf_selection_launch *launch = &route->launch;
    launch->listed = wfi_arena_take(arena, WF_LISTS * launch->list_room * (int64_t)sizeof *launch->listed);
    if (route->is_ragged)
        launch->listed_pieces = wfi_arena_take(arena, launch->slots * (int64_t)sizeof *launch->listed_pieces);
    for (wf_level *level = launch->levels; level < launch->levels + WF_MOST_LEVELS && level->slot_images; level++) {
        level->records = wfi_arena_take(arena, launch->slots * WF_FILTERED_BYTES);
        level->images = wfi_arena_take(arena, launch->slots * level->slot_images * setup->image_bytes);
        level->positions = wfi_arena_take(arena, launch->slots * level->slot_positions * setup->position_bytes);
    }
}

/* The launches of one call. */
typedef struct queuing {
    wfi_cuda_call *call;
    const wfi_run *run;
    const wfi_selection *setup;
    wfi_selection_route route;
} queuing;

static int64_t goal_count(const queuing *q) {
    return q->route.launch.segments.capacity * q->route.launch.quantiles;
}

static wf_status queue_short(queuing *q) {
    wf_selection_launch *launch = &q->route.launch;
    const int64_t lanes = wfi_divide_up(wfi_max(q->route.most_left[0], launch->k), q->setup->lane_entries);
    const int teams = q->route.is_ragged ? 1 : 32 >> wfi_min(wfi_ceil_log2(lanes), 5);
    launch->batch = (int32_t)wfi_clamp(wfi_floor_power_of_two(wfi_min(goal_count(q) / WANTED_WARPS, 32)), teams, 32);
    const wfi_grid grid = {.blocks = wfi_divide_up(goal_count(q), (int64_t)launch->batch * (THREADS / 32)),
                           .shared_bytes = short_bytes(q->setup)};
    return wfi_cuda_launch(q->call, q->setup->select_short, grid, launch, q->run->state);
}

/* `tasks` is an upper bound for ragged segments, whose blocks are therefore kept to a few waves. */
static wf_status queue_blocks(queuing *q, const wfi_kernel *largest, int64_t tasks, int threads, int shared_bytes) {
    wfi_kernel kernel = *largest;
    q->route.launch.threads = kernel.threads = threads;
    const int64_t wave = (int64_t)largest->resident_blocks * largest->threads / threads;
    const wfi_grid grid = {.blocks = wfi_min(tasks, q->route.is_ragged ? RAGGED_WAVES * wave : INT32_MAX),
                           .shared_bytes = shared_bytes,
                           .overlaps = true};
    return wfi_cuda_launch(q->call, &kernel, grid, &q->route.launch, q->run->state);
}

/* Cuts each row into pieces of at least `least_entries` of its `entries`, in at most `waves` waves of blocks. */
static wf_status queue_pieces(queuing *q, const wfi_kernel *kernel, int shared_bytes, int64_t entries,
                              int least_entries, int64_t waves) {
    wf_selection_launch *launch = &q->route.launch;
    const int64_t most_blocks = waves * kernel->resident_blocks;
    launch->pieces = wfi_clamp(most_blocks / launch->slots, 1, wfi_divide_up(entries, least_entries));
    const int64_t blocks = q->route.is_ragged ? wfi_min(launch->slots, most_blocks) : launch->slots * launch->pieces;
    const wfi_grid grid = {.blocks = blocks, .shared_bytes = shared_bytes, .overlaps = true};
    return wfi_cuda_launch(q->call, kernel, grid, launch, q->run->state);
}

static int64_t most_left(const queuing *q) {
    return q->route.most_left[q->route.launch.level];
}

static wf_status queue_level(queuing *q) {
    const wfi_selection *setup = q->setup;
    wf_selection_launch *launch = &q->route.launch;
    const wf_level *level = &launch->levels[launch->level];
    const int64_t entries = most_left(q), samples = q->route.most_sampled[launch->level];
    const int64_t drawn = wfi_min(entries / level->least_stride + 1, level->most_samples);
    WFI_TRY(queue_pieces(q, setup->draw_samples, 0, drawn, THREADS, FILTER_WAVES));

    launch->list = WF_LISTS - 1;
    const int64_t tasks = (q->route.is_ragged ? launch->list_room : launch->slots) * (setup->finds_quantiles ? 2 : 1);
    WFI_TRY(queue_blocks(q, setup->find_bounds, tasks, wfi_selecting_threads(setup, tasks, samples, 0),
                         list_bytes(setup, 0)));

    /* Blocks of one goal share its counters, and those of different ones may be unevenly long. */
    const int block_entries = launch->level ? 8 * THREADS : 2 * THREADS / 32 * setup->warp_items;
    return queue_pieces(q, setup->filter, STAGE_BYTES, entries, block_entries, wfi_min(launch->slots, FILTER_WAVES));
}

static wf_status queue_merges(queuing *q) {
    wf_selection_launch *launch = &q->route.launch;
    const int tile = q->setup->merge_threads * q->setup->thread_entries;
    const int passes = 1 + wfi_ceil_log2(wfi_divide_up(most_left(q), tile));
    for (launch->pass = 0; launch->pass < passes; launch->pass++)
        WFI_TRY(queue_pieces(q, q->setup->merge_kept, list_bytes(q->setup, q->setup->merge_threads), most_left(q), tile,
                             MERGE_WAVES));
    return WF_OK;
}

static wf_status queue_results(queuing *q) {
    const wfi_selection *setup = q->setup;
    wf_selection_launch *launch = &q->route.launch;
    if (!q->route.is_ragged) {
        const int64_t tasks = goal_count(q) * launch->slabs;
        const int64_t length = wfi_max(most_left(q), q->route.most_left[0] / ROW_PER_HELD);
        const int64_t listed = wfi_most_listed(q->route.most_left[0], setup->finds_quantiles ? 2 : launch->slab_ranks);
        const int threads = wfi_selecting_threads(setup, tasks, length, listed);
        return queue_blocks(q, setup->select_in_blocks, tasks, threads, list_bytes(setup, threads));
    }
    for (launch->list = 0; launch->list < WF_LISTS; launch->list++) {
        const int threads = q->route.list_threads[launch->list];
        WFI_TRY(queue_blocks(q, setup->select_in_blocks, launch->list_room * launch->slabs, threads,
                             list_bytes(setup, threads)));
        if (q->route.most_left[0] <= launch->most_items[launch->list])
            break;
    }
    return WF_OK;
}

static wf_status queue_goals(queuing *q) {
    wf_selection_launch *launch = &q->route.launch;
    if (q->route.is_short || q->route.is_ragged)
        WFI_TRY(queue_short(q));
    if (q->route.is_short)
        return WF_OK;
    for (launch->level = 0; launch->level < q->route.levels; launch->level++)
        WFI_TRY(queue_level(q));
    WFI_TRY(queue_results(q));
    return launch->level && launch->merges ? queue_merges(q) : WF_OK;
}

static int64_t segment_count(const wfi_run *run) {
    return run->job->segmenting.segments ? run->other_count.capacity : 1;
}

static wfi_scratch_need need_for(const wfi_run *run) {
    wfi_selection_route route = wfi_route_selection(run);
    wfi_arena arena = {0};
    lay_out(run->program->setup, &route, &arena);
    return (wfi_scratch_need){route.is_ragged && !route.is_short ? sizeof(wf_listing) : 0, arena.used};
}

static queuing begin_queuing(wfi_cuda_call *call, const wfi_run *run) {
    queuing q = {call, run, run->program->setup, wfi_route_selection(run)};
    lay_out(q.setup, &q.route, &(wfi_arena){call->room, 0});
    q.route.launch.scratch = call->scratch;
    return q;
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_for(run));
}

static wf_status queue_top_k(wfi_cuda_call *call, const wfi_run *run) {
    queuing q = begin_queuing(call, run);
    return queue_goals(&q);
}

static wf_status run_top_k(const wfi_run *run) {
    const int64_t segments = segment_count(run);
    return run->job->order.k && segments ? wfi_run_launches(run, need_for(run), queue_top_k) : WF_OK;
}

static wf_status queue_picks(const queuing *q) {
    const wfi_grid grid = {.blocks = wfi_divide_up(goal_count(q), THREADS)};
    return wfi_cuda_launch(q->call, q->setup->pick_from_sorted, grid, &q->route.launch, q->run->state);
}

/* Lists and rooms serve one quantile at a time. */
static wf_status queue_quantiles(wfi_cuda_call *call, const wfi_run *run) {
    const wfi_quantiles *asked = &run->job->quantiles;
    queuing q = begin_queuing(call, run);
    wf_selection_launch *launch = &q.route.launch;
    const bool lists = q.route.is_ragged && !q.route.is_short;
    const int most = lists || q.route.levels ? 1 : WF_MOST_QUANTILES;
    launch->q_bits = asked->q_bits;
    launch->method = asked->method;
    for (int64_t j = 0; j < asked->count; j += most) {
        launch->quantiles = (int32_t)wfi_min(asked->count - j, most);
        launch->first_result = j * launch->segments.capacity;
        memcpy(launch->q, asked->q + j, (size_t)launch->quantiles * sizeof *launch->q);
        if (j && lists)
            WFI_TRY(wfi_cuda_zero(call, launch->scratch.zeroed, sizeof(wf_listing)));
        WFI_TRY(asked->is_sorted ? queue_picks(&q) : queue_goals(&q));
    }
    return WF_OK;
}

static wf_status run_quantiles(const wfi_run *run) {
    const int64_t segments = segment_count(run);
    return run->job->quantiles.count && segments ? wfi_run_launches(run, need_for(run), queue_quantiles) : WF_OK;
}

#define SELECTING(tune_goals, run_goals)                                                                       \
    {                                                                                                          \
        .kernel = "kernels/cuda/ranks/selection.cu", .further_parts = 3, .setup_bytes = sizeof(wfi_selection), \
        .tune = (tune_goals), .bind = bind, .scratch_bytes = scratch_bytes, .run = (run_goals)                 \
    }

const wfi_engine wfi_top_k_cuda = SELECTING(tune, run_top_k);
const wfi_engine wfi_segmented_top_k_cuda = SELECTING(tune, run_top_k);
const wfi_engine wfi_quantile_cuda = SELECTING(tune_quantiles, run_quantiles);
