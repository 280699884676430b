/* Launches kernels/cuda/segments/segmented_top_k.cu: shortlists if they have room for k, and otherwise a segmented
 * sort. */
#include "engines/cuda/segments/pieces.h"
#include "engines/cuda/segments/segment_passes.h"
#include "engines/segments.h"
#include "support/numbers.h"

enum { PICK = WFI_SEGMENT_SORT_ENTRIES, STORE_FIRSTS = PICK + WFI_PIECE_KERNELS };
/* A shortlist has room for ROOM_FACTOR times k where it can, and needs twice k. */
enum { PIECE_SHIFT = 14, SHORTLISTS_BYTES = 64 << 10, LEAST_CAPACITY = 64, ROOM_FACTOR = 4 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    wfi_tune_segment_sort(target, workload, wfi_top_k_entry_sizes(workload), shape, defines);
    wfi_text_addf(defines, "#define WF_TOP_K\n#define WF_PIECE_SHIFT %d\n", PIECE_SHIFT);
}

/* Of one entry in the shortlist of each warp. */
static int place_bytes(const wfi_shape *shape) {
    return shape->threads / 32 * shape->chunk;
}

static int most_capacity(const wf_context *context, const wfi_shape *shape) {
    return wfi_floor_power_of_two(wfi_min(SHORTLISTS_BYTES, context->target.shared_bytes) / place_bytes(shape));
}

static wf_status bind(wf_context *context, wfi_program *program) {
    static const char *const names[] = {"wf_pick_segments", "wf_pick_pieces", "wf_pick_listed"};
    const wfi_shape *shape = &program->shape;
    WFI_TRY(wfi_bind_segment_sort(context, program));
    WFI_TRY(wfi_bind_pieces(context, program, PICK, names, most_capacity(context, shape) * place_bytes(shape)));
    return wfi_bind_kernel(context, program, STORE_FIRSTS, "wf_store_firsts", shape->threads, 0);
}

static bool sorts(const wfi_run *run) {
    return 2 * run->job->order.k > most_capacity(run->context, &run->program->shape);
}

static wfi_piece_plan plan_of(const wfi_run *run) {
    const wfi_shape *shape = &run->program->shape;
    const int k = (int)run->job->order.k;
    const int capacity = (int)wfi_clamp(wfi_floor_power_of_two(2L * ROOM_FACTOR * k - 1), LEAST_CAPACITY,
                                        most_capacity(run->context, shape));
    return (wfi_piece_plan){PICK, 1 << PIECE_SHIFT, k * shape->chunk, capacity * place_bytes(shape), k, capacity};
}

static wf_status queue_picks(wfi_cuda_call *call, const wfi_run *run) {
    return wfi_queue_pieces(call, run, plan_of(run));
}

/* The sort reads the job's input, and leaves only the positions. */
static wf_segment_sort_launch lay_out_sort(const wfi_run *run, wfi_arena *arena, size_t *zeroed_bytes) {
    const wfi_entry_sizes sizes = wfi_top_k_entry_sizes(&run->program->workload);
    const int64_t count = run->count.capacity, buffered = wfi_segments_take_steps(run) ? count : 0;
    wf_segment_sort_launch launch = wfi_lay_out_segment_sort(run, arena, zeroed_bytes);
    wf_columns *stops = launch.route.stops;
    stops[WF_SINK].payloads = stops[WF_FIRST_BUFFER].payloads = wfi_arena_take(arena, count * sizes.payload_bytes);
    stops[WF_SECOND_BUFFER].payloads = wfi_arena_take(arena, buffered * sizes.payload_bytes);
    for (int buffer = WF_FIRST_BUFFER; buffer <= WF_SECOND_BUFFER; buffer++)
        stops[buffer].keys = wfi_arena_take(arena, buffered * sizes.key_bytes);
    return launch;
}

static wf_status queue_sort(wfi_cuda_call *call, const wfi_run *run) {
    wf_segment_sort_launch sort = lay_out_sort(run, &(wfi_arena){call->room, 0}, &(size_t){0});
    sort.scratch = call->scratch;
    if (wfi_longest_segment(run))
        WFI_TRY(wfi_queue_segment_sort(call, run, sort));
    const wfi_kernel *kernel = run->program->entries[STORE_FIRSTS];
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
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_top_k,
    .needs_disjoint = sorts,
};
