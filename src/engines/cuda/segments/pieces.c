#include "engines/cuda/segments/pieces.h"

#include "support/numbers.h"

/* A warp takes fewer segments until there are this many warps, and their grid has at most so many waves. */
enum { WANTED_WARPS = 1 << 14, WAVES = 8 };
/* Where the segments alone give so many warps work, one of two pieces is sooner folded than listed. */
enum { WAVE_WARPS = 1 << 12 };
/* The list has room for all pieces of an input that has a length, and for some more, as overlaps need. */
enum { SPARE_LIST_BYTES = 512 << 10, ENDLESS_LIST_BYTES = 8 << 20, MOST_PIECES = 1 << 28 };

/* A long segment has less than twice the pieces that its items would fill. */
static int64_t room_for_pieces(const wfi_run *run, wfi_piece_plan plan) {
    const int64_t count = run->count.capacity, piece = plan.least_piece;
    const int64_t longest = wfi_min(run->job->segmenting.segments->length, count);
    const int64_t each = longest > piece ? wfi_min(wfi_divide_up(longest, piece), 1 << WF_MOST_PIECES_SHIFT) : 0;
    const int64_t bytes = (int64_t)sizeof(wf_listed_piece) + plan.outcome_bytes;
    const int64_t wanted = wfi_min(run->other_count.capacity * each, SPARE_LIST_BYTES / bytes + 2 * count / piece);
    return wfi_min(wanted, count < WF_MAX_COUNT ? MOST_PIECES : ENDLESS_LIST_BYTES / bytes);
}

static wf_pieces_launch lay_out(const wfi_run *run, wfi_piece_plan plan, wfi_arena *arena) {
    const int64_t room = room_for_pieces(run, plan);
    wf_pieces_launch launch = {.count = wfi_cuda_count(&run->count),
                               .segments = wfi_cuda_count(&run->other_count),
                               .most_unlisted =
                                   (int64_t)plan.least_piece * (run->other_count.capacity < WAVE_WARPS ? 1 : 2),
                               .room = (int32_t)room};
    launch.pieces = wfi_arena_take(arena, room * (int64_t)sizeof(wf_listed_piece));
    launch.outcomes = wfi_arena_take(arena, room * plan.outcome_bytes);
    while (launch.spread_shift < 5 && run->other_count.capacity << launch.spread_shift < 32L * WANTED_WARPS)
        launch.spread_shift++;
    return launch;
}

wfi_scratch_need wfi_pieces_need(const wfi_run *run, wfi_piece_plan plan) {
    wfi_arena arena = {0};
    const bool lists = lay_out(run, plan, &arena).room;
    return (wfi_scratch_need){lists ? sizeof(uint64_t) : 0, arena.used};
}

static wfi_grid grid_for(const wfi_kernel *kernel, int64_t threads, int64_t waves, const wfi_piece_plan *plan) {
    return (wfi_grid){.blocks = wfi_min(wfi_divide_up(threads, kernel->threads), waves * kernel->resident_blocks),
                      .shared_bytes = plan->shared_bytes,
                      .tile = plan->least_piece};
}

wf_status wfi_queue_pieces(wfi_cuda_call *call, const wfi_run *run, wfi_piece_plan plan) {
    const wfi_piece_kernels *kernels = plan.kernels;
    wf_pieces_launch launch = lay_out(run, plan, &(wfi_arena){call->room, 0});
    launch.scratch = call->scratch;
    const int64_t segments = run->other_count.capacity;
    if (run->program->workload.segment_kind != WFI_RAGGED && segments >= WANTED_WARPS)
        launch.room = 0; /* so many rows fill the card as they are */
    const wfi_grid of_segments = grid_for(kernels->segments, segments << launch.spread_shift, WAVES, &plan);
    WFI_TRY(wfi_cuda_launch(call, kernels->segments, of_segments, &launch, run->state));
    if (!launch.room)
        return WF_OK;
    wfi_grid of_pieces = grid_for(kernels->pieces, 32L * launch.room, 1, &plan);
    of_pieces.overlaps = true;
    return wfi_cuda_launch(call, kernels->pieces, of_pieces, &launch, run->state);
}
