/* Sorts narrow integers without moving any: one kernel counts them, and another writes each as often as it came. The
 * scratch holds, for each image, where its run ends. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/block/visit.cuh"

#if WF_IN_PART(0) && defined(WF_SLICE)
enum { WF_COUNT_WARPS = WF_COUNT_THREADS / 32 };
enum { WF_IMAGES = 1 << WF_IMAGE_BITS, WF_SLICES = WF_IMAGES / WF_SLICE, WF_WARP_IMAGES = WF_SLICE / WF_COUNT_WARPS };
static_assert(WF_WARP_IMAGES % 32 == 0 || WF_WARP_IMAGES < 32, "a warp scans whole rows, or part of one");

/* A block counts the images of one slice, as many as its shared memory holds, in its share of the input. A run's end is
 * the sum of its ends in every share. */
WF_KERNEL(wf_count_keys, WF_COUNT_THREADS, 1, wf_launch) {
    wf_admit_next_launch();
    uint32_t *counters = (uint32_t *)wf_shared_memory(), *warp_totals = counters + WF_SLICE;
    const uint32_t least = wf_block() % WF_SLICES * WF_SLICE;
    const int warp = wf_warp();
    wf_zero_stale<WF_COUNT_THREADS>(launch.scratch);
    wf_zero_in_block<WF_COUNT_THREADS>(counters, WF_SLICE * 4);
    wf_sync_block();
    uint32_t below = 0;
    wf_visit_items<4>(&state, 0, wf_resolve_count(launch.count),
                      (int64_t)(wf_block() / WF_SLICES) * WF_COUNT_THREADS + wf_thread(),
                      (int64_t)(wf_blocks() / WF_SLICES) * WF_COUNT_THREADS, [&](wf_item key) {
                          const uint32_t at = wf_image_of(key) - least;
                          below += at >> 31;
                          if (WF_SLICES == 1 || at < WF_SLICE)
                              wf_atomic_add_u32(counters + at, 1);
                      });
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
WF_KERNEL(wf_fill_keys, WF_FILL_THREADS, 0, wf_launch) {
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
        return (wf_item)(image ^ wf_image_of((wf_item)0));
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
