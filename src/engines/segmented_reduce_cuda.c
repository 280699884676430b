/* Launches kernels/cuda/segmented_reduce.cu. Of the shape, `tile` is the least piece of a long segment. */
#include "engines/segmented_fold_cuda.h"
#include "support/numbers.h"

enum { SEGMENTS, PIECES, LISTED };
enum { PIECE_BYTES = 16 << 10, LEAST_PIECE_ROUNDS = 4, MOST_GRAIN = 4 };
/* A warp takes fewer segments until there are this many warps, and a grid has at most so many waves. */
enum { WANTED_WARPS = 1 << 14, WAVES = 8 };
/* The lists have room for all pieces of an input that lies in memory, and for some more, as overlaps need. */
enum { SPARE_LIST_BYTES = 512 << 10, COMPUTED_LIST_BYTES = 8 << 20, MOST_PIECES = 1 << 28 };

static void tune(const wfi_target *target, const wfi_workload *workload, wfi_shape *shape, wfi_text *defines) {
    const wfi_tuning *tuning = wfi_find_tuning(WFI_TUNED_SEGMENTED_REDUCE, target, workload->item_bytes);
    /* As in a reduce, the pack may follow the arrays underneath only where the grouping does not show. */
    const int bytes = workload->rounds || !workload->widest_in ? workload->given_bytes : workload->widest_in;
    shape->threads = tuning->threads;
    shape->pack = wfi_items_in_words(bytes);
    const int64_t pack_bytes = wfi_max((int64_t)shape->pack * bytes, workload->item_bytes);
    shape->grain = wfi_floor_power_of_two(wfi_min(tuning->thread_bytes / pack_bytes, MOST_GRAIN));
    shape->tile =
        wfi_floor_power_of_two(wfi_max(PIECE_BYTES / bytes, LEAST_PIECE_ROUNDS * 32L * shape->grain * shape->pack));
    wfi_define_shape(shape, workload, workload->in_bytes, defines);
    wfi_text_addf(defines, "#define WF_PIECE_SHIFT %d\n#define WF_RESIDENT %d\n", __builtin_ctz((unsigned)shape->tile),
                  workload->in_bytes <= bytes && workload->item_bytes <= 8 ? tuning->resident : 1);
}

static wf_status bind(wf_context *context, wfi_program *program) {
    const int threads = program->shape.threads;
    WFI_TRY(wfi_bind_kernel(context, program, SEGMENTS, "wf_reduce_segments", threads, 0));
    WFI_TRY(wfi_bind_kernel(context, program, PIECES, "wf_reduce_pieces", threads, 0));
    return wfi_bind_kernel(context, program, LISTED, "wf_reduce_listed", threads, 0);
}

/* A segment has less than twice the pieces that its items would fill. */
static int64_t room_for_pieces(const wfi_run *run) {
    const wfi_workload *workload = &run->program->workload;
    const int64_t count = run->count.capacity, piece = run->program->shape.tile;
    const int64_t longest = wfi_min(run->job->segmenting.segments->length, count);
    const int64_t each = longest > piece ? wfi_min(wfi_divide_up(longest, piece), 1 << WF_MOST_PIECES_SHIFT) : 0;
    const int64_t bytes = 2 * (int64_t)sizeof(wf_listed_piece) + workload->item_bytes;
    const int64_t most = workload->in_bytes ? MOST_PIECES : COMPUTED_LIST_BYTES / bytes;
    return wfi_min(wfi_min(run->other_count.capacity * each, SPARE_LIST_BYTES / bytes + 2 * count / piece), most);
}

static wf_segmented_reduce_launch lay_out(const wfi_run *run, wfi_carver *carver) {
    const int64_t room = room_for_pieces(run);
    wf_segmented_reduce_launch launch = {
        .count = wfi_cuda_count(&run->count), .segments = wfi_cuda_count(&run->other_count), .room = (int32_t)room};
    launch.pieces = wfi_carve(carver, room * (int64_t)sizeof(wf_listed_piece));
    launch.listed = wfi_carve(carver, room / 2 * (int64_t)sizeof(wf_listed_segment));
    launch.totals = wfi_carve(carver, room * run->program->workload.item_bytes);
    while (launch.spread_shift < 5 && run->other_count.capacity << launch.spread_shift < 32L * WANTED_WARPS)
        launch.spread_shift++;
    return launch;
}

static wfi_scratch_need need_of(const wfi_run *run) {
    wfi_carver carver = {0};
    const bool lists = lay_out(run, &carver).room;
    return (wfi_scratch_need){lists ? sizeof(wf_list_lengths) : 0, carver.used};
}

static size_t scratch_bytes(const wfi_run *run) {
    return wfi_scratch_total(need_of(run));
}

static wf_status queue_warps(wfi_cuda_call *call, const wfi_run *run, int entry, int64_t warps, int waves,
                             const wf_segmented_reduce_launch *launch) {
    const wfi_kernel *kernel = run->program->entries[entry];
    const wfi_grid grid = {
        .blocks = wfi_min(wfi_divide_up(32 * warps, kernel->threads), (int64_t)waves * kernel->resident_blocks),
        .tile = run->program->shape.tile,
        .overlaps = entry != SEGMENTS};
    return wfi_cuda_launch(call, kernel, grid, launch, run->state);
}

static wf_status queue(wfi_cuda_call *call, const wfi_run *run) {
    wf_segmented_reduce_launch launch = lay_out(run, &(wfi_carver){call->room, 0});
    launch.scratch = call->scratch;
    const int64_t segments = run->other_count.capacity;
    WFI_TRY(queue_warps(call, run, SEGMENTS, wfi_divide_up(segments << launch.spread_shift, 32), WAVES, &launch));
    if (!launch.room)
        return WF_OK;
    WFI_TRY(queue_warps(call, run, PIECES, launch.room, 1, &launch));
    return queue_warps(call, run, LISTED, wfi_min(segments, launch.room / 2), 1, &launch);
}

static wf_status run_reduce(const wfi_run *run) {
    return run->other_count.capacity ? wfi_run_launches(run, need_of(run), queue) : WF_OK;
}

static const wfi_engine by_size = {
    .files = (const char *const[]){WFI_CUDA_SEGMENTED_FOLD_FILES, "cuda/item_totals.cuh", "cuda/warp.cuh",
                                   "cuda/span.cuh", "cuda/segmented_reduce.cu", NULL},
    .further_parts = 1,
    .tune = tune,
    .bind = bind,
    .scratch_bytes = scratch_bytes,
    .run = run_reduce,
};

static const wfi_engine *choose(const wfi_workload *workload) {
    return workload->segment_kind == WFI_COLUMNS ? &wfi_column_reduce_cuda : &by_size;
}

const wfi_engine wfi_segmented_reduce_cuda = {.choose = choose};
