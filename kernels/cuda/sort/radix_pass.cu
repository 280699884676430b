/* The passes of a least-significant-digit radix sort, after Onesweep (Adinets and Merrill, 2022): a block ranks a tile,
 * looks back for where each of its bins goes, and stores it. */
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/radix_status.cuh"
#include "kernels/cuda/sort/radix_steps.cuh"
#include "kernels/cuda/sort/radix_tile.cuh"

/* Within its segment. */
WF_INLINE uint32_t wf_tile_index(const wf_step *step) {
    return step->ticket - step->first_ticket;
}

WF_INLINE uint64_t *wf_status_of(const wf_radix_launch &launch, const wf_step *step) {
    return launch.status + (size_t)(step->segment.first_tile + wf_tile_index(step)) * WF_BINS + wf_thread();
}

/* Turns the warps' counts into their starts, a thread for each bin, and publishes the tile's counts. */
WF_INLINE void wf_place_bins(const wf_radix_launch &launch, wf_step *step, wf_bin *bins, uint32_t *counters) {
    const int bin = wf_thread();
    uint32_t total = 0, through = 0;
    if (bin < WF_BINS) {
        WF_UNROLL
        for (int warp = 0; warp < WF_PASS_WARPS; warp++)
            total += counters[warp * WF_BINS + bin];
        if (wf_tile_index(step))
            wf_post_word(wf_status_of(launch, step), (uint64_t)total << WF_STATUS_SHIFT | wf_stamp_of(step->number));
        through = wf_warp_sum_through(total);
        if (wf_lane() == 31)
            step->warp_totals[bin / 32] = through;
        if (!bin)
            step->largest_bin = 0;
    }
    wf_sync_block();
    if (bin < WF_BINS) {
        WF_UNROLL
        for (int warp = 0; warp < WF_BINS / 32 - 1; warp++)
            through += warp < bin / 32 ? step->warp_totals[warp] : 0;
        uint32_t start = through - total;
        bins[bin] = {0, (int)start, (int)through};
        if (total > (uint32_t)launch.rows * WF_PASS_WARPS)
            wf_atomic_max_u32(&step->largest_bin, total);
        WF_UNROLL
        for (int warp = 0; warp < WF_PASS_WARPS; warp++) {
            const uint32_t count = counters[warp * WF_BINS + bin];
            counters[warp * WF_BINS + bin] = start;
            start += count;
        }
    }
    wf_sync_block();
}

/* For a thread of each bin. Looking back this late finds the earlier tiles' counts already published. */
WF_INLINE void wf_locate_bin(const wf_radix_launch &launch, const wf_step *step, wf_bin *bin) {
    uint64_t *status = wf_status_of(launch, step), before = 0;
    const uint32_t stamp = wf_stamp_of(step->number), count = bin->end - bin->begin;
    if (wf_tile_index(step)) {
        before = wf_count_before(status, stamp);
    } else if (step->place >= 0) {
        before = wf_start_at(launch.segments, step->segment.number, step->place, wf_thread());
    }
    wf_post_word(status, (before + count) << WF_STATUS_SHIFT | stamp | WF_IS_PREFIX);
    /* Segments that overlap change each other's keys after they were counted, but must stay within the arrays. */
    const uint64_t most = step->segment.length - count;
    bin->shift = step->segment.begin + (before < most ? before : most) - bin->begin;
}

WF_INLINE void wf_prefetch_tile(const wf_radix_launch &launch, const wf_step *step, int64_t first, int tile_entries) {
    const wf_columns from = launch.route.stops[step->from];
    const int64_t end = launch.segments.listed ? step->segment.begin + step->segment.length : launch.count.capacity;
    const int entries = wf_within(end - first, tile_entries);
    if (from.keys)
        wf_prefetch_bytes(from.keys + first * WF_ITEM_BYTES, entries * WF_ITEM_BYTES);
#if WF_HAS_PAYLOAD
    enum { BYTES = sizeof(wf_payloads::type) };
    if (from.payloads)
        wf_prefetch_bytes(from.payloads + first * BYTES, entries * BYTES);
#endif
}

/* For the block. Starts to load the tile, and gives its number of entries. */
WF_INLINE int wf_stage_tile(const wf_state *s, const wf_radix_launch &launch, wf_step *step, const wf_radix_tile &tile,
                            int own_first) {
    const int tile_entries = launch.segments.tile_entries;
    const int64_t skipped = (int64_t)wf_tile_index(step) * tile_entries, first = step->segment.begin + skipped;
    const int entries = wf_within(step->segment.length - skipped, tile_entries);
    const int own_entries = wf_within(entries - own_first, launch.rows * 32);
    const wf_columns from = launch.route.stops[step->from];
    const wf_inputs in = wf_inputs_from(s, step->segment.begin);
    uint64_t *barrier = &step->load_barriers[wf_warp()];
    wf_stage<wf_keys>(in, tile.keys + own_first, from.keys, first + own_first, own_entries, barrier);
#if WF_HAS_PAYLOAD
    wf_stage<wf_payloads>(in, tile.payloads + own_first, from.payloads, first + own_first, own_entries, barrier);
#endif
    if (WF_PASS_PREFETCH_TILES && wf_thread() == 0)
        wf_prefetch_tile(launch, step, first + WF_PASS_PREFETCH_TILES * tile_entries, tile_entries);
#if WF_HAS_BULK_COPY
    if (wf_lane() == 0)
        wf_close_loads(barrier);
#endif
    return entries;
}

/* For a warp. */
WF_INLINE void wf_await_stretch(wf_step *step) {
    wf_finish_copies();
#if WF_HAS_BULK_COPY
    wf_await_loads(&step->load_barriers[wf_warp()], step->taken);
#endif
    wf_sync_warp();
}

/* For the block. */
template <class DIGIT>
WF_INLINE void wf_pass_tile(const wf_state *s, const wf_radix_launch &launch, wf_step *step, int warp) {
    const int own_first = warp * launch.rows * 32;
    wf_bin *bins = (wf_bin *)(wf_shared_memory() + WF_RADIX_HEADER_BYTES);
    uint32_t *counters = (uint32_t *)(bins + WF_BINS), *own_counters = counters + warp * WF_BINS;
    wf_radix_tile tile = {(wf_item *)(counters + WF_PASS_WARPS * WF_BINS)};
#if WF_HAS_PAYLOAD
    tile.payloads = (wf_payloads::type *)(tile.keys + launch.segments.tile_entries);
#endif
    const int own_entries = wf_within(wf_stage_tile(s, launch, step, tile, own_first) - own_first, launch.rows * 32);
    WF_UNROLL
    for (int k = wf_lane(); k < WF_BINS / 4; k += 32)
        ((wf_word<16>::type *)own_counters)[k] = wf_word<16>::type();
    wf_await_stretch(step);

    wf_stretch own = {}; /* or what a short stretch leaves unset would be live around the loop */
    wf_take_and_count(&own, tile, own_first, own_entries, DIGIT{step->digit}, own_counters);
    wf_sync_block();
    wf_place_bins(launch, step, bins, counters);
    const int &entries = bins[WF_BINS - 1].end;
    if (step->largest_bin != (uint32_t)entries)
        wf_rank(own, tile, DIGIT{step->digit}, own_counters);
    if (wf_thread() < WF_BINS)
        wf_locate_bin(launch, step, &bins[wf_thread()]);
    wf_sync_block();
    wf_store_tile(s, launch.route.stops[step->to], DIGIT{step->digit}, !step->largest_bin, tile, entries, bins);
    /* A ticket drawn any sooner would keep later tiles waiting for this one's counts. */
    if (wf_thread() == WF_PASS_THREADS - 1) {
        step->ticket = wf_draw_ticket(launch);
        step->taken++;
    }
    wf_sync_block();
}

template <class DIGIT> WF_INLINE void wf_take_steps(const wf_state *s, const wf_radix_launch &launch) {
    wf_step *step = (wf_step *)wf_shared_memory();
#if WF_HAS_BULK_COPY
    if (wf_lane() == 0)
        wf_make_load_barrier(&step->load_barriers[wf_thread() / 32]);
#endif
    /* The tickets were zeros before the sort's first kernel began, so they need not wait for the one before this. */
    if (wf_thread() == 32)
        step->ticket = wf_draw_ticket(launch);
    wf_await_earlier_launch();
    wf_admit_next_launch();
    if (!wf_thread())
        wf_begin_steps(launch, step);
    wf_sync_block();
    const int warp = wf_warp();
    while (wf_has_tile(launch, step))
        wf_pass_tile<DIGIT>(s, launch, step, warp);
}

#if WF_IN_PART(1)
WF_KERNEL(wf_radix_pass, WF_PASS_THREADS, WF_PASS_RESIDENT, wf_radix_launch) {
    wf_take_steps<wf_digit>(&state, launch);
}
#endif
