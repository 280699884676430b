/* Blocks count in shared memory and add their counts to the totals, which a second kernel converts and stores.
 *
 * For each channel a block has the rows of its slice, and one more that takes all other samples without a branch. The
 * lanes of a warp count in different columns of a row as far as there are any, and so in different banks. */
#if WF_HAS_WEIGHT
typedef wf_tally wf_counter;
#else
typedef uint32_t wf_counter;
#endif
enum { WF_COUNTS_BYTES = WF_SAMPLE_BYTES == 1, WF_WEIGHED = sizeof(wf_counter) == 8 };
static_assert(sizeof(wf_ruler) <= WF_RULER_BYTES, "layout");

WF_INLINE void wf_add_to(uint32_t *counter, uint32_t amount) {
    wf_atomic_add_u32(counter, amount);
}

WF_INLINE void wf_add_to(uint64_t *counter, uint64_t amount) {
    wf_atomic_add_u64(counter, amount);
}

WF_INLINE void wf_add_to(double *counter, double amount) {
    wf_atomic_add_f64(counter, amount);
}

/* For any number as the bin. */
WF_INLINE void wf_add_total(const wf_histogram_launch &launch, uint32_t bin, int channel, wf_tally amount) {
    const int64_t at = (int64_t)bin * WF_CHANNELS + channel;
    if (bin >= launch.bins || amount == 0)
        return;
    if (WF_REAL_TALLY || launch.total_bytes == sizeof(wf_tally))
        wf_add_to((wf_tally *)launch.totals + at, amount);
    else
        wf_add_to((uint32_t *)launch.totals + at, (uint32_t)amount);
}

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

/* Ends with a barrier. */
WF_INLINE const wf_ruler *wf_begin(const wf_state *s, const wf_histogram_launch &launch) {
    wf_ruler *rulers = (wf_ruler *)wf_shared_memory();
    wf_admit_next_launch();
    if (wf_thread() < WF_RULERS)
        rulers[wf_thread()] = wf_make_ruler(s, wf_thread(), launch.bins);
    wf_zero_stale(launch.scratch);
    wf_sync_block();
    return rulers;
}

/* Items that are placed together, so that they share the branches to rarer paths. */
template <int N> struct wf_group {
    wf_sample samples[WF_CHANNELS][N];
    wf_counter weights[N];

    void set(int k, const wf_item &item, wf_counter weight) {
        WF_EACH(c, WF_CHANNELS) {
            samples[c][k] = wf_sample_of(item, c);
        }
        weights[k] = weight;
    }

    /* Calls add(row, channel, weight) for each sample of the first `n` items. */
    template <class ADD> void visit(const wf_state *s, const wf_ruler *rulers, uint32_t bins, int n, ADD add) const {
        WF_EACH(c, WF_CHANNELS) {
            uint32_t rows[N];
            if (!WF_COUNTS_BYTES)
                wf_place(s, rulers[c % WF_RULERS], c, bins, samples[c], rows, N);
            WF_EACH(k, N) {
                if (k < n)
                    add(WF_COUNTS_BYTES ? (uint8_t)samples[c][k] : rows[k], c, WF_WEIGHED ? weights[k] : 1);
            }
        }
    }
};

#if WF_HAS_WEIGHT
#define WF_WEIGHT(load, ...) load(__VA_ARGS__)
#else
#define WF_WEIGHT(load, ...) 1
#endif

/* As wf_visit_items, but for `add`, and by packs only if WIDE. */
template <bool WIDE, class ADD>
WF_INLINE void wf_visit_samples(const wf_state *s, const wf_histogram_launch &launch, const wf_ruler *shared_rulers,
                                int64_t member, int64_t team, ADD add) {
    wf_ruler rulers[WF_RULERS];
    WF_EACH(c, WF_RULERS) {
        rulers[c] = shared_rulers[c];
    }
    const int64_t count = wf_resolve_count(launch.count), packs = WIDE && wf_in_is_wide(s) ? count / WF_PACK : 0;
    int64_t lead = member;
    WF_NO_UNROLL
    for (; WIDE && WF_USES_PACKS && lead < packs; lead += WF_GRAIN * team) {
        wf_in_pack fetched[WF_GRAIN];
        WF_EACH(b, WF_GRAIN) {
            wf_fetch(s, (lead + b * team < packs ? lead + b * team : lead) * WF_PACK, &fetched[b]);
        }
        WF_EACH(b, WF_GRAIN) {
            const int64_t i = (lead + b * team) * WF_PACK;
            if (lead + b * team >= packs)
                break;
            wf_group<WF_PACK> group;
            WF_EACH(j, WF_PACK) {
                group.set(j, wf_load_packed(s, i + j, &fetched[b], j),
                          WF_WEIGHT(wf_load_weight_packed, s, i + j, &fetched[b], j));
            }
            group.visit(s, rulers, launch.bins, WF_PACK, add);
        }
    }
    WF_NO_UNROLL
    for (lead = packs * WF_PACK + member; lead < count; lead += WF_ITEMS_AT_ONCE * team) {
        wf_group<WF_ITEMS_AT_ONCE> group = {};
        int n = 0;
        WF_EACH(b, WF_ITEMS_AT_ONCE) {
            if (lead + b * team < count) {
                group.set(b, wf_load(s, lead + b * team), WF_WEIGHT(wf_load_weight, s, lead + b * team));
                n = b + 1;
            }
        }
        group.visit(s, rulers, launch.bins, n, add);
    }
}

WF_KERNEL(wf_count_in_blocks, WF_THREADS, 1, wf_histogram_launch) {
    const wf_state *s = &state;
    const uint32_t columns = launch.columns, channel_counters = (launch.slice_rows + 1) * columns;
    const uint32_t slices = WF_SLICED ? launch.slices : 1, first = wf_block() % slices * launch.slice_rows;
    const uint32_t rows = wf_at_most(launch.slice_rows, (WF_COUNTS_BYTES ? WF_BYTE_VALUES : launch.bins) - first);
    wf_counter *counters = (wf_counter *)(wf_shared_memory() + WF_CHANNELS * WF_RULER_BYTES);
    wf_zero_in_block<WF_THREADS>(counters, WF_CHANNELS * channel_counters * sizeof(wf_counter) + 15);
    const wf_ruler *rulers = wf_begin(s, launch);

    char *column = (char *)(counters + (wf_thread() & (columns - 1)));
    const uint32_t row_bytes = columns * sizeof(wf_counter);
    wf_visit_samples<true>(s, launch, rulers, (int64_t)(wf_block() / slices) * WF_THREADS + wf_thread(),
                           (int64_t)(wf_blocks() / slices) * WF_THREADS, [&](uint32_t row, int c, wf_counter weight) {
                               if (WF_SLICED)
                                   row = wf_at_most(row - first, rows);
                               /* Adding a weight is a loop, which equal addresses slow down. */
                               if (!WF_WEIGHED || row < rows)
                                   wf_add_to((wf_counter *)(column + (c * (launch.slice_rows + 1) + row) * row_bytes),
                                             weight);
                           });
    wf_sync_block();

    WF_NO_UNROLL
    for (uint32_t at = wf_thread(); at < rows * WF_CHANNELS; at += WF_THREADS) {
        const uint32_t row = at / WF_CHANNELS, c = at % WF_CHANNELS;
        wf_counter sum = 0;
        WF_UNROLL_BY(4)
        for (uint32_t k = 0; k < columns; k++)
            sum += counters[c * channel_counters + row * columns + ((k + at) & (columns - 1))];
        uint32_t bin = first + row;
        const wf_sample value = (wf_sample)bin;
        if (WF_COUNTS_BYTES)
            wf_place(s, rulers[c % WF_RULERS], c, launch.bins, &value, &bin, 1);
        wf_add_total(launch, bin, c, sum);
    }
    if (launch.stores) {
        wf_sync_block();
        wf_store_totals(s, launch, wf_thread(), WF_THREADS);
    }
}

#if WF_SAMPLE_BYTES > 1
/* For more bins than a few blocks hold. A thread adds successive samples of one bin at once, since the card takes
 * additions to one address in turn. */
WF_KERNEL(wf_count_in_totals, WF_THREADS, 1, wf_histogram_launch) {
    const wf_ruler *rulers = wf_begin(&state, launch);
    uint32_t latest[WF_CHANNELS] = {};
    wf_tally held[WF_CHANNELS] = {};
    wf_visit_samples<false>(&state, launch, rulers, (int64_t)wf_block() * WF_THREADS + wf_thread(),
                            (int64_t)wf_blocks() * WF_THREADS, [&](uint32_t bin, int c, wf_counter weight) {
                                if (bin != latest[c]) {
                                    wf_add_total(launch, latest[c], c, held[c]);
                                    latest[c] = bin;
                                    held[c] = 0;
                                }
                                held[c] += weight;
                            });
    WF_EACH(c, WF_CHANNELS) {
        wf_add_total(launch, latest[c], c, held[c]);
    }
}
#endif

WF_KERNEL(wf_store_bins, WF_STORE_THREADS, 0, wf_histogram_launch) {
    wf_await_earlier_launch();
    wf_store_totals(&state, launch, wf_block() * WF_STORE_THREADS + wf_thread(), wf_blocks() * WF_STORE_THREADS);
}
