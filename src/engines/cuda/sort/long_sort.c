#include "engines/cuda/sort/long_sort.h"

#include "support/numbers.h"

enum { LEAST_BUCKETED_BITS = 40, CUT_THREADS = 64 };

/* With fewer, a launch that is seldom needed costs more than it saves: the survey, those for magnitudes, and that of
 * large blocks. On an H200 this is four million. */
static int64_t many_entries(const wfi_run *run) {
    return (int64_t)run->context->processors << 15;
}

wfi_long_sort wfi_tune_long_sort(const wfi_target *target, const wfi_workload *workload, wfi_text *defines) {
    wfi_long_sort sort = {.blocks = wfi_tune_block_sort(target, workload, defines)};
    sort.passes = wfi_tune_radix_passes(target, workload, defines);
    sort.has_buckets = workload->image_bits >= LEAST_BUCKETED_BITS &&
                       4 * sort.passes.histogram_columns >
                           workload->image_bits / WF_DIGIT_BITS; /* the plan takes the counters' room */
    wfi_define_int(defines, "WF_HAS_BUCKETS", sort.has_buckets);
    wfi_define_int(defines, "WF_CUT_THREADS", CUT_THREADS);
    return sort;
}

wf_status wfi_bind_long_sort(wf_context *context, const wfi_program *program, wfi_long_sort *sort) {
    WFI_TRY(wfi_bind_block_sort(context, program, &sort->blocks));
    WFI_TRY(wfi_bind_radix_passes(context, program, &sort->passes));
    if (!sort->has_buckets)
        return WF_OK;
    return wfi_cuda_find_kernel(context, program->module, "wf_cut_buckets", CUT_THREADS, 0, &sort->cut);
}

static void set_route(const wfi_run *run, const wf_route *route, wf_radix_launch *launch) {
    launch->route = *route;
    launch->source_buffer = run->aliasing.out_is_in     ? WF_FIRST_BUFFER
                            : run->aliasing.spare_is_in ? WF_SECOND_BUFFER
                                                        : -1;
    for (int stop = 0; stop < WF_STOPS; stop++)
        launch->is_sink[stop] = wfi_is_sink(&run->program->workload, route, stop);
}

static bool has_spare(const wfi_run *run) {
    return run->job->order.spare || run->job->order.spare_values;
}

/* Every bucket too long for a block needs its counts and a tile's status. With a spare, those must stay a small part of
 * the data, which they do not where shared memory is small. */
static bool makes_buckets(const wfi_run *run, const wfi_long_sort *sort) {
    const int64_t bytes = (int64_t)WF_BINS * (run->program->workload.image_bits / WF_DIGIT_BITS * 4 + 8);
    const bool are_small = 9 * bytes <= (int64_t)sort->blocks.most_entries * sort->passes.entry_bytes;
    return sort->has_buckets && wfi_bit_choice(run).width >= LEAST_BUCKETED_BITS && (are_small || !has_spare(run));
}

/* The lists are for blocks of which a multiprocessor holds three, two and one. More hide each other's waits better. The
 * largest can save a pass, and they save scratch, which matters with a spare: fewer buckets can be too long for them. A
 * short input has only the middle size. */
static void lay_out_buckets(const wfi_run *run, const wfi_long_sort *sort, int64_t segments, wfi_long_layout *made,
                            wfi_arena *room, wfi_arena *zeroed) {
    wf_cut_launch *cuts = &made->cuts;
    wf_radix_progress *progress = cuts->passes.segments.progress;
    const int64_t count = run->count.capacity, few = has_spare(run) ? 0 : many_entries(run);
    int sizes[WF_BUCKET_LISTS];
    for (int list = 0; list < WF_BUCKET_LISTS; list++)
        sizes[list] = wfi_block_entries(&run->context->target, &sort->blocks, WF_BUCKET_LISTS - list);
    const int64_t most_cuts = wfi_most_pass_tiles(&sort->passes, count, segments) *
                              wfi_divide_up((int64_t)sort->passes.threads * sort->passes.most_rows, sizes[0]);
    for (int list = 0; list < WF_BUCKET_LISTS; list++) {
        const int64_t single_buckets = list && count >= few ? count / sizes[list - 1] : 0;
        const int64_t most = list ? single_buckets : 2 * most_cuts + 2L * WF_MOST_PLACES;
        cuts->most_entries[list] = sizes[count >= few ? list : 1];
        cuts->mediums[list] = (wf_medium_list){wfi_arena_take(room, most * (int64_t)sizeof(wf_medium)),
                                               progress ? progress->listed_mediums + list : NULL, most};
    }
    cuts->tile_cuts = (int32_t)wfi_divide_up(cuts->passes.segments.tile_entries, cuts->most_entries[0]);
    cuts->passes.may_use_magnitudes = sort->passes.has_magnitudes && count >= many_entries(run);
    cuts->passes.most_bucket_entries = cuts->most_entries[WF_BUCKET_LISTS - 1];
    const int64_t most_longs = wfi_max(wfi_min(count, few) / sizes[1], count / sizes[WF_BUCKET_LISTS - 1]);
    made->long_buckets = wfi_lay_out_long_list(run, &sort->passes, most_longs, room, zeroed);
    cuts->longs = made->long_buckets.segments;
}

wfi_long_layout wfi_lay_out_long_sort(const wfi_run *run, const wfi_long_sort *sort, const wf_route *route,
                                      int64_t segments, wfi_arena *room, wfi_arena *zeroed) {
    const wfi_workload *workload = &run->program->workload;
    const bool is_listed = workload->segment_kind == WFI_RAGGED;
    wfi_long_layout made = {0};
    wf_radix_launch *launch = &made.cuts.passes;
    *launch = (is_listed ? wfi_lay_out_long_list : wfi_lay_out_long_rows)(run, &sort->passes, segments, room, zeroed);
    if (makes_buckets(run, sort))
        lay_out_buckets(run, sort, segments, &made, room, zeroed);
    const int64_t tiles = wfi_most_pass_tiles(&sort->passes, run->count.capacity, segments);
    launch->status = made.long_buckets.status = wfi_lay_out_status(wfi_max(tiles, made.cuts.longs.tile_room), room);
    set_route(run, route, launch);
    set_route(run, route, &made.long_buckets);
    /* The survey also zeroes the counts of several rows. */
    launch->is_surveyed = run->count.capacity >= many_entries(run) || (!is_listed && segments > 1);
    launch->survey_copies = launch->is_surveyed && launch->is_sink[WF_SINK] && !run->aliasing.out_is_in;
    return made;
}

wf_status wfi_queue_long_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_long_sort *sort,
                              wfi_long_layout *layout) {
    wf_cut_launch *cuts = &layout->cuts;
    cuts->passes.scratch = call->scratch;
    WFI_TRY(wfi_queue_radix_passes(call, run, &sort->passes, &cuts->passes));
    if (!cuts->passes.most_bucket_entries)
        return WF_OK;
    const int64_t cut_count = (int64_t)cuts->passes.segments.tile_room * cuts->tile_cuts;
    /* Many blocks that started early would crowd onto the first multiprocessors to come free. */
    const wfi_grid grid = {.blocks = wfi_divide_up(cut_count, CUT_THREADS / 32 * 31),
                           .overlaps = run->count.capacity < many_entries(run)};
    WFI_TRY(wfi_cuda_launch(call, sort->cut, grid, cuts, run->state));
    wf_block_sort_launch blocks = wfi_block_sort_launch(run, &cuts->passes.route);
    for (int list = 0; list < WF_BUCKET_LISTS && cuts->mediums[list].room; list++) {
        blocks.list = cuts->mediums[list];
        WFI_TRY(wfi_queue_block_sort(call, run, &sort->blocks, blocks, cuts->most_entries[list]));
    }
    return wfi_queue_radix_passes(call, run, &sort->passes, &layout->long_buckets);
}
