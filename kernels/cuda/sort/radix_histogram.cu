/* Reads the keys once to find, for every place, where each bin starts and whether more than one is used.
 *
 * Shared memory has a row of counters for each byte of a 32-bit word and each digit. The lanes of a warp count in
 * different columns, so they never meet in a bank. The words of a wider image share out the columns, and the lanes
 * take them in different orders. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/visit.cuh"
#include "kernels/cuda/sort/digits.cuh"
#include "kernels/cuda/sort/sort_launch.h"

enum {
    WF_IMAGE_WORDS = sizeof(wf_image) / 4,
    WF_WORD_PLACES = WF_IMAGE_BITS < 32 ? WF_IMAGE_BITS / WF_DIGIT_BITS : 4,
    WF_WORD_COLUMNS = WF_COLUMNS / WF_IMAGE_WORDS,
    WF_COUNTER_ROWS = WF_WORD_PLACES * WF_BINS,
    WF_HISTOGRAM_BATCH = WF_PACK > 4 ? 2 : 4
};

WF_INLINE wf_image wf_bits_in_range(const wf_radix_launch &launch, const wf_item &key) {
    const int width = launch.end_bit - launch.begin_bit;
    const wf_image mask = width ? ~(wf_image)0 >> (8 * sizeof(wf_image) - width) : 0;
    return WF_HAS_BITS ? wf_image_of(key) >> (width ? launch.begin_bit : 0) & mask : wf_image_of(key);
}

WF_INLINE void wf_count_digits(uint32_t *counters, wf_image bits) {
    WF_UNROLL
    for (int k = 0; k < WF_IMAGE_WORDS; k++) {
        const uint32_t column = (uint32_t)(wf_thread() + k * WF_WORD_COLUMNS) % WF_COLUMNS;
        const uint32_t word = (uint32_t)(bits >> 32 * (column / WF_WORD_COLUMNS));
        WF_UNROLL
        for (int byte = 0; byte < WF_WORD_PLACES; byte++)
            wf_atomic_add_u32((uint32_t *)((char *)(counters + byte * WF_BINS * WF_COLUMNS) +
                                           (wf_byte_at(word, byte) * WF_COLUMNS * 4 + column * 4)),
                              1);
    }
}

/* Sums the columns of each word, and leaves the sums along the diagonals. */
WF_INLINE void wf_sum_columns(uint32_t *counters) {
    WF_NO_UNROLL
    for (uint32_t row = wf_thread(); row < WF_COUNTER_ROWS; row += WF_HISTOGRAM_THREADS) {
        uint32_t *own = counters + row * WF_COLUMNS, sums[WF_IMAGE_WORDS] = {};
        WF_UNROLL
        for (int word = 0; word < WF_IMAGE_WORDS; word++) {
            WF_UNROLL_BY(8)
            for (int k = 0; k < WF_WORD_COLUMNS; k++)
                sums[word] += own[word * WF_WORD_COLUMNS + (k + row) % WF_WORD_COLUMNS];
        }
        WF_UNROLL
        for (int word = 0; word < WF_IMAGE_WORDS; word++)
            own[(word + row) % WF_COLUMNS] = sums[word];
    }
}

/* For a warp. A bin's start is the sum of its starts in every block's share. */
WF_INLINE void wf_add_starts(wf_radix_summary *summary, const uint32_t *counters, int place, uint32_t first_digit) {
    uint32_t before = 0;
    WF_UNROLL_BY(2)
    for (uint32_t bin = wf_lane(); bin < WF_BINS; bin += 32) {
        const uint32_t row = place % 4 * WF_BINS + bin;
        const uint32_t count = counters[row * WF_COLUMNS + (place / 4 + row) % WF_COLUMNS];
        const uint32_t through = before + wf_warp_sum_through(count);
        wf_atomic_add_u64(&summary->starts[place][bin], through - count);
        if (count && bin != first_digit)
            summary->varies[place] = 1;
        before = wf_shuffle_word(through, 31);
    }
}

#if WF_IN_PART(0)
WF_KERNEL(wf_radix_histogram, WF_HISTOGRAM_THREADS, 1, wf_radix_launch) {
    const wf_state *s = &state;
    wf_admit_next_launch();
    const int64_t count = wf_resolve_count(launch.count);
    uint32_t *counters = (uint32_t *)wf_shared_memory();
    wf_zero_stale<WF_HISTOGRAM_THREADS>(launch.scratch);
    wf_zero_in_grid<WF_HISTOGRAM_THREADS>((char *)launch.status, wf_radix_tiles(count, launch.rows) * WF_BINS * 8);
    if (!count)
        return;
    const wf_image first_bits = wf_bits_in_range(launch, wf_load(s, 0));
    wf_zero_in_block<WF_HISTOGRAM_THREADS>(counters, WF_COUNTER_ROWS * WF_COLUMNS * 4);
    wf_sync_block();
    wf_visit_items<WF_HISTOGRAM_BATCH>(s, 0, count, (int64_t)wf_block() * WF_HISTOGRAM_THREADS + wf_thread(),
                                       (int64_t)wf_blocks() * WF_HISTOGRAM_THREADS, [&](const wf_item &key) {
                                           wf_count_digits(counters, wf_bits_in_range(launch, key));
                                       });
    wf_sync_block();
    wf_sum_columns(counters);
    wf_sync_block();
    WF_NO_UNROLL
    for (int place = wf_warp(); place < wf_places(launch); place += WF_HISTOGRAM_THREADS / 32)
        wf_add_starts((wf_radix_summary *)launch.scratch.zeroed, counters, place,
                      (uint32_t)(first_bits >> WF_DIGIT_BITS * place) % WF_BINS);
}
#endif
