/* Finds and reads the buckets that runs_launch.h describes. Everything here is for a whole warp. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/groups/runs_launch.h"

struct wf_bucket {
    int number;            /* -1 for none */
    int64_t before, items; /* of the buckets that precede it, and its own */
};

/* The first of up to 32 * EACH buckets that `suits`. */
template <int EACH, class SUITS> WF_INLINE wf_bucket wf_find_bucket(const uint64_t *totals, int buckets, SUITS suits) {
    const int first = wf_lane() * EACH;
    int64_t items[EACH], through = 0;
    WF_UNROLL
    for (int k = 0; k < EACH; k++) {
        items[k] = first + k < buckets ? (int64_t)totals[first + k] : 0;
        through += items[k];
    }
    WF_NO_UNROLL
    for (int distance = 1; distance < 32; distance *= 2) {
        const int64_t left = wf_shuffle_length(through, wf_lane() - distance);
        through += wf_lane() >= distance ? left : 0;
    }
    wf_bucket found = {-1, 0, 0};
    WF_UNROLL
    for (int k = EACH - 1; k >= 0; k--) {
        through -= items[k];
        const wf_bucket bucket = {first + k, through, items[k]};
        if (bucket.number < buckets && suits(bucket))
            found = bucket;
    }
    const int lane = wf_trailing_zeros32(wf_ballot(found.number >= 0));
    return {(int)wf_shuffle_word(found.number, lane), wf_shuffle_length(found.before, lane),
            wf_shuffle_length(found.items, lane)};
}

/* Goes through a bucket in rows of 32 items, whatever the lengths of its runs. It holds a *window* of 32 runs. */
struct wf_run_reader {
    const uint32_t *directory; /* of the bucket */
    int tiles, tile_items;

    int tile;       /* the window's first */
    uint32_t ahead; /* this lane's entry of the next window */
    int at, items;  /* within the window's items */
    int begun;      /* the runs with an item before `at` */
    int begin;      /* lane k has the k-th run that is not empty: where it begins among those items, */
    int shift;      /* and what makes a position of that, from the window's first tile */

    uint32_t entry_of(int first) const {
        return first + wf_lane() < tiles ? directory[first + wf_lane()] : 0;
    }

    void open_window(uint32_t entry) {
        ahead = entry_of(tile + 32);
        const int length = (int)(entry >> 16), through = (int)wf_warp_sum_through(length);
        const uint32_t filled = wf_ballot(length);
        int source = 0;
        WF_UNROLL
        for (int step = 16; step; step /= 2)
            source += wf_popcount(filled & ((1U << (source + step)) - 1)) <= wf_lane() ? step : 0;
        items = (int)wf_shuffle_word(through, 31);
        begin = (int)wf_shuffle_word(through - length, source);
        shift = source * tile_items + (int)wf_shuffle_word(entry & 0xFFFF, source) - begin;
        if (wf_lane() >= wf_popcount(filled))
            begin = INT32_MAX;
    }

    /* To an item that the bucket has, which counts from its run in tile `first`. */
    void seek(int first, int64_t item) {
        enum { WINDOWS = 8 };
        uint32_t entry = 0;
        tile = first;
        WF_NO_UNROLL
        for (bool is_found = false; !is_found;) {
            uint32_t entries[WINDOWS];
            WF_UNROLL
            for (int w = 0; w < WINDOWS; w++)
                entries[w] = entry_of(tile + 32 * w);
            const uint32_t wanted = (uint32_t)wf_least(item, INT32_MAX);
            uint32_t through = 0, passed = 0;
            int windows = 0;
            WF_UNROLL
            for (int w = 0; w < WINDOWS; w++) {
                entry = is_found ? entry : entries[w];
                through += wf_warp_sum(entries[w] >> 16);
                is_found = through > wanted;
                passed = is_found ? passed : through;
                windows += !is_found;
            }
            tile += 32 * windows;
            item -= passed;
        }
        open_window(entry);
        move_to((int)item);
    }

    void next_window() {
        tile += 32;
        open_window(ahead);
        at = begun = 0;
    }

    void move_to(int item) {
        at = item;
        begun = wf_popcount(wf_ballot(begin < at));
    }

    /* The items that the window has left, after moving on if it had none. The bucket must have more. */
    int available() {
        WF_NO_UNROLL
        while (at >= items)
            next_window();
        return items - at;
    }

    /* What positions count from, in an array of items of that size. */
    const char *origin(const char *array, int item_bytes) const {
        return wf_opaque_global(array + (int64_t)tile * (tile_items * item_bytes));
    }

    /* This lane's positions in the window's next rows. Past its end they are that of its last item. */
    template <int ROWS> void next_rows(uint32_t *positions) {
        const uint32_t offset = begin - at, own_row = offset / 32, own_bit = 1U << offset % 32;
        WF_UNROLL
        for (int row = 0; row < ROWS; row++) {
            const uint32_t starts = wf_warp_sum(own_row == row ? own_bit : 0);
            const int run = begun + wf_popcount(starts & ((2U << wf_lane()) - 1)) - 1, item = at + wf_lane() + 32 * row;
            positions[row] = wf_shuffle_word(shift, run) + (item < items - 1 ? item : items - 1);
            begun += wf_popcount(starts);
        }
        at += 32 * ROWS;
    }
};

/* For the thread that has bucket `number` of a tile. */
WF_INLINE void wf_list_run(uint32_t *entry, uint64_t *total, uint32_t start, uint32_t length) {
    *entry = start | length << 16;
    if (length)
        wf_atomic_add_u64(total, length);
}

/* For a block: whole 16-byte words, from shared memory. */
template <int THREADS> WF_INLINE void wf_store_words(char *global, const void *shared, int bytes) {
    typedef wf_word<16>::type word;
    WF_UNROLL_BY(2)
    for (int k = wf_thread(); k < (bytes + 15) / 16; k += THREADS)
        wf_store_uncut((word *)global + k, ((const word *)shared)[k]);
}
