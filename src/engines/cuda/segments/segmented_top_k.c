/* Launches kernels/cuda/segments/segmented_top_k.cu: shortlists if they have room for k, or else a segmented sort. */
#include "engines/cuda/segments/pieces.h"
#include "engines/cuda/segments/segment_passes.h"
#include "engines/segments.h"
#include "support/numbers.h"

/* A shortlist has room for ROOM_FACTOR times k where it can, and needs twice k. */
enum { PIECE_SHIFT = 14, SHORTLISTS_BYTES = 64 << 10, LEAST_CAPACITY = 64, ROOM_FACTOR = 4 };

typedef struct top_k_setup {
    wfi_segment_sort sort;
    int place_bytes;   /* of one entry in the shortlist of each warp */
    int most_capacity; /* the entries of a shortlist */
    wfi_piece_kernels picks;
    wfi_kernel *store_firsts;
} top_k_setup;

static void tune(const wfi_target *target, const wfi_workload *workload, void *raw, wfi_text *defines) {
    top_k_setup *setup = raw;
    setup->sort = wfi_tune_segment_sort(target, workload, wfi_top_k_entry_sizes(workload), defines);
    setup->place_bytes = setup->sort.merging.threads / 32 * setup->sort.merging.entry_bytes;
    setup->most_capacity = wfi_floor_power_of_two(wfi_min(SHORTLISTS_BYTES, target->shared_bytes) / setup->place_bytes);
    wfi_text_add(defines, "#define WF_TOP_K\n");
    wfi_define_int(defines, "WF_PIECE_SHIFT", PIECE_SHIFT);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    top_k_setup *setup = program->setup;
    void *module = program->module;
    const int threads = setup->sort.merging.threads, shared_bytes = setup->most_capacity * setup->place_bytes;
    WFI_TRY(wfi_bind_segment_sort(context, program, &setup->sort));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_pick_segments", threads, shared_bytes, &setup->picks.segments));
    WFI_TRY(wfi_cuda_find_kernel(context, module, "wf_pick_pieces", threads, shared_bytes, &setup->picks.pieces));
    return wfi_cuda_find_kernel(context, module, "wf_store_firsts", threads, 0, &setup->store_firsts);
}

static bool sorts(const wfi_run *run) {
    const top_k_setup *setup = run->program->setup;
    return 2 * run->job->order.k > setup->most_capacity;
}

static wfi_piece_plan plan_of(const wfi_run *run) {
    const top_k_setup *setup = run->program->setup;
    const int k = (int)run->job->order.k;
    const int wanted = 1 << wfi_ceil_log2((int64_t)ROOM_FACTOR * k);
    const int capacity = (int)wfi_clamp(wanted, LEAST_CAPACITY, setup->most_capacity);
    return (wfi_piece_plan){.kernels = &setup->picks,
                            .least_piece = 1 << PIECE_SHIFT,
                            .outcome_bytes = k * setup->sort.merging.entry_bytes,
                            .shared_bytes = capacity * setup->place_bytes,
                            .k = k,
                            .capacity = capacity};
}

static wf_status queue_picks(wfi_cuda_call *call, const wfi_run *run) {
    return wfi_queue_pieces(call, run, plan_of(run));
}

/* The sort reads the job's input, and leaves only the positions. */
static wf_segment_sort_launch lay_out_sort(const wfi_run *run, wfi_arena *arena, size_t *zeroed_bytes) {
    const top_k_setup *setup = run->program->setup;
    const wfi_entry_sizes sizes = wfi_top_k_entry_sizes(&run->program->workload);
    const int64_t count = run->count.capacity, buffered = wfi_segments_take_steps(run, &setup->sort) ? count : 0;
    wf_segment_sort_launch launch = wfi_lay_out_segment_sort(run, &setup->sort, arena, zeroed_bytes);
    wf_columns *stops = launch.route.stops;
    stops[WF_SINK].payloads = stops[WF_FIRST_BUFFER].payloads = wfi_arena_take(arena, count * sizes.payload_bytes);
    stops[WF_SECOND_BUFFER].payloads = wfi_arena_take(arena, buffered * sizes.payload_bytes);
    for (int buffer = WF_FIRST_BUFFER; buffer <= WF_SECOND_BUFFER; buffer++)
        stops[buffer].keys = wfi_arena_take(arena, buffered * sizes.key_bytes);
    return launch;
}

static wf_status queue_sort(wfi_cuda_call *call, const wfi_run *run) {
    const top_k_setup *setup = run->program->setup;
    wf_segment_sort_launch sort = lay_out_sort(run, &(wfi_arena){call->room, 0}, &(size_t){0});
    sort.scratch = call->scratch;
    if (wfi_longest_segment(run))
        WFI_TRY(wfi_queue_segment_sort(call, run, &setup->sort, sort));
    const wfi_kernel *kernel = setup->store_firsts;
    const wf_firsts_launch launch = {sort.count, sort.segment_count, sort.route.stops[WF_SINK].payloads,
                                     run->job->order.k};
    const int64_t blocks = wfi_divide_up(run->other_count.capacity * launch.k, kernel->threads);
    return wfi_cuda_launch(call, kernel,
                           (wfi_grid){.blocks = wfi_min(blocks, kernel->resident_blocks), .overlaps = true}, &launch,
                           run->state);
}

static bool has_results(const wfi_run *run) {
    return run->job->order.k && run->other_count.capacity;
}

static wfi_scratch_need need_of(const wfi_run *run) {
    if (!sorts(run))
        return wfi_pieces_need(run, plan_of(run));
    wfi_arena arena = {0};
    size_t zeroed_bytes;
    lay_out_sort(run, &arena, &zeroed_bytes);
    return (wfi_scratch_need){zeroed_bytes, arena.used};
}

static size_t scratch_bytes(const wfi_run *run) {
    return has_results(run) ? wfi_scratch_total(need_of(run)) : 0;
}

static wf_status run_top_k(const wfi_run *run) {
    return has_results(run) ? wfi_run_launches(run, need_of(run), sorts(run) ? queue_sort : queue_picks) : WF_OK;
}

const wfi_engine wfi_segmented_top_k_cuda = {
    .kernel = "kernels/cuda/segments/segmented_top_k.cu",
    .further_parts = 3,
    .setup_bytes = sizeof(top_k_setup),
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_top_k,
    .needs_disjoint = sorts,
};
