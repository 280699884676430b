/* One pass of a least-significant-digit radix sort, after Onesweep (Adinets and Merrill, 2022): a block ranks a tile,
 * looks back for where each of its bins goes, and stores it. Blocks draw tiles by ticket until none is left, so one
 * waits only for blocks that already run, and a pass with nothing to do costs one wave. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/digits.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/radix_rank.cuh"
#include "kernels/cuda/sort/radix_status.cuh"
#include "kernels/cuda/sort/radix_tile.cuh"
#include "kernels/cuda/sort/sort_launch.h"

/* What this launch does. It lives in shared memory, since the keys need the registers. */
struct wf_pass {
    int64_t count;
    int from, to; /* stops of the route */
    wf_digit digit;
    int place; /* -1 for a copy */
    uint32_t tiles, ticket;
    uint32_t largest_bin; /* 0 unless it holds over 1/32 of a tile */
    uint32_t round;       /* tiles done */
    uint32_t warp_totals[WF_BINS / 32];
    uint64_t load_barriers[WF_WARPS];
};
static_assert(sizeof(wf_pass) <= WF_RADIX_HEADER_BYTES, "layout");

WF_INLINE wf_digit wf_digit_at(const wf_radix_launch &launch, int place) {
    const int shift = launch.begin_bit + place * WF_DIGIT_BITS;
    if (place < 0 || shift >= launch.end_bit)
        return {0, 0};
    return {(uint32_t)shift, (1U << wf_within(launch.end_bit - shift, WF_DIGIT_BITS)) - 1};
}

/* For a warp. There is a step for each place that varies, and perhaps a copy. */
WF_INLINE void wf_plan_pass(const wf_radix_launch &launch, wf_pass *pass) {
    const wf_radix_summary *summary = (const wf_radix_summary *)launch.scratch.zeroed;
    uint32_t varying = summary ? wf_ballot(summary->varies[wf_lane()]) : 1;
    const int places = wf_popcount(varying);
    /* Steps write to the two buffers in turn, and the last to the sink. If the first would write over the source, a
     * copy at the end moves each to the other buffer. A copy alone may write over it, as may the sort of a single
     * tile, which has no summary. */
    const bool needs_copy = !places || (summary && (places - 1) % 2 == launch.source_buffer);
    const int steps = places + needs_copy;
    WF_NO_UNROLL
    for (int done = 0; done < launch.pass; done++)
        varying &= varying - 1;
    if (wf_lane())
        return;
    const int later = steps - 1 - launch.pass;
    pass->from = launch.pass ? wf_stop_before(later + 1) : WF_SOURCE;
    pass->to = wf_stop_before(later);
    pass->count = wf_resolve_count(launch.count);
    pass->tiles = later < 0 ? 0 : (uint32_t)wf_radix_tiles(pass->count, launch.rows);
    pass->round = 0;
    pass->place = varying ? wf_trailing_zeros32(varying) : -1;
    pass->digit = wf_digit_at(launch, pass->place);
}

/* Turns the warps' counts into their starts, a thread for each bin, and publishes the tile's counts. */
WF_INLINE void wf_place_bins(const wf_radix_launch &launch, wf_pass *pass, wf_bin *bins, uint32_t *counters) {
    const int bin = wf_thread();
    uint32_t total = 0, through = 0;
    if (bin < WF_BINS) {
        WF_UNROLL
        for (int warp = 0; warp < WF_WARPS; warp++)
            total += counters[warp * WF_BINS + bin];
        if (pass->ticket)
            wf_post_word(wf_own_status(launch, pass->ticket), (uint64_t)total << WF_STATUS_SHIFT | wf_pass_tag(launch));
        through = wf_warp_sum_through(total);
        if (wf_lane() == 31)
            pass->warp_totals[bin / 32] = through;
        if (!bin)
            pass->largest_bin = 0;
    }
    wf_sync_block();
    if (bin < WF_BINS) {
        WF_UNROLL
        for (int warp = 0; warp < WF_BINS / 32 - 1; warp++)
            through += warp < bin / 32 ? pass->warp_totals[warp] : 0;
        uint32_t start = through - total;
        bins[bin] = {0, (int)start, (int)through};
        if (total > (uint32_t)launch.rows * WF_WARPS)
            wf_atomic_max_u32(&pass->largest_bin, total);
        WF_UNROLL
        for (int warp = 0; warp < WF_WARPS; warp++) {
            const uint32_t count = counters[warp * WF_BINS + bin];
            counters[warp * WF_BINS + bin] = start;
            start += count;
        }
    }
    wf_sync_block();
}

/* For a thread of each bin. Looking back this late finds the earlier tiles' counts already published. */
WF_INLINE void wf_locate_bin(const wf_radix_launch &launch, const wf_pass *pass, uint32_t tile, wf_bin *bin) {
    const wf_radix_summary *summary = (const wf_radix_summary *)launch.scratch.zeroed;
    uint64_t *status = wf_own_status(launch, tile), before = 0;
    if (tile)
        before = wf_count_before(status, wf_pass_tag(launch));
    else if (pass->place >= 0)
        before = summary->starts[pass->place][wf_thread()];
    wf_post_word(status, (before + bin->end - bin->begin) << WF_STATUS_SHIFT | wf_pass_tag(launch) | WF_IS_PREFIX);
    bin->shift = before - bin->begin;
}

WF_INLINE uint32_t wf_draw_ticket(const wf_radix_launch &launch) {
    return wf_atomic_add_u32(&((wf_radix_summary *)launch.scratch.zeroed)->tickets[launch.pass], 1);
}

WF_INLINE void wf_prefetch_tile(const wf_radix_launch &launch, const wf_pass *pass, int64_t first, int tile_entries) {
    const wf_columns from = launch.route.stops[pass->from];
    const int entries = wf_within(pass->count - first, tile_entries);
    if (from.keys)
        wf_prefetch_bytes(from.keys + first * WF_ITEM_BYTES, entries * WF_ITEM_BYTES);
#if WF_HAS_PAYLOAD
    enum { BYTES = sizeof(wf_payloads::type) };
    if (from.payloads)
        wf_prefetch_bytes(from.payloads + first * BYTES, entries * BYTES);
#endif
}

#if WF_IN_PART(1)
/* Without scratch, one block sorts alone, and goes through every place before it stores. */
WF_KERNEL(wf_radix_pass, WF_THREADS, WF_RESIDENT, wf_radix_launch) {
    const wf_state *s = &state;
    const bool alone = !launch.scratch.zeroed;
    const int tile_entries = launch.rows * WF_THREADS, own_first = wf_warp() * launch.rows * 32;
    wf_pass *pass = (wf_pass *)wf_shared_memory();
    wf_bin *bins = (wf_bin *)(wf_shared_memory() + WF_RADIX_HEADER_BYTES);
    uint32_t *counters = (uint32_t *)(bins + WF_BINS), *own_counters = counters + wf_warp() * WF_BINS;
    wf_radix_tile tile = {(wf_item *)(counters + WF_WARPS * WF_BINS)};
#if WF_HAS_PAYLOAD
    tile.payloads = (wf_payloads::type *)(tile.keys + tile_entries);
#endif
    uint64_t *barrier = &pass->load_barriers[wf_warp()];
#if WF_HAS_BULK_COPY
    if (wf_lane() == 0)
        wf_make_load_barrier(barrier);
#endif
    /* The tickets were zeros before the sort's first kernel began, so they need not wait for the one before this. */
    if (wf_thread() == 32)
        pass->ticket = alone ? 0 : wf_draw_ticket(launch);
    wf_await_earlier_launch();
    wf_admit_next_launch();
    if (wf_warp() == 0)
        wf_plan_pass(launch, pass);
    wf_sync_block();

    WF_NO_UNROLL
    while (pass->ticket < pass->tiles) {
        const uint32_t index = pass->ticket;
        const int64_t first = (int64_t)index * tile_entries;
        const int entries = wf_within(pass->count - first, tile_entries);
        const int own_entries = wf_within(entries - own_first, launch.rows * 32);
        const wf_columns from = launch.route.stops[pass->from];
        wf_stage<wf_keys>(s, tile.keys + own_first, from.keys, first + own_first, own_entries, barrier);
#if WF_HAS_PAYLOAD
        wf_stage<wf_payloads>(s, tile.payloads + own_first, from.payloads, first + own_first, own_entries, barrier);
#endif
        if (WF_PREFETCH_TILES && wf_thread() == 0)
            wf_prefetch_tile(launch, pass, first + WF_PREFETCH_TILES * tile_entries, tile_entries);
#if WF_HAS_BULK_COPY
        if (wf_lane() == 0)
            wf_close_loads(barrier);
#endif
        WF_NO_UNROLL
        for (int place = pass->place;;) {
            WF_UNROLL
            for (int k = wf_lane(); k < WF_BINS / 4; k += 32)
                ((wf_word<16>::type *)own_counters)[k] = wf_word<16>::type();
#if WF_HAS_BULK_COPY
            wf_await_loads(barrier, pass->round);
#else
            wf_finish_copies();
#endif
            wf_sync_warp();
            wf_stretch own = {}; /* or what a short stretch leaves unset would be live around the loops */
            wf_take_and_count(&own, tile, own_first, own_entries, pass->digit, own_counters);
            wf_sync_block();
            wf_place_bins(launch, pass, bins, counters);
            if (pass->largest_bin != (uint32_t)entries)
                wf_rank(own, tile, pass->digit, own_counters);
            if (!alone || ++place >= wf_places(launch))
                break;
            wf_sync_block();
            if (wf_thread() == 0)
                pass->digit = wf_digit_at(launch, place);
            wf_sync_block();
        }
        if (wf_thread() < WF_BINS && !alone)
            wf_locate_bin(launch, pass, index, &bins[wf_thread()]);
        wf_sync_block();
        wf_store_tile(s, launch.route.stops[pass->to], pass->digit, !alone && !pass->largest_bin, tile, entries, bins);
        /* A ticket drawn any sooner would keep later tiles waiting for this one's counts. */
        if (wf_thread() == WF_THREADS - 1) {
            pass->ticket = alone ? 1 : wf_draw_ticket(launch);
            pass->round++;
        }
        wf_sync_block();
    }
}
#endif
