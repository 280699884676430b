/* Top-k in one read, whatever the data. The first k items lie in the k chunks whose own first items come first, or
 * after the last whole chunk. So the chunks are sorted by those, and then the items of the k best. A few items are
 * ranked by counting instead, in one launch. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/visit.cuh"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/merge_pass.cu"
#include "kernels/cuda/sort/merge_splits.cu"
#include "kernels/cuda/sort/sort_launch.h"
#include "kernels/cuda/sort/tile_sort.cu"

#if WF_IN_PART(0)
WF_INLINE int64_t wf_chunks(const wf_top_k_launch &launch, int64_t count) {
    return launch.chunk_shift ? count >> launch.chunk_shift : 0;
}

WF_INLINE int64_t wf_grid_thread(void) {
    return (int64_t)wf_block() * WF_THREADS + wf_thread();
}

WF_INLINE wf_image wf_shuffle_image(wf_image image, int lane) {
    wf_image shuffled = 0;
    WF_UNROLL
    for (int shift = 0; shift < 8 * (int)sizeof(wf_image); shift += 32)
        shuffled |= (wf_image)wf_shuffle_word((uint32_t)(image >> shift), lane) << shift;
    return shuffled;
}

WF_KERNEL(wf_rate_chunks, WF_THREADS, 0, wf_top_k_launch) {
    wf_admit_next_launch();
    const int team = launch.team, member = wf_thread() & (team - 1);
    const int64_t chunks = wf_chunks(launch, wf_resolve_count(launch.count));
    const int64_t chunk = wf_grid_thread() >> wf_trailing_zeros32(team);
    wf_image best = ~(wf_image)0;
    wf_visit_items<4>(&state, chunk << launch.chunk_shift, chunk < chunks ? (int64_t)1 << launch.chunk_shift : 0,
                      member, team,
                      [&](const wf_item &key) { best = wf_image_of(key) < best ? wf_image_of(key) : best; });
    WF_NO_UNROLL
    for (int distance = 1; distance < team; distance *= 2) {
        const wf_image rival = wf_shuffle_image(best, wf_lane() ^ distance);
        best = rival < best ? rival : best;
    }
    if (chunk < chunks && !member)
        wf_put_entry(&state, launch.to, chunk, {best, (wf_index)chunk});
    if (!wf_grid_thread())
        *launch.written = chunks;
}

WF_KERNEL(wf_list_candidates, WF_THREADS, 0, wf_top_k_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const int shift = launch.chunk_shift;
    const int64_t count = wf_resolve_count(launch.count), chunks = wf_chunks(launch, count);
    const int64_t chosen = (launch.k < chunks ? launch.k : chunks) << shift, passed_over = (chunks << shift) - chosen;
    const int64_t i = wf_grid_thread();
    if (!i)
        *launch.written = count - passed_over;
    if (i >= count - passed_over)
        return;
    const wf_index *best = (const wf_index *)launch.from.payloads;
    /* The items of the chosen chunks come first, then those after the last whole chunk. */
    const int64_t rank = i >> shift, within_chunk = i - (rank << shift);
    const int64_t position = i < chosen ? ((int64_t)best[rank] << shift) + within_chunk : i + passed_over;
    wf_put_entry(&state, launch.to, i, wf_get_entry({&state, 0}, {}, position));
}

/* Pads the output where `position` is past a count in device memory. */
WF_INLINE void wf_store_ranked(const wf_state *s, int64_t rank, int64_t position, int64_t count) {
    wf_value value = {};
    value.field_0 = -1;
    if (position < count)
        value = wf_load_value(s, position);
    wf_store_value(s, rank, value);
}

WF_KERNEL(wf_store_best, WF_THREADS, 0, wf_top_k_launch) {
    wf_await_earlier_launch();
    const int64_t i = wf_grid_thread(), count = wf_resolve_count(launch.count);
    if (i < launch.k)
        wf_store_ranked(&state, i, i < count ? (int64_t)((const wf_index *)launch.from.payloads)[i] : i, count);
}

/* Every block holds all images. A team of lanes counts the items that come before one item, which is its rank. */
WF_KERNEL(wf_rank_few, WF_THREADS, 0, wf_top_k_launch) {
    wf_image *images = (wf_image *)wf_shared_memory();
    const int count = (int)wf_resolve_count(launch.count);
    WF_UNROLL_BY(2)
    for (int j = wf_thread(); j < count; j += WF_THREADS)
        images[j] = wf_image_of(wf_load(&state, j));
    wf_sync_block();

    const int i = (int)(wf_grid_thread() / WF_RANKING_TEAM), member = wf_thread() % WF_RANKING_TEAM;
    uint32_t before = 0;
    if (i < count) {
        const wf_image own = images[i];
        WF_UNROLL_BY(4)
        for (int j = member; j < count; j += WF_RANKING_TEAM)
            before += (images[j] < own) | ((images[j] == own) & (j < i));
    }
    WF_UNROLL
    for (int distance = 1; distance < WF_RANKING_TEAM; distance *= 2)
        before += wf_shuffle_word(before, wf_lane() ^ distance);
    const int rank = i < count ? (int)before : i;
    if (!member && rank < launch.k)
        wf_store_ranked(&state, rank, i, count);
}
#endif
