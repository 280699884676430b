/* Chooses how selection serves a run, and how much room its filters need. The thresholds were measured on an H200. */
#include "engines/cuda/ranks/selection.h"
#include "support/numbers.h"

#include <math.h>

#include "kernels/common/sampling.h"

/* A team takes the ranks one by one, so a block is sooner done with many. */
enum { MOST_TEAM_RANKS = 128 };
/* Blocks grow on a card that would be idle, while each thread has this many entries. */
enum { LEAST_THREAD_ENTRIES = 8 };
/* Of samples. Each item of one costs a sector of the input, where a later level reads from the cache. A dense one saves
 * room, of which quantiles need much, and so do ragged segments, since all may be short. */
enum { SPARSE_STRIDE = 128, USUAL_STRIDE = 64, DENSE_STRIDE = 32, LATER_STRIDE = 8 };
enum { GROUPED_SAMPLES = 4, LATER_SHARE = 2 }; /* for each entry that a block holds, and the inverse */
/* Among so many rows, a filter that keeps a small share is faster than bisection, from a quarter of the usual length.
 */
enum { MANY_ROWS = 128, SMALL_SHARE = 16 };

int wfi_selecting_threads(const wfi_selection *setup, int64_t tasks, int64_t length, int64_t listed) {
    const int64_t card_threads = (int64_t)setup->select_in_blocks->resident_blocks * setup->most_threads;
    int64_t threads = 32;
    while (threads < setup->most_threads &&
           (threads * setup->held < length || threads * setup->thread_entries < listed ||
            (2 * tasks * threads <= card_threads && threads * LEAST_THREAD_ENTRIES < length)))
        threads *= 2;
    return (int)threads;
}

static void cut_slabs(const wfi_selection *setup, wfi_selection_route *route) {
    wf_selection_launch *launch = &route->launch;
    const int capacity = setup->most_threads * setup->thread_entries;
    const int most = route->most_left[0] <= capacity ? capacity : capacity / 2;
    launch->slabs = wfi_max(wfi_divide_up(launch->k, most), 1);
    launch->slab_ranks = (int32_t)wfi_max(wfi_divide_up(launch->k, launch->slabs), 1);
}

/* The blocks of a list hold a segment's images, and sort either a slab or all of it. */
static void size_lists(const wfi_run *run, wfi_selection_route *route) {
    const wfi_selection *setup = run->program->setup;
    wf_selection_launch *launch = &route->launch;
    for (int list = 0; list < WF_LISTS; list++) {
        const int threads = route->list_threads[list] =
            (int)wfi_max(setup->most_threads >> 2 * (WF_LISTS - 1 - list), 32);
        const int held = threads * setup->held, sorted = threads * setup->thread_entries;
        launch->most_items[list] =
            list == WF_LISTS - 1 || wfi_most_listed(held, launch->slab_ranks) <= sorted ? held : sorted;
    }
    /* Wide positions halve what a block holds. It reads the rest again, rather than have the filters' room double. */
    if (setup->position_bytes > wfi_max(setup->image_bytes, 4))
        launch->most_items[WF_LISTS - 1] *= 2;
    if (!route->is_ragged || route->is_short)
        return;
    const int64_t disjoint = run->count.capacity / (32L * setup->lane_entries);
    launch->list_room =
        wfi_min(launch->segments.capacity, run->job->segmenting.segments->must_rise ? disjoint : INT64_MAX);
}

/* What a level's bounds let through, all but surely. It never falls as the length grows. The factor covers loose
 * bounds, and samples that share a group. */
static int64_t most_kept(const wf_level *level, int64_t k, int64_t length) {
    const double stride = fmax(level->least_stride, (double)length / level->most_samples + 1);
    const float wanted = (float)((double)wfi_min(k, length) / stride);
    const double room = k ? wf_room_between(wanted + wf_margin(wanted, WF_SAFE_DEVIATIONS), stride)
                          : wf_room_around_rank((float)((double)length / stride), stride);
    return wfi_min(length, (int64_t)(room * (1 + 2.5 / WF_LOOSENESS)));
}

/* The most entries that a sample leaves. */
static int64_t most_sampled(const wf_level *level, int64_t k, int64_t length) {
    const int64_t drawn = wfi_min(length / level->least_stride, level->most_samples) + 1;
    return k ? wfi_min(drawn, 1L << wf_group_bits(k / level->least_stride, drawn)) : drawn;
}

/* A block of `held` entries should hold the sample, or its groups. Only the first level needs the most. */
static void size_samples(wfi_selection_route *route, int held) {
    wf_selection_launch *launch = &route->launch;
    const int64_t k = launch->k;
    const int grouped = GROUPED_SAMPLES * held;
    const int of_rows = launch->segments.capacity >= MANY_ROWS ? SPARSE_STRIDE : USUAL_STRIDE;
    const int first_stride = k && !route->is_ragged ? of_rows : DENSE_STRIDE;
    for (int level = 0; level < WF_MOST_LEVELS; level++) {
        wf_level *own = &launch->levels[level];
        own->least_stride = level ? LATER_STRIDE : first_stride;
        own->most_samples = level ? held / LATER_SHARE : held;
        if (k && !level && 1L << wf_group_bits(k / own->least_stride, grouped) <= held)
            own->most_samples = grouped;
    }
}

/* Gives the levels what a goal of this length needs, in so many slots. */
static void make_room(wfi_selection_route *route, int64_t length, int64_t slots) {
    wf_selection_launch *launch = &route->launch;
    const int most_levels = launch->merges ? 1 : WF_MOST_LEVELS;
    for (int level = 0; level < most_levels && (!level || length > launch->most_items[WF_LISTS - 1]); level++) {
        wf_level *own = &launch->levels[level];
        const int64_t samples = most_sampled(own, launch->k, length);
        length = most_kept(own, launch->k, length);
        own->slot_images = wfi_max(own->slot_images, wfi_divide_up(wfi_max(length, samples), slots));
        own->slot_positions =
            launch->k ? own->slot_images : wfi_max(own->slot_positions, wfi_divide_up(samples, slots));
        route->most_sampled[level] = wfi_max(route->most_sampled[level], samples);
        route->most_left[level + 1] = wfi_max(route->most_left[level + 1], length);
        route->levels = (int)wfi_max(route->levels, level + 1);
    }
}

static void plan_filters(const wfi_run *run, wfi_selection_route *route) {
    wf_selection_launch *launch = &route->launch;
    const int64_t longest = route->most_left[0], held = launch->most_items[WF_LISTS - 1],
                  segments = launch->segments.capacity;
    const bool keeps_little =
        !route->is_ragged && launch->k && launch->k <= longest / SMALL_SHARE && segments >= MANY_ROWS;
    if (longest <= (keeps_little ? held / 4 : held))
        return;
    launch->merges = launch->k > held / 2; /* more might not fit a block, even after filtering */
    /* The blocks that find bounds are all of one size, and most ragged segments need no large one. */
    size_samples(route, (int)(route->is_ragged ? held / 4 : held));
    if (route->is_ragged) {
        launch->slots = run->count.capacity / WF_PIECE_ITEMS + wfi_min(segments, run->count.capacity / held);
        /* Each step gives the fewest slots that some lengths have the room of the longest of them. */
        for (int64_t slots = held / WF_PIECE_ITEMS + 1; (slots - 1) * WF_PIECE_ITEMS < longest; slots += slots / 4 + 1)
            make_room(route, (slots + slots / 4) * WF_PIECE_ITEMS, slots);
    } else {
        launch->slots = segments;
        make_room(route, longest, 1);
    }
    if (launch->merges)
        launch->levels[1] = launch->levels[0];
}

wfi_selection_route wfi_route_selection(const wfi_run *run) {
    const wfi_selection *setup = run->program->setup;
    const wf_segments *cut = run->job->segmenting.segments;
    const int64_t count = run->count.capacity, k = setup->finds_quantiles ? 0 : run->job->order.k;
    wfi_selection_route route = {
        .is_ragged = cut && cut->kind == WFI_RAGGED,
        .most_left = {run->job->quantiles.is_sorted ? 0
                      : cut                         ? wfi_min(cut->length, count)
                                                    : count},
        .launch = {.count = wfi_cuda_count(&run->count),
                   .segments = cut ? wfi_cuda_count(&run->other_count) : (wf_count){.capacity = 1},
                   .k = k,
                   .step = cut ? cut->step : 1,
                   .quantiles = 1}};
    route.is_short = route.most_left[0] <= 32L * setup->lane_entries && (route.is_ragged || k <= MOST_TEAM_RANKS);
    if (route.is_short && !route.is_ragged)
        return route;
    cut_slabs(setup, &route);
    size_lists(run, &route);
    plan_filters(run, &route);
    return route;
}
