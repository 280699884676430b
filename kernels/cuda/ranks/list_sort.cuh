/* Sorts entries in shared memory, for a block of any number of warps. A thread holds WF_THREAD_ENTRIES of them, an odd
 * number, which keeps the lanes on different banks. */
#pragma once
#include "kernels/cuda/ranks/entries.cuh"

/* Batcher's odd-even merge sort, as a list of the pairs that it orders. */
template <int N> struct wf_network {
    int size = 0, low[N * N] = {}, high[N * N] = {};

    constexpr wf_network() {
        for (int run = 1; run < N; run *= 2)
            for (int distance = run; distance; distance /= 2)
                for (int i = distance % run; i + distance < N; i++)
                    if ((i - distance % run) / distance % 2 == 0 && i / (2 * run) == (i + distance) / (2 * run)) {
                        low[size] = i;
                        high[size++] = i + distance;
                    }
    }
};

template <int N, int STEP = 0> WF_INLINE void wf_sort_registers(wf_entry (&own)[N]) {
    constexpr wf_network<N> network;
    if constexpr (STEP < network.size) {
        constexpr int low = network.low[STEP], high = network.high[STEP];
        const wf_entry a = own[low], b = own[high];
        const bool in_order = wf_precedes(a, b);
        own[low] = wf_either(in_order, a, b);
        own[high] = wf_either(in_order, b, a);
        wf_sort_registers<N, STEP + 1>(own);
    }
}

/* The entries from `rank` on in the merge of two runs, which meet at `middle`. */
WF_INLINE void wf_merge_share(const wf_entry *list, int begin, int middle, int end, int rank,
                              wf_entry (&own)[WF_THREAD_ENTRIES]) {
    const int sum = begin + middle + rank; /* of the places in the two runs */
    int left = sum - end > begin ? sum - end : begin, most = begin + rank < middle ? begin + rank : middle;
    WF_NO_UNROLL
    while (left < most) {
        const int probe = (left + most) >> 1;
        const bool is_taken = wf_precedes(list[probe], list[sum - 1 - probe]);
        left = is_taken ? probe + 1 : left;
        most = is_taken ? most : probe;
    }
    int right = sum - left;
    wf_entry a = wf_entry_before(list, left, middle), b = wf_entry_before(list, right, end);
    WF_UNROLL
    for (int e = 0; e < WF_THREAD_ENTRIES; e++) {
        const bool takes_left = wf_precedes(a, b);
        own[e] = wf_either(takes_left, a, b);
        wf_advance_either<1>(takes_left, &left, &right);
        const wf_entry next = wf_entry_before(list, takes_left ? left : right, takes_left ? middle : end);
        a = wf_either(takes_left, next, a);
        b = wf_either(takes_left, b, next);
    }
}

WF_INLINE void wf_put_share(wf_entry *list, const wf_entry (&own)[WF_THREAD_ENTRIES]) {
    WF_UNROLL
    for (int e = 0; e < WF_THREAD_ENTRIES; e++)
        list[wf_thread() * WF_THREAD_ENTRIES + e] = own[e];
}

/* A thread for each entry counts those before it. */
WF_INLINE void wf_sort_by_counting(wf_entry *list, int count) {
    const wf_entry own = wf_entry_before(list, wf_thread(), count);
    int rank = 0;
    if (wf_thread() < count) {
        WF_UNROLL_BY(8)
        for (int j = 0; j < count; j++)
            rank += wf_precedes(list[j], own);
    }
    wf_sync_block();
    if (wf_thread() < count)
        list[rank] = own;
    wf_sync_block();
}

/* The block has met since the list was written, and meets again at the end. */
WF_INLINE void wf_sort_list(wf_entry *list, int count, int threads) {
    enum { MOST_COUNTED = 256 };
    if (count <= threads && count <= MOST_COUNTED)
        return wf_sort_by_counting(list, count);
    const int first = wf_thread() * WF_THREAD_ENTRIES;
    const bool has_share = first < count;
    if (has_share) {
        wf_entry own[WF_THREAD_ENTRIES];
        WF_UNROLL
        for (int e = 0; e < WF_THREAD_ENTRIES; e++)
            own[e] = wf_entry_before(list, first + e, count);
        wf_sort_registers(own);
        wf_put_share(list, own);
    }
    WF_NO_UNROLL
    for (int run_threads = 1; run_threads * WF_THREAD_ENTRIES < count; run_threads *= 2) {
        const auto meet = [&] { run_threads < 32 ? wf_sync_warp() : wf_sync_block(); };
        const int run = run_threads * WF_THREAD_ENTRIES, begin = (wf_thread() & -2 * run_threads) * WF_THREAD_ENTRIES;
        const bool merges = has_share && begin + run < count;
        wf_entry own[WF_THREAD_ENTRIES] = {};
        meet();
        if (merges)
            wf_merge_share(list, begin, begin + run, begin + 2 * run < count ? begin + 2 * run : count, first - begin,
                           own);
        meet();
        if (merges)
            wf_put_share(list, own);
    }
    wf_sync_block();
}
