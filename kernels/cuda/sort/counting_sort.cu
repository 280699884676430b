/* Sorts narrow numbers without moving them: one kernel counts them, and another writes each as often as it came. Only
 * the zeros and the NaNs among reals differ within an image, so a kernel between those two sets them aside in order. */
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/block/visit.cuh"
#include "kernels/cuda/sort/digits.cuh"

#if WF_IN_PART(0) && defined(WF_SLICE)
enum { WF_COUNT_WARPS = WF_COUNT_THREADS / 32 };
enum { WF_IMAGES = 1 << WF_IMAGE_BITS, WF_SLICES = WF_IMAGES / WF_SLICE, WF_WARP_IMAGES = WF_SLICE / WF_COUNT_WARPS };
static_assert(WF_WARP_IMAGES % 32 == 0 || WF_WARP_IMAGES < 32, "a warp scans whole rows, or part of one");

/* A warp counts one stretch of the input, which starts where wide loads can. */
struct wf_counted_stretch {
    int64_t first, count;
};

WF_INLINE wf_counted_stretch wf_counted_stretch_at(const wf_counting_launch &launch, uint32_t index) {
    const int64_t count = wf_resolve_count(launch.count), first = index * launch.stretch_items;
    return {first, count - first < launch.stretch_items ? (count > first ? count - first : 0) : launch.stretch_items};
}

#if WF_COUNTS_REALS
WF_INLINE uint32_t wf_zero_image(void) {
    return wf_image_of(wf_item{0});
}

WF_INLINE uint32_t wf_nan_image(void) {
    return wf_image_of(wf_item{0x7fff});
}

/* The key at position `at` of the output. */
WF_INLINE wf_item wf_key_of_image(const wf_counting_launch &launch, uint32_t image, int64_t at) {
    if (WF_RARELY(image == wf_zero_image() || image == wf_nan_image()))
        return ((const wf_item *)launch.set_aside)[at];
    const uint32_t rising = image ^ wf_zero_image() ^ 0x8000;
    return {(uint16_t)(rising & 0x8000 ? rising ^ 0x8000 : ~rising)};
}
#else
WF_INLINE wf_item wf_key_of_image(const wf_counting_launch &, uint32_t image, int64_t) {
    return (wf_item)(image ^ wf_image_of((wf_item)0));
}
#endif

/* A block counts the images of one slice, as many as its shared memory holds, in its share of the input. A run's end is
 * the sum of its ends in every share. */
WF_KERNEL(wf_count_keys, WF_COUNT_THREADS, 1, wf_counting_launch) {
    wf_admit_next_launch();
    uint32_t *counters = (uint32_t *)wf_shared_memory(), *warp_totals = counters + WF_SLICE;
    const uint32_t least = wf_block() % WF_SLICES * WF_SLICE;
    const int warp = wf_warp();
    wf_zero_stale<WF_COUNT_THREADS>(launch.scratch);
    wf_zero_in_block<WF_COUNT_THREADS>(counters, WF_SLICE * 4);
    wf_sync_block();
    const uint32_t index = wf_block() / WF_SLICES * WF_COUNT_WARPS + warp;
    const wf_counted_stretch stretch = wf_counted_stretch_at(launch, index);
    uint32_t below = 0;
#if WF_COUNTS_REALS
    /* The first slice's blocks note their stretches' zeros, and the second's their NaNs. */
    static_assert(WF_SLICES > 1, "each kind needs a slice");
    const uint32_t kind = wf_block() % WF_SLICES, tracked = (kind ? wf_nan_image() : wf_zero_image()) - least;
    uint32_t loose = 0;
#endif
    wf_visit_items<4>(&state, stretch.first, stretch.count, wf_lane(), 32, [&](wf_item key) {
        const uint32_t at = wf_image_of(key) - least;
        below += at >> 31;
        if (WF_SLICES == 1 || at < WF_SLICE)
            wf_atomic_add_u32(counters + at, 1);
#if WF_COUNTS_REALS
        loose += at == tracked;
#endif
    });
#if WF_COUNTS_REALS
    loose = wf_warp_sum(loose);
    if (!wf_lane() && kind < 2)
        launch.loose_counts[2 * index + kind] = loose;
#endif
    wf_sync_block();

    const uint32_t *own = counters + warp * WF_WARP_IMAGES;
    uint32_t total = 0;
    WF_UNROLL_BY(8)
    for (int k = wf_lane(); k < WF_WARP_IMAGES; k += 32)
        total += own[k];
    below = wf_warp_sum_through(below);
    total = wf_warp_sum_through(total);
    if (wf_lane() == 31) {
        warp_totals[warp] = total;
        warp_totals[32 + warp] = below;
    }
    wf_sync_block();
    uint32_t before = (wf_lane() < warp ? warp_totals[wf_lane()] : 0) +
                      (wf_lane() < WF_COUNT_WARPS ? warp_totals[32 + wf_lane()] : 0);
    before = wf_shuffle_word(wf_warp_sum_through(before), 31);
    uint64_t *ends = (uint64_t *)launch.scratch.zeroed + least + warp * WF_WARP_IMAGES;
    WF_UNROLL_BY(4)
    for (int row = 0; row < WF_WARP_IMAGES; row += 32) {
        const bool exists = row + wf_lane() < WF_WARP_IMAGES;
        const uint32_t through = wf_warp_sum_through(exists ? own[row + wf_lane()] : 0);
        if (exists)
            wf_atomic_add_u64(ends + row + wf_lane(), before + through);
        before += wf_shuffle_word(through, 31);
    }
}

#if WF_COUNTS_REALS
/* A block for each stretch. It puts the zeros and NaNs where they will end, but in another array if the output is
 * the input. */
WF_KERNEL(wf_set_loose_keys_aside, WF_FILL_THREADS, 0, wf_counting_launch) {
    enum { OWN = 16, ROUND = OWN * WF_FILL_THREADS };
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const uint32_t *own_counts = launch.loose_counts + 2 * wf_block();
    if (!own_counts[0] && !own_counts[1])
        return;
    uint64_t *places = (uint64_t *)wf_shared_memory(); /* of the next zero, and the next NaN */
    uint32_t *totals = (uint32_t *)(places + 2);
    const uint32_t images[] = {wf_zero_image(), wf_nan_image()}, kind = wf_thread() % 2;
    if (wf_thread() < 2) {
        const uint32_t image = kind ? images[1] : images[0];
        places[kind] = image ? ((const uint64_t *)launch.scratch.zeroed)[image - 1] : 0;
    }
    uint64_t earlier = 0;
    for (uint32_t at = wf_thread(); at < 2 * wf_block(); at += WF_FILL_THREADS)
        earlier += launch.loose_counts[at];
    wf_sync_block();
    if (earlier)
        wf_atomic_add_u64(places + kind, earlier);

    const wf_counted_stretch stretch = wf_counted_stretch_at(launch, wf_block());
    WF_NO_UNROLL
    for (int64_t done = 0; done < stretch.count; done += ROUND) {
        const int64_t lead = done + wf_thread() * OWN;
        wf_item keys[OWN];
        const auto tally_of = [&](int k) { /* zeros below, NaNs above */
                                           const uint32_t image = wf_image_of(keys[k]);
                                           return lead + k >= stretch.count ? 0
                                                  : image == images[0]      ? 1
                                                  : image == images[1]      ? 1U << 16
                                                                            : 0;
        };
        uint32_t tally = 0;
        WF_UNROLL
        for (int k = 0; k < OWN; k++) {
            keys[k] = wf_load(&state, stretch.first + (lead + k < stretch.count ? lead + k : 0));
            tally += tally_of(k);
        }
        wf_sync_block();
        const uint32_t before = wf_sum_before_thread(tally, totals);
        uint64_t zero = places[0] + (uint16_t)before, nan = places[1] + (before >> 16);
        WF_UNROLL
        for (int k = 0; k < OWN && tally; k++) {
            if (tally_of(k))
                ((wf_item *)launch.set_aside)[tally_of(k) == 1 ? zero++ : nan++] = keys[k];
        }
        wf_sync_block();
        if (wf_thread() == WF_FILL_THREADS - 1) {
            places[0] = zero;
            places[1] = nan;
        }
    }
}
#endif

/* The image at position `i`, which is no less than `image`. It gallops, since that is usually near. */
WF_OUTLINE int wf_image_at(const int64_t *ends, int64_t i, int image, int step) {
    for (; image + step < WF_IMAGES && ends[image + step - 1] <= i; step *= 2)
        image += step;
    for (step /= 2; step; step /= 2) {
        if (image + step < WF_IMAGES && ends[image + step - 1] <= i)
            image += step;
    }
    return image;
}

/* A warp fills one stretch of the output. */
WF_KERNEL(wf_fill_keys, WF_FILL_THREADS, 0, wf_counting_launch) {
    enum { ROW = 32 * WF_PACK, WARPS = WF_FILL_THREADS / 32 };
    const wf_state *s = &state;
    wf_await_earlier_launch();
    const int64_t *ends = (const int64_t *)launch.scratch.zeroed, count = wf_resolve_count(launch.count);
    const int64_t share = (count / ROW / ((int64_t)wf_blocks() * WARPS) + 1) * ROW;
    const int64_t first = ((int64_t)wf_block() * WARPS + wf_warp()) * share;
    const int64_t stop = first + share < count ? first + share : count;
    int64_t i = first + wf_lane() * WF_PACK;
    if (i >= stop)
        return;
    int image = wf_image_at(ends, i, 0, WF_IMAGES);
    int64_t end = ends[image];
    const auto key_at = [&](int64_t at) {
        if (WF_RARELY(at >= end)) {
            image = wf_image_at(ends, at, image + 1, 1);
            end = ends[image];
        }
        return wf_key_of_image(launch, image, at);
    };
    WF_NO_UNROLL
    for (; wf_out_is_wide(s) && i + WF_PACK <= stop; i += ROW) {
        wf_out_pack out;
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            wf_store_packed(s, i + j, &out, j, key_at(i + j));
        wf_flush(s, i, &out);
    }
    WF_NO_UNROLL
    for (; i < stop; i += ROW) {
        WF_NO_UNROLL
        for (int j = 0; j < WF_PACK && i + j < stop; j++)
            wf_store(s, i + j, key_at(i + j));
    }
}
#endif
