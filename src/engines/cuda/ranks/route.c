/* Chooses how selection serves a run, and how much room its filters need. The thresholds were measured on an H200. */
#include "engines/cuda/ranks/selection.h"
#include "support/numbers.h"

#include <math.h>

#include "kernels/common/sampling.h"

/* A team takes the ranks one by one, so a block is sooner done with many. */
enum { MOST_TEAM_RANKS = 96 };
/* One block reads a segment faster than a filter is set up, unless it is long. */
enum { LEAST_FILTERED_AMONG_FEW = 1 << 18, LEAST_FILTERED = 1 << 20, LEAST_FILTERED_TWICE = 1 << 17 };
/* Each slab sweeps the whole source, so past this k the entries are merged instead. */
enum { MOST_SLABBED = 1 << 14 };
enum { PIECE_SHIFT = 16, MERGED_PIECE_SHIFT = 13, MOST_FOR_SMALL_BLOCKS = 8192, SAMPLE_BYTES = 128 << 10 };
/* Blocks of so many threads hide each other's serial phases. Larger ones are for a card that would be idle. */
enum { BUSY_THREADS = 256, LEAST_THREAD_ITEMS = 8 };

int wfi_selecting_threads(const wfi_selection *setup, int64_t tasks, int64_t length, int64_t wanted, bool is_central) {
    int threads = setup->least_threads;
    for (; threads < setup->most_threads; threads *= 2) {
        const int64_t capacity = (int64_t)threads * setup->thread_entries, held = (int64_t)threads * setup->held;
        /* About so many unwanted entries pass the bounds from a sample. */
        const double stride = 1.5 * (double)length / (double)capacity;
        const double excess = is_central ? 4 * sqrt(stride * (double)length) : 8 * stride;
        const bool is_full = capacity < wfi_min(length, wanted * 3 / 2 + (length > held ? (int64_t)excess : 0));
        const bool is_busy = threads < BUSY_THREADS && length > held;
        const bool has_idle = 2 * tasks * threads <= (int64_t)setup->card_blocks * setup->most_threads;
        if (!is_full && !is_busy && !(has_idle && (int64_t)threads * LEAST_THREAD_ITEMS < length))
            break;
    }
    return threads;
}

/* Holds the sample of a source, and nearly always what its bounds let through. It never falls as the length grows. */
static int64_t room_for(const wf_selection_launch *launch, int64_t length) {
    const double stride = fmax(launch->least_stride, (double)length / launch->most_samples + 1);
    const float wanted = (float)((double)wfi_min(launch->k, length) / stride),
                samples = (float)((double)length / stride);
    const double room = launch->k ? wf_room_between(wanted + wf_margin(wanted, WF_SAFE_DEVIATIONS), stride)
                                  : wf_room_around_rank(samples, stride);
    return wfi_min(length, (int64_t)fmax(samples + 1, room));
}

static void cut_slabs(const wfi_selection *setup, wfi_selection_route *route) {
    wf_selection_launch *launch = &route->launch;
    const int capacity = setup->most_threads * setup->thread_entries;
    const int most = route->longest <= capacity ? capacity : capacity / 2;
    launch->slabs = wfi_max(wfi_divide_up(launch->k, most), 1);
    launch->slab_ranks = (int32_t)wfi_max(wfi_divide_up(launch->k, launch->slabs), 1);
}

static void plan_filters(const wfi_run *run, int64_t segments, wfi_selection_route *route) {
    const wfi_selection *setup = run->program->setup;
    wf_selection_launch *launch = &route->launch;
    const bool are_few = !route->is_ragged && segments <= wfi_most_filtered_rows(setup);
    launch->merges = launch->k > MOST_SLABBED;
    launch->least_filtered = launch->merges ? MOST_SLABBED : are_few ? LEAST_FILTERED_AMONG_FEW : LEAST_FILTERED;
    if (route->longest < launch->least_filtered)
        return;
    /* A block's registers hold the usual sample. A quantile's room takes about 6.3 / sqrt(samples) entries for each
     * item, so narrow items need more samples to keep it under a tenth of their size. */
    const int widening = setup->entry_bytes / run->program->workload.item_bytes;
    launch->least_stride = setup->finds_quantiles ? 32 : 128;
    const int usual = SAMPLE_BYTES / (int)wfi_max(run->program->workload.image_bits / 8, 4);
    launch->most_samples = (int32_t)wfi_max(usual, setup->finds_quantiles ? 4096 * widening * widening : 0);
    launch->piece_shift = launch->merges ? MERGED_PIECE_SHIFT : PIECE_SHIFT;

    const int64_t piece = (int64_t)1 << launch->piece_shift, count = run->count.capacity;
    const int64_t length = route->is_ragged ? launch->least_filtered : route->longest;
    const int64_t slots_of_goal = route->is_ragged ? wfi_divide_up(length, piece) : 1;
    const int64_t first_room = room_for(launch, length);
    const bool is_long = route->is_ragged || first_room >= LEAST_FILTERED_TWICE;
    route->levels = setup->finds_quantiles && is_long ? 2 : 1;
    launch->slots = route->is_ragged ? count / piece + wfi_min(segments, count / launch->least_filtered) : segments;
    launch->room_entries[0] = wfi_divide_up(first_room, slots_of_goal);
    if (launch->merges)
        launch->room_entries[1] = launch->room_entries[0];
    else if (route->levels == 2)
        launch->room_entries[1] = wfi_divide_up(room_for(launch, first_room), slots_of_goal);
}

wfi_selection_route wfi_route_selection(const wfi_run *run, int64_t segments) {
    const wfi_selection *setup = run->program->setup;
    const wf_segments *cut = run->job->segmenting.segments;
    const int64_t count = run->count.capacity, k = setup->finds_quantiles ? 0 : run->job->order.k;
    wfi_selection_route route = {
        .is_ragged = cut && cut->kind == WFI_RAGGED,
        .longest = cut ? wfi_min(cut->length, count) : count,
        .launch = {.count = wfi_cuda_count(&run->count),
                   .segments = cut ? wfi_cuda_count(&run->other_count) : (wf_count){.capacity = 1},
                   .k = k,
                   .step = cut ? cut->step : 1,
                   .quantiles = 1}};
    route.is_short = route.longest <= 32L * setup->lane_entries && (route.is_ragged || k <= MOST_TEAM_RANKS);
    cut_slabs(setup, &route);
    const int small_capacity = WFI_SMALL_BLOCK_THREADS * setup->thread_entries;
    const bool small_can_sample = route.launch.slab_ranks <= small_capacity / 2;
    route.launch.most_for_small_blocks = small_can_sample ? MOST_FOR_SMALL_BLOCKS : small_capacity;
    plan_filters(run, segments, &route);
    return route;
}
