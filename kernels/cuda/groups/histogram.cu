/* Blocks count in shared memory and add their counts to the totals. The last block converts and stores those, or a
 * second kernel if they are many.
 *
 * For each channel a block has the rows of its slice, and one more that takes all other samples without a branch. The
 * lanes of a warp count in different columns of a row as far as there are any, and so in different banks. Where the
 * bins are too many for slices, samples are partitioned first, or go straight to the totals. */
#include "kernels/common/bins.h"
#include "kernels/common/ruler.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/last_block.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/groups/histogram_totals.cuh"
#if WF_PARTITIONS
#include "kernels/cuda/groups/histogram_runs.cu"
#endif

enum { WF_COUNTS_BYTES = WF_SAMPLE_BYTES == 1 };

WF_INLINE void wf_store_totals(const wf_state *s, const wf_histogram_launch &launch, uint32_t first, uint32_t step) {
    WF_NO_UNROLL
    for (uint32_t bin = first; bin < launch.bins; bin += step) {
        uint64_t words[WF_CHANNELS];
        WF_EACH(c, WF_CHANNELS) {
            words[c] = wf_peek_word((const uint64_t *)launch.totals + (int64_t)bin * WF_CHANNELS + c);
        }
        wf_store_tallies(s, bin, (const wf_tally *)words);
    }
}

/* This thread's view of the block's counters. */
struct wf_slice {
    char *column;
    uint32_t first, rows, channel_rows, row_bytes;

    void add(uint32_t row, int channel, wf_counter weight) const {
        if (WF_SLICED)
            row = wf_at_most(row - first, rows);
        /* Adding a weight is a loop, which equal addresses slow down. */
        if (!WF_WEIGHED || row < rows)
            wf_add_to((wf_counter *)(column + (channel * channel_rows + row) * row_bytes), WF_WEIGHED ? weight : 1);
    }
};

/* Items that are placed together, so that they share a branch or overlap their loads. */
template <int N> struct wf_group {
    wf_sample samples[WF_CHANNELS][N];
    wf_counter weights[N];

    void set(int k, const wf_item &item, wf_counter weight) {
        WF_EACH(c, WF_CHANNELS) {
            samples[c][k] = wf_sample_of(item, c);
        }
        weights[k] = weight;
    }

    void add_first(int n, const wf_state *s, const wf_ruler *rulers, uint32_t bins, const wf_slice &slice) const {
        WF_EACH(c, WF_CHANNELS) {
            uint32_t rows[N];
            if (!WF_COUNTS_BYTES)
                wf_place(s, rulers[c % WF_RULERS], c, bins, samples[c], rows, N);
            WF_EACH(k, N) {
                if (k < n)
                    slice.add(WF_COUNTS_BYTES ? (uint8_t)samples[c][k] : rows[k], c, weights[k]);
            }
        }
    }
};

#if WF_HAS_WEIGHT
#define WF_WEIGHT(load, ...) load(__VA_ARGS__)
#else
#define WF_WEIGHT(load, ...) 1
#endif

/* Reads as wf_visit_items does. */
WF_INLINE void wf_count_groups(const wf_state *s, const wf_histogram_launch &launch, const wf_ruler *shared_rulers,
                               const wf_slice &slice, int64_t count, int64_t member, int64_t team) {
    wf_ruler rulers[WF_RULERS];
    WF_EACH(c, WF_RULERS) {
        rulers[c] = shared_rulers[c];
    }
    const int64_t packs = wf_in_is_wide(s) ? count / WF_PACK : 0;
    WF_NO_UNROLL
    for (int64_t lead = member; WF_USES_PACKS && lead < packs; lead += WF_GRAIN * team) {
        wf_in_pack fetched[WF_GRAIN];
        WF_EACH(b, WF_GRAIN) {
            if (lead + b * team < packs)
                wf_fetch(s, (lead + b * team) * WF_PACK, &fetched[b]);
        }
        WF_EACH(b, WF_GRAIN) {
            if (lead + b * team >= packs)
                break;
            wf_group<WF_PACK> group;
            WF_EACH(j, WF_PACK) {
                const int64_t i = (lead + b * team) * WF_PACK + j;
                group.set(j, wf_load_packed(s, i, &fetched[b], j),
                          WF_WEIGHT(wf_load_weight_packed, s, i, &fetched[b], j));
            }
            group.add_first(WF_PACK, s, rulers, launch.bins, slice);
        }
    }
    WF_NO_UNROLL
    for (int64_t lead = packs * WF_PACK + member; lead < count; lead += WF_ITEMS_AT_ONCE * team) {
        wf_group<WF_ITEMS_AT_ONCE> group = {};
        int n = 0;
        WF_EACH(b, WF_ITEMS_AT_ONCE) {
            if (lead + b * team < count) {
                group.set(b, wf_load(s, lead + b * team), WF_WEIGHT(wf_load_weight, s, lead + b * team));
                n = b + 1;
            }
        }
        group.add_first(n, s, rulers, launch.bins, slice);
    }
}

/* For any rulers, and also without a slice. A thread then adds successive samples of one bin at once, since the card
 * takes additions to one address in turn. */
WF_INLINE void wf_count_singly(const wf_state *s, const wf_histogram_launch &launch, const wf_ruler *rulers,
                               const wf_slice &slice, int64_t count, int64_t member, int64_t team) {
    uint32_t latest[WF_CHANNELS] = {};
    wf_tally held[WF_CHANNELS] = {};
    WF_NO_UNROLL
    for (int64_t i = member; i < count; i += team) {
        const wf_item item = wf_load(s, i);
        const wf_counter weight = WF_WEIGHT(wf_load_weight, s, i);
        WF_EACH(c, WF_CHANNELS) {
            const uint32_t bin = wf_place_one(s, rulers[c % WF_RULERS], c, launch.bins, wf_sample_of(item, c));
            if (slice.rows) {
                slice.add(bin, c, weight);
            } else if (bin == latest[c]) {
                held[c] += weight;
            } else {
                wf_add_total(launch, latest[c], c, held[c]);
                latest[c] = bin;
                held[c] = weight;
            }
        }
    }
    WF_EACH(c, WF_CHANNELS) {
        wf_add_total(launch, latest[c], c, held[c]);
    }
}

WF_INLINE void wf_add_slice(const wf_state *s, const wf_histogram_launch &launch, const wf_ruler *rulers,
                            const wf_slice &slice, const wf_counter *counters) {
    WF_NO_UNROLL
    for (uint32_t at = wf_thread(); at < slice.rows * WF_CHANNELS; at += WF_THREADS) {
        const uint32_t c = at % WF_CHANNELS, row = slice.first + at / WF_CHANNELS;
        const wf_counter *own = counters + (c * slice.channel_rows + at / WF_CHANNELS) * launch.columns;
        wf_counter sum = 0;
        WF_UNROLL_BY(4)
        for (uint32_t k = 0; k < launch.columns; k++)
            sum += own[(k + at) & (launch.columns - 1)];
        wf_add_total(launch,
                     WF_COUNTS_BYTES ? wf_place_one(s, rulers[c % WF_RULERS], c, launch.bins, (wf_sample)row) : row, c,
                     sum);
    }
}

#if WF_IN_PART(0)
WF_KERNEL(wf_count_bins, WF_THREADS, 1, wf_histogram_launch) {
    const wf_state *s = &state;
    wf_admit_next_launch();
    wf_ruler *rulers = (wf_ruler *)wf_shared_memory();
    wf_counter *counters = (wf_counter *)(wf_shared_memory() + WF_CHANNELS * WF_RULER_BYTES);
    const uint32_t slices = WF_SLICED ? launch.slices : 1, first = wf_block() % slices * launch.slice_rows;
    const wf_slice slice = {(char *)(counters + (wf_thread() & (launch.columns - 1))), first,
                            wf_at_most(launch.slice_rows, (WF_COUNTS_BYTES ? WF_BYTE_VALUES : launch.bins) - first),
                            launch.slice_rows + 1, launch.columns * (uint32_t)sizeof(wf_counter)};
    if (wf_thread() < WF_RULERS)
        rulers[wf_thread()] = wf_make_ruler(s, wf_thread(), launch.bins);
    wf_zero_in_block<WF_THREADS>(counters, WF_CHANNELS * slice.channel_rows * slice.row_bytes + 15);
    wf_zero_stale(launch.scratch);
    wf_check_edges(s, launch.bins, wf_block() * WF_THREADS + wf_thread(), wf_blocks() * WF_THREADS);
    wf_sync_block();

    const int64_t count = wf_resolve_count(launch.count), team = (int64_t)(wf_blocks() / slices) * WF_THREADS;
    const int64_t member = (int64_t)(wf_block() / slices) * WF_THREADS + wf_thread();
    bool singly = !slice.rows;
    WF_EACH(c, WF_RULERS) {
        singly |= rulers[c].is_odd;
    }
    if (!WF_COUNTS_BYTES && singly)
        wf_count_singly(s, launch, rulers, slice, count, member, team);
    else
        wf_count_groups(s, launch, rulers, slice, count, member, team);
    wf_sync_block();
    wf_add_slice(s, launch, rulers, slice, counters);
    if (launch.stores && wf_finishes_last((uint32_t *)((wf_tally *)launch.totals + launch.bins * WF_CHANNELS)))
        wf_store_totals(s, launch, wf_thread(), WF_THREADS);
}

WF_KERNEL(wf_store_bins, WF_STORE_THREADS, 0, wf_histogram_launch) {
    wf_await_earlier_launch();
    wf_store_totals(&state, launch, wf_block() * WF_STORE_THREADS + wf_thread(), wf_blocks() * WF_STORE_THREADS);
}
#endif
