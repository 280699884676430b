/* Moves wide keys and values to where their positions were sorted. A block takes WF_GATHER_ITEMS of them. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/sort_launch.h"

#if WF_IN_PART(0) && (WF_GATHERS_KEYS || WF_GATHERS_VALUES)
enum { WF_GATHER_BATCH = 4 };

WF_INLINE int64_t wf_position_at(const wf_gather_launch &launch, int64_t i) {
    return launch.positions ? (int64_t)((const wf_index *)launch.positions)[i] : i;
}

#ifdef WF_SORTS_SEGMENTS
#define WF_NO_POSITION ((wf_index)-1)

WF_INLINE bool wf_is_left_alone(const wf_gather_launch &launch, int64_t i) {
    return WF_RAGGED && ((const wf_index *)launch.sorted)[i] == WF_NO_POSITION;
}

WF_INLINE wf_inputs wf_inputs_of(const wf_inputs &in, const wf_gather_launch &launch, int64_t i) {
    return {in.s, 0, launch.begins ? (int64_t)((const wf_index *)launch.begins)[i] : 0};
}
#else
WF_INLINE bool wf_is_left_alone(const wf_gather_launch &, int64_t) {
    return false;
}

WF_INLINE const wf_inputs &wf_inputs_of(const wf_inputs &in, const wf_gather_launch &, int64_t) {
    return in;
}
#endif

/* Between arrays the threads share out the words, so that no item is ever held whole. */
template <int BYTES, int WIDTH>
WF_INLINE void wf_gather_words(const wf_gather_launch &launch, const wf_gathered_column &column, int64_t first_count,
                               int64_t first, int items) {
    typedef typename wf_word<WIDTH>::type word;
    enum { WORDS = BYTES / WIDTH };
    WF_NO_UNROLL
    for (uint32_t lead = wf_thread(); lead < (uint32_t)items * WORDS; lead += WF_THREADS * WF_GATHER_BATCH) {
        word batch[WF_GATHER_BATCH];
        WF_UNROLL
        for (int b = 0; b < WF_GATHER_BATCH; b++) {
            const uint32_t own = lead + b * WF_THREADS, k = own < (uint32_t)items * WORDS ? own : lead;
            if (wf_is_left_alone(launch, first + k / WORDS))
                continue;
            const int64_t position = wf_position_at(launch, first + k / WORDS);
            const bool other = WF_HAS_OTHER && position >= first_count;
            const wf_strided_data from = other ? column.from_other : column.from;
            batch[b] =
                ((const word *)(from.data + (other ? position - first_count : position) * from.stride))[k % WORDS];
        }
        WF_UNROLL
        for (int b = 0; b < WF_GATHER_BATCH; b++) {
            const uint32_t k = lead + b * WF_THREADS;
            if (k < (uint32_t)items * WORDS && !wf_is_left_alone(launch, first + k / WORDS))
                ((word *)(column.to.data + (first + k / WORDS) * column.to.stride))[k % WORDS] = batch[b];
        }
    }
}

WF_INLINE uintptr_t wf_address_bits(const wf_strided_data &array) {
    return (uintptr_t)array.data | (uintptr_t)array.stride;
}

template <class COLUMN, bool PLAIN>
WF_INLINE void wf_gather_column(const wf_inputs &in, const wf_gather_launch &launch, const wf_gathered_column &column,
                                int64_t first, int items) {
    typedef typename COLUMN::type type;
    enum { WIDE = wf_widest_word(sizeof(type)), NARROW = wf_widest_word(alignof(type)) };
    if constexpr (PLAIN) {
        const uintptr_t bits =
            wf_address_bits(column.from) | wf_address_bits(column.from_other) | wf_address_bits(column.to);
        if (WIDE == NARROW || bits % WIDE == 0)
            wf_gather_words<sizeof(type), WIDE>(launch, column, in.first_count, first, items);
        else
            wf_gather_words<sizeof(type), NARROW>(launch, column, in.first_count, first, items);
    } else {
        WF_NO_UNROLL
        for (int64_t i = first + wf_thread(); i < first + items; i += WF_THREADS) {
            if (!wf_is_left_alone(launch, i))
                wf_put<COLUMN>(
                    in.s, column.to.data, i,
                    wf_get<COLUMN>(wf_inputs_of(in, launch, i), column.from.data, wf_position_at(launch, i)));
        }
    }
}

WF_KERNEL(wf_gather, WF_THREADS, 0, wf_gather_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const wf_inputs in = {&state, wf_resolve_count(launch.count)};
    const int64_t count = in.first_count + wf_resolve_count(launch.other_count);
    WF_NO_UNROLL
    for (int64_t first = (int64_t)wf_block() * WF_GATHER_ITEMS; first < count;
         first += (int64_t)wf_blocks() * WF_GATHER_ITEMS) {
        const int items = wf_within(count - first, WF_GATHER_ITEMS);
#if WF_GATHERS_KEYS && !WF_DROPS_KEYS
        wf_gather_column<wf_keys, WF_PLAIN_KEYS>(in, launch, launch.keys, first, items);
#endif
#if WF_GATHERS_VALUES
        wf_gather_column<wf_values, WF_PLAIN_VALUES>(in, launch, launch.values, first, items);
#endif
    }
}
#endif
