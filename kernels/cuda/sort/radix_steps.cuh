/* Which tile a block of a radix pass takes next, and what it does with it.
 *
 * One launch does all steps: tickets run
 * through the tiles of the first step, then those of the second, and a tile waits until the step before is complete.
 * So a block waits only for blocks that already run, and steps that are not needed cost nothing. */
#pragma once
#include "kernels/cuda/sort/radix_rank.cuh"
#include "kernels/cuda/sort/radix_route.cuh"

/* A step of one segment. It lives in shared memory, since the keys need the registers. */
struct wf_step {
    wf_long_segment segment;
    uint32_t ticket;
    uint32_t first_ticket, end_ticket; /* of this segment in this step; equal once all is done */
    int number;
    int from, to; /* stops of the route */
    int place;    /* -1 for a copy */
    wf_digit digit;

    uint32_t tiles, steps; /* of the launch */
    uint32_t taken, told;  /* tiles that this block has done, and how many of them it has told the others of */
    uint32_t passed_over;  /* since it last told them */
    int awaited;           /* the latest step that it knows may begin */

    uint32_t largest_bin; /* of the tile; 0 unless it holds over 1/32 of it */
    uint32_t warp_totals[WF_BINS / 32];
    uint64_t load_barriers[WF_PASS_WARPS];
};
static_assert(sizeof(wf_step) <= WF_RADIX_HEADER_BYTES, "layout");

WF_INLINE uint32_t wf_draw_ticket(const wf_radix_launch &launch) {
    return wf_atomic_add_u32(&launch.segments.progress->tickets[WF_HAS_MAGNITUDES && launch.by_magnitudes], 1);
}

/* Whether the segment takes this step. */
WF_INLINE bool wf_plan_step(const wf_radix_launch &launch, wf_step *step) {
    const wf_findings findings = launch.segments.findings[step->segment.number];
    uint32_t places = wf_passed_places(findings);
    WF_NO_UNROLL
    for (int done = 0; done < step->number; done++)
        places &= places - 1;
    step->from = step->number ? wf_stop_after(launch, step->segment, findings, step->number - 1) : step->segment.source;
    step->to = wf_stop_after(launch, step->segment, findings, step->number);
    step->place = places ? wf_trailing_zeros32(places) : -1;
    const int shift = step->place * WF_DIGIT_BITS, width = wf_within(launch.bits.width - shift, WF_DIGIT_BITS);
    step->digit = places ? wf_digit{(uint32_t)(launch.bits.begin + shift), (1U << width) - 1} : wf_digit{0, 0};
    if (WF_HAS_MAGNITUDES && launch.by_magnitudes)
        step->place = WF_PLACES;
    return step->number < wf_steps_of(launch, step->segment, findings);
}

/* For one thread. */
WF_INLINE void wf_begin_steps(const wf_radix_launch &launch, wf_step *step) {
    const wf_long_segments &segments = launch.segments;
    step->tiles = wf_all_tiles(launch);
    if (wf_is_flat(segments)) {
        step->steps = wf_steps_of(launch, wf_segment_of_tile(launch, 0), segments.findings[0]);
    } else {
        const uint32_t steps = segments.progress->steps; /* a copy is not counted there */
        step->steps = steps ? steps : !launch.survey_copies;
    }
    step->steps = step->tiles ? step->steps : 0;
    step->taken = step->told = step->passed_over = step->first_ticket = step->end_ticket = 0;
    step->number = step->awaited = 0;
}

/* For one thread, after a barrier. Moves on to the step and segment of the ticket, or of a later one that has work. */
WF_INLINE void wf_follow_ticket(const wf_radix_launch &launch, wf_step *step) {
    uint64_t *finished = launch.segments.progress->finished_tiles;
    WF_NO_UNROLL
    for (;; step->passed_over++, step->ticket = wf_draw_ticket(launch)) {
        const int number = step->steps ? (int)(step->ticket / step->tiles) : 0;
        const uint32_t untold = step->taken - step->told + step->passed_over;
        if (number != step->number && untold && step->number + 1 < (int)step->steps) {
            wf_release_add(finished + step->number, untold);
            step->told = step->taken;
            step->passed_over = 0;
        }
        step->number = number;
        step->first_ticket = step->end_ticket = 0;
        if (number >= (int)step->steps)
            return;
        step->segment = wf_segment_of_tile(launch, step->ticket - number * step->tiles);
        if (step->segment.length && wf_plan_step(launch, step))
            break;
    }
    step->first_ticket = step->number * step->tiles + step->segment.first_tile;
    step->end_ticket = step->first_ticket + wf_tiles_in(step->segment.length, launch.segments.tile_entries);
    if (step->awaited == step->number)
        return;
    while (wf_acquire_word(finished + step->number - 1) < step->tiles)
        wf_pause();
#if WF_HAS_BULK_COPY
    wf_bulk_load_fence();
#endif
    step->awaited = step->number;
}

/* For the block, once all see a new ticket: whether that leads to a tile. */
WF_INLINE bool wf_has_tile(const wf_radix_launch &launch, wf_step *step) {
    if (step->ticket < step->end_ticket)
        return true;
    wf_sync_block();
    if (!wf_thread())
        wf_follow_ticket(launch, step);
    wf_sync_block();
    return step->end_ticket;
}
